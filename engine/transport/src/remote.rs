//! A session with an agent in another process.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use playbox_agent::protocol::{Become, Call, Error, Event, Freshness, Info, Reply, SessionSettings};
use playbox_agent::remote::wire::{Culprit, Message, PIECE, Piece, Route, ToAgent, WINDOW};
use playbox_agent::remote::{Stall, job};
use playbox_agent::wait::Deadline;
use playbox_agent::{TICK, lock};

use crate::link::{Link, STOPPING, Ticket, encode};
use crate::{Cancel, Failure, Sources};

/// The agent ends a call this long after its time limit, if the controller has not.
const LEEWAY: Duration = Duration::from_secs(1);

/// An agent, and the way to it.
#[derive(Clone)]
pub(crate) struct Remote {
    pub link: Arc<Link>,
    pub route: Route,
    pub info: Arc<Info>,
    /// Whether it has yet to show that it has started, and that `info` is true of it.
    pub is_unheard: Arc<AtomicBool>,
    /// Set if it cannot tell when it is out of date.
    pub blind_since: Option<Start>,
}

#[derive(Clone, Copy)]
pub(crate) struct Start {
    pub time: Instant,
    /// The epoch of sessions, if it was in one.
    pub epoch: Option<u64>,
}

impl Remote {
    pub fn new(link: Arc<Link>, route: Route, info: Info) -> Self {
        Self { link, route, info: Arc::new(info), is_unheard: Arc::default(), blind_since: None }
    }

    /// Whether it may have missed a change that came before `time`, which is in `epoch`.
    pub fn is_overtaken(&self, time: Instant, epoch: Option<u64>) -> bool {
        self.blind_since.is_some_and(|start| start.time < time && (epoch.is_none() || start.epoch != epoch))
    }

    /// Ends this agent alone, and waits briefly until it has gone.
    pub fn dismiss(&self, cancel: &Cancel) {
        let (ticket, deadline) = (self.link.ticket(self.route, Duration::ZERO), Deadline::after(STOPPING));
        if self.link.send_message(self.route, &ToAgent::Leave, cancel).is_ok() {
            while ticket.next(TICK).is_ok() && !deadline.passed() {}
        }
    }

    /// Has the login's agent end this one before it reads anything more.
    pub fn dismiss_in_passing(&self, cancel: &Cancel) {
        let _ = self.link.send_message(0, &ToAgent::Dismiss(self.route), cancel);
    }

    /// Has this agent start another like an earlier one, and does not wait to hear how that went.
    pub fn escalate_again(&self, escalation: &Become, patience: Duration, info: Info) -> Result<Self, Failure> {
        let (route, escalation) = (self.new_route()?, escalation.clone());
        self.link.defer(0, &ToAgent::BecomeAgain { route, escalation, patience, info: Box::new(info.clone()) });
        Ok(Self { is_unheard: Arc::new(true.into()), ..Self::new(self.link.clone(), route, info) })
    }

    fn new_route(&self) -> Result<Route, Failure> {
        self.link.new_route().ok_or_else(|| Failure::Become("`become` was started too many times on one login".into()))
    }

    /// Has this agent start another, as the user of `escalation`.
    pub fn escalate(
        &self,
        escalation: &Become,
        patience: Duration,
        cancel: &Cancel,
    ) -> Result<Result<Self, Stall>, Failure> {
        let route = self.new_route()?;
        let ticket = self.link.ticket(0, Duration::ZERO);
        let request = ToAgent::Become { id: ticket.id, route, escalation: escalation.clone(), patience };
        self.link.send_message(0, &request, cancel)?;
        loop {
            if let Message::Became(result) = await_message(&self.link, 0, &ticket, cancel)? {
                return Ok(result.map(|info| Self::new(self.link.clone(), route, info)));
            }
        }
    }
}

/// The next message for a request that is simply called off if `cancel` ends.
fn await_message(link: &Link, route: Route, ticket: &Ticket, cancel: &Cancel) -> Result<Message, Failure> {
    loop {
        if let Err(interrupted) = cancel.check() {
            link.send_message(route, &ToAgent::Cancel { id: ticket.id }, cancel)?;
            return Err(interrupted.into());
        }
        if let Some(message) = ticket.next(cancel.tick())? {
            return Ok(message);
        }
    }
}

pub(crate) struct RemoteSession {
    pub remote: Remote,
    number: u32,
    /// Until they have ridden with the first call.
    settings: Mutex<Option<SessionSettings>>,
    /// Whether the agent may hold something for it, which makes its end urgent.
    holds: AtomicBool,
}

impl RemoteSession {
    pub fn new(remote: Remote, settings: SessionSettings) -> Self {
        Self {
            number: remote.link.number(),
            remote,
            holds: AtomicBool::new(false),
            settings: Mutex::new(Some(settings)),
        }
    }

    /// Has the login's agent refuse its calls, unless that is as fresh as this.
    pub fn vouched(self, freshness: Freshness) -> Self {
        if freshness != Freshness::Any {
            self.remote.link.defer(0, &ToAgent::Vouch { session: self.number, freshness });
        }
        self
    }

    fn begin(&self) {
        if let Some(settings) = lock(&self.settings).take() {
            self.remote.link.defer(self.remote.route, &ToAgent::Begin { session: self.number, settings });
        }
    }

    pub fn ask_of_job(
        &self,
        file: &str,
        request: job::Request,
        cancel: &Cancel,
    ) -> Result<Result<job::Report, Error>, Failure> {
        cancel.check()?;
        let Remote { link, route, .. } = &self.remote;
        self.holds.fetch_or(request == job::Request::Claim, Ordering::Relaxed);
        let ticket = link.ticket(*route, Duration::ZERO);
        self.begin();
        let request = ToAgent::Job { id: ticket.id, session: self.number, file: file.into(), request };
        link.send_message(*route, &request, cancel)?;
        loop {
            if let Message::Job(report) = await_message(link, *route, &ticket, cancel)? {
                return Ok(report);
            }
        }
    }

