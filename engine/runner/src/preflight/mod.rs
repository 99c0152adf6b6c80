//! Finds the tasks that are bound to fail, before any host is touched.
//!
//! Whatever Ansible would run to the end must run here too. So a fault is an error only where
//! nothing can keep its task from running or from failing the play, and a warning elsewhere.

mod faults;

use std::collections::HashSet;

use indexmap::IndexMap;
use playbox_language::playbook::{ActionKind, Loader, Meta, Play, Playbook, Setting, Step, TagFilter, Task};
use playbox_language::{Diagnostic, Map, Severity, Value};
use playbox_sandbox::Sandbox;

use faults::{Certainty, Fault};

pub struct Preflight<'a> {
    pub loader: &'a Loader,
    pub sandbox: &'a Sandbox,
    pub tags: &'a TagFilter,
    /// Whether a play is sure to run on some host, from its first task.
    pub will_run: &'a dyn Fn(&Play) -> bool,
}

/// In the order that the tasks run.
#[derive(Default)]
pub struct Findings {
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

struct Walk<'a> {
    preflight: &'a Preflight<'a>,
    errors: IndexMap<String, Diagnostic>,
    /// By message, with the places that have it: public roles name a module that we lack many times.
    warnings: IndexMap<String, (Diagnostic, HashSet<String>)>,
    followed_includes: HashSet<String>,
    /// A `meta` task has come that may end the play early.
    may_have_ended: bool,
    /// Or the role that it is in.
    role_may_have_ended: bool,
}

impl Preflight<'_> {
    pub fn check(&self, playbooks: &[Playbook]) -> Findings {
        let (errors, warnings, followed_includes) = Default::default();
        let mut walk = Walk {
            preflight: self,
            errors,
            warnings,
            followed_includes,
            may_have_ended: false,
            role_may_have_ended: false,
        };
        playbooks.iter().flat_map(|playbook| &playbook.plays).for_each(|play| walk.play(play));

        let word = |(mut warning, places): (Diagnostic, HashSet<String>)| {
            if places.len() > 1 {
                warning.message += &format!(" (here and in {} more)", places.len() - 1);
            }
            warning.with_severity(Severity::Warning)
        };
        Findings {
            errors: walk.errors.into_values().collect(),
            warnings: walk.warnings.into_values().map(word).collect(),
        }
    }
}

impl Walk<'_> {
    fn play(&mut self, play: &Play) {
        let errors_before = self.errors.len();
        self.may_have_ended = false;
        if let Some(strategy) = play.strategy.as_ref().filter(|strategy| !strategy.value.needs_rendering())
            && let Err(fault) = crate::play::strategy_named(&strategy.value.to_str())
        {
            self.note(fault.at(&strategy.span), false);
        }
        play.sections().iter().for_each(|steps| self.steps(steps, false));
        play.handlers.iter().for_each(|handler| self.task(handler, true));
        if self.errors.len() > errors_before && !(self.preflight.will_run)(play) {
            self.errors.split_off(errors_before).into_values().for_each(|fault| self.note(fault, true));
        }
    }

    fn steps(&mut self, steps: &[Step], is_excused: bool) {
        for step in steps {
            match step {
                Step::Task(task) => self.task(task, is_excused),
                Step::Role(role) => {
                    let of_outer_role = self.role_may_have_ended;
                    self.steps(&role.steps, is_excused);
                    self.role_may_have_ended = of_outer_role;
                }
                Step::Block(block) => {
                    self.steps(&block.block, is_excused || !block.rescue.is_empty());
                    self.steps(&block.rescue, true);
                    self.steps(&block.always, is_excused);
                }
            }
        }
    }

    fn task(&mut self, task: &Task, is_excused: bool) {
        let keywords = &task.keywords;
        let may_be_on =
            |flag: &Option<Setting>| flag.as_ref().is_some_and(|flag| flag.value.to_boolean() != Some(false));
        let may_not_start =
            is_excused || self.may_have_ended || self.role_may_have_ended || !self.preflight.tags.selects(task);
        let may_not_count = may_not_start || may_be_on(&keywords.ignore_errors) || may_be_empty(task);
        let may_be_passed = may_not_count
            || keywords.when.iter().any(|condition| condition.value.as_bool() != Some(true))
            || !task.failed_when.is_empty()
            || task.async_limit.is_some()
            || may_be_on(&keywords.ignore_unreachable);
        for Fault { diagnostic, certainty } in faults::of(task, self.preflight) {
            let is_excused = match certainty {
                Certainty::OnReaching => may_not_count,
                Certainty::OnRunning => may_be_passed,
                Certainty::Possible => true,
            };
            self.note(diagnostic, is_excused);
        }
        match task.action.kind {
            ActionKind::Meta(Meta::EndRole) => self.role_may_have_ended = true,
            ActionKind::Meta(Meta::EndBatch | Meta::EndHost | Meta::EndPlay) => self.may_have_ended = true,
            ActionKind::Include(_) if !self.follow(task) => self.may_have_ended = true,
            _ => {}
        }
    }

    /// Looks into a dynamic include that names its target outright, and says whether it could.
    /// What is there is never an error, because an earlier task may yet write or change the file.
    fn follow(&mut self, task: &Task) -> bool {
        let (loader, arguments) = (self.preflight.loader, &task.action.arguments);
        let is_literal = !Value::Map(arguments.clone()).needs_rendering();
        let Some(target) = is_literal.then(|| loader.locate(task, arguments).ok()).flatten() else { return false };
        if !self.followed_includes.insert(format!("{target:?}")) {
            return false;
        }
        match loader.include(task, &target, &Map::new()) {
            Ok(included) => {
                self.steps(&included.steps, true);
                included.handlers.iter().for_each(|handler| self.task(handler, true));
                return true;
            }
            // With its loop variables it may well load.
            Err(_) if task.repeat.is_some() => {}
            Err(error) => error.faults.into_iter().for_each(|fault| self.note(fault, true)),
        }
        false
    }

    fn note(&mut self, mut fault: Diagnostic, is_excused: bool) {
        if is_excused {
            fault.message = format!("this will fail if it is reached: {}", fault.message);
            self.warn(fault);
        } else {
            self.errors.insert(format!("{:?} {}", fault.span, fault.message), fault);
        }
    }

    fn warn(&mut self, warning: Diagnostic) {
        let place = format!("{:?}", warning.span);
        self.warnings.entry(warning.message.clone()).or_insert((warning, HashSet::new())).1.insert(place);
    }
}

/// Whether the task has a loop that may have no items.
fn may_be_empty(task: &Task) -> bool {
    task.repeat.as_ref().is_some_and(|repeat| {
        let items = repeat.items.value.as_list().map_or(&[][..], |items| items);
        match repeat.lookup.as_deref() {
            None | Some("list") => items.is_empty(),
            Some("items") => items.iter().all(|item| item.needs_rendering() || item.as_list().is_some()),
            Some(_) => true,
        }
    })
}
