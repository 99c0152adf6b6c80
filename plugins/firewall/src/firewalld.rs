//! `firewalld`.

use playbox_sdk::process::{self, Command, Output};
use playbox_sdk::types::Effect;
use playbox_sdk::{Result, Task, fail};

use crate::arguments::{Firewalld as Arguments, FirewalldState as State};

/// How `firewall-cmd` exits when the daemon is stopped, and when there is no D-Bus to ask.
const STOPPED: [i32; 2] = [252, 36];

pub fn firewalld(task: &mut Task, arguments: Arguments) -> Result {
    let (subject, wanted) = Subject::of(&arguments)?;
    let (permanent, immediate) = (arguments.permanent, arguments.immediate || !arguments.permanent);
    if arguments.offline && !permanent {
        fail!(parameter: "offline", "offline cannot be enabled unless permanent changes are allowed");
    }
    if immediate && !matches!(subject, Subject::Setting { .. }) {
        fail!("Zone operations must be permanent: set `permanent`, and not `immediate`");
    }

    let mut stores = Vec::from_iter(
        [(Store::Permanent, permanent), (Store::Running, immediate)]
            .into_iter()
            .filter_map(|(store, asked)| asked.then_some(store)),
    );
    let ask = |stores: &[Store]| {
        let questions: Vec<_> = stores.iter().map(|&store| subject.question(store, &arguments)).collect();
        process::run(&questions).into_iter().collect::<std::result::Result<Vec<_>, _>>()
    };
    let mut answers = ask(&stores)?;
    if answers.iter().any(|answer| STOPPED.contains(&answer.status)) {
        if immediate && !arguments.offline {
            fail!(
                "firewall is not currently running, unable to perform immediate actions without a running firewall daemon"
            );
        }
        stores = vec![Store::Offline];
        answers = ask(&stores)?;
    }
    let states = answers.iter().map(|answer| subject.holds(answer)).collect::<Result<Vec<_>>>()?;
    for (&store, _) in stores.iter().zip(states).filter(|(_, holds)| *holds != wanted) {
        task.run(&subject.change(store, wanted, &arguments))?;
    }

    let mut message = match stores[..] {
        [Store::Running] => "Non-permanent operation",
        [_] => "Permanent operation",
        _ => "Permanent and Non-Permanent(immediate) operation",
    }
    .to_owned();
    if task.changed {
        message += &format!(", {}", subject.deed(wanted, &arguments, stores[0])?);
    }
    if stores == [Store::Offline] {
        message += ", (offline operation: only on-disk configs were altered)";
    }
    task.set("msg", message);
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Store {
    Running,
    Permanent,
    /// The permanent one, while the daemon is stopped.
    Offline,
}

impl Store {
    fn command(self, zone: Option<&String>) -> Command {
        Command::changing(if self == Self::Offline { "firewall-offline-cmd" } else { "firewall-cmd" })
            .untranslated()
            .flag("--permanent", self == Self::Permanent)
            .arguments(zone.map(|zone| format!("--zone={zone}")))
    }
}

enum Subject {
    Zone(String),
    Target(&'static str),
    /// What has `--query-KIND`, `--add-KIND` and `--remove-KIND`.
    Setting {
        kind: &'static str,
        value: Option<String>,
    },
}

impl Subject {
    /// What the task is about, and whether that should hold.
    fn of(arguments: &Arguments) -> Result<(Self, bool)> {
        let wanted = matches!(arguments.state, State::Enabled | State::Present);
        let forward = match arguments.port_forward.as_deref() {
            None => None,
            Some([one]) => {
                let address = one
                    .toaddr
                    .as_ref()
                    .filter(|address| !address.is_empty())
                    .map(|address| format!(":toaddr={address}"));
                Some(format!(
                    "port={}:proto={}:toport={}{}",
                    one.port,
                    one.proto,
                    one.toport,
                    address.unwrap_or_default()
                ))
            }
            Some(_) => fail!(parameter: "port_forward", "Only one port forward supported at a time"),
        };
        let values = [
            ("service", &arguments.service),
            ("port", &arguments.port),
            ("protocol", &arguments.protocol),
            ("rich-rule", &arguments.rich_rule),
            ("source", &arguments.source),
            ("interface", &arguments.interface),
            ("icmp-block", &arguments.icmp_block),
            ("forward-port", &forward),
        ];
        let switches = [
            ("icmp-block-inversion", arguments.icmp_block_inversion),
            ("masquerade", arguments.masquerade),
            ("forward", arguments.forward),
        ];
        let setting = values
            .into_iter()
            .find_map(|(kind, value)| {
                Some((Self::Setting { kind, value: Some(value.as_ref()?.trim().to_owned()) }, wanted))
            })
            .or(switches.into_iter().find_map(|(kind, on)| Some((Self::Setting { kind, value: None }, on? == wanted))));
        match (setting, arguments.target, &arguments.zone) {
            (Some(_), ..) if matches!(arguments.state, State::Present | State::Absent) => {
                fail!(parameter: "state", "absent and present state can only be used in zone level operations")
            }
            (Some(setting), ..) => Ok(setting),
            (None, Some(target), _) if target.as_str() == "default" => Ok((Self::Target("default"), true)),
            (None, Some(target), _) => Ok((Self::Target(target.as_str()), wanted)),
            (None, None, Some(zone)) => Ok((Self::Zone(zone.clone()), wanted)),
            (None, None, None) => fail!("the task names neither a setting nor a zone"),
        }
    }

    /// A change, as `msg` tells of it.
    fn deed(&self, wanted: bool, arguments: &Arguments, store: Store) -> Result<String> {
        let state = arguments.state.as_str();
        let zone = || match &arguments.zone {
            Some(zone) => Ok(zone.clone()),
            None => {
                let store = if store == Store::Offline { store } else { Store::Running };
                let question = Command { effect: Effect::Observes, ..store.command(None) };
                question.argument("--get-default-zone").text().map(|zone| zone.trim().to_owned())
            }
        };
        let (verb, preposition) = if wanted { ("Added", "to") } else { ("Removed", "from") };
        Ok(match self {
            Self::Zone(zone) => format!("{verb} zone {zone}, Changed zone {zone} to {state}"),
            Self::Target(target) if wanted => format!("Set zone {} target to {target}", zone()?),
            Self::Target(_) => format!("Reset zone {} target to default", zone()?),
            Self::Setting { kind, value } => match (*kind, value.as_deref().unwrap_or(kind)) {
                ("interface", name) if wanted => format!("Changed {name} to zone {}", zone()?),
                ("interface" | "source" | "masquerade" | "forward", name) => {
                    format!("{verb} {name} {preposition} zone {}", zone()?)
                }
                ("icmp-block-inversion", _) => {
                    let given = if arguments.icmp_block_inversion == Some(true) { "True" } else { "False" };
                    format!("Changed {kind} {given} to {state}")
                }
                ("forward-port", value) => {
                    let address = if value.contains(":toaddr=") { "" } else { ":toaddr=" };
                    format!("Changed port_forward {value}{address} to {state}")
                }
                ("rich-rule", value) => format!("Changed rich_rule {value} to {state}"),
                (kind, value) => format!("Changed {kind} {value} to {state}"),
            },
        })
    }

    fn question(&self, store: Store, arguments: &Arguments) -> Command {
        let zone = arguments.zone.as_ref();
        let command = match self {
            Self::Zone(_) => store.command(None).argument("--get-zones"),
            Self::Target(_) => store.command(zone).argument("--get-target"),
            Self::Setting { kind, value } => store.command(zone).argument(option(&format!("query-{kind}"), value)),
        };
        Command { effect: Effect::Observes, ..command }
    }

    fn holds(&self, answer: &Output) -> Result<bool> {
        let text = answer.stdout_text();
        // Advice about the default zone may come before the answer.
        match (self, answer.status, text.trim().lines().last().unwrap_or_default()) {
            (Self::Zone(zone), 0, zones) => Ok(zones.split(' ').any(|known| known == zone)),
            (Self::Target(target), 0, current) => Ok(current.trim_matches('%') == target.trim_matches('%')),
            (Self::Setting { .. }, 0, _) => Ok(true),
            (Self::Setting { .. }, 1, "no") => Ok(false),
            _ => fail!("firewalld: {}", [answer.stderr_text(), text.clone()].concat().trim()),
        }
    }

    fn change(&self, store: Store, wanted: bool, arguments: &Arguments) -> Command {
        let command = store.command(arguments.zone.as_ref());
        match self {
            Self::Zone(zone) => {
                store.command(None).argument(format!("--{}-zone={zone}", if wanted { "new" } else { "delete" }))
            }
            Self::Target(target) => {
                command.argument(format!("--set-target={}", if wanted { target } else { "default" }))
            }
            Self::Setting { kind, value } => {
                let name = match (*kind, wanted) {
                    ("interface", true) => "change-interface".to_owned(),
                    // Offline, the usual spelling is an old option that takes no zone.
                    ("service", false) if store == Store::Offline => "remove-service-from-zone".to_owned(),
                    (kind, true) => format!("add-{kind}"),
                    (kind, false) => format!("remove-{kind}"),
                };
                let can_expire = wanted
                    && store == Store::Running
                    && !["interface", "source", "icmp-block-inversion"].contains(kind);
                let timeout = (can_expire && arguments.timeout > 0).then(|| format!("--timeout={}", arguments.timeout));
                command.argument(option(&name, value)).arguments(timeout)
            }
        }
    }
}

/// In one word, so that a value cannot become an option.
fn option(name: &str, value: &Option<String>) -> String {
    value.as_ref().map_or_else(|| format!("--{name}"), |value| format!("--{name}={value}"))
}
