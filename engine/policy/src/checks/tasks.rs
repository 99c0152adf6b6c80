//! Modules, and the calls that they make to the runner and to managed hosts.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use playbox_agent::lock;
use playbox_context::Context;
use playbox_sandbox::Subject;
use playbox_sandbox::manifest::Service;
use playbox_spelling::text_path;
use playbox_transport::protocol::posix::Operation;
use playbox_transport::protocol::{Attributes, Call, Change, Command, Content, Destination, Route};
use playbox_transport::{Act, Connection, Container, Forbidden, Guard, Machine, Ssh};

use super::Checks;
use crate::Policy;
use crate::address::Endpoint;
use crate::audit::{Kind, RUNNER, Record};
use crate::folders::{expand, is_looked_for, resolve};
use crate::modules::Candidate;
use crate::policy::Login;
use crate::refusal::{Refusal, Verdict};
use crate::ssh_options::{Wishes, arguments_of};

pub(crate) struct Warden {
    checks: Arc<Checks>,
    fill_cache: Box<dyn Fn(&str) + Send + Sync>,
    /// The keys and ssh arguments that the audit log has been told of.
    logins: Mutex<HashSet<(Option<String>, String)>>,
}

impl Warden {
    pub fn new(checks: Arc<Checks>, fill_cache: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { checks, fill_cache: Box::new(fill_cache), logins: Mutex::default() }
    }

    /// Without a policy, notes which of the runner's files a login names. With one, the broker decides that.
    fn note_credentials(&self, ssh: &Ssh, context: &Context) -> Verdict {
        let arguments = arguments_of(ssh);
        if self.checks.policy.is_some() || !lock(&self.logins).insert((ssh.private_key_file.clone(), arguments.clone()))
        {
            return Ok(());
        }
        let key = ssh.private_key_file.iter().map(|key| (Kind::Key, PathBuf::from(key)));
        let known_hosts = Wishes::read(&arguments).unwrap_or_default().known_hosts;
        key.chain(known_hosts.into_iter().map(|file| (Kind::KnownHosts, file))).try_for_each(|(kind, path)| {
            self.checks
                .settle(context, Ok(()), || Record::on_runner("ssh", kind, resolve(&expand(&path), true).end.display()))
        })
    }
}

impl playbox_sandbox::Warden for Warden {
    fn admit(&self, subject: &Subject) -> Result<Arc<dyn Guard>, Forbidden> {
        let (checks, base, context) = (&self.checks, base_record(subject), subject.machine.context());
        let (module, name) = (subject.module, subject.module.name());
        let verdict = checks.ask(|policy| {
            policy.admit_module(&Candidate {
                name,
                digest: module.digest(),
                builtin: module.is_builtin(),
                python: module.program().is_some(),
                granted: module.granted(),
            })?;
            let settings = subject.machine.settings();
            let ssh = match &settings.connection {
                Connection::Local { .. } => return Ok(()),
                Connection::Container(container) => return Err(refuse_container(container)),
                Connection::Ssh(ssh) => ssh,
            };
            let becomes = settings.escalation.is_some();
            policy.admit_login(&Login { endpoint: &endpoint_of(ssh), user: &user_of(ssh), becomes }, None)
        });
        let record = || Record {
            grant: (!module.is_builtin()).then(|| module.granted().clone()),
            ..record(&base, subject.machine, "module.run", Kind::Module, name)
        };
        checks.settle(context, verdict, record)?;
        if let (Connection::Ssh(ssh), false) = (&subject.machine.settings().connection, context.is_trial()) {
            self.note_credentials(ssh, context)?;
        }
        let named = module.program().map(|_| subject.named.iter().map(|path| expand(&text_path(path))).collect());
        let takes_what_it_finds = module.serves(Service::Facts);
        Ok(Arc::new(TaskGuard { checks: checks.clone(), base, takes_what_it_finds, named }))
    }

    fn note_denial(&self, subject: &Subject, call: &str, attempt: &str) {
        let record = || record(&base_record(subject), subject.machine, call, Kind::Other, attempt);
        // The task has failed already.
        let _ = self.checks.settle(subject.machine.context(), Err(Refusal::for_good("grant", attempt)), record);
    }

    fn fill_cache(&self, digest: &str) {
        (self.fill_cache)(digest);
    }
}

fn base_record(subject: &Subject) -> Record {
    Record {
        module: Some(subject.module.name().to_owned()),
        digest: Some(format!("sha256:{}", subject.module.digest())),
        ..Record::default()
    }
}

