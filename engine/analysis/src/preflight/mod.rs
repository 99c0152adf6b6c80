//! Finds the tasks that are bound to fail, and the traps, before any host is touched.
//!
//! Whatever Ansible would run to the end must run here too. So a fault is an error only where
//! nothing can keep its task from running or from failing the play, and a warning elsewhere.
//! The rules are those of the run itself, applied to what is written out.

mod arguments;
mod connections;
mod coverage;
mod faults;
mod findings;
mod keywords;
mod names;
mod notifications;
mod python;
mod slicing;
mod templates;
mod traps;

use std::rc::Rc;
use std::sync::Arc;

use playbox_project::playbook::{ActionKind, Play, Playbook, Task};
use playbox_runner::run::Run;
use playbox_runner::slice::{self, Assigned};
use playbox_runner::{Runner, play, workers};
use playbox_value::{Diagnostic, ErrorKind, Map, Result, Severity};

use crate::forecast::{self, Part, Position, Reach, Sight, Unseen, Visitor, may_be_on};
pub use coverage::{Coverage, Lack, Provider, Provision, Runs};
use faults::{Certainty, Fault, Inspection};
pub use findings::{Findings, Group};
pub(crate) use python::{Python, python_uses};
use templates::Reading;

#[derive(Clone, Copy)]
pub struct Preflight {
    pub purpose: Purpose,
    /// Parts of the playbooks could not be loaded, so a handler that seems to be missing may not be.
    pub has_gaps: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Run,
    /// `--syntax-check`, for which it makes no difference whether a play has hosts.
    SyntaxCheck,
    /// `playbox check`, which takes the files as they are now, and looks at each host's variables.
    Check,
}

/// What starts afresh with each play.
#[derive(Default)]
struct InPlay {
    has_batches: bool,
    /// It has a fault of its own, so that none of its tasks can run.
    is_faulty: bool,
    /// It may have no hosts or start late, or an include that could not be looked into may have ended it.
    may_not_go_on: bool,
    notifications: notifications::Notifications,
    routes: connections::Routes,
    /// What `--slice` refuses.
    refusals: Vec<Diagnostic>,
}

struct Walk<'a> {
    run: &'a Arc<Run>,
    preflight: Preflight,
    /// Whether each play's hosts are worked out.
    sees_hosts: bool,
    found: findings::Gathered,
    coverage: Coverage,
    names: names::Names,
    template_files: templates::Files,
    skipped_results: traps::SkippedResults,
    late_handlers: traps::LateHandlers,
    /// Under `--slice`, what reads `hostvars`.
    host_readings: Vec<Rc<Reading>>,
    play: InPlay,
}

pub fn of(runner: &Runner, playbooks: &[Playbook], preflight: Preflight) -> Findings {
    let plays: Vec<&Arc<Play>> = playbooks.iter().flat_map(|playbook| &playbook.plays).collect();
    workers::with_large_stack(|| {
        // Hosts take time, and to a run they only matter as a reason not to refuse it.
        let quick = (preflight.purpose != Purpose::Check).then(|| Walk::new(&runner.0, preflight, false).plays(&plays));
        let quick = quick.filter(|findings| findings.errors.is_empty());
        quick.unwrap_or_else(|| Walk::new(&runner.0, preflight, true).plays(&plays))
    })
}

impl<'a> Walk<'a> {
    fn new(run: &'a Arc<Run>, preflight: Preflight, sees_hosts: bool) -> Self {
        let (found, coverage, names, template_files, skipped_results, late_handlers, host_readings, play) =
            Default::default();
        Self {
            run,
            preflight,
            sees_hosts,
            found,
            coverage,
            names,
            template_files,
            skipped_results,
            late_handlers,
            host_readings,
            play,
        }
    }

    fn is_check(&self) -> bool {
        self.preflight.purpose == Purpose::Check
    }

    fn plays(mut self, plays: &[&Arc<Play>]) -> Findings {
        let mut unsettled = Map::new();
        for play in plays {
            let mut sight = self.begin(play, unsettled);
            forecast::walk(&mut sight, &mut self);
            self.end(play);
            unsettled = sight.unsettled;
        }
        self.variable_files(plays);
        self.python_in_variables();
        self.subtractions();
        self.other_hosts_results();
        self.found.finish(self.coverage, Assigned { names: self.names.assigned, is_partial: self.names.has_unknown })
    }

