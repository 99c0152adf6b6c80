//! One task's calls, and what they leave open.

/// Runs `$body` on the resource behind a handle, if it is of the expected kind.
macro_rules! using {
    ($session:expr, $handle:expr, $pattern:pat => $body:expr) => {{
        let resource = lock(&$session.handles).get(&$handle).cloned();
        let mut held = resource.as_deref().map(lock);
        match held.as_deref_mut() {
            Some($pattern) => $body,
            _ => fail(ErrorKind::Invalid, "The handle is not open")?,
        }
    }};
}

mod posix;
mod prefetch;
mod sockets;

use std::collections::HashMap;
use std::fs::File;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use crate::context::{self, Context, Scratch};
use crate::duct::Duct;
use crate::files::{self, Held};
use crate::halt::{Halt, Outcome, fail};
use crate::net::{self, Connections, Response, Socket};
use crate::paths::scope::Scopes;
use crate::process::{self, Program};
use crate::protocol::{Call, ErrorKind, Escorted, Event, Findings, Handle, Reply, SessionSettings};
use crate::wait::Deadline;
use crate::{Agent, Cancel, Sources, archives, lock, system};

/// The most readers, children, responses and sockets that one task may hold.
const MOST_HANDLES: usize = 128;

/// Dropping it stops its children, closes its handles and removes its scratch folder.
pub struct Session {
    agent: Arc<Agent>,
    settings: SessionSettings,
    scopes: OnceLock<Arc<Scopes>>,
    handles: Mutex<HashMap<Handle, Arc<Mutex<Resource>>>>,
    next_handle: AtomicU32,
    scratch: Mutex<Option<Scratch>>,
    connections: Connections,
    turns: Mutex<Vec<Held>>,
}

enum Resource {
    Reader(File, String),
    Descriptor(crate::posix::descriptors::Descriptor),
    Child(Program),
    /// Shared, so that its calls do not wait for one another.
    Duct(Arc<Duct>),
    Response(Response),
    Socket(Socket),
}

impl Session {
    pub fn new(agent: Arc<Agent>, settings: SessionSettings) -> Self {
        Self {
            agent,
            settings,
            scopes: OnceLock::new(),
            handles: Mutex::default(),
            next_handle: AtomicU32::new(0),
            scratch: Mutex::default(),
            connections: Connections::default(),
            turns: Mutex::default(),
        }
    }

    /// Has its connections made by `dialer`, in a process that has no network of its own.
    #[must_use]
    pub fn dialing(mut self, dialer: Option<Arc<dyn net::Dialer>>) -> Self {
        self.connections.dialer = dialer;
        self
    }

    /// Answers one call. `live` gets the output of a `Run` that asks for it.
    pub fn call(&self, call: Call, sources: &mut dyn Sources, live: &mut dyn FnMut(Event), cancel: &Cancel) -> Reply {
        // Before any effect, so that nothing that the task does can move its scopes.
        let scopes = self.scopes.get_or_init(|| Arc::new(Scopes::resolve(&self.agent.host, &self.settings)));
        let context = Context {
            host: &self.agent.host,
            settings: &self.settings,
            scopes,
            scratch: &self.scratch,
            cancel,
            premises: &[],
        };
        match self.answer(context, call, sources, live) {
            // A cancelled stream surfaces as an error of whatever was reading it.
            Err(Halt::Failed(_)) | Ok(Reply::Stopped(_)) if context.check().is_err() => Reply::Cancelled,
            outcome => outcome.unwrap_or_else(Reply::from),
        }
    }

