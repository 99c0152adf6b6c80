//! Runs `svn`.

use playbox_sdk::process::Command;
use playbox_sdk::types::{Effect, ErrorKind};
use playbox_sdk::{Result, Task, fail, spelling};

use crate::Arguments;

/// The first version that can read a password from its input.
const DISCREET: [u32; 2] = [1, 10];

/// The program, with the options that every command takes.
pub struct Svn(Command);

/// Two lines of `svn info`, whole, as results have them.
#[derive(PartialEq)]
pub struct Position {
    pub revision: String,
    pub url: String,
}

impl Position {
    fn parse(info: &str) -> Option<Self> {
        let line = |key| info.lines().find(|line| line.starts_with(key)).map(str::to_owned);
        Some(Self { revision: line("Revision: ")?, url: line("URL: ")? })
    }
}

impl Svn {
    pub fn new(task: &mut Task, arguments: &Arguments) -> Result<Self> {
        let given = |value: &Option<String>| value.clone().filter(|value| !value.is_empty());
        let program = Command::observing(given(&arguments.executable).unwrap_or_else(|| "svn".into())).untranslated();
        let command = (program.clone().arguments(["--non-interactive", "--no-auth-cache"]))
            .flag("--trust-server-cert", !arguments.validate_certs)
            .option("--username", given(&arguments.username));
        let Some(password) = given(&arguments.password) else { return Ok(Self(command)) };
        let version = program.arguments(["--version", "--quiet"]).text()?;
        if version.trim().split('.').map_while(|part| part.parse::<u32>().ok()).ge(DISCREET) {
            return Ok(Self(command.argument("--password-from-stdin").stdin(spelling::into_bytes(password + "\n"))));
        }
        task.warn(
            "This svn takes a password only as an argument, which the host's other users can see. 1.10 does not.",
        );
        Ok(Self(command.option("--password", Some(password))))
    }

    pub fn observing(&self, verb: &str) -> Command {
        self.0.clone().argument(verb)
    }

    pub fn changing(&self, verb: &str) -> Command {
        Command { effect: Effect::Changes, ..self.observing(verb) }
    }

    /// Runs a command that must succeed, for what it prints.
    pub fn run(&self, task: &mut Task, command: &Command) -> Result<String> {
        let output = command.output()?;
        if !output.succeeded() {
            task.set("cmd", command.display());
            task.set_output(&output);
            fail!("{}", output.stderr_text().trim_end());
        }
        Ok(spelling::into_text(output.stdout))
    }

    /// Runs an `info` command.
    pub fn position(&self, task: &mut Task, info: Command) -> Result<Position> {
        Ok(Position::parse(&self.run(task, &info)?).ok_or("svn named no revision")?)
    }

    /// Where the working copy at `dest` stands, if that is one.
    pub fn working_copy(&self, dest: &str) -> Result<Option<Position>> {
        match self.observing("info").directory(dest).output() {
            Err(error) if error.kind == ErrorKind::NotADirectory => Ok(None),
            output => Ok(Position::parse(&spelling::text(&output?.stdout))),
        }
    }

    pub fn revert(&self, task: &mut Task, dest: &str) -> Result {
        self.run(task, &self.changing("revert").arguments(["--recursive", "."]).directory(dest)).map(drop)
    }
}