    fn begin(&mut self, play: &Arc<Play>, unsettled: Map) -> Sight {
        let run = self.run;
        let prepared = self.sees_hosts.then(|| play::prepare(run, &run.engine.on_trial(), play, forecast::unanswered));
        let has_hosts = match (self.preflight.purpose, &prepared) {
            (Purpose::SyntaxCheck, _) | (_, None) | (Purpose::Check, Some(Err(_))) => true,
            (Purpose::Check, _) if run.hosts.inventory.read().sources().is_empty() => true,
            (_, Some(Ok((_, plan)))) => !plan.hosts.is_empty(),
            // The fault that kept it from being prepared may be the very one to report.
            (Purpose::Run, Some(Err(_))) => !play.hosts.value.needs_rendering(),
        };
        let may_not_go_on = !has_hosts || run.options.start_at_task.is_some() || run.options.step;
        self.play = InPlay { has_batches: self.has_batches(play), may_not_go_on, ..InPlay::default() };
        self.play.notifications.add_handlers(&play.handlers, Reach::Sure);
        self.play.notifications.may_have_more = self.preflight.has_gaps;
        self.play_variables(play);
        if let Some(fault) = self.unusable_hosts(play) {
            self.found.fault(fault, Severity::Error, None);
        }
        for fault in keywords::of_play(run, play, prepared.as_ref().and_then(|prepared| prepared.as_ref().err())) {
            // A play's keywords are read even if it has no hosts.
            let is_excused = !self.is_check() && may_not_go_on;
            self.play.is_faulty |= fault.stops_task();
            self.note(&fault, is_excused, is_excused);
        }
        Sight::new(run, prepared.and_then(Result::ok).unwrap_or_else(|| Sight::without_hosts(run, play)), unsettled)
    }

    /// A run may yet set what a template in `hosts` needs, but a syntax check has only what it was given.
    fn unusable_hosts(&self, play: &Arc<Play>) -> Option<playbox_value::Diagnostic> {
        let is_templated = play.hosts.value.needs_rendering() && play.vars_prompt.is_empty();
        if self.preflight.purpose != Purpose::SyntaxCheck || !is_templated {
            return None;
        }
        let fault = play::prepare(self.run, &self.run.engine.on_trial(), play, forecast::unanswered).err()?;
        (fault.is_undefined() || fault.kind == playbox_value::ErrorKind::Syntax).then_some(fault)
    }

    fn end(&mut self, play: &Play) {
        for (fault, is_excused) in self.play.notifications.unanswered() {
            if self.run.settings.error_on_missing_handler {
                self.found.fault(fault, severity(is_excused || !self.is_check()), Some("handlers"));
            } else {
                self.found.trap(fault.with_severity(Severity::Warning), "handlers");
            }
        }
        // Every slice must refuse alike, also one that has none of the play's hosts.
        if self.run.slicing.is_some() {
            let refusals = slice::play_refusals(play, self.play.has_batches);
            for refusal in refusals.into_iter().chain(std::mem::take(&mut self.play.refusals)) {
                self.found.fault(refusal, Severity::Error, None);
            }
        }
    }

    fn task(&mut self, task: &Arc<Task>, position: Position, sight: &Sight) {
        self.task_variables(task);
        let (inspection, may_be_passed) = self.inspect(task, position, sight);
        let can_run = !self.play.is_faulty && !inspection.faults.iter().any(Fault::stops_task);
        if self.coverage.count(&task.span, can_run) && self.is_check() {
            self.provisions(&inspection);
        }
        if self.run.tags.selects(task) {
            self.traps(&inspection);
            self.slicing(&inspection);
        }
        self.play.notifications.visit(task, position.reach, may_be_passed);
    }

    /// Whether the task may be passed over or fail without harm: whatever its conditions, and given them.
    fn excuses(&self, task: &Task, position: Position) -> (bool, bool) {
        let keywords = &task.keywords;
        let may_not_count = position.reach != Reach::Sure
            || position.is_rescuable
            || self.play.may_not_go_on
            // For a run, an earlier task may yet write or change the file.
            || position.is_included && !self.is_check()
            || may_be_on(&keywords.ignore_errors)
            || forecast::may_have_no_items(task);
        let may_be_passed = may_not_count
            || !forecast::is_unconditional(task)
            || !task.failed_when.is_empty()
            || task.async_limit.is_some()
            || may_be_on(&keywords.ignore_unreachable);
        (may_not_count, may_be_passed)
    }

