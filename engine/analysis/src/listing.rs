//! What `--list-hosts`, `--list-tasks` and `--list-tags` print, in Ansible's layout.

use std::collections::BTreeSet;

use playbox_project::inventory::Inventory;
use playbox_project::playbook::{ActionKind, Loader, Play, Playbook, TagFilter, Task};
use playbox_runner::walk::tasks_in;
use playbox_value::{Result, Value};

pub struct Listing<'a> {
    pub hosts: bool,
    pub tasks: bool,
    pub tags: bool,
    pub filter: TagFilter,
    pub loader: &'a Loader,
    pub inventory: &'a Inventory,
}

impl Listing<'_> {
    /// The text for each play, if anything is to be listed.
    pub fn plays(&self, playbook: &Playbook) -> impl Iterator<Item = Result<String>> {
        let plays = playbook.plays.iter().enumerate().filter(|_| self.hosts || self.tasks || self.tags);
        plays.map(|(index, play)| Ok(self.play(index + 1, play)?.join("\n")))
    }

    fn play(&self, number: usize, play: &Play) -> Result<Vec<String>> {
        let hosts = self.loader.render(play, &play.hosts)?;
        let patterns = hosts.as_list().cloned().unwrap_or_else(|| [hosts.clone()].into_iter().collect());
        let joined = patterns.iter().map(Value::to_str).collect::<Vec<_>>().join(",");
        let name = play.name.as_ref().map(|name| self.loader.render(play, name).unwrap_or_else(|_| name.value.clone()));
        let name = name.map_or_else(|| joined.clone(), |name| name.to_str().into_owned());
        let mut lines =
            vec![format!("\n  play #{number} ({joined}): {name}\tTAGS: [{}]", play.keywords.tags.join(","))];
        if self.hosts {
            let hosts = self
                .inventory
                .select_value(&hosts, self.loader.engine())
                .map_err(|error| error.at(&play.hosts.span))?;
            lines.push(format!("    pattern: {}\n    hosts ({}):", Value::List(patterns).repr(), hosts.len()));
            lines.extend(hosts.iter().map(|host| format!("      {}", host.name)));
        }

        let mut filter = self.filter.clone();
        if self.tags && filter.only.is_empty() && filter.skip.is_empty() {
            filter.only = vec!["all".into(), "never".into()];
        }
        // Like Ansible, it leaves out `rescue` and `always`.
        let tasks = play.sections().into_iter().flat_map(|steps| tasks_in(steps, |block| [&block.block, &[], &[]]));
        let tasks: Vec<_> = tasks.filter(|task| filter.selects(task)).collect();
        if self.tasks {
            lines.push("    tasks:".into());
            lines.extend(
                tasks.iter().map(|task| format!("      {}\tTAGS: [{}]", title(task), sorted(&task.keywords.tags))),
            );
        }
        if self.tags {
            let tags = tasks.iter().flat_map(|task| &task.keywords.tags).chain(&play.keywords.tags);
            lines.push(format!("      TASK TAGS: [{}]", sorted(tags)));
        }
        Ok(lines)
    }
}

fn title(task: &Task) -> String {
    let includes_role = matches!(&task.action.kind, ActionKind::Include(include) if include.is_role);
    let role = task.role.as_ref().filter(|_| !includes_role);
    match (task.name.as_ref().map(|name| name.value.to_str()).filter(|name| !name.is_empty()), role) {
        (None, _) => task.action.written.clone(),
        (Some(name), None) => name.into_owned(),
        (Some(name), Some(role)) => format!("{} : {name}", role.full_name),
    }
}

fn sorted<'a>(tags: impl IntoIterator<Item = &'a String>) -> String {
    tags.into_iter().map(String::as_str).collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>().join(", ")
}
