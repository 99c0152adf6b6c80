//! `k8s`: brings each defined object to its state.

use playbox_sdk::{Map, Result, Task, Value, clock, fail, json};

use crate::arguments::{K8s, K8sMergeType, K8sState};
use crate::client::{Client, JSON, MERGE_PATCH, Query, Reply, TRIES};
use crate::projects::{self, Standing};
use crate::report::{self, Results};
use crate::resource::{Resource, Selection, name_of, text};
use crate::{definitions, merge, selector};

/// How long a kind may take to be served after its CustomResourceDefinition is created.
const ESTABLISHING: u64 = 10_000;
/// The same when an earlier task may have created it. Under Ansible, starting the next task takes long enough.
const SETTLING: u64 = 2000;

pub fn run(task: &mut Task, arguments: K8s) -> Result {
    if arguments.apply && arguments.merge_type.is_some() {
        fail!(parameter: "merge_type", "parameters are mutually exclusive: apply|merge_type");
    }
    let objects = definitions::gather(&arguments.definitions, arguments.template.as_ref(), &arguments.identity)?;
    let mut results = Results { all: Vec::new(), continue_on_error: arguments.definitions.continue_on_error };
    let outcome = report::with_client(task, |task, client| {
        let mut run = Run { task, client, arguments: &arguments, resources: Vec::new() };
        (0..objects.len()).try_for_each(|index| run.handle(&objects[index], &objects[..index], &mut results))
    });
    match results.all.len() {
        1 => task.data.extend(results.all.remove(0)),
        _ => task.set("result", json!({"results": results.all})),
    }
    outcome
}

struct Run<'a> {
    task: &'a mut Task,
    client: &'a mut Client,
    arguments: &'a K8s,
    /// The kinds discovered so far.
    resources: Vec<Resource>,
}

