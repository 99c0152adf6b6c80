//! One play: its prompts, its hosts, and the batches that `serial` cuts them into.

use std::path::Path;
use std::sync::Arc;

use parking_lot::RwLock;
use playbox_project::config::Gathering;
use playbox_project::playbook::{Play, Prompt, Step, Task};
use playbox_project::short_name;
use playbox_template::Scope;
use playbox_value::{Args, Error, ErrorKind, Map, Result, Text, Value, bail};

use crate::batch::{Batch, Halt};
use crate::events::{self, Event};
use crate::flow;
use crate::host::{Host, Standing};
use crate::keyword::{self, Keyword, Render, one_or_many};
use crate::run::Run;
use crate::variables::{PlayVariables, Variables};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Strategy {
    #[default]
    Linear,
    Free,
    HostPinned,
}

/// What a play's keywords come to, once rendered.
#[derive(Default)]
pub struct Plan {
    pub name: Text,
    /// All that the pattern matches, those that failed in earlier plays included.
    pub hosts: Vec<Arc<Host>>,
    pub patterns: Value,
    /// What the patterns matched at the last `meta: refresh_inventory`. Newcomers are listed, but run nothing.
    pub refreshed: RwLock<Option<Vec<Arc<Host>>>>,
    /// The same hosts, as `order` arranges them. Variables that list the play's hosts ignore that.
    queue: Vec<Arc<Host>>,
    batch_sizes: Vec<usize>,
    pub strategy: Strategy,
    pub gather_facts: Option<bool>,
    pub force_handlers: bool,
    pub max_fail_percentage: Option<f64>,
    check_mode: bool,
    /// The task that `--start-at-task` names, if it is in this play.
    pub first_task: Option<Arc<Task>>,
    pub ledger: flow::Ledger,
}

impl Plan {
    /// All but its name and its patterns.
    pub fn of(run: &Run, play: &Play, scope: &dyn Render, hosts: Vec<Arc<Host>>) -> Result<Self> {
        let expected = "inventory, reverse_inventory, sorted, reverse_sorted or shuffle";
        let order = play.order.read(scope, expected, |order| arranger(order.as_str()?))?;
        let mut queue = hosts.clone();
        order.inspect(|arrange| arrange(&mut queue));

        let percentage = |value: &Value| keyword::number(&value.to_str().trim_end_matches('%').into());
        let strategy = play.strategy.text(scope)?.unwrap_or_else(|| run.settings.strategy.clone());
        let serial =
            play.serial.read(scope, "whole numbers or percentages", |serial| batch_sizes(serial, hosts.len()))?;
        Ok(Self {
            name: Text::default(),
            batch_sizes: serial.or_else(|| batch_sizes(&Value::Int(0), hosts.len())).unwrap_or_default(),
            hosts,
            patterns: Value::None,
            refreshed: RwLock::default(),
            queue,
            strategy: strategy_named(&strategy)
                .map_err(|error| error.at(play.strategy.as_ref().map(|set| &set.span)))?,
            gather_facts: play.gather_facts.flag(scope)?,
            force_handlers: play.force_handlers.flag(scope)?.unwrap_or(run.settings.force_handlers),
            max_fail_percentage: play.max_fail_percentage.read(scope, "a percentage", percentage)?,
            check_mode: play.keywords.check_mode.flag(scope).ok().flatten().unwrap_or(run.options.check),
            first_task: None,
            ledger: flow::Ledger::default(),
        })
    }

    pub fn gathers_facts(&self, run: &Run) -> bool {
        self.gather_facts.unwrap_or(run.settings.gathering != Gathering::Explicit)
    }

    pub fn batches(&self) -> impl Iterator<Item = &[Arc<Host>]> {
        self.batch_sizes.iter().scan(&self.queue[..], |waiting, size| waiting.split_off(..*size))
    }
}

