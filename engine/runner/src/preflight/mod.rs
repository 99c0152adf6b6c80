//! Finds the tasks that are bound to fail, and the traps, before any host is touched.
//!
//! Whatever Ansible would run to the end must run here too. So a fault is an error only where
//! nothing can keep its task from running or from failing the play, and a warning elsewhere.

mod coverage;
mod faults;
mod names;
mod notifications;
mod python;
mod slicing;
mod templates;
mod traps;

use std::collections::HashSet;
use std::rc::Rc;

pub use coverage::{Coverage, Lack, Provider};
use faults::{Certainty, Fault, Inspection};
use indexmap::IndexMap;
use playbox_language::inventory::Inventory;
use playbox_language::playbook::{ActionKind, Loader, Meta, Play, Playbook, Setting, Step, TagFilter, Task};
use playbox_language::{Diagnostic, ErrorKind, Map, Severity, Value};
use playbox_sandbox::Sandbox;
pub(crate) use python::python_uses;
use templates::Reading;

use crate::slice::{self, Assigned};

/// On a trap's line, this says that its author means it.
const INTENDED: &str = "# playbox: intended";

pub struct Preflight<'a> {
    pub loader: &'a Loader,
    pub sandbox: &'a Sandbox,
    pub inventory: &'a Inventory,
    pub extra_vars: &'a Map,
    pub tags: &'a TagFilter,
    /// Whether a play is sure to run on some host, from its first task.
    pub will_run: &'a dyn Fn(&Play) -> bool,
    pub purpose: Purpose,
    /// Parts of the playbooks could not be loaded, so a handler that seems to be missing may not be.
    pub has_gaps: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Run,
    /// A run with `--check`.
    DryRun,
    /// `playbox check`, which takes the files as they are now, and lists each place of a fault.
    Check,
}

/// In the order that the tasks run.
pub struct Findings {
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    pub notes: Vec<Diagnostic>,
    pub coverage: Coverage,
    /// For [`crate::RunOptions::assigned`].
    pub assigned: Assigned,
}

#[derive(Default)]
struct Collected {
    errors: IndexMap<String, Diagnostic>,
    /// With the places that have each: public roles name a module that we lack many times.
    warnings: IndexMap<String, (Diagnostic, HashSet<String>)>,
    notes: Vec<Diagnostic>,
    coverage: Coverage,
    template_files: templates::Files,
    skipped_results: traps::SkippedResults,
    late_handlers: traps::LateHandlers,
    /// Under `--slice`, what reads `hostvars`.
    host_readings: Vec<Rc<Reading>>,
}

/// What starts afresh with each play.
#[derive(Default)]
struct InPlay {
    vars: Map,
    has_batches: bool,
    notifications: notifications::Notifications,
    followed_includes: HashSet<String>,
    /// A `meta` task has come that may end the play early.
    may_have_ended: bool,
    /// What `--slice` refuses.
    refusals: Vec<Diagnostic>,
}

struct Walk<'a> {
    preflight: &'a Preflight<'a>,
    found: Collected,
    names: names::Names,
    play: InPlay,
}

impl Preflight<'_> {
    pub fn check(&self, playbooks: &[Playbook]) -> Findings {
        let (found, names, play) = Default::default();
        let mut walk = Walk { preflight: self, found, names, play };
        let plays: Vec<&Play> = playbooks.iter().flat_map(|playbook| &playbook.plays).map(|play| &**play).collect();
        plays.iter().for_each(|play| walk.play(play));
        walk.variable_files(&plays);
        walk.subtractions();
        walk.other_hosts_results();

        let word = |(mut warning, places): (Diagnostic, HashSet<String>)| {
            if places.len() > 1 {
                warning.message += &format!(" (here and in {} more)", places.len() - 1);
            }
            warning.with_severity(Severity::Warning)
        };
        let Collected { errors, warnings, notes, coverage, .. } = walk.found;
        Findings {
            errors: errors.into_values().collect(),
            warnings: warnings.into_values().map(word).collect(),
            notes,
            coverage,
            assigned: Assigned { names: walk.names.assigned, is_partial: walk.names.has_unknown },
        }
    }
}

