//! Builds the tree of a play's steps, as the forecast comes to them.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use playbox_project::config::Gathering;
use playbox_project::playbook::{ActionKind, Meta, Setting, Task};
use playbox_python::{Bridge, Way};
use playbox_runner::flow::Once;
use playbox_runner::keyword::{Keyword, one_or_many};
use playbox_runner::{Action, task};
use playbox_sandbox::{Module, Sandbox};
use playbox_value::Value;

use super::{Kind, Node, written_name};
use crate::forecast::{self, Part, Position, Reach, Sight, Unseen, Visitor};
use crate::preflight::{Provider, Python};

/// What the plays so far leave to the next.
#[derive(Default)]
pub struct SoFar {
    pub capabilities: BTreeMap<(&'static str, String), BTreeSet<String>>,
    pub changes_inventory: bool,
    modules: HashSet<String>,
}

struct Tree<'a> {
    so_far: &'a mut SoFar,
    /// The parts that have been entered, outermost first. `None` is one that no run comes to.
    open: Vec<Option<Node>>,
    finished: Vec<Node>,
}

pub fn of(sight: &mut Sight, so_far: &mut SoFar) -> Vec<Node> {
    let mut tree = Tree { so_far, open: Vec::new(), finished: Vec::new() };
    forecast::walk(sight, &mut tree);
    tree.finished
}

impl Visitor for Tree<'_> {
    fn enter(&mut self, part: &Part, position: Position, sight: &Sight) {
        let node = (position.reach != Reach::Never).then(|| self.node(part, sight));
        self.open.push(node.map(|node| Node { is_certain: node.is_certain && position.reach == Reach::Sure, ..node }));
    }

    fn leave(&mut self, part: &Part) {
        let Some(mut node) = self.open.pop().flatten() else { return };
        match (part, node.children.is_empty()) {
            (Part::Role(_, Reach::Sure), true) => node = node.only("left out: it has run already"),
            (Part::Role(_, Reach::Sure), false) => {
                node.remarks.push("it has run already, but its imports run again".into())
            }
            (Part::Task(_), _) | (_, false) => {}
            (_, true) => return,
        }
        match self.open.last_mut() {
            Some(Some(parent)) => parent.children.push(node),
            _ => self.finished.push(node),
        }
    }

    fn unseen(&mut self, _: &Task, why: Unseen, _: Position) {
        let remark = match why {
            Unseen::Repeated => "includes the same as before",
            Unseen::Undecided | Unseen::Faulty(_) => "what it includes is known only during a run",
        };
        if let Some(Some(node)) = self.open.last_mut() {
            node.remarks.push(remark.into());
        }
    }
}

impl Tree<'_> {
    fn node(&mut self, part: &Part, sight: &Sight) -> Node {
        match part {
            Part::Section(name) => Node::new(Kind::Section, *name),
            Part::Rescue => Node::new(Kind::Section, "rescue").only("after a failure"),
            Part::Retry(_) => Node::new(Kind::Section, "retry"),
            Part::Always => Node::new(Kind::Section, "always"),
            Part::Flush => Node::new(Kind::Flush, "handlers, if notified"),
            Part::Block(block) => Node {
                span: Some(block.span.clone()),
                remarks: block.retry.iter().flat_map(|retry| retrying(retry)).collect(),
                ..Node::new(Kind::Block, "block")
            },
            Part::Role(role, done) => {
                let node = Node { span: Some(role.span.clone()), ..Node::new(Kind::Role, &role.full_name) };
                if *done == Reach::Maybe { node.only("unless it has run already") } else { node }
            }
            Part::Task(task) => self.task(task, sight),
        }
    }

    fn task(&mut self, task: &Arc<Task>, sight: &Sight) -> Node {
        let name = task.name.as_ref().map(|name| value(sight, task, name)).filter(|name| !name.is_none());
        let name = name
            .map_or_else(|| written_name(task), |name| playbox_runner::names::full_name(task, Some(&name.to_str())));
        let mut node = Node {
            module: Some(task.action.written.clone()),
            span: Some(task.span.clone()),
            remarks: remarks(task, sight),
            ..Node::new(if task.is_handler { Kind::Handler } else { Kind::Task }, name)
        };
        let sandbox = &sight.run.sandbox;
        match (&task.action.kind, Provider::of(task, sandbox)) {
            (ActionKind::Meta(meta), _) => {
                node.module = task.action.arguments.values().next().map(|action| format!("meta: {action}"));
                self.so_far.changes_inventory |= *meta == Meta::RefreshInventory;
            }
            (_, Provider::Component(module)) => self.uses(&module, sandbox),
            (_, Provider::Nothing) => node.remarks.push("playbox has no such module".into()),
            (_, Provider::Engine) if task.action.name == "gather_facts" => {
                sandbox
                    .catalogue()
                    .serving(playbox_sandbox::manifest::Service::Facts)
                    .inspect(|module| self.uses(module, sandbox));
            }
            (_, Provider::Engine | Provider::Python | Provider::Undecided) => {}
        }
        for python in crate::preflight::python_uses(task, sight) {
            let remark = self.python(&python, sight).filter(|remark| !node.remarks.contains(remark));
            node.remarks.extend(remark);
        }
        self.so_far.changes_inventory |= matches!(task.action.name.as_str(), "add_host" | "group_by");
        let is_spared = Arc::ptr_eq(task, &sight.play.gather) && sight.run.settings.gathering == Gathering::Smart;
        if is_spared { node.only("where they are not known yet") } else { node }
    }

    /// Returns the remark for its task.
    fn python(&mut self, python: &Python, sight: &Sight) -> Option<String> {
        let (verdict, name) = (python.verdict(&sight.run)?, python.label());
        if verdict.way == Way::Sandboxed {
            self.grants("python", "in the sandbox".into(), &name);
            if let Python::Module(module) = python
                && let Some(Ok(module)) = Bridge::of(&sight.run.engine).map(|bridge| bridge.sandboxed(module))
            {
                self.uses(&module, &sight.run.sandbox);
            }
        } else if verdict.way != Way::CannotRun {
            self.grants("python", "outside the sandbox".into(), &name);
        }
        Some(match verdict.way {
            Way::Sandboxed => "uses Python, sandboxed".into(),
            Way::Bridged => "uses Python, outside the sandbox".into(),
            Way::NeedsBridge => format!("uses Python, and {name} needs the bridge: {}", verdict.reason),
            Way::CannotRun => format!("uses Python, and {name} cannot run: {}", verdict.reason),
        })
    }

    fn uses(&mut self, module: &Module, sandbox: &Sandbox) {
        if !self.so_far.modules.insert(module.name().to_owned()) {
            return;
        }
        fn texts<T: ToString>(needs: &[T]) -> Vec<String> {
            needs.iter().map(T::to_string).collect()
        }
        let needs = &module.spec().needs;
        for (capability, scopes) in [
            ("read", texts(&needs.read)),
            ("write", texts(&needs.write)),
            ("write on the controller", texts(&needs.controller_write)),
            ("run", texts(&needs.run)),
            ("connect", texts(&needs.connect)),
            ("read environment", needs.env.clone()),
            ("set environment", needs.set_env.clone()),
            ("run modules", needs.modules.clone()),
            ("allow", needs.allow.iter().map(|privilege| privilege.name().to_owned()).collect()),
        ] {
            scopes.into_iter().for_each(|scope| self.grants(capability, scope, module.name()));
        }
        let catalogue = sandbox.catalogue();
        needs.modules.iter().filter_map(|name| catalogue.find(name)).for_each(|inner| self.uses(&inner, sandbox));
    }

    fn grants(&mut self, capability: &'static str, scope: String, module: &str) {
        self.so_far.capabilities.entry((capability, scope)).or_default().insert(module.to_owned());
    }
}

