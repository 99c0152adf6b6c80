//! Runs dnf, and tells what it changed or would change.

use playbox_sdk::pattern::Pattern;
use playbox_sdk::process::{self, Command, Output};
use playbox_sdk::types::Effect;
use playbox_sdk::{Result, Task, clock, fail, log};

use crate::Arguments;
use crate::arguments::DnfUseBackend as Backend;
use crate::installed::{self, Package};

/// Signs in what dnf prints, and the words that playbooks look for in Ansible's message.
const PHRASES: [(&str, &str); 2] =
    [(" Problem", "Depsolve Error occurred"), ("GPG check FAILED", "Failed to validate GPG signature")];

pub struct Dnf<'a> {
    arguments: &'a Arguments,
    /// The program, with the options that every command takes.
    pub start: Command,
    is_fifth: bool,
}

/// The elements of a list, each of which may itself have commas.
pub fn words(list: &[String]) -> impl Iterator<Item = &str> {
    list.iter().flat_map(|element| element.split(',')).map(str::trim).filter(|word| !word.is_empty())
}

impl<'a> Dnf<'a> {
    pub fn find(arguments: &'a Arguments) -> Result<Self> {
        let candidates = match arguments.use_backend {
            Backend::Dnf5 => ["dnf5"; 3],
            Backend::Dnf | Backend::Dnf4 | Backend::Yum4 => ["dnf-3", "dnf", "yum"],
            Backend::Auto | Backend::Yum => ["dnf", "dnf5", "yum"],
        };
        let [fifth, found @ ..] = process::find(["dnf5", candidates[0], candidates[1], candidates[2]]);
        let Some((program, _)) = candidates.into_iter().zip(found).find(|(_, path)| path.is_some()) else {
            fail!("The host has no {} program", candidates[0])
        };
        let mut start = Command::observing(program).untranslated();
        let lists = [
            ("exclude", &arguments.exclude),
            ("disableplugin", &arguments.disable_plugin),
            ("enableplugin", &arguments.enable_plugin),
        ];
        for (option, list) in lists {
            start = start.arguments(words(list).map(|word| format!("--{option}={word}")));
        }
        let number = |value: bool| u8::from(value).to_string();
        let values = [
            ("config", arguments.conf_file.clone()),
            ("installroot", Some(arguments.installroot.clone()).filter(|root| root != "/")),
            ("releasever", arguments.releasever.clone()),
            ("setopt=disable_excludes", arguments.disable_excludes.clone()),
            ("setopt=best", arguments.best.or(arguments.nobest.map(|nobest| !nobest)).map(number)),
            ("setopt=install_weak_deps", Some(number(arguments.install_weak_deps))),
            ("setopt=clean_requirements_on_remove", Some(number(arguments.autoremove))),
            ("setopt=localpkg_gpgcheck", Some(number(!arguments.disable_gpg_check))),
            ("setopt=sslverify", (!arguments.sslverify).then(|| number(false))),
        ];
        start =
            start.arguments(values.into_iter().filter_map(|(option, value)| Some(format!("--{option}={}", value?))));
        start = start.flag("--nogpgcheck", arguments.disable_gpg_check).flag("--cacheonly", arguments.cacheonly);
        let is_fifth = fifth.is_some()
            && (program == "dnf5" || Command::observing(program).argument("--version").text()?.starts_with("dnf5"));
        let repositories = choose_repositories(&start, arguments)?;
        Ok(Self { arguments, start: start.arguments(repositories), is_fifth })
    }

    pub fn refresh(&self, task: &mut Task) -> Result {
        let command = Command { effect: Effect::Changes, ..self.start.clone() }.argument("-y");
        // Yum 3 has no `--refresh`.
        task.require(&command.arguments(["--setopt=*.metadata_expire=0", "makecache"])).map(drop)
    }

