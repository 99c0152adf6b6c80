//! Drafts the narrowest policy that allows what an audit log shows to have happened.

use std::collections::{BTreeMap, BTreeSet};
use std::io::BufRead;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use playbox_sandbox::manifest::Needs;

use crate::address::Destination;
use crate::audit::{Kind, RUNNER, Record};
use crate::folders::{is_ambient, is_looked_for, is_within, outermost};
use crate::format::{Host, Rules, VERSION};
use crate::modules::{ModuleRule, excess};

/// Paths inside `directory` are given relative to it. What was denied stays denied. `gatherer` names the module
/// that gathers facts.
pub fn suggest(log: impl BufRead, directory: &Path, gatherer: &str) -> Result<String> {
    let mut draft = Draft::default();
    for (index, line) in log.lines().enumerate() {
        let line = line?;
        let line = line.trim_start_matches('\u{feff}').trim();
        if !line.is_empty() {
            let record =
                serde_json::from_str(line).with_context(|| format!("line {} is not an audit record", index + 1))?;
            draft.add(record, gatherer);
        }
    }
    let rules = serde_yaml::to_string(&draft.finish(directory))?;
    Ok(format!(
        "# A draft: review it, and add `limits`. The log cannot show what local programs read or reach.\n{rules}"
    ))
}

#[derive(Default)]
struct Draft {
    targets: BTreeMap<Kind, BTreeSet<String>>,
    /// Each address and user, with whether it used `become`.
    logins: BTreeMap<(String, String), bool>,
    modules: BTreeMap<String, Option<Needs>>,
}

impl Draft {
    fn add(&mut self, record: Record, gatherer: &str) {
        if record.denied || record.missing {
            return;
        }
        if let Some((user, address)) = record.machine.rsplit_once('@') {
            *self.logins.entry((address.to_owned(), user.to_owned())).or_default() |= record.becomes.is_some();
        }
        match (record.kind, record.grant) {
            (Kind::Module, Some(grant)) => {
                let ceiling = Some(excess(&grant, &Needs::default())).filter(|ceiling| *ceiling != Needs::default());
                self.modules.insert(record.digest.unwrap_or_default(), ceiling);
            }
            (Kind::Module, None) => drop(self.modules.insert(record.target, None)),
            (Kind::Python, _) => drop(self.modules.insert(format!("python:{}", record.target), None)),
            // Facts are gathered from whatever is in reach.
            (Kind::Read | Kind::Run, _) if record.module.as_deref() == Some(gatherer) => {}
            (kind, _) if record.machine == RUNNER => drop(self.targets.entry(kind).or_default().insert(record.target)),
            _ => {}
        }
    }

    fn targets(&self, kind: Kind) -> impl Iterator<Item = &String> {
        self.targets.get(&kind).into_iter().flatten()
    }

    /// The paths that a job would not have anyway. Its scratch folders move to where it does.
    fn paths(&self, kind: Kind) -> impl Iterator<Item = &Path> {
        let is_scratch = |path: &Path| path.iter().any(|name| name.to_string_lossy().starts_with(SCRATCH_PREFIX));
        let is_needless =
            move |path: &Path| is_ambient(path) || is_scratch(path) || is_looked_for(path) && !path.exists();
        self.targets(kind).map(Path::new).filter(move |path| path.is_absolute() && !is_needless(path))
    }

    fn finish(self, directory: &Path) -> Rules {
        let shown = |path: PathBuf| match path.strip_prefix(directory) {
            Ok(inside) if inside.as_os_str().is_empty() => ".".into(),
            Ok(inside) => inside.to_owned(),
            Err(_) => path,
        };
        // A file is replaced by a new one beside it, and a policy can name only what exists.
        let folder_of = |path: &Path| path.ancestors().skip(1).find(|folder| folder.is_dir()).map(Path::to_owned);
        let write = outermost(self.paths(Kind::Write).filter_map(folder_of));
        let is_approach =
            |path: &Path| write.iter().map(PathBuf::as_path).chain([directory]).any(|inner| inner.starts_with(path));
        let read = self.paths(Kind::Read).filter(|path| !is_approach(path) || *path == directory).filter_map(|path| {
            if path.starts_with(directory) { Some(directory) } else { path.ancestors().find(|known| known.exists()) }
        });
        let read = outermost(read.filter(|path| !is_within(path, &write)).map(Path::to_owned));

        let mut rules = Rules { version: VERSION, ..Rules::default() };
        (rules.files.read, rules.files.write) =
            (read.into_iter().map(shown).collect(), write.into_iter().map(shown).collect());
        rules.environment = self.targets(Kind::Variable).cloned().collect();
        rules.programs = self.targets(Kind::Run).next().is_some();
        rules.network =
            self.targets(Kind::Connect).filter_map(|target| Destination::try_from(target.clone()).ok()).collect();
        rules.ssh.keys = self.targets(Kind::Key).map(PathBuf::from).collect();
        rules.ssh.known_hosts = self.targets(Kind::KnownHosts).map(PathBuf::from).collect();
        let host = |((address, user), becomes)| {
            Some(Host { address: Destination::try_from(address).ok()?, users: vec![user], becomes })
        };
        rules.hosts = self.logins.into_iter().filter_map(host).collect();
        rules.modules = self.modules.into_iter().map(|(module, ceiling)| ModuleRule { module, ceiling }).collect();
        rules
    }
}

/// How the names of a task's scratch folders begin.
const SCRATCH_PREFIX: &str = "playbox-task-";
