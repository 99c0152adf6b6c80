//! Services that are scripts in `/etc/init.d`, under System V init or OpenRC.

use playbox_sdk::process::{self, Command, Output};
use playbox_sdk::{Map, Result, Task, Value, clock, fail, files, json};

use crate::arguments::{Goal, ScriptOptions as Options};

pub enum Init {
    /// With the runlevels in question, or none for the script's own.
    SystemV(Vec<String>),
    OpenRc(String),
}

pub struct Script<'a> {
    name: &'a str,
    path: String,
    init: Init,
    options: &'a Options,
}

impl<'a> Script<'a> {
    pub fn new(name: &'a str, init: Init, options: &'a Options) -> Result<Self> {
        let levels = match &init {
            Init::SystemV(levels) => levels.as_slice(),
            Init::OpenRc(level) => std::slice::from_ref(level),
        };
        // These become parts of paths and wildcards, and arguments of programs that know no `--`.
        let is_unfit = |word: &&str| word.is_empty() || word.starts_with('-') || word.contains(['/', '*', '?', '[']);
        if let Some(word) = levels.iter().map(String::as_str).chain([name]).find(is_unfit) {
            fail!("`{word}` cannot be the name of a service or a runlevel");
        }
        let path = format!("/etc/init.d/{name}");
        if !files::exists(&path)? {
            fail!(parameter: "name", "Could not find the requested service {name}: there is no {path}");
        }
        Ok(Self { name, path, init, options })
    }

    pub fn converge(&self, task: &mut Task, goal: &Goal) -> Result {
        task.set("name", self.name);
        let mut status = Map::new();
        if let Some(enabled) = goal.enabled {
            task.set("enabled", enabled);
            let commands = self.switch(enabled)?;
            status.insert("enabled".to_owned(), perform(task, &commands, 0)?);
        }
        if let Some(state) = goal.state {
            task.set("state", state.outcome());
            let verbs = match (state.action(self.is_running()?), &self.init) {
                // Not every script can restart, and OpenRC's own restart looks after what depends on it.
                (Some("restart"), Init::SystemV(_)) => vec!["stop", "start"],
                (verb, _) => Vec::from_iter(verb),
            };
            let extra = process::split("arguments", self.options.arguments.as_deref().unwrap_or_default())?;
            let commands = verbs.into_iter().map(|verb| Command::changing(&self.path).argument(verb).arguments(&extra));
            let pause = self.options.sleep.unwrap_or(1).max(0).unsigned_abs().saturating_mul(1000);
            status.insert(state.as_str().to_owned(), perform(task, &commands.collect::<Vec<_>>(), pause)?);
        }
        task.set("status", status);
        Ok(())
    }

    fn is_running(&self) -> Result<bool> {
        if let Some(pattern) = self.options.pattern.as_ref().filter(|pattern| !pattern.is_empty()) {
            // A `ps` from procps lists only its own terminal's processes without `-e`, which BusyBox's accepts.
            let processes =
                Command::observing("ps").arguments(["-e", "-o", "args"]).variable("COLUMNS", "10000").text()?;
            return Ok(processes.lines().any(|line| line.contains(pattern) && !line.contains("pattern=")));
        }
        let output = Command::observing(&self.path).untranslated().argument("status").output()?;
        // Some scripts succeed whatever they have to report.
        let said = output.stdout_text().to_lowercase().replace(&self.name.to_lowercase(), "");
        let denies =
            said.lines().count() == 1 && ["stop", "not running", "dead"].iter().any(|word| said.contains(word));
        Ok(output.succeeded() && !denies)
    }

    /// The commands that make the service start at boot, or not.
    fn switch(&self, enabled: bool) -> Result<Vec<Command>> {
        let name = self.name;
        let levels = match &self.init {
            Init::SystemV(levels) => levels,
            Init::OpenRc(level) => {
                let differs = files::exists(&format!("/etc/runlevels/{level}/{name}"))? != enabled;
                let command =
                    Command::changing("rc-update").arguments([if enabled { "add" } else { "del" }, name, level]);
                return Ok(Vec::from_iter(differs.then_some(command)));
            }
        };
        let links = files::glob(&format!("/etc/rc?.d/[SK][0-9][0-9]{name}"))?;
        let starts_in = |level: &str| links.iter().any(|link| link.contains(&format!("{level}.d/S")));
        if if levels.is_empty() {
            starts_in("") == enabled
        } else {
            levels.iter().all(|level| starts_in(level) == enabled)
        } {
            return Ok(Vec::new());
        }
        let (register, switch) = match process::find(["update-rc.d", "chkconfig"]) {
            [Some(_), _] => {
                let command = Command::changing("update-rc.d").argument(name);
                let verb = if enabled { "enable" } else { "disable" };
                (command.clone().argument("defaults"), command.argument(verb).arguments(levels))
            }
            [None, Some(_)] => {
                let command = Command::changing("chkconfig");
                let switch = command.clone().option("--level", (!levels.is_empty()).then(|| levels.concat()));
                (command.arguments(["--add", name]), switch.arguments([name, if enabled { "on" } else { "off" }]))
            }
            [None, None] => {
                fail!("the host has neither update-rc.d nor chkconfig, so {name} cannot be enabled or disabled")
            }
        };
        Ok(links.is_empty().then_some(register).into_iter().chain([switch]).collect())
    }
}

/// Runs commands with a pause between them, and describes the last.
fn perform(task: &mut Task, commands: &[Command], pause: u64) -> Result<Value> {
    let mut last = None;
    for command in commands {
        if last.is_some() {
            clock::sleep(pause);
        }
        last = task.run(command)?;
    }
    Ok(json!({
        "changed": !commands.is_empty(),
        "rc": last.as_ref().map(|output| output.status),
        "stdout": last.as_ref().map(Output::stdout_text),
        "stderr": last.as_ref().map(Output::stderr_text),
    }))
}
