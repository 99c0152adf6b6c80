//! A folder with a machine in it, and short ways to spell calls.

use std::fs;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use playbox_agent::protocol::{
    Applied, Attributes, Change, Command, Content, Details, Entry, Link, Query, Scope, SessionSettings, Stopped, Write,
};
use playbox_transport::{AgentBinary, Cancel, Failure, Machine, NoSources, Pool, Session, Settings, Sources, Ssh};
use tempfile::TempDir;

pub struct Bench {
    pub pool: Pool,
    pub machine: Machine,
    pub root: PathBuf,
    _folder: TempDir,
}

/// Runs a test on a local machine and on a remote one.
pub fn both(test: impl Fn(&Bench)) {
    test(&Bench::local());
    test(&Bench::remote(|_| {}));
}

impl Bench {
    pub fn local() -> Self {
        Self::new(Settings::local)
    }

    pub fn remote(adjust: impl FnOnce(&mut Ssh)) -> Self {
        Self::new(|root| {
            let mut ssh = Ssh::new(root.to_str().unwrap());
            ssh.executable = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/agent/ssh").into();
            adjust(&mut ssh);
            Settings::ssh(ssh)
        })
    }

    fn new(settings: impl FnOnce(PathBuf) -> Settings) -> Self {
        static AGENT: LazyLock<Vec<u8>> = LazyLock::new(|| fs::read(env!("CARGO_BIN_EXE_playbox-agent")).unwrap());
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("root");
        fs::create_dir(&root).unwrap();
        // The tests share one cache of agents, and race to fill it.
        fs::write(root.join("../home"), env!("CARGO_TARGET_TMPDIR")).unwrap();
        let pool = Pool::new(playbox_transport::PoolOptions {
            agents: vec![AgentBinary {
                system: std::env::consts::OS,
                architecture: std::env::consts::ARCH,
                bytes: &AGENT,
            }],
            ..Default::default()
        });
        Self { machine: pool.machine(&settings(root.clone()), &Default::default()), pool, root, _folder: folder }
    }

    pub fn session(&self, settings: SessionSettings) -> Session {
        self.machine.session(settings, Cancel::new())
    }

    /// A session that may write all of the folder.
    pub fn open(&self) -> Session {
        self.session(writing(Scope::tree(".")))
    }

    /// Runs shell text in the folder, without the agent, and gives what it printed.
    #[track_caller]
    pub fn sh(&self, text: &str) -> String {
        let output = std::process::Command::new("sh").args(["-ec", text]).current_dir(&self.root).output().unwrap();
        assert!(output.status.success(), "{text}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
    }

    pub fn logins(&self) -> usize {
        self.sh("cat ../logins").lines().count()
    }

    /// The process whose id a program writes to `name`.
    pub fn process(&self, name: &str) -> String {
        let read = || fs::read_to_string(self.root.join(name)).unwrap_or_default();
        eventually(|| read().ends_with('\n'));
        read().trim().to_owned()
    }
}

#[track_caller]
pub fn eventually(condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn is_running(process: &str) -> bool {
    fs::read_to_string(format!("/proc/{process}/stat")).is_ok_and(|status| !status.contains(") Z "))
}

pub fn writing(scope: Scope) -> SessionSettings {
    SessionSettings { write: vec![scope], ..SessionSettings::default() }
}

pub fn content_of(path: &str) -> Query {
    Query { path: path.into(), details: Details { follow: true, content: true, ..Details::default() }, checksum: None }
}

pub fn inspect(session: &Session, query: Query) -> Result<Option<Entry>, Failure> {
    Ok(session.inspect(vec![query])?.remove(0).unwrap())
}

pub fn write(path: &str, text: &str) -> Write {
    Write {
        path: path.into(),
        content: Content::Bytes(text.into()),
        attributes: Attributes::default(),
        follow: true,
        backup: false,
        exclusive: false,
        in_place_fallback: false,
        validate: Vec::new(),
    }
}

pub fn mode(mode: u32) -> Attributes {
    Attributes { mode: Some(mode), ..Attributes::default() }
}

pub fn symlink(path: &str, target: &str) -> Change {
    Change::Symlink(Link { path: path.into(), target: target.into() })
}

pub fn apply(session: &Session, change: Change) -> Result<Result<Applied, Stopped>, Failure> {
    Ok(session.apply(vec![change], &mut NoSources)?.map(|mut applied| applied.remove(0)))
}

pub fn shell(text: &str) -> Command {
    Command { arguments: ["sh", "-c", text].map(Into::into).into(), ..Command::default() }
}

/// Sources that a function of their number makes.
pub struct Made<F>(pub F);

impl<R: Read + 'static, F: FnMut(u32) -> R> Sources for Made<F> {
    fn open(&mut self, number: u32) -> io::Result<(Box<dyn Read + '_>, Option<u64>)> {
        Ok((Box::new(self.0(number)), None))
    }
}

/// A reader that calls a function for each read.
pub struct Reading<F>(pub F);

impl<F: FnMut() -> io::Result<usize>> Read for Reading<F> {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0()
    }
}
