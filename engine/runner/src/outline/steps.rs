//! Walks a play as `flow` does, supposing that no task fails.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use playbox_language::config::Gathering;
use playbox_language::playbook::{ActionKind, Block, Meta, Play, RoleKey, RoleSteps, Setting, Step, Task};
use playbox_language::template::{Scope, trial};
use playbox_language::{Map, Result, Value};
use playbox_sandbox::Module;

use super::{Kind, Node, written_name};
use crate::batch::Batch;
use crate::flow::Once;
use crate::keyword::{Keyword, one_or_many};
use crate::preflight::Provider;
use crate::run::{Run, tasks_of};
use crate::variables::Variables;
use crate::{Action, task};

/// What the plays so far leave to the next.
#[derive(Default)]
pub struct SoFar {
    pub capabilities: BTreeMap<(&'static str, String), BTreeSet<String>>,
    pub changes_inventory: bool,
    modules: HashSet<String>,
    /// What tasks will have set, each as undefined, so that nothing is shown with an earlier value.
    unknown: Map,
}

struct Walk<'a> {
    run: &'a Run,
    batches: &'a [Arc<Batch>],
    so_far: &'a mut SoFar,
    first_task: Option<Arc<Task>>,
    /// The roles that have come, each with whether it is sure to have run.
    roles: HashMap<RoleKey, bool>,
    /// The positions of the handlers that may be due.
    due: BTreeSet<usize>,
    followed_includes: HashSet<String>,
    /// How many `meta` tasks have come that may end the play, and the role, early.
    endings: (usize, usize),
}

pub fn of(play: &Play, batches: &[Arc<Batch>], so_far: &mut SoFar) -> Vec<Node> {
    let (run, plan) = (&batches[0].run, &batches[0].plan);
    let (roles, due, followed_includes, endings) = Default::default();
    let mut walk =
        Walk { run, batches, so_far, first_task: plan.first_task.clone(), roles, due, followed_includes, endings };
    let mut nodes = Vec::new();
    let gathers = plan.gather_facts.unwrap_or(run.settings.gathering != Gathering::Explicit);
    if gathers && run.tags.selects(&play.gather) {
        let node = walk.task(&play.gather);
        nodes.push(if run.settings.gathering == Gathering::Smart {
            node.only("where they are not known yet")
        } else {
            node
        });
    }
    for (name, steps) in ["pre_tasks", "roles and tasks", "post_tasks"].into_iter().zip(play.sections()) {
        let mut children = walk.steps(steps);
        children.extend(walk.flush());
        nodes.extend((!children.is_empty()).then(|| Node::group(Kind::Section, name, children)));
    }
    nodes
}

