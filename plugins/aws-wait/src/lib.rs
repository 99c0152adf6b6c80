//! `aws_wait`: polls an AWS API until every resource is in a wanted state.

mod api;
mod waiters;
mod xml;

use playbox_sdk::{Failure, Map, Result, Task, Value, clock, fail, json, log};

use api::Answer;
use waiters::{Probe, STABLE, Service, UNLISTED, Waiter};

playbox_sdk::modules! { aws_wait => wait }

/// The longest pause after throttling, in milliseconds.
const LONGEST_BACKOFF: u64 = 30_000;

/// How long a resource may be missing, in milliseconds, where the AWS CLI would fail at once. A new one can be.
const APPEARING: u64 = 15_000;

/// What one look showed.
struct Sight {
    /// Each resource's name and state.
    states: Vec<(String, String)>,
    response: Option<Value>,
}

fn wait(task: &mut Task, arguments: arguments::AwsWait) -> Result {
    let service = waiters::service(arguments.service.as_str());
    let waiter = find(&service, &arguments.waiter)?;
    let parameters = complete(waiter.probe, arguments.params)?;
    let timeout = arguments.timeout.unwrap_or(waiter.seconds.into());
    task.set("timeout", timeout);
    let (delay, deadline) = (((arguments.delay * 1000.0) as u64).max(50), (timeout * 1000.0) as u64);
    let mut backoff = delay;
    for polls in 1_u32.. {
        let sight = look(&service, waiter, &parameters)?;
        task.set("polls", polls);
        task.set("elapsed", clock::elapsed() as f64 / 1000.0);
        backoff = if sight.is_ok() { delay } else { backoff.saturating_mul(2).min(LONGEST_BACKOFF.max(delay)) };
        let status = match sight {
            Ok(Sight { states, response }) => {
                task.set("response", response.unwrap_or_else(|| json!({})));
                let lagging: Vec<_> = states.iter().filter(|(_, state)| !is_in(state, waiter.wanted)).collect();
                let describe = |(name, state): &&(String, String)| {
                    format!("{name} is {}", if state.starts_with('!') { "not visible" } else { state })
                };
                let status = lagging.iter().map(describe).collect::<Vec<_>>().join(", ");
                let is_lost = |state: &str| {
                    state == waiter.probe.missing && !is_in(state, waiter.awaited) && clock::elapsed() >= APPEARING
                };
                if lagging.is_empty() {
                    break;
                } else if lagging.iter().any(|(_, state)| is_in(state, waiter.terminal) || is_lost(state)) {
                    fail!("{} cannot be reached: {status}", waiter.name);
                }
                status
            }
            Err(trouble) => trouble.message,
        };
        if clock::elapsed() >= deadline {
            fail!("Timed out waiting for {}: {status}", waiter.name);
        }
        log::progress(&format!("waiting for {}: {status}", waiter.name));
        clock::sleep(backoff.min(deadline.saturating_sub(clock::elapsed())));
    }
    Ok(())
}

fn find(service: &Service, name: &str) -> Result<&'static Waiter> {
    // boto spells the same names with underscores.
    service.waiters.iter().find(|waiter| waiter.name == name.replace('_', "-")).ok_or_else(|| {
        let known: Vec<&str> = service.waiters.iter().map(|waiter| waiter.name).collect();
        Failure::of("waiter", format!("There is no waiter `{name}`. This service has: {}", known.join(", ")))
    })
}

fn complete(probe: &Probe, mut parameters: Map) -> Result<Map> {
    let known: Vec<&str> = [probe.listed_in, probe.parameters].into_iter().flat_map(str::split_whitespace).collect();
    if let Some(name) = parameters.keys().find(|name| !known.contains(&name.as_str())) {
        fail!(parameter: "params", "This waiter does not take `{name}` in `params`. It takes: {}", known.join(", "));
    }
    match parameters.get_mut(probe.listed_in) {
        // To AWS, an empty list means every resource in the account.
        Some(Value::Array(listed)) if listed.is_empty() => fail!(parameter: "params", "`{}` is empty", probe.listed_in),
        Some(Value::Array(_)) | None => {}
        Some(single) => *single = json!([single.take()]),
    }
    // Otherwise an instance that is not running is left out, and its termination goes unseen.
    if probe.action == "DescribeInstanceStatus" && parameters.contains_key(probe.listed_in) {
        parameters.entry("IncludeAllInstances").or_insert(true.into());
    }
    Ok(parameters)
}