fn record(base: &Record, machine: &Machine, call: &str, kind: Kind, target: &str) -> Record {
    let settings = machine.settings();
    Record {
        machine: match &settings.connection {
            Connection::Ssh(ssh) => format!("{}@{}", user_of(ssh), endpoint_of(ssh)),
            Connection::Container(container) => format!("{}:{}", container.engine.name(), container.name),
            Connection::Local { .. } => RUNNER.to_owned(),
        },
        becomes: settings.escalation.as_ref().map(|escalation| escalation.user.clone()),
        call: call.to_owned(),
        kind,
        target: target.to_owned(),
        ..base.clone()
    }
}

pub(crate) fn refuse_container(container: &Container) -> Refusal {
    Refusal::for_good("hosts", format_args!("enter {} by {}", container.name, container.engine.name()))
}

pub(crate) fn endpoint_of(ssh: &Ssh) -> Endpoint {
    Endpoint::new(&ssh.host, ssh.port.unwrap_or(22))
}

pub(crate) fn user_of(ssh: &Ssh) -> String {
    ssh.user.clone().or_else(|| std::env::var("USER").ok()).unwrap_or_default()
}

struct TaskGuard {
    checks: Arc<Checks>,
    base: Record,
    /// Gathering facts tries much, and makes do with what the kernel lets it see.
    takes_what_it_finds: bool,
    /// For Python, the paths that its task names.
    named: Option<Vec<PathBuf>>,
}

impl TaskGuard {
    /// Python and its libraries look for files in many places. What is not there for the job is simply not found,
    /// unless the task named it: then the answer would be a wrong one.
    fn is_vain_search(&self, directory: &Path, target: &Path) -> bool {
        let is_named = |path: &PathBuf| target.starts_with(resolve(&directory.join(path), true).end);
        self.named.as_ref().is_some_and(|named| target.symlink_metadata().is_err() && !named.iter().any(is_named))
    }
}

impl Guard for TaskGuard {
    fn admit(&self, machine: &Machine, act: Act) -> Result<(), Forbidden> {
        let directory = match &machine.settings().connection {
            Connection::Local { directory } => Some(directory),
            Connection::Ssh(_) | Connection::Container(_) if self.checks.audit.is_none() => return Ok(()),
            Connection::Ssh(_) | Connection::Container(_) => None,
        };
        let (call, effects) = match act {
            Act::Shell => ("connection.run", vec![Effect::Run("sh")]),
            Act::Call(call) => effects(call),
        };
        for effect in effects {
            let (kind, target) = effect.describe(directory);
            let verdict = match directory {
                Some(_) if !self.takes_what_it_finds => self.checks.ask(|policy| effect.judge(policy, &target)),
                _ => Ok(()),
            };
            if verdict.is_err() && kind == Kind::Read && is_looked_for(Path::new(&target)) {
                continue;
            }
            let missing = kind == Kind::Read && directory.is_some_and(|it| self.is_vain_search(it, Path::new(&target)));
            let record = || Record { missing, ..record(&self.base, machine, call, kind, &target) };
            self.checks.settle(machine.context(), if missing { Ok(()) } else { verdict }, record)?;
        }
        Ok(())
    }
}

