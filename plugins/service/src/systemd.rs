//! Units, through `systemctl`.

use playbox_sdk::process::{self, Command, Output};
use playbox_sdk::types::Effect;
use playbox_sdk::{Map, Result, Task, Value, env, fail, system};

use crate::arguments::{Goal, SystemdOptions as Options};
use crate::{Scope, State};

pub struct Systemd<'a> {
    options: &'a Options,
    base: Command,
}

pub struct Unit {
    properties: Map,
    /// How `systemctl show` ended, which tells why there are no properties.
    shown: Output,
    /// What `systemctl is-enabled` says, which it can without a running systemd.
    file_state: String,
    /// Whether `disable` would find any link to remove.
    has_links: bool,
}

impl Unit {
    fn property(&self, name: &str) -> &str {
        self.properties.get(name).and_then(Value::as_str).unwrap_or_default()
    }

    pub fn has_manager(&self) -> bool {
        !self.property("LoadState").is_empty()
    }

    fn exists(&self) -> bool {
        [self.property("LoadState"), &self.file_state].iter().any(|state| !matches!(*state, "" | "not-found"))
    }

    fn is_masked(&self) -> bool {
        self.property("LoadState") == "masked" || self.file_state.starts_with("masked")
    }

    /// Its own name, if `name` is an alias. `systemctl` will not enable an alias, and disabling a unit removes it.
    fn own_name<'a>(&'a self, name: &'a str) -> &'a str {
        let id = self.property("Id");
        let is_alias = id.rsplit_once('.').is_some_and(|(stem, _)| stem != name) && !name.contains('/');
        if is_alias { id } else { name }
    }

    /// Whether `enable` or `disable` is called for. A static unit can be neither enabled nor disabled.
    fn differs(&self, enabled: bool) -> bool {
        match self.file_state.as_str() {
            "static" | "generated" | "transient" => false,
            "alias" if self.property("UnitFileState") == "static" => false,
            // These say nothing of the units that they stand for.
            "alias" | "indirect" => self.has_links != enabled,
            state => (state == "enabled") != enabled,
        }
    }
}

impl<'a> Systemd<'a> {
    pub fn new(options: &'a Options) -> Self {
        let mut base = Command::observing("systemctl").untranslated();
        if options.scope != Scope::System {
            base = base.argument(format!("--{}", options.scope.as_str()));
        }
        // sudo drops this, and without it `systemctl` cannot find the user's manager.
        if options.scope == Scope::User && env::get("XDG_RUNTIME_DIR").is_none() {
            base = base.variable("XDG_RUNTIME_DIR", format!("/run/user/{}", system::identify().uid));
        }
        Self { options, base }
    }

    pub fn observe(&self, name: &str) -> Result<Unit> {
        if name.contains(['*', '?', '[']) {
            fail!(parameter: "name", "`name` is one unit, and cannot be a pattern: {name}");
        }
        let commands =
            ["show", "is-enabled"].map(|verb| self.base.clone().arguments([verb, "--full"]).operands([name]));
        let mut outputs = process::run(&commands).into_iter().collect::<std::result::Result<Vec<_>, _>>()?;
        let (shown, enabled) = (outputs.remove(0), outputs.remove(0));
        let text = shown.stdout_text();
        let pairs = text.lines().filter_map(|line| line.split_once('=')).filter(|(key, _)| !key.contains(' '));
        let properties = pairs.map(|(key, value)| (key.to_owned(), value.trim().into())).collect();
        let said = enabled.stdout_text();
        let (links, states): (Vec<&str>, Vec<&str>) = said.lines().partition(|line| line.starts_with("  /"));
        let file_state = states.last().map_or("", |state| state.trim()).to_owned();
        Ok(Unit { properties, shown, file_state, has_links: !links.is_empty() })
    }

    /// `unit` is what was observed already, if anything was.
    pub fn converge(&self, task: &mut Task, name: Option<&str>, unit: Option<Unit>, goal: &Goal) -> Result {
        let name = name.filter(|name| !name.is_empty());
        let reloads = [("daemon-reload", self.options.daemon_reload), ("daemon-reexec", self.options.daemon_reexec)];
        let needs_name = goal.state.is_some() || goal.enabled.is_some() || self.options.masked.is_some();
        if name.is_none() && needs_name {
            fail!("`state`, `enabled` and `masked` need a `name`");
        }
        for (verb, wanted) in reloads {
            if wanted {
                task.unless_check(|task| task.require(&self.changing(verb)))?;
            }
        }
        task.set("name", name);
        task.set("status", Map::new());
        let Some(name) = name else { return Ok(()) };
        let mut unit = unit.map_or_else(|| self.observe(name), Ok)?;
        task.set("status", unit.properties.clone());
        if unit.exists() && !unit.is_masked() && !matches!(unit.property("LoadState"), "" | "loaded" | "not-found") {
            fail!("Error loading unit file '{name}': {}", unit.property("LoadError"));
        }

        if let Some(masked) = self.options.masked.filter(|masked| *masked != unit.is_masked()) {
            self.act(task, if masked { "mask" } else { "unmask" }, name)?;
            // A mask hides whether the unit is enabled.
            if !masked {
                unit = task.unless_check(|_| self.observe(name))?.unwrap_or(unit);
            }
        }
        if (goal.enabled.is_some() || goal.state.is_some()) && !unit.exists() {
            fail!(parameter: "name", "Could not find the requested service {name}: host");
        }
        if let Some(enabled) = goal.enabled {
            if unit.differs(enabled) {
                self.act(task, if enabled { "enable" } else { "disable" }, unit.own_name(name))?;
            }
            task.set("enabled", enabled);
        }
        goal.state.map_or(Ok(()), |state| self.reach(task, unit.own_name(name), &unit, state))
    }

    fn reach(&self, task: &mut Task, name: &str, unit: &Unit, state: State) -> Result {
        task.set("state", state.outcome());
        let running = match unit.property("ActiveState") {
            // In a chroot, `systemctl` succeeds and does nothing.
            "" if unit.shown.succeeded() => {
                task.warn(format!("The host is a chroot or systemd is offline, so {name} was not {}.", state.as_str()));
                return Ok(());
            }
            "" => fail!("Service is in unknown state: {}", unit.shown.stderr_text().trim()),
            "active" | "activating" | "reloading" => true,
            "deactivating" => state == State::Stopped,
            _ => false,
        };
        state.action(running).map_or(Ok(()), |verb| self.act(task, verb, name))
    }

    fn changing(&self, verb: &str) -> Command {
        let command = Command { effect: Effect::Changes, ..self.base.clone() };
        command.flag("--no-block", self.options.no_block).flag("--force", self.options.force).argument(verb)
    }

    fn act(&self, task: &mut Task, verb: &str, name: &str) -> Result {
        let acted = task.change(|_| match self.changing(verb).operands([name]).output()? {
            output if output.succeeded() => Ok(()),
            output => fail!("Unable to {verb} service {name}: {}", output.stderr_text().trim()),
        });
        acted.map(drop)
    }
}
