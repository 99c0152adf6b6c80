//! Services under systemd, OpenRC and System V init.

mod facts;
mod scripts;
mod systemd;

use playbox_sdk::{Result, Task, fail, managers};

use crate::arguments::{GoalState as State, SystemdOptionsScope as Scope};
use crate::scripts::{Init, Script};
use crate::systemd::Systemd;

playbox_sdk::modules! {
    service => service,
    systemd_service => systemd_service,
    sysvinit => sysvinit,
    service_facts => facts::service_facts,
}

fn service(task: &mut Task, arguments: arguments::Service) -> Result {
    let arguments::Service { name, runlevel, r#use, goal, systemd_options: options, script_options } = arguments;
    let for_systemd = options.masked.is_some() || options.daemon_reload || options.daemon_reexec;
    if goal.state.is_none() && goal.enabled.is_none() && !for_systemd {
        fail!("one of the following is required: state, enabled");
    }
    let systemd = Systemd::new(&options);
    let (manager, unit) = match r#use.rsplit('.').next().unwrap_or_default() {
        // Most hosts run systemd, and if it answers about the unit, there is nothing more to find out.
        "auto" | "service" if !for_systemd => match name.as_deref().map(|name| systemd.observe(name)) {
            Some(Ok(unit)) if unit.has_manager() => ("systemd", Some(unit)),
            _ => (managers::detect(managers::service_manager), None),
        },
        "auto" | "service" => (managers::detect(managers::service_manager), None),
        named => (named, None),
    };
    let has_runlevel = runlevel.is_some();
    let init = match manager {
        "systemd" | "systemd_service" => {
            let unused = [
                ("arguments", script_options.arguments.is_some()),
                ("pattern", script_options.pattern.is_some()),
                ("sleep", script_options.sleep.is_some()),
                ("runlevel", has_runlevel),
            ];
            ignore(task, "systemd", &unused);
            return systemd.converge(task, name.as_deref(), unit, &goal);
        }
        "openrc" => Init::OpenRc(runlevel.unwrap_or_else(|| "default".to_owned())),
        "sysvinit" | "service" => Init::SystemV(Vec::new()),
        other => fail!(parameter: "use", "playbox does not support the service manager `{other}`"),
    };
    if for_systemd || options.scope != Scope::System {
        fail!("`masked`, `scope`, `daemon_reload` and `daemon_reexec` need systemd, and this host has {manager}");
    }
    let has_no_levels = has_runlevel && !matches!(init, Init::OpenRc(_));
    ignore(task, manager, &[("force", options.force), ("no_block", options.no_block), ("runlevel", has_no_levels)]);
    let Some(name) = name else { fail!("missing required arguments: name") };
    Script::new(&name, init, &script_options)?.converge(task, &goal)
}

/// One task may serve hosts with different managers, so what was given for another is no fault.
fn ignore(task: &mut Task, manager: &str, parameters: &[(&str, bool)]) {
    for (parameter, _) in parameters.iter().filter(|(_, given)| *given) {
        task.warn(format!("Ignoring \"{parameter}\" as it is not used in \"{manager}\""));
    }
}

fn systemd_service(task: &mut Task, arguments: arguments::SystemdService) -> Result {
    Systemd::new(&arguments.systemd_options).converge(task, arguments.name.as_deref(), None, &arguments.goal)
}

fn sysvinit(task: &mut Task, arguments: arguments::Sysvinit) -> Result {
    let init = Init::SystemV(arguments.runlevels.unwrap_or_default());
    Script::new(&arguments.name, init, &arguments.script_options)?.converge(task, &arguments.goal)
}

impl State {
    /// The verb that leads to this state, if any is needed.
    fn action(self, running: bool) -> Option<&'static str> {
        match (self, running) {
            (Self::Started, true) | (Self::Stopped, false) => None,
            (Self::Stopped, true) => Some("stop"),
            (_, false) => Some("start"),
            (Self::Restarted, true) => Some("restart"),
            (Self::Reloaded, true) => Some("reload"),
        }
    }

    fn outcome(self) -> &'static str {
        if self == Self::Stopped { "stopped" } else { "started" }
    }
}
