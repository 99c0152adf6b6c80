//! `iptables`.

use playbox_sdk::process::{self, Command, Output};
use playbox_sdk::types::Effect;
use playbox_sdk::{Result, Task, fail};

use crate::arguments::{
    Iptables as Arguments, IptablesAction as Action, IptablesIpVersion as Version, IptablesState as State,
    IptablesSyn as Syn,
};

pub fn iptables(task: &mut Task, arguments: Arguments) -> Result {
    for (parameter, value) in
        [("chain", &arguments.chain), ("rule_num", &arguments.rule_num), ("wait", &arguments.wait)]
    {
        process::refuse_option(parameter, value.as_deref().unwrap_or_default())?;
    }
    task.set("ip_version", arguments.ip_version.as_str());
    task.set("table", arguments.table.as_str());
    task.set("chain", arguments.chain.clone());
    task.set("flush", arguments.flush);
    task.set("rule", rule(&arguments, arguments.ip_version, true)?.join(" "));
    task.set("state", arguments.state.as_str());
    task.set("chain_management", arguments.chain_management);
    task.set("wait", arguments.wait.clone());
    for (version, program) in [(Version::Ipv4, "iptables"), (Version::Ipv6, "ip6tables")] {
        if [version, Version::Both].contains(&arguments.ip_version) {
            converge(task, &arguments, program, version)?;
        }
    }
    Ok(())
}

fn converge(task: &mut Task, arguments: &Arguments, program: &str, version: Version) -> Result {
    let rule = &rule(arguments, version, false)?;
    let waiting = arguments.wait.iter().flat_map(|seconds| ["-w", seconds]).filter(|word| !word.is_empty());
    let table =
        Command::changing(program).untranslated().arguments(waiting).arguments(["-t", arguments.table.as_str()]);
    let command = |operation: &str| table.clone().argument(operation).arguments(&arguments.chain);
    let question = |operation| Command { effect: Effect::Observes, ..command(operation) };
    let present = arguments.state == State::Present;

    if arguments.flush {
        task.run(&command("-F"))?;
    } else if let Some(policy) = arguments.policy {
        let listing = question("-S").text()?;
        match listing.lines().find(|line| line.starts_with("-P ")) {
            Some(line) if line.ends_with(policy.as_str()) => {}
            Some(_) => drop(task.run(&command("-P").argument(policy.as_str()))?),
            None => fail!(parameter: "policy", "only a built-in chain has a policy"),
        }
    } else if rule.is_empty() {
        if !arguments.chain_management {
            task.warn("The task has no rule, and without chain_management it leaves the chain alone");
        } else if is_found(&question("-S").output()?)? != present {
            task.run(&command(if present { "-N" } else { "-X" }))?;
        }
    } else {
        let mut questions = vec![question("-C").arguments(rule)];
        questions.extend((present && arguments.chain_management).then(|| question("-S")));
        let mut answers = process::run(&questions).into_iter().map(|output| is_found(&output?));
        let (has_rule, has_chain) = (answers.next().transpose()? == Some(true), answers.next().transpose()?);
        if has_chain == Some(false) {
            task.run(&command("-N"))?;
        }
        if has_rule && !present {
            task.run(&command("-D").arguments(rule))?;
        } else if present && !has_rule {
            let add = if arguments.action == Action::Insert {
                command("-I").arguments(&arguments.rule_num)
            } else {
                command("-A")
            };
            task.run(&add.arguments(self::rule(arguments, version, true)?))?;
        }
    }
    Ok(())
}

/// Status 2 is also the answer when the rule's target is a chain that does not exist, or not yet.
fn is_found(output: &Output) -> Result<bool> {
    let errors = output.stderr_text();
    let names_missing = ["does not exist", "doesn't exist", "No such file"].iter().any(|text| errors.contains(text));
    match output.status {
        0 => Ok(true),
        1 => Ok(false),
        2 if names_missing || errors.contains("not a chain") => Ok(false),
        _ => fail!("{}", errors.trim()),
    }
}

/// The arguments that make up a rule.
struct Rule<'a> {
    words: Vec<String>,
    loaded: Vec<&'a str>,
}

impl<'a> Rule<'a> {
    /// Adds an option whose value is free text.
    fn text(&mut self, flag: &str, value: Option<&str>) {
        self.words.extend(value.into_iter().flat_map(|value| [flag.to_owned(), value.to_owned()]));
    }

    fn option(&mut self, flag: &str, value: &Option<String>) {
        let negated = value.as_deref().and_then(|value| value.strip_prefix('!'));
        self.words.extend(negated.map(|_| "!".to_owned()));
        self.text(flag, negated.map(str::trim).or(value.as_deref()));
    }

    fn switch(&mut self, flag: &str, wanted: Option<bool>) {
        self.words.extend(
            wanted.iter().filter(|wanted| !**wanted).map(|_| "!".to_owned()).chain(wanted.map(|_| flag.to_owned())),
        );
    }

