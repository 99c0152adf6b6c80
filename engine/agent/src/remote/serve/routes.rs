//! The agents that this one starts for `become`, and the frames that pass to and from them.
//!
//! One can be ended, and started again, with no wait on the controller: the frames behind the request wait here.

use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::sync::PoisonError;
use std::time::Duration;

use rustix::event::PollFlags;

use super::{Server, State};
use crate::protocol::{Become, Info, decode};
use crate::remote::bootstrap::Offer;
use crate::remote::wire::{self, Culprit, FromAgent, Message, Route, ToAgent};
use crate::remote::{Peer, Stall, escalate};
use crate::{Cancel, lock, wait};

/// How long all other calls may wait for an agent to leave.
const LEAVING: Duration = Duration::from_secs(2);

/// A route that the controller is using, though it has no agent.
pub(super) enum Awaited {
    /// With the frames that have come for it.
    Starting(Vec<Vec<u8>>),
    /// It did not start, or not as the controller expected.
    Void,
}

impl Server {
    /// Passes on a message for the agent on `route`.
    pub(super) fn pass(&self, route: Route, message: &[u8]) {
        let mut state = lock(&self.state);
        if !state.outdated.is_empty()
            && matches!(decode(message), Ok(ToAgent::Call { session, .. }) if state.outdated.contains(&session))
        {
            drop(state);
            return self.turn_down(route, message, Culprit::Login);
        }
        match state.awaited.get_mut(&route) {
            Some(Awaited::Starting(waiting)) => waiting.push(message.to_vec()),
            Some(Awaited::Void) => {
                drop(state);
                self.turn_down(route, message, Culprit::Called);
            }
            None => {
                let stream = state.routes.get(&route).cloned();
                drop(state);
                stream.inspect(|stream| self.forward(stream, &wire::reframe(0, message)));
            }
        }
    }

    fn turn_down(&self, route: Route, message: &[u8], culprit: Culprit) {
        let answer = match decode(message) {
            Ok(ToAgent::Call { id, .. }) => FromAgent::To { id, message: Message::Outdated(culprit) },
            Ok(ToAgent::Leave) => FromAgent::Gone(String::new()),
            _ => return,
        };
        self.output.post(&wire::frame(route, &answer));
    }

    /// Sends a frame to another agent. If that has ended, its relay reports it.
    pub(super) fn forward(&self, mut stream: &UnixStream, mut frame: &[u8]) {
        let _forwarding = lock(&self.forwarding);
        while !frame.is_empty() {
            match stream.write(frame) {
                Ok(count) => frame = &frame[count..],
                Err(error) if wait::is_transient(&error) => drop(wait::ready(stream, PollFlags::OUT, crate::TICK)),
                Err(_) => return,
            }
        }
    }

    /// Ends the agent on `route`, and waits until it has gone.
    pub(super) fn dismiss(&self, route: Route) {
        let Some(stream) = lock(&self.state).routes.get(&route).cloned() else { return };
        self.forward(&stream, &wire::frame(0, &ToAgent::Leave));
        let is_there = |state: &mut State| state.routes.contains_key(&route);
        drop(
            self.finished
                .wait_timeout_while(lock(&self.state), LEAVING, is_there)
                .unwrap_or_else(PoisonError::into_inner),
        );
    }

    fn start(&self, escalation: &Become, patience: Duration, cancel: &Cancel) -> Result<(Peer, Info), Stall> {
        let started = escalate::start_agent(escalation, &[Offer::own()], &self.agent.host.directory, patience, cancel);
        started.inspect(|(peer, _)| self.forward(&peer.stream, &wire::frame(0, &ToAgent::Await(None))))
    }

    /// Starts another agent, and then passes its frames on for as long as it lives.
    pub(super) fn escalate(&self, id: u32, route: Route, escalation: &Become, patience: Duration, cancel: &Cancel) {
        let tell = |result| self.say(0, &FromAgent::To { id, message: Message::Became(result) });
        let started = self.start(escalation, patience, cancel);
        let mut state = lock(&self.state);
        state.calls.remove(&id);
        let (peer, info) = match started {
            Ok(_) if state.closing => return drop(state),
            Ok(started) => started,
            Err(stall) => {
                drop(state);
                return tell(Err(stall));
            }
        };
        state.routes.insert(route, peer.stream.clone());
        drop(state);
        tell(Ok(info));
        self.relay(peer, route);
    }

    /// The same for a controller that has gone ahead, taking the agent to be as `expected`.
    pub(super) fn escalate_again(&self, route: Route, escalation: &Become, patience: Duration, expected: &Info) {
        let started = self.start(escalation, patience, &self.agent.host.closing).ok();
        let peer = started.filter(|(_, info)| info.is_like(expected)).map(|(peer, _)| peer);
        loop {
            let mut state = lock(&self.state);
            let waiting = match state.awaited.insert(route, Awaited::Starting(Vec::new())) {
                Some(Awaited::Starting(waiting)) if !state.closing => waiting,
                _ => return,
            };
            match &peer {
                None => {
                    state.awaited.insert(route, Awaited::Void);
                    drop(state);
                    return waiting.iter().for_each(|message| self.turn_down(route, message, Culprit::Called));
                }
                Some(peer) if waiting.is_empty() => {
                    state.awaited.remove(&route);
                    state.routes.insert(route, peer.stream.clone());
                    break;
                }
                Some(peer) => {
                    drop(state);
                    waiting.iter().for_each(|message| self.forward(&peer.stream, &wire::reframe(0, message)));
                }
            }
        }
        peer.into_iter().for_each(|peer| self.relay(peer, route));
    }

    fn relay(&self, mut peer: Peer, route: Route) {
        let words = self.relay_frames(&mut peer, route).map_or_else(|error| error.to_string(), |()| peer.last_words());
        lock(&self.state).routes.remove(&route);
        self.finished.notify_all();
        self.say(route, &FromAgent::Gone(words));
    }

    /// The route is stamped here, so that a less trusted user's agent cannot speak for another.
    fn relay_frames(&self, peer: &mut Peer, route: Route) -> io::Result<()> {
        while !peer.has_ended() {
            peer.listen(Duration::from_secs(3600), false);
            while let Some((_, bytes)) = peer.inbox.frame()? {
                self.output.write(&wire::reframe(route, bytes));
            }
        }
        Ok(())
    }
}
