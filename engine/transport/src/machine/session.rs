//! One task's calls to a machine: a blocking method for each call in the WIT.

use std::io::{self, Read};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use playbox_agent::protocol::{
    Applied, Call, Change, Command, DUCT_PIECE, Entry, Error, Event, Format, Group, Handle, Head, Identity, Kind,
    Listing, LocalTime, Member, Milliseconds, Network, Output, Path, Query, Reply, Request, SessionSettings, Stopped,
    Turn, Usage, User,
};
use playbox_agent::protocol::{
    Destination, Ends, Handshake, Lookup, Resolution, Secured, TlsFailure, Transfer, Transferred,
};
use playbox_agent::remote::wire::Culprit;

use crate::edits::{Edit, Ledger, Side};
use crate::epochs::Cause;
use crate::error::interruption;
use crate::machine::login::Endpoint;
use crate::machine::renewal::Terms;
use crate::remote::RemoteSession;
use crate::{Cancel, Failure, Machine, NoSources, Sources};

/// What the machine answered, for the module to see, unless something ended the task.
pub type Answer<T> = Result<Result<T, Error>, Failure>;

type Accounts = (Vec<Option<User>>, Vec<Option<Group>>);

/// Dropping it removes the scratch folder and closes what is open, without waiting for a remote machine.
pub struct Session {
    machine: Machine,
    cancel: Cancel,
    settings: SessionSettings,
    /// A session stays with the agent that it began on: after a loss, it is the next task that connects anew.
    begun: OnceLock<Result<Begun, Failure>>,
    /// Whether its next call is its task's first.
    is_first: AtomicBool,
    /// For a child, response or socket, which acts between calls.
    lasting: OnceLock<crate::Disturbance>,
    ledger: Option<Ledger>,
}

enum Begun {
    Local(Box<playbox_agent::Session>),
    Remote(Box<RemoteSession>),
}

/// Unwraps the reply that a call expects.
macro_rules! expect {
    ($reply:expr, $($pattern:pat $(if $guard:expr)? => $value:expr),+) => {
        match $reply? {
            $($pattern $(if $guard)? => Ok($value),)+
            Reply::Failed(error) => Err(Failure::Agent(error.message)),
            _ => Err(Failure::Unreachable("The host gave an answer that does not fit the request".into())),
        }
    };
}

/// The same, for a call that the machine may answer with an error.
macro_rules! answer {
    ($reply:expr, $pattern:pat $(if $guard:expr)? => $value:expr) => {
        match $reply {
            Ok(Reply::Failed(error)) => Ok(Err(error)),
            reply => expect!(reply, $pattern $(if $guard)? => Ok($value)),
        }
    };
}

impl Session {
    pub(crate) fn new(machine: Machine, settings: SessionSettings, cancel: Cancel) -> Self {
        Self {
            machine,
            cancel,
            settings,
            begun: OnceLock::new(),
            is_first: AtomicBool::new(false),
            lasting: OnceLock::new(),
            ledger: None,
        }
    }

    /// Makes its changes rest on what it has seen, as a part of `edit`.
    pub fn editing(mut self, edit: &std::sync::Arc<Edit>, side: Side) -> Self {
        let changes = !self.settings.read_only && !self.machine.is_trial();
        self.ledger = changes.then(|| Ledger::new(edit.clone(), side, self.settings.write.clone()));
        self
    }

    fn begin(&self) -> Result<Begun, Failure> {
        let endpoint = self.machine.endpoint(&self.cancel)?;
        let Terms { settings, login, is_tasks_first } = self.machine.terms(&self.settings, &endpoint)?;
        self.is_first.store(is_tasks_first, Ordering::SeqCst);
        Ok(match endpoint {
            Endpoint::Local(agent) => {
                let dialer =
                    self.machine.login.shared.broker.as_ref().map(|broker| broker.dialer(&self.machine.context));
                Begun::Local(Box::new(playbox_agent::Session::new(agent, settings).dialing(dialer)))
            }
            Endpoint::Remote(remote) => Begun::Remote(Box::new(RemoteSession::new(remote, settings).vouched(login))),
        })
    }

