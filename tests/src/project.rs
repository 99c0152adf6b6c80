//! A scratch folder of playbooks, and runs of playbox in it.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::{Read, Seek, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use tempfile::TempDir;

/// Far more than any run needs, so that a hang fails its own test.
const PATIENCE: Duration = Duration::from_secs(300);

/// A folder that is removed on drop. Runs in it see none of the developer's own Ansible settings.
pub struct Project {
    scratch: TempDir,
    root: PathBuf,
    variables: Vec<(String, String)>,
}

impl Default for Project {
    fn default() -> Self {
        Self::new()
    }
}

impl Project {
    pub fn new() -> Self {
        let scratch = tempfile::tempdir().expect("a scratch folder");
        let root = scratch.path().canonicalize().expect("the scratch folder exists").join("project");
        fs::create_dir(&root).expect("the project folder is made");
        fs::create_dir(scratch.path().join("home")).expect("the home folder is made");
        Self { scratch, root, variables: Vec::new() }
    }

    /// Adds a file, and the folders that lead to it.
    #[must_use]
    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(name, content);
        self
    }

    /// Adds a file that can be executed.
    #[must_use]
    pub fn script(self, name: &str, content: &str) -> Self {
        // Written by another process: a descriptor open here could leak into another test's fork,
        // and executing the file would then fail as busy.
        self.write(name, "");
        let source = self.scratch.path().join("script");
        fs::write(&source, content).expect("the script is written");
        fs::set_permissions(&source, Permissions::from_mode(0o755)).expect("the script's mode is set");
        fs::remove_file(self.path(name)).expect("the placeholder is removed");
        assert!(Command::new("cp").arg(source).arg(self.path(name)).status().expect("cp runs").success());
        self
    }

    /// Sets an environment variable for every run.
    #[must_use]
    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().expect("a file is in a folder")).expect("the folder is made");
        fs::write(path, content).expect("the file is written");
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// playbox, ready to start in this folder, with umask 022, no signal ignored and nothing on its standard input.
    pub fn command(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        self.program(crate::playbox(), arguments)
    }

    /// The same for another program, such as a link to playbox or an installed copy.
    pub fn program(
        &self,
        program: impl AsRef<OsStr>,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Command {
        let mut command = Command::new("sh");
        // Under `nohup`, or in the background of a script, the tests themselves ignore some signals.
        command
            .args(["-c", r#"umask 022 && exec /usr/bin/env --default-signal "$@""#, "sh"])
            .arg(program)
            .args(arguments);
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if ["ANSIBLE_", "PLAYBOX_", "SSH_"].iter().any(|prefix| text.starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        command
            .current_dir(&self.root)
            .stdin(Stdio::null())
            .env("HOME", self.scratch.path().join("home"))
            // Shared among the tests, so that each module is compiled once.
            .env("XDG_CACHE_HOME", crate::playbox().with_file_name("test-cache"))
            .env("AWS_EC2_METADATA_DISABLED", "true")
            .env("CHECKPOINT_DISABLE", "1")
            .envs(self.variables.iter().cloned());
        command
    }

    /// Runs playbox with arguments split as a shell would, such as `run -i hosts site.yml`.
    pub fn playbox(&self, arguments: &str) -> Run {
        self.playbox_with_input(arguments, "")
    }

    pub fn playbox_with_input(&self, arguments: &str, input: &str) -> Run {
        let mut stdin = tempfile::tempfile().expect("a scratch file");
        stdin.write_all(input.as_bytes()).and_then(|()| stdin.rewind()).expect("the input is written");
        Run::of(self.command(shlex::split(arguments).expect("the quotes are balanced")).stdin(stdin))
    }

    /// Writes `site.yml` and runs it with no inventory, so on the implicit localhost.
    pub fn run_playbook(&self, playbook: &str) -> Run {
        self.write("site.yml", playbook);
        self.playbox("run site.yml")
    }
}

/// What a finished run showed. The assertions chain, and print all of the output when they fail.
pub struct Run {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        Self::finish(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().expect("the program starts"))
    }

    /// Waits for a child whose standard output and error are pipes.
    pub fn finish(mut child: Child) -> Self {
        let stdout = child.stdout.take().map(collect);
        let stderr = child.stderr.take().map(collect);
        let code = wait(&mut child).code();
        let text = |reader: Option<thread::JoinHandle<String>>| {
            reader.map(|reader| reader.join().expect("the output is read")).unwrap_or_default()
        };
        Self { code, stdout: text(stdout), stderr: text(stderr) }
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    /// Asserts that standard output or standard error has this text.
    #[track_caller]
    pub fn shows(self, text: &str) -> Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "{text:?} is missing from:\n{self}");
        self
    }

    #[track_caller]
    pub fn hides(self, text: &str) -> Self {
        assert!(!self.stdout.contains(text) && !self.stderr.contains(text), "{text:?} should not be in:\n{self}");
        self
    }

    /// Asserts some of a host's counts in the recap, such as `changed=1 failed=0`.
    #[track_caller]
    pub fn recaps(self, host: &str, counts: &str) -> Self {
        let recap = self.stdout.rsplit_once("PLAY RECAP").map_or("", |(_, recap)| recap);
        let line = recap.lines().find(|line| line.split_whitespace().next() == Some(host)).unwrap_or_default();
        for count in counts.split_whitespace() {
            assert!(line.split_whitespace().any(|word| word == count), "{host} should have {count} in:\n{self}");
        }
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in:\n{self}"))
    }
}

impl std::fmt::Display for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "--- stdout\n{}--- stderr\n{}--- exit code {:?}", self.stdout, self.stderr, self.code)
    }
}

fn collect(mut pipe: impl Read + Send + 'static) -> thread::JoinHandle<String> {
    thread::spawn(move || {
        let mut bytes = Vec::new();
        pipe.read_to_end(&mut bytes).expect("the pipe is read");
        String::from_utf8_lossy(&bytes).into_owned()
    })
}

fn wait(child: &mut Child) -> ExitStatus {
    let start = Instant::now();
    loop {
        if let Some(status) = child.try_wait().expect("the child can be waited for") {
            return status;
        }
        if start.elapsed() > PATIENCE {
            child.kill().expect("the child can be stopped");
        }
        thread::sleep(Duration::from_millis(5));
    }
}
