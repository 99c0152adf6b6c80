//! `ufw`.

use playbox_sdk::files::{self, Lines, Query};
use playbox_sdk::process::Command;
use playbox_sdk::{Result, Task, fail, spelling};

use crate::arguments::{
    Ufw as Arguments, UfwDirection as Direction, UfwInsertRelativeTo as Anchor, UfwLogging as Logging,
    UfwState as State,
};

pub fn ufw(task: &mut Task, arguments: Arguments) -> Result {
    let stored = Stored::read()?;
    let mut commands = Vec::new();
    let mut step = |task: &mut Task, words: &[&str], needed: bool| {
        let command = Command::changing("ufw").untranslated().arguments(words.iter().copied());
        commands.push(command.display());
        if needed { task.run(&command).map(drop) } else { Ok(()) }
    };

    if let Some(state) = arguments.state {
        let is_on = |wanted: bool| -> Result<bool> {
            let at_boot = stored.setting("ENABLED") == "yes";
            Ok(at_boot == wanted && status("verbose")?.starts_with("Status: active") == wanted)
        };
        match state {
            State::Enabled => step(task, &["-f", "enable"], !is_on(true)?)?,
            State::Disabled => step(task, &["-f", "disable"], !is_on(false)?)?,
            State::Reloaded => step(task, &["-f", "reload"], true)?,
            State::Reset => step(task, &["-f", "reset"], true)?,
        }
    }
    let stored = if arguments.state == Some(State::Reset) { Stored::read()? } else { stored };
    if let Some(policy) = arguments.default {
        let (direction, chain) = match arguments.direction {
            None | Some(Direction::Incoming) => ("incoming", "INPUT"),
            Some(Direction::Outgoing) => ("outgoing", "OUTPUT"),
            Some(Direction::Routed) => ("routed", "FORWARD"),
            Some(_) => fail!(parameter: "direction", "For default, direction must be incoming, outgoing or routed"),
        };
        let current =
            stored.setting(&format!("DEFAULT_{chain}_POLICY")).replace("accept", "allow").replace("drop", "deny");
        step(task, &["default", policy.as_str(), direction], current != policy.as_str())?;
    }
    if let Some(action) = arguments.rule {
        let words = rule(&arguments, action.as_str())?;
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        step(task, &words, stored.would_change(&words)?)?;
    }
    if let Some(level) = arguments.logging {
        let current = stored.setting("LOGLEVEL");
        let is_right = if level == Logging::On { current != "off" } else { current == level.as_str() };
        step(task, &["logging", level.as_str()], !is_right)?;
    }
    task.set("commands", commands);
    if let Some(status) = task.unless_check(|_| status("verbose"))? {
        task.set("msg", status.trim_end());
    }
    Ok(())
}

fn status(style: &str) -> Result<String> {
    Command::observing("ufw").untranslated().arguments(["status", style]).text()
}

/// ufw's own files. Its status says nothing of rules and defaults while it is off.
struct Stored {
    settings: String,
    /// For IPv4 and for IPv6.
    rules: [String; 2],
}

impl Stored {
    fn read() -> Result<Self> {
        let paths = ["/etc/ufw/ufw.conf", "/etc/default/ufw", "/etc/ufw/user.rules", "/etc/ufw/user6.rules"];
        let [own, defaults, four, six] =
            files::inspect(paths.map(|path| Query::new(path).follow(true).content())).map(|answer| {
                answer.map(|entry| {
                    spelling::text(&entry.and_then(|entry| entry.content).unwrap_or_default()).into_owned()
                })
            });
        Ok(Self { settings: [defaults?, own?].join("\n"), rules: [four?, six?] })
    }

    fn setting(&self, name: &str) -> String {
        Lines::new(self.settings.as_bytes()).variable(name).unwrap_or_default().to_ascii_lowercase()
    }

    /// A dry run prints each file of rules that it would write.
    fn would_change(&self, words: &[&str]) -> Result<bool> {
        let printed =
            Command::observing("ufw").untranslated().argument("--dry-run").arguments(words.iter().copied()).text()?;
        let differs = |file: &str| !summaries(file).eq(summaries(&self.rules[usize::from(file.contains("\n:ufw6-"))]));
        Ok(printed.split("*filter").skip(1).any(differs))
    }
}

/// ufw keeps each rule as a comment, above what it becomes for iptables.
fn summaries(file: &str) -> impl Iterator<Item = &str> {
    file.lines().filter(|line| line.starts_with("### tuple"))
}

fn rule(arguments: &Arguments, action: &str) -> Result<Vec<String>> {
    let direction = match arguments.direction {
        Some(direction @ (Direction::In | Direction::Out)) => Some(direction.as_str()),
        Some(_) => fail!(parameter: "direction", "For rules, direction must be in or out"),
        None if arguments.interface.is_some() => fail!(parameter: "interface", "`interface` needs a `direction`"),
        None => None,
    };
    if !arguments.route && arguments.interface_in.is_some() && arguments.interface_out.is_some() {
        fail!("Only route rules can combine interface_in and interface_out");
    }
    let place =
        arguments.insert.filter(|_| !arguments.delete).map(|offset| place(offset, arguments.insert_relative_to));
    let place = place.transpose()?.flatten().map(|place| place.to_string());
    let switch = |wanted: bool, word| ("", wanted.then_some(word));
    let parts = [
        switch(arguments.route, "route"),
        switch(arguments.delete, "delete"),
        ("insert", place.as_deref()),
        ("", Some(action)),
        ("", direction),
        ("on", arguments.interface.as_deref()),
        ("in on", arguments.interface_in.as_deref()),
        ("out on", arguments.interface_out.as_deref()),
        switch(arguments.log, "log"),
        ("from", Some(&arguments.from_ip)),
        ("port", arguments.from_port.as_deref()),
        ("to", Some(&arguments.to_ip)),
        ("port", arguments.to_port.as_deref()),
        ("proto", arguments.proto.map(|protocol| protocol.as_str())),
        ("app", arguments.name.as_deref()),
        ("comment", arguments.comment.as_deref()),
    ];
    // ufw takes options only before its first word, so no value can become one.
    let given =
        parts.into_iter().filter_map(|(keywords, value)| Some((keywords, value.filter(|value| !value.is_empty())?)));
    Ok(given.flat_map(|(keywords, value)| keywords.split_whitespace().chain([value])).map(str::to_owned).collect())
}

/// ufw refuses a place past its last rule, so there the rule is added with none.
fn place(offset: i64, anchor: Anchor) -> Result<Option<i64>> {
    if anchor == Anchor::Zero {
        return Ok(Some(offset));
    }
    let listing = status("numbered")?;
    let rules = listing.lines().filter(|line| line.starts_with('['));
    // A rule that names an IPv6 address is not marked.
    let is_six = |line: &&str| line.split('#').next().is_some_and(|rule| rule.contains("(v6)") || rule.contains("::"));
    let (all, six) = (rules.clone().count() as i64, rules.filter(is_six).count() as i64);
    let origin = match anchor {
        Anchor::Zero | Anchor::FirstIpv4 => 1,
        Anchor::LastIpv4 => (all - six).max(1),
        Anchor::FirstIpv6 => all - six + 1,
        Anchor::LastIpv6 => all + i64::from(six == 0),
    };
    Ok(Some(origin.saturating_add(offset)).filter(|place| *place <= all))
}
