//! Waiting for objects by watching them, so that a task ends the moment they are ready.

use std::collections::BTreeMap;

use playbox_sdk::types::ErrorKind;
use playbox_sdk::{Failure, Result, Value, clock, log, serde_json};

use crate::arguments::Waiting;
use crate::client::Client;
use crate::readiness::{self, unmet, unready};
use crate::resource::{Selection, list, name_of, text};

/// A connection can die in silence, so no watch is trusted for longer than this without a word.
const SILENCE: u64 = 60_000;

/// The pause before watching again after a watch ended.
pub const PAUSE: u64 = 200;

const LAGGARDS_NAMED: usize = 20;

/// Says why an object is not yet as wanted, or gives `None` if it is.
pub type Lag<'a> = &'a dyn Fn(&Value) -> Option<String>;

pub struct Wait<'a> {
    pub selection: &'a Selection<'a>,
    pub lag: Lag<'a>,
    /// Whether having no object at all is an end, as when waiting for a deletion.
    pub none_will_do: bool,
    /// By `clock::elapsed`.
    pub deadline: u64,
    /// Between looks, where watching is forbidden.
    pub sleep: u64,
}

type Objects = BTreeMap<String, Value>;

pub fn milliseconds(seconds: i64) -> u64 {
    u64::try_from(seconds).unwrap_or(0).saturating_mul(1000)
}

pub fn deadline(seconds: i64) -> u64 {
    clock::elapsed().saturating_add(milliseconds(seconds))
}

impl Waiting {
    pub fn until_ready(&self, client: &mut Client, selection: &Selection) -> Result<Vec<Value>> {
        let condition = self.wait_condition.as_ref().filter(|condition| condition.r#type.is_some());
        let lag = |object: &Value| condition.map_or_else(|| unready(object), |condition| unmet(condition, object));
        let objects = self.run(client, selection, &lag, false)?;
        // Ansible passes too, and playbooks go on to read the Job's status.
        let failed =
            objects.iter().filter(|_| condition.is_none()).filter_map(|job| Some((key(job), readiness::failure(job)?)));
        client.warnings.extend(failed.map(|(name, reason)| format!("The Job {name} has failed: {reason}")));
        Ok(objects)
    }

    pub fn until_gone(&self, client: &mut Client, selection: &Selection, deleted: &[Value]) -> Result {
        self.run(client, selection, &|object| still_there(deleted, object), true).map(drop)
    }

    fn run(&self, client: &mut Client, selection: &Selection, lag: Lag, none_will_do: bool) -> Result<Vec<Value>> {
        Wait {
            selection,
            lag,
            none_will_do,
            deadline: deadline(self.wait_timeout),
            sleep: milliseconds(self.wait_sleep),
        }
        .run(client)
    }
}

impl Wait<'_> {
    /// Gives the objects once none lags.
    pub fn run(&self, client: &mut Client) -> Result<Vec<Value>> {
        let (mut objects, mut seen) = (Objects::new(), false);
        loop {
            let (trouble, pause) = match self.look(client) {
                Ok((found, version)) => {
                    (objects, seen) = (found.into_iter().map(|object| (key(&object), object)).collect(), true);
                    let watched = version.is_some_and(|version| self.watch(client, version, &mut objects));
                    if self.is_over(&objects) {
                        return Ok(objects.into_values().collect());
                    }
                    (None, if watched { PAUSE } else { self.sleep.max(PAUSE) })
                }
                // A server that has answered once may be restarting, which is often what the wait is for.
                Err(failure) if seen => (Some(failure.message), 1000),
                Err(failure) => return Err(failure),
            };
            if self.left() == 0 {
                let trouble = trouble.map(|message| format!(" The last look failed: {message}")).unwrap_or_default();
                return Err(Failure::new(format!(
                    "Timed out waiting for {}: {}.{trouble}",
                    self.selection,
                    self.laggards(&objects)
                )));
            }
            clock::sleep(pause.min(self.left()));
        }
    }

    /// The objects now, and the version to watch from, if the account may list them.
    fn look(&self, client: &mut Client) -> Result<(Vec<Value>, Option<String>)> {
        match self.selection.list(client) {
            Ok((objects, version)) => Ok((objects, Some(version))),
            Err(_) if self.selection.is_single() => Ok((self.selection.find(client)?, None)),
            Err(failure) => Err(failure),
        }
    }

    /// Keeps `objects` current until the wait is over, or the watch ends, expires or drops. Gives whether it could watch.
    fn watch(&self, client: &Client, version: String, objects: &mut Objects) -> bool {
        if self.is_over(objects) {
            return true;
        }
        let mut query = self.selection.query();
        query.extend([
            ("watch", "true".to_owned()),
            ("allowWatchBookmarks", "true".to_owned()),
            ("resourceVersion", version),
        ]);
        let mut request = client.request("GET", &self.selection.collection(), &query);
        request.timeout = request.timeout.min(self.left().max(1));
        let response = match request.open() {
            Ok((head, response)) if head.succeeded() => response,
            Ok((head, _)) => return !matches!(head.status, 403 | 405),
            Err(error) => return error.kind != ErrorKind::Invalid,
        };
        let mut pending = Vec::new();
        while !self.is_over(objects) && self.left() > 0 {
            log::progress(&format!("waiting for {}: {}", self.selection, self.laggards(objects)));
            match response.read(self.left().clamp(1, SILENCE)) {
                Ok(bytes) if !bytes.is_empty() => pending.extend(bytes),
                _ => break,
            }
            let whole = pending.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
            let lines: Vec<u8> = pending.drain(..whole).collect();
            for line in lines.split_inclusive(|byte| *byte == b'\n') {
                let mut event: Value = serde_json::from_slice(line).unwrap_or_default();
                match text(&event["type"]) {
                    "ADDED" | "MODIFIED" => objects.insert(key(&event["object"]), event["object"].take()),
                    // A Job may be deleted as soon as it ends.
                    "DELETED" if !self.none_will_do && self.is_over(objects) => return true,
                    "DELETED" => objects.remove(&key(&event["object"])),
                    "BOOKMARK" => None,
                    _ => return true,
                };
            }
        }
        true
    }

    fn left(&self) -> u64 {
        self.deadline.saturating_sub(clock::elapsed())
    }

    fn is_over(&self, objects: &Objects) -> bool {
        (self.none_will_do || !objects.is_empty()) && objects.values().all(|object| (self.lag)(object).is_none())
    }

    fn laggards(&self, objects: &Objects) -> String {
        let mut laggards = objects.iter().filter_map(|(key, object)| Some(format!("{key} {}", (self.lag)(object)?)));
        let mut named: Vec<String> = laggards.by_ref().take(LAGGARDS_NAMED).collect();
        named.extend(Some(laggards.count()).filter(|more| *more > 0).map(|more| format!("and {more} more")));
        if objects.is_empty() { "there is none".to_owned() } else { named.join("; ") }
    }
}

pub fn key(object: &Value) -> String {
    let name = name_of(object).unwrap_or_default();
    object["metadata"]["namespace"].as_str().map_or_else(|| name.to_owned(), |namespace| format!("{namespace}/{name}"))
}

/// A new object with the same name is not the deleted one.
pub fn still_there(deleted: &[Value], object: &Value) -> Option<String> {
    let metadata = &object["metadata"];
    deleted.iter().any(|deleted| deleted["metadata"]["uid"] == metadata["uid"]).then(|| {
        match list(&metadata["finalizers"]) {
            [] => "still exists".to_owned(),
            finalizers => format!("is held by {}", finalizers.iter().map(text).collect::<Vec<_>>().join(", ")),
        }
    })
}
