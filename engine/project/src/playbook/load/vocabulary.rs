//! Which keywords may stand where.

use playbox_value::Diagnostic;
use playbox_value::yaml::Node;

use super::{Reader, malformed, text_of};

const EVERYWHERE: &str = "any_errors_fatal become become_exe become_flags become_method become_user check_mode \
    collections connection debugger diff environment ignore_errors ignore_unreachable module_defaults name no_log \
    port remote_user run_once tags throttle timeout vars";
const OF_PLAYS: &str = "fact_path force_handlers gather_facts gather_subset gather_timeout handlers hosts \
    max_fail_percentage order post_tasks pre_tasks roles serial strategy tasks user validate_argspec vars_files \
    vars_prompt";
const BELOW_PLAYS: &str = "delegate_facts delegate_to when";
const OF_TASKS: &str = "action args async backoff changed_when delay failed_when local_action loop loop_control notify poll \
    register retries until";
const OF_INCLUDES: &str = "action args collections debugger ignore_errors loop loop_control name no_log register run_once tags timeout vars when";

/// A kind of map, and the keywords that it takes.
#[derive(Clone, Copy)]
pub(super) struct Place {
    /// With its article.
    pub what: &'static str,
    keywords: &'static [&'static str],
}

impl Place {
    pub const PLAY: Place = Place::new("a play", &[EVERYWHERE, OF_PLAYS]);
    pub const IMPORT_PLAYBOOK: Place = Place::new("`import_playbook`", &[EVERYWHERE, "when"]);
    pub const ROLE: Place = Place::new("a role", &[EVERYWHERE, BELOW_PLAYS]);
    pub const ROLE_META: Place = Place::new(
        "a role's `meta/main.yml`",
        &[EVERYWHERE, "allow_duplicates argument_specs dependencies galaxy_info"],
    );
    pub const BLOCK: Place =
        Place::new("a block", &[EVERYWHERE, BELOW_PLAYS, "always backoff block delay notify rescue retries until"]);
    pub const APPLY: Place = Place::new("`apply`", &[EVERYWHERE, BELOW_PLAYS, "block notify"]);
    pub const TASK: Place = Place::new("a task", &[EVERYWHERE, BELOW_PLAYS, OF_TASKS]);
    pub const HANDLER: Place = Place::new("a handler", &[EVERYWHERE, BELOW_PLAYS, OF_TASKS, "listen"]);
    pub const INCLUDE: Place = Place::new("a dynamic include", &[OF_INCLUDES]);
    pub const HANDLER_INCLUDE: Place = Place::new("a dynamic include", &[OF_INCLUDES, "listen"]);
    pub const LOOP_CONTROL: Place =
        Place::new("`loop_control`", &["break_when extended extended_allitems index_var label loop_var pause"]);
    pub const PROMPT: Place =
        Place::new("a `vars_prompt` entry", &["confirm default encrypt name private prompt salt salt_size unsafe"]);

    const fn new(what: &'static str, keywords: &'static [&'static str]) -> Place {
        Place { what, keywords }
    }

    fn keywords(self) -> impl Iterator<Item = &'static str> {
        self.keywords.iter().flat_map(|group| group.split(' '))
    }

    pub fn takes(self, keyword: &str) -> bool {
        self.keywords().any(|known| known == keyword)
    }

    /// The fault of a key that does not belong here.
    pub fn refuse(self, key: &Node) -> Diagnostic {
        let name = text_of(key);
        let fault = malformed(&key.span, format!("`{name}` is not a keyword of {}", self.what));
        let is_task_keyword = Place::TASK.takes(&name) || name.starts_with("with_");
        let hint = match self.what {
            "a play" if Place::BLOCK.takes(&name) && name != "block" => {
                "put it on each task, or on a `block` around the tasks"
            }
            "a play" | "a block" if is_task_keyword => "only a single task takes it",
            "a dynamic include" if Place::APPLY.takes(&name) => {
                "put it under `apply`, or put the include in a `block`, to pass it to the included tasks"
            }
            "a task" if name == "listen" => "only a handler takes it",
            "a task" | "a handler" | "a block" if Place::PLAY.takes(&name) => "only a play takes it",
            _ => return fault.suggest(&name, self.keywords()),
        };
        fault.with_hint(hint)
    }
}

impl Reader<'_> {
    /// Reports each key of a map that `place` does not take.
    pub(super) fn check_keywords(&mut self, map: &Node, place: Place) {
        for (key, _) in self.map(Some(map), place.what) {
            if !key.as_str().is_some_and(|keyword| place.takes(keyword)) {
                self.report(place.refuse(key));
            }
        }
    }
}