/// The inner error is trouble that may pass.
fn look(service: &Service, waiter: &Waiter, parameters: &Map) -> Result<Result<Sight>> {
    let probe = waiter.probe;
    let listed = parameters.get(probe.listed_in).and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    let response = match api::call(service, probe.action, parameters)? {
        Answer::Busy(trouble) => return Ok(Err(trouble.into())),
        Answer::Found(response) => response,
        Answer::Refused(code, said) => {
            let state = format!("!{code}");
            let is_awaited = is_in(&state, waiter.awaited);
            return if !is_awaited && state != probe.missing && !is_in(&state, waiter.wanted) {
                fail!("AWS refused {}: {said}", probe.action)
            } else if !is_awaited && parameters.values().any(is_several_names) {
                // One missing resource fails the call for all, and says nothing of the others.
                look_at_each(service, waiter, parameters)
            } else {
                Ok(Ok(Sight { states: vec![(format!("the resource ({said})"), state)], response: None }))
            };
        }
    };
    if ["NextToken", "Marker", "NextMarker"]
        .iter()
        .any(|key| response[key].as_str().is_some_and(|token| !token.is_empty()))
    {
        fail!(parameter: "params", "`params` selects more resources than AWS gives in one response");
    }
    let resources = at(&response, probe.resources);
    let name = |resource| at(resource, probe.name).first().and_then(|name| name.as_str()).unwrap_or("it").to_owned();
    let mut states: Vec<_> = resources.iter().map(|resource| (name(resource), state(waiter, resource))).collect();
    let distinct = (0..listed.len()).filter(|index| !listed[..*index].contains(&listed[*index])).count();
    if states.len() < distinct.max(1) {
        let absent = if distinct > 1 {
            format!("{} of those listed", distinct - states.len())
        } else {
            "the resource".to_owned()
        };
        let is_missing = at(&response, "failures.reason").iter().any(|reason| *reason == "MISSING");
        states.push((absent, if is_missing { probe.missing } else { UNLISTED }.to_owned()));
    }
    Ok(Ok(Sight { states, response: Some(response) }))
}

fn is_several_names(value: &Value) -> bool {
    value.as_array().is_some_and(|items| items.len() > 1 && items.iter().all(|item| item.get("Values").is_none()))
}

fn look_at_each(service: &Service, waiter: &Waiter, parameters: &Map) -> Result<Result<Sight>> {
    let mut all = Sight { states: Vec::new(), response: None };
    for (key, names) in parameters.iter().filter(|(_, value)| is_several_names(value)).take(1) {
        for name in names.as_array().into_iter().flatten() {
            let mut one = parameters.clone();
            one[key] = json!([name]);
            match look(service, waiter, &one)? {
                Ok(sight) => all.states.extend(sight.states),
                trouble => return Ok(trouble),
            }
        }
    }
    Ok(Ok(all))
}

fn state(waiter: &Waiter, resource: &Value) -> String {
    let text = |path| at(resource, path).first().and_then(|state| state.as_str());
    // An instance's status checks mean nothing unless it is running.
    let not_running = text("InstanceState.Name").filter(|state| *state != "running");
    let state = not_running.or(text(waiter.probe.state)).unwrap_or("present");
    if waiter.wanted != STABLE || state != "ACTIVE" {
        return state.to_owned();
    }
    match (at(resource, "deployments").len(), &resource["runningCount"], &resource["desiredCount"]) {
        (1, running, desired) if running == desired => STABLE.to_owned(),
        (deployments, running, desired) => format!("running {running} of {desired} tasks in {deployments} deployments"),
    }
}

/// The values at a dotted path, with each list on the way opened up.
fn at<'a>(value: &'a Value, path: &str) -> Vec<&'a Value> {
    path.split('.').filter(|key| !key.is_empty()).fold(vec![value], |values, key| {
        let opened = values
            .into_iter()
            .flat_map(|value| value[key].as_array().map_or(std::slice::from_ref(&value[key]), Vec::as_slice));
        // XML shows an empty list as empty text.
        opened.filter(|value| !value.is_null() && *value != "").collect()
    })
}

fn is_in(state: &str, patterns: &str) -> bool {
    patterns.split_whitespace().any(|pattern| match pattern.split_once('*') {
        Some((start, end)) => !state.starts_with('!') && state.starts_with(start) && state.ends_with(end),
        None => pattern == state,
    })
}