    /// Those of `names` that are the names of packages.
    pub fn known_packages(&self, task: &mut Task, names: &[&str]) -> Result<Vec<String>> {
        // Without `-y`, dnf could not take a repository's key.
        let command = self.start.clone().flag("-y", !task.check).arguments(["--quiet", "list"]);
        let output = command.arguments(names.iter().copied()).output()?;
        if !output.stderr_text().to_lowercase().contains("no matching packages") {
            accept(task, &output)?;
        }
        let text = output.stdout_text();
        Ok(text.lines().filter_map(|line| Some(line.split(' ').next()?.rsplit_once('.')?.0.to_owned())).collect())
    }

    /// An `install` or `upgrade` of `names`.
    pub fn bringing(&self, action: &str, names: &[&str]) -> Command {
        let arguments = self.arguments;
        let folder = arguments.download_dir.as_ref().filter(|_| arguments.download_only);
        let destination = if self.is_fifth { "setopt=destdir" } else { "downloaddir" };
        (self.start.clone().argument(action))
            .flag("--allowerasing", arguments.allowerasing)
            .flag("--skip-broken", arguments.skip_broken && !(self.is_fifth && action == "upgrade"))
            // Otherwise dnf 5 fails for a package with no such update as `security` or `bugfix` asks for.
            .flag("--skip-unavailable", self.is_fifth && (arguments.skip_broken || action == "upgrade"))
            .flag("--security", arguments.security && action == "upgrade")
            .flag("--bugfix", arguments.bugfix && action == "upgrade")
            .flag("--downloadonly", arguments.download_only)
            .arguments(folder.map(|folder| format!("--{destination}={folder}")))
            .arguments(names.iter().copied())
    }

    /// Runs a transaction, and gives a line for each package that comes or goes.
    pub fn transact(&self, task: &mut Task, command: Command) -> Result<Vec<String>> {
        if task.check {
            let outputs = self.when_unlocked(&[command.argument("--assumeno"), installed::query(self.arguments)])?;
            let [output, before] = &outputs[..] else { fail!("the host did not answer") };
            let said = [output.stdout_text(), output.stderr_text()].concat();
            let is_declined = said.contains("Operation aborted") || said.contains("Exiting on user command");
            if !is_declined {
                accept(task, output)?;
            }
            task.changed |= is_declined;
            return Ok(read_table(&output.stdout_text(), "Installed", &installed::parse(before)?));
        }
        let query = installed::query(self.arguments);
        let command = Command { effect: Effect::Changes, ..command }.argument("-y");
        let outputs = self.when_unlocked(&[query.clone(), command, query])?;
        let [before, output, after] = &outputs[..] else { fail!("the host did not answer") };
        let (before, after) = (installed::parse(before)?, installed::parse(after)?);
        let only_in = |these: &[Package], those: &[Package], deed: &str| -> Vec<String> {
            let others = these.iter().filter(|package| those.binary_search(package).is_err());
            others.map(|package| format!("{deed}: {}", package.label())).collect()
        };
        let mut results = [only_in(&after, &before, "Installed"), only_in(&before, &after, "Removed")].concat();
        if self.arguments.download_only {
            results = read_table(&output.stdout_text(), "Downloaded", &[]);
        }
        // Turning on a module's stream may change no package.
        let turns_on = output.stdout_text().contains("Enabling module streams:");
        task.changed |= !results.is_empty() || turns_on && output.succeeded();
        accept(task, output)?;
        Ok(results)
    }

    /// dnf 4 waits for another transaction to end, but dnf 5 may give up at once.
    fn when_unlocked(&self, commands: &[Command]) -> Result<Vec<Output>> {
        let started = clock::elapsed();
        loop {
            let outputs = process::run(commands).into_iter().collect::<std::result::Result<Vec<_>, _>>()?;
            let is_locked = |output: &Output| {
                !output.succeeded() && output.stderr_text().contains("Failed to obtain rpm transaction lock")
            };
            let waited = ((clock::elapsed() - started) / 1000).cast_signed();
            if !outputs.iter().any(is_locked) || waited >= self.arguments.lock_timeout {
                return Ok(outputs);
            }
            log::progress("waiting for rpm's lock");
            clock::sleep(1000);
        }
    }
}