/// An error means that the playbook stops here.
pub fn run(run: &Arc<Run>, play: &Arc<Play>) -> Result<(), Halt> {
    if run.cancel.is_cancelled() {
        return Err(Halt::Cancelled);
    }
    let halt_for =
        |error: Error| if error.kind == ErrorKind::Syntax { Halt::Malformed(error) } else { Halt::Aborted(error) };
    let (variables, mut plan) = prepare(run, play, answer).map_err(halt_for)?;
    let is_passed_over = find_start(run, play, &mut plan);
    let (variables, plan) = (Arc::new(variables), Arc::new(plan));

    let announce = |index, hosts: &[Arc<Host>]| {
        let hosts: Vec<&str> = hosts.iter().map(|host| host.name.as_str()).collect();
        let (name, count, check_mode) = (&plan.name, plan.batch_sizes.len().max(1), plan.check_mode);
        run.emit(Event::BatchStarted(events::Batch { play, name, hosts: &hosts, index, count, check_mode }));
    };
    if plan.hosts.is_empty() {
        announce(0, &[]);
        run.emit(Event::NoHostsMatched);
    }
    let mut halt = None;
    for (index, hosts) in plan.batches().enumerate() {
        announce(index, hosts);
        if !is_passed_over {
            let batch = Batch::new(run, &variables, &plan, hosts);
            if plan.refreshed.read().is_some() {
                batch.retire_unlisted();
            }
            halt = flow::run(&batch);
        }
        for host in hosts.iter().filter(|host| host.standing() == Standing::Retired) {
            host.set_standing(Standing::Healthy);
        }
        if halt.as_ref().is_some_and(|halt| !matches!(halt, Halt::EndBatch)) {
            break;
        }
    }
    halt.filter(|halt| !matches!(halt, Halt::EndBatch | Halt::EndPlay)).map_or(Ok(()), Err)
}

/// `answer` gives the variable that a prompt sets.
pub fn prepare(
    run: &Arc<Run>,
    play: &Arc<Play>,
    answer: fn(&Run, &Scope, &Prompt) -> Result<Map>,
) -> Result<(PlayVariables, Plan)> {
    run.hosts.enter_folder(&play.directory);
    let mut variables = PlayVariables::new(run, play);
    for prompt in &play.vars_prompt {
        let mut so_far = Variables::of_play(run, Arc::new(variables.clone()));
        so_far.load_files()?;
        variables.vars.extend(answer(run, &run.engine.scope(&so_far), prompt)?);
    }
    variables.load_files(run)?;
    let mut so_far = Variables::of_play(run, Arc::new(variables.clone()));
    so_far.load_files()?;
    let plan = plan(run, play, &run.engine.scope(&so_far))?;
    variables.magic.insert("ansible_play_name", plan.name.clone());
    variables
        .magic
        .insert("ansible_play_hosts_all", plan.hosts.iter().map(|host| host.name.clone()).collect::<Value>());
    Ok((variables, plan))
}

fn plan(run: &Run, play: &Play, scope: &Scope) -> Result<Plan> {
    let rendered = play.hosts.value(scope)?;
    let patterns = rendered.clone().unwrap_or_else(|| Vec::new().into());
    if one_or_many(&patterns).iter().any(|pattern| pattern.as_str().is_some_and(|text| text.trim().is_empty())) {
        return Err(Error::syntax("Keyword 'hosts' is required, and cannot have empty values").at(&play.hosts.span));
    }
    if let Some(serial) = play.serial.as_ref().filter(|serial| serial.value.needs_rendering())
        && scope.render(&serial.value)?.is_none()
    {
        return Err(Error::new("`serial` came out as null").at(&serial.span).with_hint("0 means all hosts at once"));
    }
    let hosts = run.hosts.select(&patterns).map_err(|error| error.at(&play.hosts.span))?;
    Ok(Plan {
        name: match &play.name {
            Some(name) => crate::task::lenient_text(scope, &name.value).into(),
            None if rendered.is_some() && play.hosts.value.as_list().is_none() => patterns.to_str().into_owned().into(),
            None => one_or_many(&patterns).iter().map(Value::to_str).collect::<Vec<_>>().join(",").into(),
        },
        patterns,
        ..Plan::of(run, play, scope, hosts)?
    })
}

type Arranger = fn(&mut [Arc<Host>]);

fn arranger(order: &str) -> Option<Arranger> {
    Some(match order {
        "inventory" => |_| {},
        "reverse_inventory" => |hosts| hosts.reverse(),
        "sorted" => |hosts| hosts.sort_by(|left, right| left.name.cmp(&right.name)),
        "reverse_sorted" => |hosts| hosts.sort_by(|left, right| right.name.cmp(&left.name)),
        "shuffle" => fastrand::shuffle,
        _ => return None,
    })
}

pub fn strategy_named(name: &str) -> Result<Strategy> {
    match short_name(name) {
        "linear" => Ok(Strategy::Linear),
        "free" => Ok(Strategy::Free),
        "host_pinned" => Ok(Strategy::HostPinned),
        _ => Err(Error::new(format!("playbox does not support the strategy `{name}`"))
            .with_hint("use linear, free or host_pinned")),
    }
}