    /// If an agent is out of date, nothing has been done.
    pub fn call(
        &self,
        call: Call,
        sources: &mut dyn Sources,
        live: &mut dyn FnMut(Event),
        cancel: &Cancel,
    ) -> Result<Result<Reply, Culprit>, Failure> {
        cancel.check()?;
        let Remote { link, route, .. } = &self.remote;
        let (numbers, grace) = (call.sources(), call.grace());
        self.holds.fetch_or(call.may_hold(), Ordering::Relaxed);
        let ticket = link.ticket(*route, grace.unwrap_or_default());
        self.begin();
        let mut exchange = Exchange {
            remote: &self.remote,
            ticket,
            cancel,
            live,
            frames: Vec::new(),
            in_flight: 0,
            reply: None,
            outdated: None,
        };
        let limit = cancel.deadline().map(|deadline| deadline.saturating_duration_since(Instant::now()) + LEEWAY);
        let request = ToAgent::Call { id: exchange.ticket.id, session: self.number, call, limit };
        encode(&mut exchange.frames, *route, &request)?;
        match exchange.run(&numbers, sources) {
            Err(failure @ (Failure::Cancelled | Failure::TimedOut)) => exchange.abandon(grace).map(Ok).ok_or(failure),
            result => result.map(|reply| exchange.outdated.map_or(Ok(reply), Err)),
        }
    }
}

impl Drop for RemoteSession {
    fn drop(&mut self) {
        let (Remote { link, route, .. }, end) = (&self.remote, ToAgent::End { session: self.number });
        if *self.holds.get_mut() {
            // With a token that has ended, it does not wait on a stalled connection.
            let _ = link.send_message(*route, &end, &Cancel::new().with_timeout(Duration::ZERO));
        } else {
            link.defer(*route, &end);
        }
    }
}

/// One call, from its request to its reply.
struct Exchange<'a> {
    remote: &'a Remote,
    ticket: Ticket<'a>,
    cancel: &'a Cancel,
    live: &'a mut dyn FnMut(Event),
    /// What is yet to be sent. Small files share a write.
    frames: Vec<u8>,
    /// How much of the window is in use.
    in_flight: usize,
    reply: Option<Reply>,
    outdated: Option<Culprit>,
}

impl Exchange<'_> {
    fn run(&mut self, numbers: &[u32], sources: &mut dyn Sources) -> Result<Reply, Failure> {
        for number in numbers {
            if self.reply.is_some() || !self.stream(*number, sources)? {
                break;
            }
        }
        self.flush()?;
        loop {
            if let Some(reply) = self.reply.take() {
                return Ok(reply);
            }
            self.cancel.check()?;
            self.listen(self.cancel.tick())?;
        }
    }

    /// Sends one source, and says whether all of it went.
    fn stream(&mut self, number: u32, sources: &mut dyn Sources) -> Result<bool, Failure> {
        let (mut reader, length) = match sources.open(number) {
            Ok(opened) => opened,
            Err(error) => return self.push(Piece::Failed(error.to_string())).map(|()| false),
        };
        self.push(Piece::Start(length))?;
        let mut buffer = vec![0; length.map_or(PIECE, |length| length.clamp(4 << 10, PIECE as u64) as usize)];
        while self.reply.is_none() {
            match reader.read(&mut buffer) {
                Ok(0) => return self.push(Piece::End).map(|()| true),
                Ok(count) => self.push(Piece::Data(buffer[..count].to_vec()))?,
                Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
                Err(error) => return self.push(Piece::Failed(error.to_string())).map(|()| false),
            }
        }
        Ok(false)
    }

    fn push(&mut self, piece: Piece) -> Result<(), Failure> {
        self.in_flight += piece.weight();
        encode(&mut self.frames, self.remote.route, &ToAgent::Piece { id: self.ticket.id, piece })?;
        if self.frames.len() >= PIECE / 4 || self.in_flight > WINDOW {
            self.flush()?;
        }
        while self.in_flight > WINDOW && self.reply.is_none() {
            self.cancel.check()?;
            self.listen(self.cancel.tick())?;
        }
        Ok(self.cancel.check()?)
    }

    fn flush(&mut self) -> Result<(), Failure> {
        if !self.frames.is_empty() {
            self.remote.link.send(&self.frames, self.cancel)?;
            self.frames.clear();
        }
        Ok(())
    }

    fn listen(&mut self, longest: Duration) -> Result<(), Failure> {
        match self.ticket.next(longest)? {
            Some(Message::Reply(reply)) => self.reply = Some(reply),
            Some(Message::Outdated(culprit)) => (self.reply, self.outdated) = (Some(Reply::Cancelled), Some(culprit)),
            Some(Message::Live(event)) => (self.live)(event),
            Some(Message::Credit(bytes)) => self.in_flight = self.in_flight.saturating_sub(bytes as usize),
            Some(Message::Became(_) | Message::Job(_)) | None => {}
        }
        Ok(())
    }

    /// Cancels the call. If it runs programs, waits for them to stop, so that the next task does not meet them.
    fn abandon(&mut self, grace: Option<Duration>) -> Option<Reply> {
        encode(&mut self.frames, self.remote.route, &ToAgent::Cancel { id: self.ticket.id }).ok()?;
        self.flush().ok()?;
        let deadline = Deadline::after(grace?.saturating_add(STOPPING));
        while self.reply.is_none() && !deadline.passed() {
            self.listen(TICK).ok()?;
        }
        self.reply.take()
    }
}
