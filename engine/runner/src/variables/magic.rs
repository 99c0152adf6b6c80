//! The variables that the run itself supplies.

use playbox_project::ANSIBLE_VERSION;
use playbox_project::config::Settings;
use playbox_project::playbook::Setting;
use playbox_template::Variables as _;
use playbox_value::{Map, Text, Value};

use super::{Variables, hostvars};
use crate::batch::Roster;
use crate::run::{DEFAULT_FORKS, RunOptions};
use crate::slice;

/// Those that [`Variables::magic`] and [`Variables::implied`] work out. `hostvars` and `_task` are
/// left out, so that listing a host's variables ends.
const COMPUTED: &str = "inventory_hostname inventory_hostname_short group_names ansible_facts playbook_dir groups \
    ansible_play_hosts ansible_play_batch play_hosts ansible_current_hosts ansible_failed_hosts role_names \
    ansible_play_role_names ansible_dependent_role_names ansible_role_names ansible_search_path environment role_name \
    role_path role_uuid ansible_role_name ansible_collection_name ansible_parent_role_names ansible_parent_role_paths \
    ansible_host ansible_ssh_host ansible_connection ansible_user ansible_ssh_user ansible_port ansible_ssh_port \
    ansible_timeout ansible_ssh_timeout ansible_private_key_file ansible_ssh_private_key_file ansible_shell_executable \
    ansible_pipelining ansible_ssh_pipelining ansible_module_compression";

/// The magic variables that are known before any playbook is loaded.
pub fn run_variables(settings: &Settings, options: &RunOptions) -> Map {
    let [major, minor, revision] = ANSIBLE_VERSION;
    let full = Value::from(format!("{major}.{minor}.{revision}"));
    let numbers = [("major", major.into()), ("minor", minor.into()), ("revision", revision.into())];
    let version: Map = [("string", full.clone()), ("full", full)].into_iter().chain(numbers).collect();
    let run_tags =
        if settings.tags.is_empty() { ["all"].into_iter().collect() } else { settings.tags.iter().collect() };
    let mut variables = Map::from([
        ("ansible_playbook_python", Value::from("/usr/bin/python3")),
        ("ansible_config_file", settings.config_file.as_deref().into()),
        ("ansible_version", version.into()),
        ("ansible_check_mode", options.check.into()),
        ("ansible_diff_mode", settings.diff.into()),
        ("ansible_forks", settings.forks.unwrap_or(DEFAULT_FORKS).into()),
        ("ansible_skip_tags", settings.skip_tags.iter().collect()),
        ("ansible_run_tags", run_tags),
        ("ansible_verbosity", settings.verbosity.into()),
    ]);
    variables.extend(options.limit.as_ref().map(|limit| ("ansible_limit", limit)));
    variables
}

impl Variables {
    /// A variable that nothing overrides.
    pub fn magic(&self, name: &str) -> Option<Value> {
        let (hosts, play) = (&self.run.hosts, self.play.as_deref());
        let roster = |roster| self.batch.as_ref().map(|batch| batch.roster(roster));
        match name {
            _ if self.run.slicing.is_some() && play.is_some() && slice::ROSTERS.contains(&name) => {
                Some(Value::deferred(slice::partial_roster(name)))
            }
            "groups" => Some(hosts.inventory.read().groups_value()),
            "hostvars" => Some(hostvars::value(self)),
            "playbook_dir" => Some(hosts.folder.read().clone()),
            "_task" => self.task.as_ref().map(|_| self.results.value()),
            "role_name" | "role_path" | "role_uuid" => self.of_role(name),
            "role_names" | "ansible_play_role_names" => Some(play?.role_names.iter().collect()),
            "play_hosts" | "ansible_play_batch" | "ansible_current_hosts" => roster(Roster::HealthyInBatch),
            _ if !name.starts_with("ansible_") => None,
            "ansible_play_hosts" => roster(Roster::HealthyInPlay),
            "ansible_play_hosts_all" if self.batch.is_some() => roster(Roster::AllInPlay),
            "ansible_delegated_vars" => {
                let variables = self.engine.variables_value(std::sync::Arc::new(self.delegate.as_deref()?.clone()));
                Some(Map::from([(self.target().host_name()?.clone(), variables)]).into())
            }
            "ansible_failed_hosts" => roster(Roster::FailedInBatch),
            "ansible_dependent_role_names" => Some(play?.dependency_names.iter().collect()),
            "ansible_role_names" => {
                let names: indexmap::IndexSet<_> = play?.dependency_names.iter().chain(&play?.role_names).collect();
                Some(names.into_iter().collect())
            }
            "ansible_search_path" => Some(self.task.as_ref()?.search_path.iter().map(|path| path.as_path()).collect()),
            _ => self.run.magic.get(name).or_else(|| play?.magic.get(name)).cloned().or_else(|| self.of_role(name)),
        }
    }