    fn exchange(&self, call: Call, sources: &mut dyn Sources, live: &mut dyn FnMut(Event)) -> Result<Reply, Failure> {
        match &self.ledger {
            Some(ledger) => ledger.oversee(call, &mut |call, turn| self.send(call, turn, sources, live)),
            None => self.send(call, None, sources, live),
        }
    }

    fn send(
        &self,
        call: Call,
        turn: Option<Turn>,
        sources: &mut dyn Sources,
        live: &mut dyn FnMut(Event),
    ) -> Result<Reply, Failure> {
        self.machine.admit(crate::Act::Call(&call))?;
        // Once a session has begun, its scopes are settled, and may differ from those of a new one.
        if self.begun.get().is_none()
            && turn.is_none()
            && call.can_be_prefetched()
            && let Some(reply) = self.machine.recall(&self.settings, &call)?
        {
            return Ok(reply);
        }
        let only_reads = call.only_reads();
        let ride = (!self.machine.is_trial()).then(|| self.machine.ride(&call));
        let cause = if call.only_asks() { Cause::Question } else { Cause::Change };
        let _disturbance = if only_reads { None } else { Some(self.machine.disturb_by(cause)?) };
        let Some(ride) = ride else { return Err(Failure::Cancelled) };
        if matches!(call, Call::ChildSpawn(_) | Call::ResponseOpen(_) | Call::SocketConnect(..)) {
            drop(self.lasting.set(self.machine.disturb()?));
        }
        let begun = self.begun.get_or_init(|| self.begin()).as_ref().map_err(Failure::clone)?;
        let remote = if let Begun::Remote(session) = begun { Some(&session.remote) } else { None };
        self.machine.login.make_way(&call, remote, &self.cancel);
        let call = self.machine.hand_over(&self.settings, call).escorted(turn, ride.requests());
        let reply = match begun {
            Begun::Local(session) => session.call(call, sources, live, &self.cancel),
            Begun::Remote(session) => {
                let started = std::time::Instant::now();
                let is_first = self.is_first.swap(false, Ordering::SeqCst);
                let reply = session.call(call, sources, live, &self.cancel)?;
                let is_login = session.remote.route == 0 && !self.machine.is_local();
                let blame = |culprit| self.machine.outdated(if is_login { Culprit::Login } else { culprit }, is_first);
                let reply = reply.map_err(blame)?;
                session.remote.is_unheard.store(false, Ordering::SeqCst);
                if only_reads {
                    self.machine.login.prefetched.note_round_trip(started.elapsed());
                }
                reply
            }
        };
        match ride.end(reply)? {
            Reply::Denied(denial) => Err(denial.into()),
            Reply::Cancelled => Err(interruption(&self.cancel)),
            reply => Ok(reply),
        }
    }

    /// The WIT's `connection.probe`. The session lets go of its login, and of all that it holds there.
    pub fn probe(&mut self, text: &str, timeout: Duration) -> Answer<Output> {
        self.begun.take();
        self.machine.probe(text, timeout, &self.cancel)
    }

    fn call(&self, call: Call) -> Result<Reply, Failure> {
        self.exchange(call, &mut NoSources, &mut drop)
    }

    pub fn inspect(&self, queries: Vec<Query>) -> Result<Vec<Result<Option<Entry>, Error>>, Failure> {
        let count = queries.len();
        expect!(self.call(Call::Inspect(queries)), Reply::Inspected(entries) if entries.len() == count => entries)
    }

    pub(crate) fn prefetch(&self) -> Result<(), Failure> {
        expect!(self.call(Call::Prefetch), Reply::Done => ())
    }

    /// Allows from now on what `denial` refused.
    pub fn widen(&mut self, denial: playbox_agent::protocol::Denial) -> Result<(), Failure> {
        self.ledger.iter_mut().for_each(|ledger| ledger.widen(&denial));
        expect!(self.call(Call::Widen(denial)), Reply::Done => ())
    }