/// One thing that a call touches. The flag says whether a link at the end of the path is followed.
enum Effect<'a> {
    Read(&'a str, bool),
    Write(&'a str, bool),
    Run(&'a str),
    Connect(Endpoint),
}

impl Effect<'_> {
    /// On the runner, where paths start at `directory`, a path is given as where it leads.
    fn describe(&self, directory: Option<&PathBuf>) -> (Kind, String) {
        let place = |path: &str, follow: bool| match directory {
            Some(directory) => resolve(&directory.join(text_path(path)), follow).end.display().to_string(),
            None => path.to_owned(),
        };
        match self {
            Self::Read(path, follow) => (Kind::Read, place(path, *follow)),
            Self::Write(path, follow) => (Kind::Write, place(path, *follow)),
            Self::Run(program) => (Kind::Run, (*program).to_owned()),
            Self::Connect(endpoint) => (Kind::Connect, endpoint.to_string()),
        }
    }

    fn judge(&self, policy: &Policy, target: &str) -> Verdict {
        match self {
            Self::Read(..) => policy.folders.admit_read(Path::new(target)),
            Self::Write(..) => policy.folders.admit_write(Path::new(target)),
            Self::Run(program) => policy.admit_program(program),
            Self::Connect(endpoint) => policy.admit_destination(endpoint, None),
        }
    }
}

/// A call's name in the WIT, and what it touches. Calls on what is open already touch nothing new.
fn effects(call: &Call) -> (&'static str, Vec<Effect<'_>>) {
    match call {
        Call::Inspect(queries) => {
            ("files.inspect", queries.iter().map(|query| Effect::Read(&query.path, query.details.follow)).collect())
        }
        Call::Walk(root, _) => ("files.walk", vec![read(&root.path)]),
        Call::Glob(pattern) => ("files.glob", vec![read(pattern)]),
        Call::DefaultContext(path, _) => ("files.default-context", vec![read(path)]),
        Call::Measure(paths) => ("files.measure", paths.iter().map(|path| read(path)).collect()),
        Call::ReaderOpen(path) => ("files.reader.open", vec![read(path)]),
        Call::Apply(changes) => ("files.apply", changes.iter().flat_map(changed).collect()),
        Call::Posix(operation) => posix_effects(operation),
        Call::ExamineArchive(archive) => ("archives.examine", vec![read(archive)]),
        Call::Extract(archive, changes) => {
            ("archives.extract", [read(archive)].into_iter().chain(changes.iter().flat_map(changed)).collect())
        }
        Call::Pack(_, members) => {
            ("archives.pack", members.iter().map(|(path, _)| Effect::Read(path, false)).collect())
        }
        Call::Run { commands, .. } => ("process.run", commands.iter().map(run).collect()),
        Call::ChildSpawn(command) => ("process.child.spawn", vec![run(command)]),
        Call::Fetch(request) | Call::FetchTyped(request, _) | Call::ResponseOpen(request) => {
            let reached = match &request.route {
                Route::UnixSocket(path) => Some(Effect::Write(path, true)),
                Route::Proxy(url) => Endpoint::from_url(url).map(Effect::Connect),
                Route::Direct | Route::Environment => Endpoint::from_url(&request.url).map(Effect::Connect),
            };
            ("net.fetch", reached.into_iter().chain(request.body.as_ref().and_then(source)).collect())
        }
        Call::SocketConnect(Destination::Tcp { host, port, .. }, _) => {
            ("net.socket.connect", vec![Effect::Connect(Endpoint::new(host, *port))])
        }
        Call::SocketConnect(Destination::Unix(path), _) => ("net.socket.connect", vec![Effect::Write(path, true)]),
        Call::LookUp(lookup) if !lookup.is_own => {
            ("net.look-up", vec![Effect::Connect(Endpoint::new(&lookup.host, lookup.port))])
        }
        _ => ("", Vec::new()),
    }
}

/// Each goes by the name of the WIT's call that has the same effect.
fn posix_effects(operation: &Operation) -> (&'static str, Vec<Effect<'_>>) {
    let changed: Vec<_> = operation.changed().map(|(path, follow)| Effect::Write(path, follow)).collect();
    match (operation.command(), operation.observed()) {
        (Some(command), _) => ("process.run", vec![run(command)]),
        (_, Some((path, follow))) => ("files.inspect", vec![Effect::Read(path, follow)]),
        _ => ("files.apply", changed),
    }
}

fn read(path: &str) -> Effect<'_> {
    Effect::Read(path, true)
}

fn run(command: &Command) -> Effect<'_> {
    Effect::Run(command.arguments.first().map_or("", String::as_str))
}

fn source(content: &Content) -> Option<Effect<'_>> {
    if let Content::File(path) = content { Some(read(path)) } else { None }
}

fn original(attributes: &Attributes) -> Option<Effect<'_>> {
    attributes.original.as_deref().map(read)
}

fn changed(change: &Change) -> Vec<Effect<'_>> {
    match change {
        Change::Write(write) => {
            let validator = write.validate.first().map(|program| Effect::Run(program));
            [
                Some(Effect::Write(&write.path, write.follow)),
                source(&write.content),
                original(&write.attributes),
                validator,
            ]
            .into_iter()
            .flatten()
            .collect()
        }
        Change::Append((path, _)) | Change::MakeDirectory((path, _)) => vec![Effect::Write(path, true)],
        Change::Symlink(link) => vec![Effect::Write(&link.path, false)],
        Change::HardLink(link) => vec![Effect::Write(&link.path, false), Effect::Write(&link.target, false)],
        Change::MakeNode(node) => vec![Effect::Write(&node.path, false)],
        Change::Update(update) => {
            [Effect::Write(&update.path, update.follow)].into_iter().chain(original(&update.attributes)).collect()
        }
        Change::Rename((from, to)) => vec![Effect::Write(from, false), Effect::Write(to, false)],
        Change::Remove(path) | Change::RemoveTree(path) => vec![Effect::Write(path, false)],
    }
}
