//! The policies that hold for one job, and what they allow together.

use std::num::NonZeroU64;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use playbox_template::controller::{Controller, Unrestricted};
use serde::{Deserialize, Serialize};

use crate::address::{self, Endpoint, Resolved};
use crate::folders::{self, Folders, common, expand, is_within, outermost};
use crate::format::{Host, Limits, Rules, Ssh};
use crate::modules::{self, Candidate};
use crate::refusal::{Refusal, Verdict, require};
use crate::wildcard::name_matches;

/// How ansible-runner asks for its events. Without them, its job would be a success with no results.
const FOR_EVENTS: [&str; 9] = [
    "ANSIBLE_STDOUT_CALLBACK",
    "ANSIBLE_LOAD_CALLBACK_PLUGINS",
    "ORIGINAL_STDOUT_CALLBACK",
    "JOB_ID",
    "AD_HOC_COMMAND_ID",
    "PROJECT_UPDATE_ID",
    "MAX_EVENT_RES",
    "RUNNER_OMIT_EVENTS",
    "RUNNER_ONLY_FAILED_EVENTS",
];

/// The policy that holds without any flag.
const MACHINE_WIDE: &str = "/etc/playbox/policy.yml";

/// An act is allowed only if every layer allows it, so that no policy can loosen another.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Policy {
    layers: Vec<Rules>,
    /// The files that they came from.
    pub(crate) sources: Vec<PathBuf>,
    pub(crate) is_machine_wide: bool,
    /// Where the job starts.
    pub(crate) directory: PathBuf,
    pub(crate) folders: Folders,
}

/// A login that a job asks for.
pub(crate) struct Login<'a> {
    pub endpoint: &'a Endpoint,
    pub user: &'a str,
    pub becomes: bool,
}

impl Policy {
    /// The machine's policy and those in `files`, if there is any.
    pub fn load(files: &[PathBuf]) -> Result<Option<Self>> {
        let is_machine_wide = has_machine_wide().context(MACHINE_WIDE)?;
        let files: Vec<_> = is_machine_wide.then(|| MACHINE_WIDE.into()).into_iter().chain(files.to_vec()).collect();
        if files.is_empty() {
            return Ok(None);
        }
        let directory = std::env::current_dir().context("cannot find the current folder")?;
        let mut policy =
            Self { layers: Vec::new(), sources: Vec::new(), is_machine_wide, directory, folders: Folders::default() };
        for file in &files {
            policy.add(file).with_context(|| format!("cannot use the policy {}", file.display()))?;
        }
        Ok(Some(policy))
    }

    fn add(&mut self, file: &Path) -> Result<()> {
        let mut rules = Rules::parse(&String::from_utf8(Unrestricted::default().read(file)?)?)?;
        let writable: Vec<_> = rules.files.write.iter().map(|path| folders::resolve(&expand(path), true).end).collect();
        let settle = |path: &Path| settle(&expand(path), writable.iter().chain([&self.directory]));
        let settle_all = |paths: &[PathBuf]| paths.iter().map(|path| settle(path)).collect::<Result<Vec<_>>>();
        let write = outermost(settle_all(&rules.files.write)?);
        let read = outermost([settle_all(&rules.files.read)?, write.clone()].concat());
        rules.ssh.keys = settle_all(&rules.ssh.keys)?;
        rules.ssh.known_hosts = settle_all(&rules.ssh.known_hosts)?;
        rules.limits.cgroup = rules.limits.cgroup.as_deref().map(settle).transpose()?;
        for source in &mut rules.vault {
            let (id, path) = split_vault(source);
            *source = format!("{id}@{}", settle(path)?.display());
        }
        self.folders = match self.layers.is_empty() {
            true => Folders { read, write },
            false => Folders { read: common(&self.folders.read, &read), write: common(&self.folders.write, &write) },
        };
        self.sources.push(folders::resolve(file, true).end);
        self.layers.push(rules);
        Ok(())
    }

    fn all(&self, allows: impl Fn(&Rules) -> bool) -> bool {
        self.layers.iter().all(allows)
    }

    /// The entries that are in every layer's list.
    fn shared<T: PartialEq + Clone>(&self, list: impl Fn(&Rules) -> &Vec<T>) -> Vec<T> {
        let first = self.layers.iter().take(1).flat_map(&list);
        first.filter(|entry| self.all(|rules| list(rules).contains(entry))).cloned().collect()
    }

    /// The operator's vault passwords, each as `[ID]@PATH`.
    pub fn vault_sources(&self) -> Vec<String> {
        self.shared(|rules| &rules.vault)
    }

    pub(crate) fn ssh(&self) -> Ssh {
        Ssh {
            keys: self.shared(|rules| &rules.ssh.keys),
            agent: self.all(|rules| rules.ssh.agent),
            known_hosts: self.shared(|rules| &rules.ssh.known_hosts),
            unknown_hosts: self.all(|rules| rules.ssh.unknown_hosts),
        }
    }