impl Walk<'_> {
    fn play(&mut self, play: &Play) {
        let errors_before = self.found.errors.len();
        self.play = InPlay { vars: play.vars.clone(), has_batches: self.has_batches(play), ..InPlay::default() };
        self.play.notifications.handlers.clone_from(&play.handlers);
        self.play_variables(play);
        if let Some(strategy) = play.strategy.as_ref().filter(|strategy| !strategy.value.needs_rendering())
            && let Err(fault) = crate::play::strategy_named(&strategy.value.to_str())
        {
            self.found
                .coverage
                .lacks(Lack { kind: "strategy", name: strategy.value.to_string() }, Some(&strategy.span));
            self.note(fault.at(&strategy.span), false);
        }
        for steps in play.sections() {
            self.steps(steps, false);
            self.found.late_handlers.flush();
        }
        play.handlers.iter().for_each(|handler| self.task(handler, true));
        self.play.notifications.may_have_more |= self.preflight.has_gaps;
        for (fault, is_excused) in self.play.notifications.unanswered() {
            self.note(fault, is_excused || self.preflight.purpose != Purpose::Check);
        }
        if self.found.errors.len() > errors_before && !(self.preflight.will_run)(play) {
            self.found.errors.split_off(errors_before).into_values().for_each(|fault| self.note(fault, true));
        }
        // Every slice must refuse alike, also one that has none of the play's hosts.
        if self.preflight.inventory.slice.is_some() {
            let refusals = slice::play_refusals(play, self.play.has_batches);
            refusals
                .into_iter()
                .chain(std::mem::take(&mut self.play.refusals))
                .for_each(|refusal| self.note(refusal, false));
        }
    }

    fn steps(&mut self, steps: &[Step], is_excused: bool) {
        for step in steps {
            match step {
                Step::Task(task) => self.task(task, is_excused),
                Step::Role(role) => {
                    self.found.late_handlers.enter(&role.role);
                    self.steps(&role.steps, is_excused);
                    self.found.late_handlers.leave();
                }
                Step::Block(block) => {
                    let is_rescued = is_excused || !block.rescue.is_empty();
                    self.steps(&block.block, is_rescued);
                    block.retry.iter().for_each(|retry| drop(self.inspect(retry, is_rescued)));
                    self.steps(&block.rescue, true);
                    self.steps(&block.always, is_excused);
                }
            }
        }
    }

    fn task(&mut self, task: &Task, is_excused: bool) {
        self.task_variables(task);
        let (inspection, may_be_passed) = self.inspect(task, is_excused);
        let can_run = inspection.faults.iter().all(|fault| fault.lack.is_none());
        let coverage = &mut self.found.coverage;
        if coverage.tasks.insert(task.span.to_string(), can_run).is_none() {
            coverage.python.extend(inspection.python_uses().into_iter().map(|name| (name, task.action.span.clone())));
        }
        if self.preflight.tags.selects(task) {
            self.traps(&inspection);
            self.slicing(&inspection);
        }
        self.play.notifications.visit(task, may_be_passed);
        if let Some(debugger) =
            task.keywords.debugger.as_ref().filter(|debugger| debugger.value.as_str() != Some("never"))
        {
            self.warn(Diagnostic::new("playbox has no task debugger, so `debugger` has no effect").at(&debugger.span));
        }
        match task.action.kind {
            ActionKind::Meta(Meta::EndBatch | Meta::EndHost | Meta::EndPlay | Meta::EndRole) => {
                self.play.may_have_ended = true
            }
            ActionKind::Include(_) if !self.follow(task, may_be_passed) => self.play.may_have_ended = true,
            _ => {}
        }
    }

    /// Notes a task's faults. Also returns whether it may be passed over, or fail without harm.
    fn inspect<'t>(&mut self, task: &'t Task, is_excused: bool) -> (Inspection<'t>, bool)
    where
        Self: 't,
    {
        let keywords = &task.keywords;
        let may_be_on =
            |flag: &Option<Setting>| flag.as_ref().is_some_and(|flag| flag.value.to_boolean() != Some(false));
        let may_not_start = is_excused || self.play.may_have_ended || !self.preflight.tags.selects(task);
        let may_not_count = may_not_start || may_be_on(&keywords.ignore_errors) || may_be_empty(task);
        let may_be_passed = may_not_count
            || keywords.when.iter().any(|condition| condition.value.as_bool() != Some(true))
            || !task.failed_when.is_empty()
            || task.async_limit.is_some()
            || may_be_on(&keywords.ignore_unreachable);
        let inspection = faults::inspect(task, self.preflight, &mut self.found.template_files);
        for fault in &inspection.faults {
            let is_excused = match fault.certainty {
                Certainty::OnReaching => may_not_count,
                Certainty::OnRunning => may_be_passed,
                Certainty::Likely => may_be_passed || self.preflight.purpose != Purpose::Check,
                Certainty::Possible => true,
            };
            self.count_lack(fault);
            self.note(fault.diagnostic.clone(), is_excused);
        }
        self.names.hyphens.extend(inspection.readings.iter().flat_map(|reading| &reading.usage.hyphens).cloned());
        (inspection, may_be_passed)
    }

    fn count_lack(&mut self, Fault { lack, diagnostic, .. }: &Fault) {
        lack.iter().for_each(|lack| self.found.coverage.lacks(lack.clone(), diagnostic.span.as_ref()));
    }

    fn traps(&mut self, inspection: &Inspection) {
        let mut found = traps::decimal_modes(inspection, &self.play.vars);
        if self.play.has_batches {
            found.extend(traps::run_once_in_batches(inspection));
        }
        if self.preflight.purpose != Purpose::Run {
            found.extend(self.found.skipped_results.visit(inspection));
        }
        found.extend(self.found.late_handlers.visit(inspection.task));
        found.into_iter().for_each(|trap| self.trap(trap));
    }

    /// Looks into a dynamic include that names its target outright, and says whether it could.
    /// For a run, what is there is never an error, because an earlier task may yet write or change the file.
    fn follow(&mut self, task: &Task, may_be_passed: bool) -> bool {
        let (loader, arguments) = (self.preflight.loader, &task.action.arguments);
        let is_literal = !Value::Map(arguments.clone()).needs_rendering();
        let target = is_literal.then(|| loader.locate(task, arguments).ok()).flatten();
        if target.as_ref().is_some_and(|target| !self.play.followed_includes.insert(format!("{target:?}"))) {
            return false;
        }
        let is_excused = may_be_passed || self.preflight.purpose != Purpose::Check;
        match target.map(|target| loader.include(task, &target, &Map::new())) {
            Some(Ok(included)) => {
                self.steps(&included.steps, is_excused);
                included.handlers.iter().for_each(|handler| self.task(handler, true));
                self.play.notifications.handlers.extend(included.handlers);
                return true;
            }
            // With its loop variables it may well load.
            Some(Err(error)) if task.repeat.is_none() => {
                for fault in error.faults {
                    let is_excused = is_excused || fault.kind != ErrorKind::Syntax;
                    self.note(fault, is_excused);
                }
            }
            _ => {}
        }
        self.found.coverage.unseen_includes.insert(task.span.to_string());
        self.play.notifications.may_have_more = true;
        self.names.has_unknown = true;
        false
    }

    fn note(&mut self, mut fault: Diagnostic, is_excused: bool) {
        if is_excused {
            fault.message = format!("this will fail if it is reached: {}", fault.message);
            self.warn(fault);
        } else {
            self.found.errors.insert(format!("{:?} {}", fault.span, fault.message), fault);
        }
    }

    fn trap(&mut self, trap: Diagnostic) {
        match trap.severity {
            _ if trap.span.as_ref().and_then(|span| span.source_line()).is_some_and(|line| line.contains(INTENDED)) => {
            }
            Severity::Note => self.found.notes.push(trap),
            _ => self.warn(trap),
        }
    }

    fn warn(&mut self, warning: Diagnostic) {
        let place = format!("{:?}", warning.span);
        let key = match self.preflight.purpose {
            Purpose::Check => format!("{place} {}", warning.message),
            _ => warning.message.clone(),
        };
        self.found.warnings.entry(key).or_insert((warning, HashSet::new())).1.insert(place);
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