/// The options for `disablerepo` and `enablerepo`. Ansible passes over a name that the host lacks, and dnf may not.
fn choose_repositories(dnf: &Command, arguments: &Arguments) -> Result<Vec<String>> {
    let lists = [("disablerepo", &arguments.disablerepo), ("enablerepo", &arguments.enablerepo)];
    let given: Vec<_> = lists.iter().flat_map(|&(option, list)| words(list).map(move |name| (option, name))).collect();
    if given.is_empty() {
        return Ok(Vec::new());
    }
    // Yum 3 has no such option, and then gets every name.
    let listing = dnf.clone().arguments(["--quiet", "repolist", "--all"]).text().ok();
    let names =
        |listing: String| listing.lines().filter_map(|line| line.split(' ').next()).map(str::to_owned).collect();
    let known: Option<Vec<String>> = listing.map(names);
    let mut options = Vec::new();
    for (option, name) in given {
        let matches = known.as_ref().map(|known| Pattern::wildcard(option, name).matching(known)).transpose()?;
        options.extend(matches.is_none_or(|matches| matches.contains(&true)).then(|| format!("--{option}={name}")));
    }
    Ok(options)
}

fn accept(task: &mut Task, output: &Output) -> Result {
    let said = [output.stdout_text(), output.stderr_text()].concat();
    if output.succeeded() || said.contains("No groups marked for") {
        return Ok(());
    }
    let unmatched = said.lines().filter_map(|line| line.strip_prefix("No match for argument: "));
    let failures: Vec<String> = unmatched.map(|name| format!("No package {name} available.")).collect();
    task.set("rc", 1);
    task.set("failures", failures.clone());
    if failures.is_empty() {
        let complaint = output.stderr_text();
        let phrase =
            PHRASES.iter().find(|(sign, _)| complaint.contains(sign)).map_or("dnf failed", |(_, phrase)| phrase);
        fail!("{phrase}: {}", complaint.trim());
    }
    fail!(parameter: "name", "Failed to install some of the specified packages: {}", failures.join(" "))
}

/// Reads the table that dnf shows before a transaction. A long name has a line to itself.
/// It does not list what another version takes the place of, so that is found among the `installed`.
fn read_table(text: &str, arrival: &str, installed: &[Package]) -> Vec<String> {
    let (mut replaced, mut replaces) = (Vec::new(), false);
    let (mut results, mut deed, mut cells) = (Vec::new(), None, Vec::new());
    for line in text.lines().take_while(|line| !line.starts_with("Transaction Summary")) {
        if !line.starts_with(' ') {
            deed = match line.split([' ', ':']).next() {
                _ if !line.ends_with(':')
                    || line.to_lowercase().ends_with("groups:")
                    || line.ends_with("profiles:") =>
                {
                    None
                }
                Some("Installing" | "Upgrading" | "Updating" | "Downgrading" | "Reinstalling") => Some(arrival),
                Some("Removing") => Some("Removed"),
                _ => None,
            };
            replaces = ["Upgrading", "Updating", "Downgrading"].iter().any(|heading| line.starts_with(heading));
            cells.clear();
        } else if let Some(deed) = deed.filter(|_| !line.trim_start().starts_with("replacing ")) {
            cells.extend(line.split_whitespace());
            // After these come the repository and the size.
            if let [name, architecture, version, _, _, ..] = cells[..] {
                results.push(format!("{deed}: {name}-{}.{architecture}", version.trim_start_matches("0:")));
                let is_kin = |old: &&Package| replaces && old.name == name && old.architecture == architecture;
                replaced.extend(installed.iter().filter(is_kin).map(|old| format!("Removed: {}", old.label())));
                cells.clear();
            }
        }
    }
    [results, replaced].concat()
}