/// Rendered if that can be done now, and otherwise as written.
fn value(sight: &Sight, task: &Arc<Task>, setting: &Setting) -> Value {
    let rendered = setting.value.needs_rendering().then(|| sight.foresee(task, |scope| setting.value(scope)));
    rendered.flatten().map_or_else(|| setting.value.clone(), Option::unwrap_or_default)
}

fn remarks(task: &Arc<Task>, sight: &Sight) -> Vec<String> {
    let keywords = &task.keywords;
    let value = |keyword: &Option<Setting>| keyword.as_ref().map(|setting| value(sight, task, setting));
    let mut remarks = Vec::new();
    // Each host may have a delegate of its own, so this stays as written.
    remarks.extend(keywords.delegate_to.as_ref().map(|delegate| format!("delegated to {}", delegate.value)));
    let is_single = Action::named(&task.action.name).is_some_and(Action::runs_on_first_host_only);
    let once = value(&keywords.run_once).filter(|value| !value.is_none());
    let once = once.map_or(Some(None), |value| Once::read(&value));
    remarks.extend(match once {
        _ if sight.plan.strategy != playbox_runner::plan::Strategy::Linear => None,
        Some(Some(Once::InPlay)) => Some("once in the play".into()),
        Some(None) if !is_single => None,
        None => Some("may run once".into()),
        _ if sight.batches.len() > 1 => Some("once in each batch".into()),
        _ => Some("once".into()),
    });
    if value(&keywords.becomes).map_or(sight.run.settings.r#become, |flag| flag.to_boolean() != Some(false)) {
        let user = keywords.become_user.as_ref().map(|user| format!("as {}", user.value));
        remarks.push(user.unwrap_or_else(|| "with become".into()));
    }
    remarks.extend(conditions("when", &keywords.when));
    remarks.extend(task.repeat.as_ref().map(|_| "in a loop".to_owned()));
    remarks.extend(retrying(task));
    let notify = keywords.notify.iter().filter(|_| task::has_result(task));
    remarks.extend(notify.flat_map(|notify| one_or_many(&notify.value)).map(|name| format!("notifies {name}")));
    remarks
}

fn conditions(keyword: &str, all: &[Setting]) -> Option<String> {
    let words = |condition: &Setting| condition.value.to_str().split_whitespace().collect::<Vec<_>>().join(" ");
    let is_secret = all.iter().any(|condition| condition.span.source().is_secret());
    let shown =
        if is_secret { "a condition holds".into() } else { all.iter().map(words).collect::<Vec<_>>().join(", ") };
    (!all.is_empty()).then(|| format!("{keyword} {shown}"))
}

fn retrying(task: &Task) -> Option<String> {
    conditions("retried until", &task.until).or_else(|| task.retries.as_ref().map(|_| "retried after a failure".into()))
}