impl Run<'_> {
    fn handle(&mut self, definition: &Value, earlier: &[Value], results: &mut Results) -> Result {
        let (resource, targets) = match self.targets(definition, earlier) {
            Ok(Some(found)) => found,
            Ok(None) if self.arguments.state == K8sState::Absent => return results.add(|_| Ok(())),
            Ok(None) => return results.add(|result| self.predict(definition, result)),
            Err(failure) => return results.add(|_| Err(failure)),
        };
        targets.iter().try_for_each(|target| results.add(|result| self.settle(&resource, target, result)))
    }

    /// The kind, and a definition with a name for each object that `definition` means.
    /// It is `None` where the server lacks the kind, and that is no fault.
    fn targets(&mut self, definition: &Value, earlier: &[Value]) -> Result<Option<(Resource, Vec<Value>)>> {
        let Some(resource) = self.discover(definition, earlier)? else { return Ok(None) };
        let (arguments, mut definition) = (self.arguments, definition.clone());
        (definition["apiVersion"], definition["kind"]) =
            (resource.api_version.as_str().into(), resource.kind.as_str().into());
        if let (false, Value::Object(metadata)) = (resource.namespaced, &mut definition["metadata"]) {
            metadata.shift_remove("namespace");
        }
        if arguments.append_hash {
            definitions::append_hash(&mut definition);
        }
        if let Some(prefix) =
            arguments.generate_name.as_ref().filter(|_| definition["metadata"]["generateName"].is_null())
        {
            definition["metadata"]["generateName"] = prefix.as_str().into();
        }
        let selection = Selection { labels: &arguments.identity.label_selectors, ..resource.one(&definition) };
        if resource.namespaced && selection.namespace.is_none_or(str::is_empty) {
            fail!("{selection} needs a `namespace`");
        }
        let generated = arguments.state == K8sState::Present && !definition["metadata"]["generateName"].is_null();
        let targets = if selection.name.is_some() || generated {
            vec![definition]
        } else if !selection.labels.is_empty() || (arguments.delete_all && arguments.state == K8sState::Absent) {
            let named = |found: Value| {
                let mut target = definition.clone();
                target["metadata"]["name"] = found["metadata"]["name"].clone();
                target
            };
            selection.find(self.client)?.into_iter().map(named).collect()
        } else {
            fail!("{selection} needs a `name`, `generate_name`, `label_selectors` or `delete_all`");
        };
        Ok(Some((resource, targets)))
    }

    fn discover(&mut self, definition: &Value, earlier: &[Value]) -> Result<Option<Resource>> {
        let (api_version, kind) = (text(&definition["apiVersion"]), text(&definition["kind"]));
        if let Some(known) = self.resources.iter().find(|known| known.api_version == api_version && known.kind == kind)
        {
            return Ok(Some(known.clone()));
        }
        let just_defined = definitions::define(earlier, kind);
        let deadline = clock::elapsed() + if just_defined { ESTABLISHING } else { SETTLING };
        loop {
            match Resource::discover(self.client, api_version, kind)? {
                Some(resource) => return Ok(Some(self.resources.push_mut(resource).clone())),
                None if just_defined && (self.task.check || self.arguments.state == K8sState::Absent) => {
                    return Ok(None);
                }
                None if !self.task.check && clock::elapsed() < deadline => clock::sleep(50),
                None => return Err(Resource::unknown(api_version, kind)),
            }
        }
    }

    /// A dry run cannot create an object whose namespace or kind is itself only a dry run.
    fn predict(&mut self, definition: &Value, result: &mut Map) -> Result {
        let (kind, name) = (text(&definition["kind"]), name_of(definition).unwrap_or_default());
        self.task
            .warn(format!("The server could not check {kind} {name}, as its namespace or kind does not exist yet"));
        self.record(result, "create", &Value::Null, definition.clone());
        Ok(())
    }

    fn settle(&mut self, resource: &Resource, definition: &Value, result: &mut Map) -> Result {
        let selection = resource.one(definition);
        let standing = match self.arguments.state {
            K8sState::Present => projects::request_if_needed(self.client, &selection, definition)?,
            _ => Standing::Ordinary,
        };
        match standing {
            Standing::Ordinary => self.converge(&selection, definition, result),
            Standing::Granted(project) => {
                self.record(result, "update", &project.clone(), project);
                Ok(())
            }
            Standing::Requested(project, is_visible) => {
                self.record(result, "create", &Value::Null, project);
                if is_visible {
                    // The rest of the definition, such as labels, is no part of a request.
                    self.converge(&selection, definition, result)?;
                    result.extend([("changed".to_owned(), true.into()), ("method".to_owned(), "create".into())]);
                } else if resource.kind == "Project" && !self.task.check {
                    self.task.warn(format!("{selection} was requested, but cannot be read yet to set the rest of it"));
                }
                Ok(())
            }
        }
    }

    fn converge(&mut self, selection: &Selection, definition: &Value, result: &mut Map) -> Result {
        for tried in 1.. {
            let live = if selection.name.is_some() { selection.get(self.client)? } else { None };
            let labels = &live.as_ref().unwrap_or(definition)["metadata"]["labels"];
            if !selector::matches(&self.arguments.identity.label_selectors, labels)? {
                result.insert("msg".to_owned(), format!("{selection} does not match `label_selectors`").into());
                break;
            }
            let (method, reply) = match (self.arguments.state, &live) {
                (K8sState::Absent, _) => return self.delete(selection, live, result),
                (K8sState::Patched, None) => {
                    self.task.warn(format!("{selection} does not exist, and `state: patched` does not create it"));
                    break;
                }
                _ => self.send(selection, definition, live.as_ref())?,
            };
            if reply.lost_race() && tried < TRIES {
                continue;
            } else if self.task.check && reply.status == 404 && reply.body["details"]["kind"] == "namespaces" {
                return self.predict(definition, result);
            }
            let object = reply.require(&format!("{method} {selection}"))?;
            self.record(result, method, &live.unwrap_or_default(), object.clone());
            return self.wait(result, |run| {
                let ready = run.arguments.waiting.until_ready(run.client, &selection.resource.one(&object))?;
                Ok(ready.into_iter().next())
            });
        }
        Ok(())
    }

    /// Makes the one request that the task's options call for, and names its method.
    fn send(
        &mut self,
        selection: &Selection,
        definition: &Value,
        live: Option<&Value>,
    ) -> Result<(&'static str, Reply)> {
        let (arguments, mut query, path) = (self.arguments, self.validation(), selection.path());
        let client = &mut *self.client;
        Ok(match (live, arguments.apply && selection.name.is_some(), &arguments.server_side_apply) {
            (_, true, Some(server_side)) => {
                query.extend([
                    ("fieldManager", server_side.field_manager.clone()),
                    ("force", server_side.force_conflicts.to_string()),
                ]);
                ("apply", client.write("PATCH", &path, query, "application/apply-patch+yaml", definition)?)
            }
            (None, true, None) => (
                "apply",
                client.write(
                    "POST",
                    &selection.collection(),
                    query,
                    JSON,
                    &merge::annotated(definition, &Value::Null),
                )?,
            ),
            (Some(live), true, None) => {
                let patch = merge::patch(definition, live, selection.resource.is_built_in());
                ("apply", client.write("PATCH", &path, query, MERGE_PATCH, &patch)?)
            }
            (None, false, _) => ("create", client.write("POST", &selection.collection(), query, JSON, definition)?),
            (Some(live), false, _) if arguments.force && arguments.state == K8sState::Present => {
                let mut whole = definition.clone();
                if whole["metadata"]["resourceVersion"].is_null() {
                    whole["metadata"]["resourceVersion"] = live["metadata"]["resourceVersion"].clone();
                }
                ("replace", client.write("PUT", &path, query, JSON, &whole)?)
            }
            (Some(_), false, _) => ("update", self.patch(&path, definition)?),
        })
    }

    fn patch(&mut self, path: &str, definition: &Value) -> Result<Reply> {
        let given = self.arguments.merge_type.as_deref().filter(|kinds| !kinds.is_empty());
        let mut kinds = given.unwrap_or(&[K8sMergeType::StrategicMerge, K8sMergeType::Merge]).iter().peekable();
        loop {
            let content_type = format!("application/{}-patch+json", kinds.next().map_or("merge", |kind| kind.as_str()));
            let reply = self.client.write("PATCH", path, self.validation(), &content_type, definition)?;
            // Custom resources have no strategic merge.
            if reply.status != 415 || kinds.peek().is_none() {
                return Ok(reply);
            }
        }
    }

    fn validation(&self) -> Query {
        let level = self.arguments.validate.as_ref().map(|validate| match (validate.strict, validate.fail_on_error) {
            (true, true) => "Strict",
            (true, false) => "Warn",
            (false, _) => "Ignore",
        });
        Vec::from_iter(level.map(|level| ("fieldValidation", level.to_owned())))
    }

    fn delete(&mut self, selection: &Selection, live: Option<Value>, result: &mut Map) -> Result {
        result.insert("method".to_owned(), "delete".into());
        let Some(live) = live else { return Ok(()) };
        let mut options = json!({"apiVersion": "v1", "kind": "DeleteOptions"});
        if let Some(given) = &self.arguments.delete_options {
            options["gracePeriodSeconds"] = given.grace_period_seconds.into();
            options["propagationPolicy"] = given.propagation_policy.map(|policy| policy.as_str()).into();
            options["preconditions"] = given.preconditions.clone().into();
        }
        // One that is already on its way out needs nothing more, unless the task hurries it.
        let leaving = !live["metadata"]["deletionTimestamp"].is_null() && options["gracePeriodSeconds"].is_null();
        if !leaving {
            let reply = self.client.write("DELETE", &selection.path(), Vec::new(), JSON, &options)?;
            if let Some(answer) = reply.optional(&format!("delete {selection}"))? {
                self.record(result, "delete", &live, Value::Null);
                result.insert("result".to_owned(), report::without(answer, &self.arguments.hidden_fields));
            }
        }
        self.wait(result, |run| run.arguments.waiting.until_gone(run.client, selection, &[live]).map(|()| None))
    }

    fn record(&mut self, result: &mut Map, method: &str, before: &Value, after: Value) {
        let hidden = &self.arguments.hidden_fields;
        result.insert("changed".to_owned(), report::compare(self.task, before, &after, hidden).into());
        result.insert("method".to_owned(), method.into());
        result.insert("result".to_owned(), report::without(after, hidden));
    }

    /// Runs `wait` if the task asks for it. It gives the object as it is afterwards.
    fn wait(&mut self, result: &mut Map, wait: impl FnOnce(&mut Self) -> Result<Option<Value>>) -> Result {
        if self.arguments.waiting.wait && !self.task.check {
            let started = clock::elapsed();
            let object = wait(self);
            result.insert("duration".to_owned(), ((clock::elapsed() - started) / 1000).into());
            result.extend(
                object?.map(|object| ("result".to_owned(), report::without(object, &self.arguments.hidden_fields))),
            );
        }
        Ok(())
    }
}