impl Walk<'_> {
    fn steps(&mut self, steps: &[Step]) -> Vec<Node> {
        let mut nodes = Vec::new();
        for step in steps {
            let is_reached = self.endings == (0, 0);
            let node = match step {
                Step::Block(block) => self.block(block),
                Step::Role(role) => self.role(role),
                Step::Task(task) => {
                    self.first_task.take_if(|first| Arc::ptr_eq(first, task));
                    (self.first_task.is_none() && self.run.tags.selects(task)).then(|| self.task(task))
                }
            };
            nodes.extend(node.map(|node| Node { is_certain: node.is_certain && is_reached, ..node }));
        }
        nodes
    }

    fn block(&mut self, block: &Block) -> Option<Node> {
        let mut children = self.steps(&block.block);
        // A rescue is seldom entered, so it settles nothing for what follows.
        let before = (self.roles.clone(), self.endings);
        let rescue = self.steps(&block.rescue);
        (self.roles, self.endings) = before;
        children
            .extend((!rescue.is_empty()).then(|| Node::group(Kind::Section, "rescue", rescue).only("after a failure")));
        let always = self.steps(&block.always);
        children.extend((!always.is_empty()).then(|| Node::group(Kind::Section, "always", always)));
        let remarks = block.retry.iter().flat_map(|retry| retrying(retry)).collect();
        (!children.is_empty()).then(|| Node {
            span: Some(block.span.clone()),
            remarks,
            ..Node::group(Kind::Block, "block", children)
        })
    }

    fn role(&mut self, RoleSteps { role, steps }: &RoleSteps) -> Option<Node> {
        let earlier = self.roles.get(&role.key).copied().filter(|_| !role.allow_duplicates);
        let node =
            |children| Node { span: Some(role.span.clone()), ..Node::group(Kind::Role, &role.full_name, children) };
        if earlier == Some(true) {
            return Some(node(Vec::new()).only("left out: it has run already"));
        }
        let outer_endings = self.endings.1;
        let children = self.steps(steps);
        self.endings.1 = outer_endings;
        if children.is_empty() {
            return None;
        }
        let always_runs = |task: &&Arc<Task>| {
            let is_own = task.role.as_ref().is_some_and(|own| own.key == role.key);
            let is_plain = task.keywords.when.is_empty() && task.repeat.is_none() && task.keywords.run_once.is_none();
            let is_skippable = self.run.options.check || matches!(task.action.kind, ActionKind::Meta(_));
            is_own && is_plain && !is_skippable && self.run.tags.selects(task)
        };
        let is_sure = tasks_of(steps).iter().any(always_runs);
        *self.roles.entry(role.key).or_default() |= is_sure;
        Some(if earlier.is_some() { node(children).only("unless it has run already") } else { node(children) })
    }

    /// The handlers that may run here, in their order.
    fn flush(&mut self) -> Option<Node> {
        let (mut next, mut handlers) = (0, Vec::new());
        while let Some(position) = self.due.range(next..).next().copied() {
            self.due.remove(&position);
            let handler = self.batches[0].handlers.lock().tasks[position].clone();
            handlers.push(Node { kind: Kind::Handler, is_certain: false, ..self.task(&handler) });
            next = position + 1;
        }
        (!handlers.is_empty()).then(|| Node::group(Kind::Flush, "handlers, if notified", handlers))
    }

    /// Renders something as the first host of every batch would, if they agree. No lookup runs.
    fn foresee<T: PartialEq>(&self, task: &Arc<Task>, read: impl Fn(&Scope) -> Result<T>) -> Option<T> {
        let mut seen = self.batches.iter().map(|batch| {
            let mut variables = Variables::of_task(batch, task, batch.members.first().map(|member| &member.host));
            variables.locals = self.so_far.unknown.clone();
            trial::run(|| variables.load_files().and_then(|()| read(&variables.scope()))).ok()
        });
        let first = seen.next()??;
        seen.all(|other| other.as_ref() == Some(&first)).then_some(first)
    }

    fn value(&self, task: &Arc<Task>, setting: &Setting) -> Value {
        let rendered = setting.value.needs_rendering().then(|| self.foresee(task, |scope| setting.value(scope)));
        rendered.flatten().map_or_else(|| setting.value.clone(), Option::unwrap_or_default)
    }

    fn task(&mut self, task: &Arc<Task>) -> Node {
        let name = task.name.as_ref().map(|name| self.value(task, name)).filter(|name| !name.is_none());
        let mut node = Node {
            module: Some(task.action.written.clone()),
            span: Some(task.span.clone()),
            remarks: self.remarks(task),
            ..Node::group(
                Kind::Task,
                name.map_or_else(|| written_name(task), |name| task::full_name(task, Some(&name.to_str()))),
                Vec::new(),
            )
        };
        self.notify(task, &mut node);
        match (&task.action.kind, Provider::of(task, &self.run.sandbox)) {
            (ActionKind::Meta(meta), _) => self.meta(task, *meta, &mut node),
            (ActionKind::Include(_), _) => self.include(task, &mut node),
            (_, Provider::Component(module)) => self.uses(&module),
            (_, Provider::Nothing) => node.remarks.push("playbox has no such module".into()),
            (_, Provider::Engine) if task.action.name == "gather_facts" => {
                self.run.sandbox.catalogue().find("setup").inspect(|setup| self.uses(setup));
            }
            (_, Provider::Engine | Provider::Python | Provider::Undecided) => {}
        }
        let python = crate::preflight::python_uses(task, &self.run.engine, &self.run.sandbox);
        node.remarks.extend((!python.is_empty()).then(|| "uses Python, outside the sandbox".into()));
        python.iter().for_each(|name| self.grants("python", "outside the sandbox".into(), name));
        self.so_far.changes_inventory |= matches!(task.action.name.as_str(), "add_host" | "group_by");
        self.so_far.unknown.extend(task::assigned_names(task).map(|name| (name, Value::undefined("not set yet"))));
        node
    }

    fn remarks(&self, task: &Arc<Task>) -> Vec<String> {
        let keywords = &task.keywords;
        let value = |keyword: &Option<Setting>| keyword.as_ref().map(|setting| self.value(task, setting));
        let mut remarks = Vec::new();
        // Each host may have a delegate of its own, so this stays as written.
        remarks.extend(keywords.delegate_to.as_ref().map(|delegate| format!("delegated to {}", delegate.value)));
        let is_single = Action::named(&task.action.name).is_some_and(Action::runs_on_first_host_only);
        remarks.extend(match value(&keywords.run_once).map_or(Some(None), |value| Once::read(&value)) {
            Some(Some(Once::InPlay)) => Some("once in the play".into()),
            Some(None) if !is_single => None,
            None => Some("may run once".into()),
            _ if self.batches.len() > 1 => Some("once in each batch".into()),
            _ => Some("once".into()),
        });
        if value(&keywords.becomes).map_or(self.run.settings.r#become, |flag| flag.to_boolean() != Some(false)) {
            let user = keywords.become_user.as_ref().map(|user| format!("as {}", user.value));
            remarks.push(user.unwrap_or_else(|| "with become".into()));
        }
        remarks.extend(conditions("when", &keywords.when));
        remarks.extend(task.repeat.as_ref().map(|_| "in a loop".to_owned()));
        remarks.extend(retrying(task));
        remarks
    }

    fn notify(&mut self, task: &Arc<Task>, node: &mut Node) {
        let Some(notify) = &task.keywords.notify else { return };
        let (batch, names) = (&self.batches[0], &notify.value);
        let mut handlers = batch.handlers.lock();
        for name in one_or_many(names) {
            node.remarks.push(format!("notifies {name}"));
            match name.needs_rendering() {
                true => self.due.extend(0..handlers.tasks.len()),
                false => self.due.extend(trial::run(|| handlers.matching(batch, &name.to_str())).iter()),
            }
        }
    }

    fn meta(&mut self, task: &Task, meta: Meta, node: &mut Node) {
        node.module = task.action.arguments.values().next().map(|action| format!("meta: {action}"));
        match meta {
            Meta::FlushHandlers => {
                // A host that skips this flush keeps its handlers for the next.
                let kept = if task.keywords.when.is_empty() { BTreeSet::new() } else { self.due.clone() };
                node.children.extend(self.flush());
                self.due.extend(kept);
            }
            Meta::EndBatch | Meta::EndHost | Meta::EndPlay => self.endings.0 += 1,
            Meta::EndRole => self.endings.1 += 1,
            Meta::RefreshInventory => self.so_far.changes_inventory = true,
            _ => {}
        }
    }

    /// Shows what an include holds now, if it names its target outright.
    fn include(&mut self, task: &Task, node: &mut Node) {
        let (loader, arguments) = (&self.run.loader, &task.action.arguments);
        let target = loader.locate(task, arguments).ok().filter(|_| !Value::Map(arguments.clone()).needs_rendering());
        if target.as_ref().is_some_and(|target| !self.followed_includes.insert(format!("{target:?}"))) {
            return node.remarks.push("includes the same as before".into());
        }
        let Some(included) = target.and_then(|target| loader.include(task, &target, &Map::new()).ok()) else {
            self.due.extend(0..self.batches[0].handlers.lock().tasks.len());
            return node.remarks.push("what it includes is known only during a run".into());
        };
        self.batches[0].handlers.lock().extend(&included.handlers);
        for batch in self.batches.iter().filter(|_| !included.roles.is_empty()) {
            Arc::make_mut(&mut batch.variables.write()).add_roles(self.run, &included.roles);
        }
        node.children = self.steps(&included.steps);
        if !task.keywords.when.is_empty() || task.repeat.is_some() {
            node.children.iter_mut().for_each(|child| child.is_certain = false);
        }
    }

    fn uses(&mut self, module: &Module) {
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
        let catalogue = self.run.sandbox.catalogue();
        needs.modules.iter().filter_map(|name| catalogue.find(name)).for_each(|inner| self.uses(&inner));
    }

    fn grants(&mut self, capability: &'static str, scope: String, module: &str) {
        self.so_far.capabilities.entry((capability, scope)).or_default().insert(module.to_owned());
    }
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