    /// Adds the options of an extension, and loads it unless the task's `match` has.
    fn extension(&mut self, name: &'a str, options: &[(&str, &Option<String>)]) {
        if options.iter().any(|(_, value)| value.is_some()) && !self.loaded.contains(&name) {
            self.text("-m", Some(name));
        }
        options.iter().for_each(|(flag, value)| self.option(flag, value));
    }
}

/// iptables tells rules apart by the order of their extensions, so this is the order that Ansible gives them.
/// It takes counters only with a rule that it adds, so they are left out unless `counted`.
fn rule(arguments: &Arguments, version: Version, counted: bool) -> Result<Vec<String>> {
    let joined = |values: &[String]| Some(values.join(",")).filter(|text| !text.is_empty());
    let mut rule = Rule { words: Vec::new(), loaded: arguments.r#match.iter().map(String::as_str).collect() };
    rule.option("-p", &arguments.protocol);
    rule.option("-s", &arguments.source);
    rule.option("-d", &arguments.destination);
    arguments.r#match.iter().for_each(|name| rule.text("-m", Some(name)));
    if let Some(flags) = &arguments.tcp_flags {
        rule.words.extend(["--tcp-flags".to_owned(), flags.flags.join(","), flags.flags_set.join(",")]);
    }
    let target = target(arguments)?;
    let is_late = arguments.jump.is_none() && target == Some("REJECT");
    rule.text("-j", target.filter(|_| !is_late));
    rule.text("--gateway", arguments.gateway.as_deref());
    rule.text("--log-prefix", arguments.log_prefix.as_deref());
    rule.text("--log-level", arguments.log_level.as_deref());
    rule.text("--to-destination", arguments.to_destination.as_deref());
    rule.extension("multiport", &[("--dports", &joined(&arguments.destination_ports))]);
    rule.text("--to-source", arguments.to_source.as_deref());
    rule.text("-g", arguments.goto.as_deref());
    rule.option("-i", &arguments.in_interface);
    rule.option("-o", &arguments.out_interface);
    let fragment = arguments.fragment.as_deref().map(str::to_ascii_lowercase);
    rule.switch(
        "-f",
        fragment.filter(|text| !["false", "no"].contains(&text.as_str())).map(|text| !text.starts_with('!')),
    );
    let counts = arguments.set_counters.iter().flat_map(|counts| counts.split([' ', ',']));
    let counts: Vec<_> = counts.filter(|count| !count.is_empty()).map(str::to_owned).collect();
    rule.words.extend(Some("-c".to_owned()).filter(|_| counted && !counts.is_empty()));
    rule.words.extend(counts.into_iter().filter(|_| counted));
    rule.option("--source-port", &arguments.source_port);
    rule.option("--destination-port", &arguments.destination_port);
    rule.text("--to-ports", arguments.to_ports.as_deref());
    rule.text("--set-dscp", arguments.set_dscp_mark.as_deref());
    rule.text("--set-dscp-class", arguments.set_dscp_mark_class.as_deref());
    rule.switch("--syn", (arguments.syn != Syn::Ignore).then_some(arguments.syn == Syn::Match));
    let is_old_style = rule.loaded.contains(&"state") && !rule.loaded.contains(&"conntrack");
    let (extension, flag) = if is_old_style { ("state", "--state") } else { ("conntrack", "--ctstate") };
    rule.extension(extension, &[(flag, &joined(&arguments.ctstate))]);
    rule.extension("iprange", &[("--src-range", &arguments.src_range), ("--dst-range", &arguments.dst_range)]);
    rule.extension("set", &[("--match-set", &arguments.match_set)]);
    rule.words.extend(arguments.match_set_flags.map(|flags| flags.as_str().to_owned()));
    rule.extension("limit", &[("--limit", &arguments.limit), ("--limit-burst", &arguments.limit_burst)]);
    rule.extension("owner", &[("--uid-owner", &arguments.uid_owner)]);
    rule.extension("owner", &[("--gid-owner", &arguments.gid_owner)]);
    rule.text("-j", target.filter(|_| is_late));
    rule.text("--reject-with", arguments.reject_with.as_deref());
    rule.option(if version == Version::Ipv6 { "--icmpv6-type" } else { "--icmp-type" }, &arguments.icmp_type);
    if let Some(comment) = arguments.comment.as_deref().filter(|comment| !comment.is_empty()) {
        rule.text("-m", Some("comment").filter(|name| !rule.loaded.contains(name)));
        rule.text("--comment", Some(comment));
    }
    Ok(rule.words)
}

/// What `jump` names, or else the target that the other options belong to.
fn target(arguments: &Arguments) -> Result<Option<&str>> {
    let logs = arguments.log_prefix.is_some() || arguments.log_level.is_some();
    let marks = arguments.set_dscp_mark.is_some() || arguments.set_dscp_mark_class.is_some();
    let implied = [("LOG", logs), ("DSCP", marks), ("REJECT", arguments.reject_with.is_some())];
    let target =
        arguments.jump.as_deref().or(implied.into_iter().find(|(_, implied)| *implied).map(|(target, _)| target));
    if logs && target != Some("LOG") {
        fail!(parameter: "jump", "Logging options can only be used with the LOG jump target.");
    }
    Ok(target)
}