/// The last size repeats. A percentage is of all the hosts, rounded down but never to nothing.
pub fn batch_sizes(serial: &Value, hosts: usize) -> Option<Vec<usize>> {
    let size = |value: &Value| match value.as_str().and_then(|text| text.strip_suffix('%')) {
        Some(percent) => Some(((keyword::number(&percent.into())? / 100.0 * hosts as f64) as usize).max(1)),
        None if value.as_str().is_some_and(|text| text.trim().parse::<i128>().is_err()) => None,
        None => Some(keyword::number(value)? as usize).map(|size| if size == 0 { hosts } else { size }),
    };
    let wanted: Vec<usize> = one_or_many(serial).iter().map(size).collect::<Option<_>>()?;
    let last = wanted.last().copied().unwrap_or(hosts);
    let mut left = hosts;
    let sizes = wanted.into_iter().chain(std::iter::repeat(last)).map(|size| {
        let size = size.min(left);
        left -= size;
        size
    });
    Some(sizes.take_while(|size| *size > 0).collect())
}

/// Looks in this play for the task to start at. Returns whether the whole play comes before it.
pub fn find_start(run: &Run, play: &Play, plan: &mut Plan) -> bool {
    let mut wanted = run.start_at_task.lock();
    let Some(pattern) = wanted.as_deref() else { return false };
    let is_wanted = |task: &&Arc<Task>| {
        let own = task.name.as_ref().map(|name| name.value.to_str());
        let full = crate::task::full_name(task, own.as_deref());
        let names = [own.as_deref().unwrap_or_default(), &full];
        run.tags.selects(task) && names.iter().any(|name| *name == pattern || playbox_pattern::fnmatch(pattern, name))
    };
    plan.first_task = play.sections().into_iter().flat_map(starting_points).find(is_wanted).cloned();
    wanted.take_if(|_| plan.first_task.is_some()).is_none()
}

/// Nobody enters a `rescue` without a failure, so a run cannot start in one.
fn starting_points(steps: &[Step]) -> Vec<&Arc<Task>> {
    let mut tasks = Vec::new();
    for step in steps {
        match step {
            Step::Task(task) => tasks.push(task),
            Step::Block(block) => {
                tasks.extend([&block.block, &block.always].into_iter().flat_map(|steps| starting_points(steps)))
            }
            Step::Role(role) => tasks.extend(starting_points(&role.steps)),
        }
    }
    tasks
}

/// The variable that a prompt sets, unless an extra variable overrides it anyway.
fn answer(run: &Run, scope: &Scope, prompt: &Prompt) -> Result<Map> {
    let name = prompt.name.text(scope)?.unwrap_or_default();
    if run.options.extra_vars.contains_key(name.as_str()) {
        return Ok(Map::new());
    }
    let default = prompt.default.value(scope)?;
    let question = match (prompt.prompt.text(scope)?.unwrap_or_else(|| name.clone()), &default) {
        (question, Some(default)) => format!("{question} [{default}]: "),
        (question, None) => format!("{question}: "),
    };
    let echo = !prompt.private.flag(scope)?.unwrap_or(true);
    let typed = ask(run, &question, echo, prompt.confirm.flag(scope)?.unwrap_or(false))?;
    let text = match (typed, default) {
        (Some(typed), None) => typed,
        (Some(typed), _) if !typed.is_empty() => typed,
        (_, Some(default)) => default.to_str().into_owned(),
        (None, None) => {
            return Err(Error::new(format!("`{name}` has no default, and there is no terminal to ask on"))
                .at(&prompt.name.span)
                .with_hint(format!("give it with -e {name}=VALUE")));
        }
    };
    let value = match prompt.encrypt.value(scope)? {
        Some(scheme) => hashed(scope, prompt, text, scheme)?,
        None if prompt.is_unsafe.flag(scope)?.unwrap_or(false) => text.into(),
        None => Value::trusted(&text, playbox_value::Source::secret(Path::new("<prompt>"), &text).span(0..text.len())),
    };
    Ok([(name, value)].into())
}

fn ask(run: &Run, question: &str, echo: bool, confirm: bool) -> Result<Option<String>> {
    loop {
        let typed = run.ask(question, echo)?;
        if typed.is_none() || !confirm || run.ask(&format!("confirm {question}"), echo)? == typed {
            return Ok(typed);
        }
        if run.cancel.is_cancelled() {
            bail!("cancelled");
        }
        run.emit(Event::Notice("***** VALUES ENTERED DO NOT MATCH ****"));
    }
}

fn hashed(scope: &Scope, prompt: &Prompt, password: String, scheme: Value) -> Result<Value> {
    let mut arguments = Args::new([scheme]);
    for (name, setting) in [("salt", &prompt.salt), ("salt_size", &prompt.salt_size)] {
        arguments.keywords.extend(setting.value(scope)?.map(|value| (name.into(), value)));
    }
    scope.call_filter("password_hash", &password.into(), &arguments).map_err(|error| error.at(&prompt.name.span))
}
