//! `k8s_scale`: sets how many replicas an object has.

use playbox_sdk::{Map, Result, Task, Value, clock, fail, json, log};

use crate::arguments::K8sScale;
use crate::client::{Client, MERGE_PATCH};
use crate::report::{self, Results};
use crate::resource::{Resource, Selection, text};
use crate::wait::{self, Wait};
use crate::{definitions, readiness};

pub fn run(task: &mut Task, arguments: K8sScale) -> Result {
    let objects = definitions::gather(&arguments.definitions, None, &arguments.identity)?;
    let labels = &arguments.identity.label_selectors;
    let mut results = Results { all: Vec::new(), continue_on_error: arguments.definitions.continue_on_error };
    let outcome = report::with_client(task, |task, client| {
        for definition in &objects {
            let (api_version, kind) = (text(&definition["apiVersion"]), text(&definition["kind"]));
            let resource =
                Resource::discover(client, api_version, kind)?.ok_or_else(|| Resource::unknown(api_version, kind))?;
            let selection = Selection { labels, ..resource.one(definition) };
            if selection.name.is_none() && labels.is_empty() {
                fail!("{selection} needs a `name` or `label_selectors`");
            } else if resource.namespaced && selection.namespace.is_none() && labels.is_empty() {
                fail!("{selection} needs a `namespace`");
            }
            let found = selection.find(client)?;
            if found.is_empty() {
                results.add(|_| fail!("There is no {selection}"))?;
            }
            for live in found {
                results.add(|result| scale(task, client, &arguments, &resource.one(&live), &live, result))?;
            }
        }
        Ok(())
    });
    match results.all.len() {
        1 if labels.is_empty() => task.data.extend(results.all.remove(0)),
        _ => task.set("results", results.all),
    }
    outcome
}

fn scale(
    task: &mut Task,
    client: &mut Client,
    arguments: &K8sScale,
    selection: &Selection,
    live: &Value,
    result: &mut Map,
) -> Result {
    let is_job = selection.resource.kind == "Job";
    let (path, field) =
        if is_job { (selection.path(), "parallelism") } else { (selection.path() + "/scale", "replicas") };
    let scale = if is_job {
        live.clone()
    } else {
        client.get(&path, &[])?.require(&format!("read the scale of {selection}"))?
    };
    let (count, version) = (scale["spec"][field].as_i64().unwrap_or(0), &scale["metadata"]["resourceVersion"]);
    result.insert("result".to_owned(), live.clone());
    let stale = arguments.resource_version.as_ref().is_some_and(|wanted| version != wanted);
    if stale || arguments.current_replicas.is_some_and(|wanted| wanted != count) {
        task.warn(format!("{selection} was not scaled: it has {count} replicas and version {}", text(version)));
        return Ok(());
    }
    if count != arguments.replicas {
        let mut patch = json!({"spec": {field: arguments.replicas}});
        if arguments.resource_version.is_some() || arguments.current_replicas.is_some() {
            patch["metadata"]["resourceVersion"] = version.clone();
        }
        client.write("PATCH", &path, Vec::new(), MERGE_PATCH, &patch)?.require(&format!("scale {selection}"))?;
        report::compare(task, &json!({"spec": {field: count}}), &json!({"spec": patch["spec"]}), &[]);
        result.insert("changed".to_owned(), true.into());
        let mut scaled = selection.get(client)?.unwrap_or_else(|| live.clone());
        if let Some(replicas) = scaled.pointer_mut(&format!("/spec/{field}")).filter(|_| task.check) {
            *replicas = arguments.replicas.into();
        }
        result.insert("result".to_owned(), scaled);
    }
    if !arguments.wait || is_job {
        return Ok(());
    }
    task.unless_check(|_| {
        let started = clock::elapsed();
        let lag = |object: &Value| readiness::short_of(object, &arguments.replicas.into(), &["readyReplicas"]);
        let (deadline, sleep) = (wait::deadline(arguments.wait_timeout), wait::milliseconds(arguments.wait_sleep));
        let ready = match until_counted(client, selection, arguments.replicas, (deadline, sleep))? {
            Some(object) => vec![object],
            None => Wait { selection, lag: &lag, none_will_do: false, deadline, sleep }.run(client)?,
        };
        result.insert("duration".to_owned(), ((clock::elapsed() - started) / 1000).into());
        result.extend(ready.into_iter().map(|object| ("result".to_owned(), object)));
        Ok(())
    })
    .map(drop)
}

/// Waits as kubectl does, for a custom resource that does not tell how many are ready. `None` if it does tell.
fn until_counted(
    client: &mut Client,
    selection: &Selection,
    wanted: i64,
    (deadline, sleep): (u64, u64),
) -> Result<Option<Value>> {
    if selection.resource.is_built_in() || selection.resource.declares_status(client, "readyReplicas")? {
        return Ok(None);
    }
    let mut pause = wait::PAUSE;
    loop {
        let scale =
            client.get(&(selection.path() + "/scale"), &[])?.require(&format!("read the scale of {selection}"))?;
        let Some(object) = selection.get(client)?.filter(|object| object["status"]["readyReplicas"].is_null()) else {
            return Ok(None);
        };
        let count = scale["status"]["replicas"].as_i64().unwrap_or(0);
        let short = (count != wanted).then(|| format!("has replicas {count} of {wanted}"));
        let Some(lag) = readiness::unseen(&object).or(short) else { return Ok(Some(object)) };
        if clock::elapsed() >= deadline {
            fail!("Timed out waiting for {selection}: it {lag}.");
        }
        log::progress(&format!("waiting for {selection}: it {lag}"));
        clock::sleep(pause.min(deadline.saturating_sub(clock::elapsed())));
        pause = pause.saturating_mul(2).min(sleep).max(wait::PAUSE);
    }
}