    fn answer(
        &self,
        context: Context,
        call: Call,
        sources: &mut dyn Sources,
        live: &mut dyn FnMut(Event),
    ) -> Outcome<Reply> {
        context.check()?;
        let reach = net::Reach { connections: &self.connections, clients: &self.agent.clients };
        Ok(match call {
            Call::Inspect(queries) => Reply::Inspected(files::inspect(context, &queries)?),
            Call::Prefetch => Reply::Done,
            Call::Widen(denial) => {
                context.scopes.widen(&denial);
                Reply::Done
            }
            Call::Escorted(escorted) => self.answer_escorted(context, *escorted, sources, live)?,
            Call::DefaultContext(path, kind) => Reply::Context(files::default_context(context, &path, kind)?),
            Call::Walk(root, depth) => Reply::Listing(files::walk(context, &root, depth)?),
            Call::Glob(pattern) => Reply::Paths(files::glob(context, &pattern)?),
            Call::Measure(paths) => Reply::Measured(files::measure(context, &paths)?),
            Call::ReaderOpen(path) => {
                Reply::Opened(self.hold(|| Ok(Resource::Reader(files::open(context, &path)?, path)))?)
            }
            Call::ReaderRead { reader, offset, length } => {
                using!(self, reader, Resource::Reader(file, path) => Reply::Bytes(files::read(file, path, offset, length)?))
            }
            Call::Apply(changes) => {
                files::apply(context, &changes, sources)?.map_or_else(Reply::Stopped, Reply::Applied)
            }
            Call::Posix(operation) => self.answer_posix(context, *operation)?,
            Call::ExamineArchive(path) => {
                archives::examine(context, &path).map(|(format, members)| Reply::Archive(format, members))?
            }
            Call::Extract(path, changes) => {
                archives::extract(context, &path, &changes)?.map_or_else(Reply::Stopped, Reply::Applied)
            }
            Call::Pack(format, members) => Reply::Path(archives::pack(context, format, &members)?),
            Call::Scratch => Reply::Path(context::scratch(context)?),
            Call::Run { commands, live: wanted } => {
                Reply::Ran(process::run_all(context, &self.agent.residents, commands, wanted.then_some(live))?)
            }
            Call::Find(programs) => Reply::Found(process::find_all(context, &programs)?),
            Call::ChildSpawn(command) => {
                Reply::Opened(self.hold(|| Program::start(context, command).map(Resource::Child))?)
            }
            Call::ChildWrite { child, input, close } => {
                using!(self, child, Resource::Child(program) => program.write(&input, close).map(|()| Reply::Done)?)
            }
            Call::ChildRead(child, timeout) => {
                using!(self, child, Resource::Child(program) => Reply::Event(program.next(context, Deadline::from_timeout(timeout))?))
            }
            Call::DuctOpen => {
                let (duct, path) = Duct::open(context)?;
                Reply::Duct(self.hold(|| Ok(Resource::Duct(duct.into())))?, path)
            }
            Call::DuctRead(duct) => {
                self.duct(duct)?.read(context).map(|(number, piece)| Reply::Piece(number, piece))?
            }
            Call::DuctWrite(duct, number, piece) => {
                self.duct(duct)?.write(context, number, &piece).map(|()| Reply::Done)?
            }
            Call::Fetch(request) => {
                net::fetch(context, reach, &request, None, sources).map(|(head, body)| Reply::Fetched(head, body))?
            }
            Call::FetchTyped(request, words) => net::fetch(context, reach, &request, Some(&words), sources)
                .map(|(head, body)| Reply::Fetched(head, body))?,
            Call::ResponseOpen(request) => {
                let (head, response) = Response::open(context, reach, &request, sources)?;
                Reply::Responding(head, self.hold(|| Ok(Resource::Response(response)))?)
            }
            Call::ResponseRead(response, timeout) => {
                using!(self, response, Resource::Response(response) => Reply::Bytes(response.read(context, timeout)?))
            }
            Call::ResponseSave(response, timeout) => {
                using!(self, response, Resource::Response(response) => Reply::Path(response.save(context, timeout)?))
            }
            Call::SocketConnect(destination, timeout) => {
                let socket = Socket::connect(context, reach, &destination, timeout)?;
                let ends = socket.ends();
                Reply::Connected(self.hold(|| Ok(Resource::Socket(socket)))?, ends)
            }
            Call::SocketSecure(socket, asked) => {
                using!(self, socket, Resource::Socket(socket) => Reply::Secured(socket.secure(context, *asked)?))
            }
            Call::SocketTransfer(transfer) => Reply::Transferred(self.transfer(context, transfer)?),
            Call::LookUp(lookup) => Reply::Resolved(net::look_up(context, reach, &lookup)?),
            Call::SocketSend(socket, data) => {
                using!(self, socket, Resource::Socket(socket) => socket.send(context, &data, None).map(|()| Reply::Done)?)
            }
            Call::SocketReceive(socket, timeout) => {
                using!(self, socket, Resource::Socket(socket) => Reply::Bytes(socket.receive(context, timeout)?))
            }
            Call::Close(handle) => {
                let resource = lock(&self.handles).remove(&handle);
                drop(resource);
                Reply::Done
            }
            Call::Accounts { users, groups } => {
                let (users, groups) = context.host.accounts.load().look_up(&users, &groups);
                Reply::Accounts(users, groups)
            }
            Call::Identify => Reply::Identity(Box::new(crate::host::identify(context.host))),
            Call::DescribeNetwork => Reply::Network(net::describe_network(context)?),
            Call::FromLocal(seconds) => Reply::Seconds(system::from_local(seconds)),
            Call::Survey { inspect, measure, network } => Reply::Findings(Box::new(Findings {
                identity: crate::host::identify(context.host),
                time: system::now(),
                entries: files::inspect(context, &inspect)?,
                usages: if measure.is_empty() { Vec::new() } else { files::measure(context, &measure)? },
                network: if network { crate::halt::item(net::describe_network(context))?.ok() } else { None },
            })),
            Call::Now => Reply::Time(system::now()),
        })
    }

    fn duct(&self, handle: Handle) -> Outcome<Arc<Duct>> {
        Ok(using!(self, handle, Resource::Duct(duct) => duct.clone()))
    }

    fn answer_escorted(
        &self,
        context: Context,
        Escorted { turn, call, behind }: Escorted,
        sources: &mut dyn Sources,
        live: &mut dyn FnMut(Event),
    ) -> Outcome<Reply> {
        let turn = turn.unwrap_or_default();
        let (kept, borrowed) = files::take_turn(context, &turn)?;
        lock(&self.turns).extend(kept);
        files::verify(context, &turn.premises)?;
        let stands_alone = call == Call::Prefetch;
        let reply = self.answer(Context { premises: &turn.premises, ..context }, call, sources, live)?;
        drop(borrowed);
        Ok(prefetch::follow(&self.agent, reply, &behind, stands_alone, context.cancel))
    }

    /// Whether dropping it has anything to clean up.
    pub(crate) fn holds_anything(&self) -> bool {
        !lock(&self.handles).is_empty() || lock(&self.scratch).is_some() || !lock(&self.turns).is_empty()
    }

    fn hold(&self, open: impl FnOnce() -> Outcome<Resource>) -> Outcome<Handle> {
        if lock(&self.handles).len() >= MOST_HANDLES {
            return fail(
                ErrorKind::TooLarge,
                format!("A task may hold at most {MOST_HANDLES} files, programs and connections open"),
            );
        }
        let resource = Arc::new(Mutex::new(open()?));
        let handle = Handle(self.next_handle.fetch_add(1, Ordering::Relaxed));
        lock(&self.handles).insert(handle, resource);
        Ok(handle)
    }
}