    pub fn default_context(&self, path: Path, kind: Kind) -> Answer<Option<String>> {
        answer!(self.call(Call::DefaultContext(path, kind)), Reply::Context(context) => context)
    }

    pub fn walk(&self, root: Query, depth: Option<u32>) -> Answer<Listing> {
        answer!(self.call(Call::Walk(root, depth)), Reply::Listing(listing) => listing)
    }

    pub fn glob(&self, pattern: Path) -> Answer<Vec<Path>> {
        answer!(self.call(Call::Glob(pattern)), Reply::Paths(paths) => paths)
    }

    pub fn measure(&self, paths: Vec<Path>) -> Result<Vec<Result<Usage, Error>>, Failure> {
        let count = paths.len();
        expect!(self.call(Call::Measure(paths)), Reply::Measured(usages) if usages.len() == count => usages)
    }

    pub fn reader_open(&self, path: Path) -> Answer<Handle> {
        answer!(self.call(Call::ReaderOpen(path)), Reply::Opened(reader) => reader)
    }

    pub fn reader_read(&self, reader: Handle, offset: u64, length: u32) -> Answer<Vec<u8>> {
        let reply = self.call(Call::ReaderRead { reader, offset, length });
        answer!(reply, Reply::Bytes(bytes) if bytes.len() <= length as usize => bytes)
    }