    fn of_role(&self, name: &str) -> Option<Value> {
        self.task.as_ref()?.role.as_ref()?.variable(name)
    }

    /// A variable that holds unless the project sets it.
    pub fn implied(&self, name: &str) -> Option<Value> {
        let (hosts, host) = (&self.run.hosts, self.host.as_ref()?);
        match name {
            "inventory_hostname" => Some(host.name.clone().into()),
            "inventory_hostname_short" => Some(hosts.entry(host, |_, entry| entry.short_name().into())),
            "group_names" => Some(hosts.entry(host, |inventory, entry| inventory.group_names(entry))),
            "ansible_facts" => Some(host.learnt.read().facts.namespaced.clone().into()),
            "ansible_local" if !self.run.settings.inject_facts_as_vars => Some(Map::new().into()),
            "environment" => Some(self.task.as_ref()?.keywords.environment.iter().map(|set| &set.value).collect()),
            _ => self.of_connection(name),
        }
    }

    /// In a task, the connection's settings can be read as variables, however they were given.
    pub(super) fn of_connection(&self, name: &str) -> Option<Value> {
        let (settings, keywords, target) = (&self.run.settings, &self.task.as_ref()?.keywords, self.target());
        let written = |keyword: &Option<Setting>| keyword.as_ref().map(|keyword| keyword.value.clone());
        let short = name.strip_prefix("ansible_")?;
        let short = short.strip_prefix("ssh_").unwrap_or(short);
        let fallback = match short {
            "host" => Some(target.host_name()?.clone().into()),
            "connection" => written(&keywords.connection).or_else(|| Some((&settings.connection).into())),
            "user" => written(&keywords.remote_user).or_else(|| settings.remote_user.as_ref().map(Value::from)),
            "port" => written(&keywords.port).or_else(|| settings.remote_port.map(Value::from)),
            "timeout" => Some(settings.timeout.into()),
            "private_key_file" => settings.private_key_file.as_deref().map(Value::from),
            "pipelining" => Some(settings.pipelining.into()),
            "module_compression" => Some((&settings.module_compression).into()),
            "shell_executable" => Some((&settings.executable).into()),
            _ => return None,
        };
        let set = ["ansible_", "ansible_ssh_"].iter().find_map(|prefix| target.defined(&format!("{prefix}{short}")));
        match set {
            Some(value) if self.delegate.is_some() => Some(target.scope().resolve(&value)),
            // Left as it is, a value that mentions its other spelling would refer to itself.
            Some(value) if !value.as_str().is_some_and(|text| text.contains(name)) => Some(value),
            _ => fallback.filter(|value| !value.as_str().is_some_and(|text| text.contains(name))),
        }
    }

    pub(super) fn magic_names(&self) -> Vec<Text> {
        let is_set = |name: &&str| self.magic(name).or_else(|| self.implied(name)).is_some();
        let mut names: Vec<Text> = COMPUTED.split(' ').filter(is_set).map(Text::from).collect();
        names.extend(self.run.magic.names());
        if let Some(play) = &self.play {
            names.extend(play.magic.names().into_iter().chain(["hostvars".into()]));
        }
        names
    }
}