    /// Notes a task's faults. Also returns whether it may be passed over, or fail without harm.
    fn inspect<'t>(&mut self, task: &'t Arc<Task>, position: Position, sight: &'t Sight) -> (Inspection<'t>, bool) {
        let mut inspection = Inspection::new(task, sight);
        inspection.examine(&mut self.template_files, self.names.has_unknown);
        if self.is_check() {
            inspection.source_files();
            if !self.names.has_unknown {
                inspection.role_arguments();
            }
            inspection.variable_templates();
            inspection.python_libraries();
            inspection.faults.extend(self.play.routes.faults(task, sight));
        }
        let (may_not_count, may_be_passed) = self.excuses(task, position);
        inspection.faults.iter().for_each(|fault| self.note(fault, may_not_count, may_be_passed));
        self.names.hyphens.extend(inspection.readings.iter().flat_map(|reading| &reading.usage.hyphens).cloned());
        (inspection, may_be_passed)
    }

    fn note(&mut self, Fault { diagnostic, certainty, lack }: &Fault, may_not_count: bool, may_be_passed: bool) {
        let severity = match certainty {
            Certainty::OnReaching => severity(may_not_count),
            Certainty::OnRunning => severity(may_be_passed),
            Certainty::Likely => severity(may_be_passed || !self.is_check()),
            Certainty::Possible => Severity::Warning,
            Certainty::UnlessOmitted => Severity::Note,
        };
        lack.iter().for_each(|lack| self.coverage.lacks(lack.clone(), diagnostic.span.as_ref()));
        let topic = lack.as_ref().map(|lack| lack.kind).or(match diagnostic.kind {
            ErrorKind::Denied => Some("Python"),
            ErrorKind::NotFound => Some("files"),
            _ => None,
        });
        self.found.fault(diagnostic.clone(), severity, topic);
    }

    fn traps(&mut self, inspection: &Inspection) {
        let skips_commands = self.is_check() || self.run.options.check;
        for (topic, traps) in [
            ("modes", traps::decimal_modes(inspection)),
            ("run_once", Vec::from_iter(traps::run_once_in_batches(inspection).filter(|_| self.play.has_batches))),
            ("skipped commands", if skips_commands { self.skipped_results.visit(inspection) } else { Vec::new() }),
            ("late handlers", self.late_handlers.visit(inspection.task)),
        ] {
            traps.into_iter().for_each(|trap| self.found.trap(trap, topic));
        }
    }
}

impl Visitor for Walk<'_> {
    fn is_thorough(&self) -> bool {
        self.is_check()
    }

    fn enter(&mut self, part: &Part, position: Position, sight: &Sight) {
        match part {
            Part::Task(task) if Arc::ptr_eq(task, &sight.play.gather) => {
                let (may_not_count, may_be_passed) = self.excuses(task, position);
                let faults = if self.is_check() { self.play.routes.faults(task, sight) } else { Vec::new() };
                self.play.is_faulty |= faults.iter().any(Fault::stops_task);
                faults.iter().for_each(|fault| self.note(fault, may_not_count, may_be_passed));
            }
            Part::Task(task) => self.task(task, position, sight),
            Part::Retry(retry) => drop(self.inspect(retry, position, sight)),
            Part::Role(role, _) => self.late_handlers.enter(role),
            Part::Section(_) | Part::Block(_) | Part::Rescue | Part::Always | Part::Flush => {}
        }
    }

    fn leave(&mut self, part: &Part) {
        match part {
            Part::Role(..) => self.late_handlers.leave(),
            Part::Section(_) => self.late_handlers.flush(),
            _ => {}
        }
    }

    fn unseen(&mut self, task: &Task, why: Unseen, position: Position) {
        let is_excused = self.excuses(task, position).1 || !self.is_check();
        self.play.may_not_go_on |= position.reach != Reach::Never;
        let faults = match why {
            Unseen::Repeated => return,
            Unseen::Undecided => Vec::new(),
            Unseen::Faulty(error) => error.faults,
        };
        // With its loop's variables, a template there may well load.
        let is_template = |fault: &Diagnostic| {
            fault.span.as_ref().and_then(|span| span.source_line()).is_none_or(|line| line.contains("{{"))
        };
        for fault in faults.into_iter().filter(|fault| task.repeat.is_none() || !is_template(fault)) {
            // An earlier task may write what is missing.
            let is_malformed = fault.kind == ErrorKind::Syntax;
            self.coverage.count(&task.span, !is_malformed);
            self.found.fault(fault, severity(is_excused || !is_malformed), None);
        }
        self.coverage.unseen_includes.insert(task.span.to_string());
        self.play.notifications.may_have_more = true;
        self.names.has_unknown = true;
    }

    fn handlers(&mut self, handlers: &[Arc<Task>], position: Position) {
        self.play.notifications.add_handlers(handlers, position.reach);
    }

    fn variables(&mut self, task: &Task, included: &Result<Map>) {
        self.included_variables(task, included);
    }
}

fn severity(is_excused: bool) -> Severity {
    if is_excused { Severity::Warning } else { Severity::Error }
}

fn is_meta(task: &Task) -> bool {
    matches!(task.action.kind, ActionKind::Meta(_))
}
