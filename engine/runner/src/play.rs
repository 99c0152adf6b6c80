//! One play: its prompts, its hosts, and its batches in turn.

use std::path::Path;
use std::sync::Arc;

use playbox_project::playbook::{Play, Prompt, Task};
use playbox_template::Scope;
use playbox_value::{Args, Error, ErrorKind, Map, Result, Value, bail};

use crate::batch::{Batch, Halt};
use crate::events::{self, Event};
use crate::flow;
use crate::host::{Host, Standing};
use crate::keyword::{Keyword, one_or_many};
use crate::plan::Plan;
use crate::play_variables::PlayVariables;
use crate::run::Run;
use crate::variables::Variables;

/// An error means that the playbook stops here.
pub fn run(run: &Arc<Run>, play: &Arc<Play>) -> Result<(), Halt> {
    if run.cancel.is_cancelled() {
        return Err(Halt::Cancelled);
    }
    let halt_for = |error: Error| {
        if error.kind == ErrorKind::Syntax || error.is_undefined() {
            Halt::Malformed(error)
        } else {
            Halt::Aborted(error)
        }
    };
    let (variables, mut plan) = prepare(run, &run.engine, play, answer).map_err(halt_for)?;
    let is_passed_over = find_start(run, play, &mut plan);
    let (variables, plan) = (Arc::new(variables), Arc::new(plan));

    let announce = |index, hosts: &[Arc<Host>]| {
        let hosts: Vec<&str> = hosts.iter().map(|host| host.name.as_str()).collect();
        let (name, count, check_mode) = (&plan.name, plan.batch_sizes.len().max(1), plan.check_mode);
        run.secrets().note_hosts(hosts.iter().copied());
        let (patterns, strategy, variables) =
            (&plan.patterns, plan.strategy, [&variables.vars, &run.options.extra_vars, &variables.magic]);
        let batch =
            events::Batch { play, name, patterns, strategy, variables, hosts: &hosts, index, count, check_mode };
        run.emit(Event::BatchStarted(batch));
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
    engine: &Arc<playbox_template::Engine>,
    play: &Arc<Play>,
    answer: fn(&Run, &Scope, &Prompt) -> Result<Map>,
) -> Result<(PlayVariables, Plan)> {
    run.hosts.enter_folder(&play.directory);
    let mut variables = PlayVariables::new(run, play);
    for prompt in &play.vars_prompt {
        let mut so_far = Variables::of_play(run, engine, Arc::new(variables.clone()));
        so_far.load_files()?;
        variables.vars.extend(answer(run, &so_far.scope(), prompt)?);
    }
    variables.load_files(run, engine)?;
    let mut so_far = Variables::of_play(run, engine, Arc::new(variables.clone()));
    so_far.load_files()?;
    let plan = plan(run, play, &so_far.scope())?;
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
    let hosts = run.hosts.select(&patterns, scope.engine()).map_err(|error| error.at(&play.hosts.span))?;
    Ok(Plan {
        name: match &play.name {
            Some(name) => crate::names::lenient_text(scope, &name.value).into(),
            None if rendered.is_some() && play.hosts.value.as_list().is_none() => patterns.to_str().into_owned().into(),
            None => one_or_many(&patterns).iter().map(Value::to_str).collect::<Vec<_>>().join(",").into(),
        },
        patterns,
        ..Plan::of(run, play, scope, hosts)?
    })
}

/// Looks in this play for the task to start at. Returns whether the whole play comes before it.
pub fn find_start(run: &Run, play: &Play, plan: &mut Plan) -> bool {
    let mut wanted = run.start_at_task.lock();
    let Some(pattern) = wanted.as_deref() else { return false };
    let is_wanted = |task: &&Arc<Task>| {
        let own = task.name.as_ref().map(|name| name.value.to_str());
        let full = crate::names::full_name(task, own.as_deref());
        let names = [own.as_deref().unwrap_or_default(), &full];
        run.tags.selects(task) && names.iter().any(|name| *name == pattern || playbox_pattern::fnmatch(pattern, name))
    };
    // Nobody enters a `rescue` without a failure, so a run cannot start in one.
    plan.first_task = play.sections().into_iter().flat_map(crate::walk::tasks_without_failure).find(is_wanted).cloned();
    wanted.take_if(|_| plan.first_task.is_some()).is_none()
}

/// The variable that a prompt sets, unless an extra variable overrides it anyway.
fn answer(run: &Run, scope: &Scope, prompt: &Prompt) -> Result<Map> {
    let name = prompt.name.text(scope)?.unwrap_or_default();
    if run.options.extra_vars.contains_key(name.as_str()) {
        return Ok(Map::new());
    }
    let (default, wording) = (prompt.default.value(scope)?, prompt.prompt.text(scope)?.unwrap_or_else(|| name.clone()));
    let question =
        default.as_ref().map_or_else(|| format!("{wording}: "), |default| format!("{wording} [{default}]: "));
    let (is_private, confirm) =
        (prompt.private.flag(scope)?.unwrap_or(true), prompt.confirm.flag(scope)?.unwrap_or(false));
    let (encrypt, is_unsafe) = (prompt.encrypt.value(scope)?, prompt.is_unsafe.flag(scope)?.unwrap_or(false));
    let asked = Map::from([
        ("varname", Value::from(&name)),
        ("private", is_private.into()),
        ("prompt", wording.into()),
        ("encrypt", encrypt.clone().into()),
        ("confirm", confirm.into()),
        ("salt_size", prompt.salt_size.value(scope)?.into()),
        ("salt", prompt.salt.value(scope)?.into()),
        ("default", default.clone().into()),
        ("unsafe", is_unsafe.into()),
    ]);
    run.emit(Event::Prompting(&run.secrets().mask_fields(&asked).to_map().unwrap_or_default()));
    let typed = ask(run, &question, !is_private, confirm)?;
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
    let value = match encrypt {
        Some(scheme) => hashed(scope, prompt, text, scheme)?,
        None if is_unsafe => text.into(),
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