    pub(crate) fn limits(&self) -> Limits {
        let all = || self.layers.iter().map(|rules| &rules.limits);
        let least = |limit: fn(&Limits) -> Option<NonZeroU64>| all().filter_map(limit).min();
        Limits {
            seconds: least(|limits| limits.seconds),
            output_mib: least(|limits| limits.output_mib),
            memory_mib: least(|limits| limits.memory_mib),
            processes: least(|limits| limits.processes),
            // Another cgroup could have looser limits than the one that playbox was started in.
            cgroup: all().next().and_then(|limits| limits.cgroup.clone()),
        }
    }

    pub(crate) fn allows_programs(&self) -> bool {
        self.all(|rules| rules.programs)
    }

    pub(crate) fn has_network(&self) -> bool {
        self.all(|rules| !rules.network.is_empty())
    }

    pub(crate) fn shows_variable(&self, name: &str) -> bool {
        let is_under_runner = || std::env::var_os(FOR_EVENTS[0]).is_some_and(|callback| callback == "awx_display");
        FOR_EVENTS.contains(&name) && is_under_runner()
            || self.all(|rules| rules.environment.iter().any(|pattern| name_matches(pattern, name)))
    }

    /// The names of this process's variables that a job does not get.
    pub fn hidden_variables(&self) -> impl Iterator<Item = String> {
        let names = std::env::vars_os().map(|(name, _)| name.to_string_lossy().into_owned());
        names.filter(|name| !self.shows_variable(name))
    }

    pub(crate) fn admit_program(&self, program: &str) -> Verdict {
        require(self.allows_programs(), || {
            Refusal::switched_off("programs", format_args!("run {program} on the runner"))
        })
    }

    pub(crate) fn admit_module(&self, candidate: &Candidate) -> Verdict {
        self.layers.iter().try_for_each(|rules| modules::admit(&rules.modules, candidate))
    }

    pub(crate) fn admit_python(&self, name: &str) -> Verdict {
        require(self.all(|rules| rules.modules.iter().any(|rule| rule.covers_python(name))), || {
            Refusal::lacking("modules", format_args!("run {name}, which is Python"), format_args!("python:{name}"))
        })
    }

    pub(crate) fn admit_destination(&self, endpoint: &Endpoint, resolved: Option<Resolved>) -> Verdict {
        require(self.all(|rules| address::allows(rules.network.iter(), endpoint, resolved)), || {
            let (shown, entry) = describe(endpoint, resolved);
            Refusal::lacking("network", format_args!("connect to {shown}"), entry)
        })
    }

    pub(crate) fn admit_login(&self, login: &Login, resolved: Option<Resolved>) -> Verdict {
        let &Login { endpoint, user, becomes } = login;
        let fits =
            |host: &&Host| (host.becomes || !becomes) && host.users.iter().any(|name| name == "*" || name == user);
        let allows = |rules: &Rules| {
            address::allows(rules.hosts.iter().filter(fits).map(|host| &host.address), endpoint, resolved)
        };
        require(self.all(allows), || {
            let (shown, entry) = describe(endpoint, resolved);
            let (manner, key) = if becomes { (" and use become", ", become: true") } else { ("", "") };
            let entry = format!("{{address: \"{entry}\", users: [{user}]{key}}}");
            Refusal::lacking("hosts", format_args!("log in to {shown} as {user}{manner}"), entry)
        })
    }
}

/// An endpoint as a refusal shows it, and the entry that would allow it.
fn describe(endpoint: &Endpoint, resolved: Option<Resolved>) -> (String, Endpoint) {
    let Some(Resolved { address, .. }) = resolved else { return (endpoint.to_string(), endpoint.clone()) };
    let shown = format!("{endpoint}, since {address} is the runner's own, link-local or a cloud's metadata service");
    (shown, Endpoint::new(&address.to_canonical().to_string(), endpoint.port))
}

/// The id, which may be empty, and the path in `[ID@]PATH`.
pub(crate) fn split_vault(source: &str) -> (&str, &Path) {
    let (id, path) = source.split_once('@').filter(|(id, _)| !id.contains('/')).unwrap_or(("", source));
    (id, Path::new(path))
}

/// Resolves a path of the operator's. A link in the `untrusted` folders would let a project choose where it leads.
pub(crate) fn settle<'a>(path: &Path, untrusted: impl Iterator<Item = &'a PathBuf> + Clone) -> Result<PathBuf> {
    let way = folders::resolve(path, true);
    match way.links.iter().find(|link| is_within(link, untrusted.clone())) {
        Some(link) => bail!("{} goes through the link {}, which a project controls", path.display(), link.display()),
        None => Ok(way.end),
    }
}

fn has_machine_wide() -> Result<bool> {
    // Any other doubt about it must stop the run, not lift the policy.
    if Path::new(MACHINE_WIDE).symlink_metadata().is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound) {
        return Ok(false);
    }
    let metadata = Path::new(MACHINE_WIDE).metadata()?;
    ensure!(metadata.mode() & 0o022 == 0, "only its owner may be able to write it");
    Ok(true)
}