    /// Opens one of the machine's files, to stream it to the controller.
    pub fn download(&self, path: Path) -> Answer<Download<'_>> {
        let opened = self.reader_open(path)?;
        Ok(opened.map(|reader| Download {
            session: self,
            reader,
            offset: 0,
            block: io::Cursor::default(),
            ended: false,
        }))
    }

    /// `sources` gives the bytes of each `Content::Source`. They all stream in the one round trip.
    pub fn apply(
        &self,
        changes: Vec<Change>,
        sources: &mut dyn Sources,
    ) -> Result<Result<Vec<Applied>, Stopped>, Failure> {
        self.change(changes.len(), Call::Apply(changes), sources)
    }

    /// Each `Content::Source` is the number of a member of `archive`.
    pub fn extract(&self, archive: Path, changes: Vec<Change>) -> Result<Result<Vec<Applied>, Stopped>, Failure> {
        self.change(changes.len(), Call::Extract(archive, changes), &mut NoSources)
    }

    fn change(
        &self,
        count: usize,
        call: Call,
        sources: &mut dyn Sources,
    ) -> Result<Result<Vec<Applied>, Stopped>, Failure> {
        expect!(
            self.exchange(call, sources, &mut drop),
            Reply::Applied(applied) if applied.len() == count => Ok(applied),
            Reply::Stopped(stopped) if (stopped.index as usize) < count.max(1) => Err(stopped),
            Reply::Failed(error) if error.is_stale() => Err(Stopped { index: 0, error, rejection: None })
        )
    }

    pub fn examine_archive(&self, archive: Path) -> Answer<(Format, Vec<Member>)> {
        answer!(self.call(Call::ExamineArchive(archive)), Reply::Archive(format, members) => (format, members))
    }

    pub fn pack(&self, format: Format, members: Vec<(Path, Path)>) -> Answer<Path> {
        answer!(self.call(Call::Pack(format, members)), Reply::Path(path) => path)
    }

    /// Each operation says which reply it gives.
    pub fn posix(&self, operation: playbox_agent::protocol::posix::Operation) -> Answer<Reply> {
        let reply = self.call(Call::Posix(Box::new(operation)))?;
        if matches!(&reply, Reply::Progress(progress) if progress.status.is_none()) {
            drop(self.lasting.set(self.machine.disturb()?));
        }
        Ok(if let Reply::Failed(error) = reply { Err(error) } else { Ok(reply) })
    }

    pub fn scratch(&self) -> Answer<Path> {
        answer!(self.call(Call::Scratch), Reply::Path(path) => path)
    }

    /// `live` also gets each piece of output as it is printed, as `Stdout` and `Stderr` events.
    pub fn run(
        &self,
        commands: Vec<Command>,
        live: Option<&mut dyn FnMut(Event)>,
    ) -> Result<Vec<Result<Output, Error>>, Failure> {
        let count = commands.len();
        let call = Call::Run { commands, live: live.is_some() };
        let reply = self.exchange(call, &mut NoSources, live.unwrap_or(&mut drop));
        let reply = reply.map(|reply| self.machine.stand_in(reply));
        expect!(reply, Reply::Ran(outputs) if outputs.len() == count => outputs)
    }

    pub fn find(&self, programs: Vec<String>) -> Result<Vec<Option<Path>>, Failure> {
        let count = programs.len();
        expect!(self.call(Call::Find(programs)), Reply::Found(paths) if paths.len() == count => paths)
    }

    pub fn child_spawn(&self, command: Command) -> Answer<Handle> {
        answer!(self.call(Call::ChildSpawn(command)), Reply::Opened(child) => child)
    }

    pub fn child_write(&self, child: Handle, input: Vec<u8>, close: bool) -> Answer<()> {
        answer!(self.call(Call::ChildWrite { child, input, close }), Reply::Done => ())
    }

    pub fn child_read(&self, child: Handle, timeout: Option<Milliseconds>) -> Answer<Option<Event>> {
        answer!(self.call(Call::ChildRead(child, timeout)), Reply::Event(event) => event)
    }

    /// Makes named pipes for a program, which must open PATH.out to write, and then PATH.in to read.
    pub fn duct_open(&self) -> Answer<(Handle, Path)> {
        answer!(self.call(Call::DuctOpen), Reply::Duct(duct, path) => (duct, path))
    }

    /// The program's next piece of output, and its number. An empty one is the end. Calls may overlap.
    pub fn duct_read(&self, duct: Handle) -> Answer<(u64, Vec<u8>)> {
        answer!(self.call(Call::DuctRead(duct)), Reply::Piece(number, piece) if piece.len() <= DUCT_PIECE => (number, piece))
    }

    /// Returns once the pieces up to this one are in the pipe. An empty one ends the input. Calls may overlap.
    pub fn duct_write(&self, duct: Handle, number: u64, piece: Vec<u8>) -> Answer<()> {
        answer!(self.call(Call::DuctWrite(duct, number, piece)), Reply::Done => ())
    }

    pub fn fetch(&self, request: Request, sources: &mut dyn Sources) -> Answer<(Head, Vec<u8>)> {
        let reply = self.exchange(Call::Fetch(Box::new(request)), sources, &mut drop);
        answer!(reply, Reply::Fetched(head, body) => (head, body))
    }

    pub fn fetch_typed(
        &self,
        request: Request,
        words: Vec<String>,
        sources: &mut dyn Sources,
    ) -> Answer<(Head, Vec<u8>)> {
        let reply = self.exchange(Call::FetchTyped(Box::new(request), words), sources, &mut drop);
        answer!(reply, Reply::Fetched(head, body) => (head, body))
    }

    pub fn response_open(&self, request: Request, sources: &mut dyn Sources) -> Answer<(Head, Handle)> {
        let reply = self.exchange(Call::ResponseOpen(Box::new(request)), sources, &mut drop);
        answer!(reply, Reply::Responding(head, response) => (head, response))
    }

    pub fn response_read(&self, response: Handle, timeout: Milliseconds) -> Answer<Vec<u8>> {
        answer!(self.call(Call::ResponseRead(response, timeout)), Reply::Bytes(bytes) => bytes)
    }

    pub fn response_save(&self, response: Handle, timeout: Milliseconds) -> Answer<Path> {
        answer!(self.call(Call::ResponseSave(response, timeout)), Reply::Path(path) => path)
    }

    pub fn look_up(&self, lookup: Lookup) -> Answer<Resolution> {
        answer!(self.call(Call::LookUp(lookup)), Reply::Resolved(found) => found)
    }

    pub fn socket_connect(&self, destination: Destination, timeout: Option<Milliseconds>) -> Answer<(Handle, Ends)> {
        answer!(self.call(Call::SocketConnect(destination, timeout)), Reply::Connected(socket, ends) => (socket, ends))
    }

    pub fn socket_secure(&self, socket: Handle, handshake: Handshake) -> Answer<Result<Secured, TlsFailure>> {
        answer!(self.call(Call::SocketSecure(socket, Box::new(handshake))), Reply::Secured(secured) => secured)
    }

    pub fn socket_transfer(&self, transfer: Transfer) -> Answer<Transferred> {
        answer!(self.call(Call::SocketTransfer(transfer)), Reply::Transferred(transferred) => transferred)
    }

    pub fn socket_send(&self, socket: Handle, data: Vec<u8>) -> Answer<()> {
        answer!(self.call(Call::SocketSend(socket, data)), Reply::Done => ())
    }

    pub fn socket_receive(&self, socket: Handle, timeout: Milliseconds) -> Answer<Vec<u8>> {
        answer!(self.call(Call::SocketReceive(socket, timeout)), Reply::Bytes(bytes) => bytes)
    }

    /// Closes a reader, response or socket, or stops a child.
    pub fn close(&self, handle: Handle) {
        // A failure means that the session is over, which closes everything.
        let _ = self.call(Call::Close(handle));
    }

    pub fn accounts(&self, users: Vec<String>, groups: Vec<String>) -> Result<Accounts, Failure> {
        let counts = (users.len(), groups.len());
        expect!(
            self.call(Call::Accounts { users, groups }),
            Reply::Accounts(users, groups) if (users.len(), groups.len()) == counts => (users, groups)
        )
    }

    pub fn identify(&self) -> Result<Identity, Failure> {
        expect!(self.call(Call::Identify), Reply::Identity(identity) => *identity)
    }

    pub fn describe_network(&self) -> Answer<Network> {
        answer!(self.call(Call::DescribeNetwork), Reply::Network(network) => network)
    }

    pub fn local_to_epoch(&self, seconds: i64) -> Result<i64, Failure> {
        expect!(self.call(Call::FromLocal(seconds)), Reply::Seconds(seconds) => seconds)
    }

    pub fn survey(
        &self,
        inspect: Vec<Query>,
        measure: Vec<Path>,
        network: bool,
    ) -> Result<playbox_agent::protocol::Findings, Failure> {
        let counts = (inspect.len(), measure.len());
        let reply = self.call(Call::Survey { inspect, measure, network });
        expect!(reply, Reply::Findings(found) if (found.entries.len(), found.usages.len()) == counts => *found)
    }

    pub fn now(&self) -> Result<LocalTime, Failure> {
        expect!(self.call(Call::Now), Reply::Time(time) => time)
    }
}

/// A machine's file, read from its start. An `io::Error` from it wraps a [`Failure`] or an [`Error`].
pub struct Download<'a> {
    session: &'a Session,
    reader: Handle,
    offset: u64,
    block: io::Cursor<Vec<u8>>,
    ended: bool,
}

impl Read for Download<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        const BLOCK: u32 = 8 << 20;
        let count = self.block.read(buffer)?;
        if count > 0 || self.ended || buffer.is_empty() {
            return Ok(count);
        }
        let answer = self.session.reader_read(self.reader, self.offset, BLOCK).map_err(io::Error::other)?;
        let block = answer.map_err(io::Error::other)?;
        self.offset += block.len() as u64;
        self.ended = block.len() < BLOCK as usize;
        self.block = io::Cursor::new(block);
        self.block.read(buffer)
    }
}

impl Drop for Download<'_> {
    fn drop(&mut self) {
        self.session.close(self.reader);
    }
}
