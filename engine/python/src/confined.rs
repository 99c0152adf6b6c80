//! Runs a plugin in the sandbox: a filter or a test with no capabilities, and any other under its grant.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use playbox_sandbox::python::{Answers, Demand, Granted, Library, Message, NEXT_EVENT, Nowhere, Program};
use playbox_sandbox::{Denial, Invocation, Module, Sandbox, Stop};
use playbox_template::Scope;
use playbox_transport::{Cancel, Pool, Settings};
use playbox_value::{Error, ErrorKind, Map, Result, Value};
use serde_json::{Value as Json, json};

use super::Bridge;
use super::controller::{self, EVERY};
use super::conversation::{Conversation, Feed, Plugin, Request};
use super::exposure::{self, chooses_a_program, is_public};
use super::wire::decode;

/// What plugins need in order to run in the sandbox.
pub struct Surroundings {
    pub sandbox: Sandbox,
    /// Gives the controller as a machine.
    pub machines: Pool,
    /// The settings that Ansible's own code acts on, by their names in `ansible-config`.
    pub settings: Map,
    pub config_file: Option<PathBuf>,
}

/// Does for an action plugin what it asks of its task's host.
pub trait ActionHost {
    fn perform(&mut self, call: &str, arguments: &Map, body: &[u8], granted: &dyn Granted) -> Result<Value, Stop>;

    fn admit_result(&self, result: &Value, granted: &dyn Granted) -> Result<(), Stop>;
}

/// What scopes one call's grant.
#[derive(Default)]
pub struct Terms<'a> {
    /// The addresses among them may be reached.
    pub arguments: Map,
    /// What may be read on the controller.
    pub files: Vec<PathBuf>,
    /// The text of an inventory plugin's file. The plugin may set any variable that this names.
    pub source: String,
    pub check: bool,
    pub cancel: Option<Cancel>,
    pub host: Option<&'a mut dyn ActionHost>,
    pub feed: Option<&'a mut dyn Feed>,
}

/// By the plugin's kind and name.
pub(super) type Cache = HashMap<(&'static str, String), Arc<Prepared>>;

/// What stays the same between the calls of one plugin.
pub(super) struct Prepared {
    program: Program,
    path: PathBuf,
    /// Empty for a filter or a test, which can have no grant.
    digest: String,
    sees_variables: bool,
}

impl Bridge {
    /// Lets plugins run in the sandbox. Only the first call counts.
    pub fn surround(&self, surroundings: Surroundings) {
        let _ = self.surroundings.set(surroundings);
    }

    /// Has plugins stop when a run is cancelled.
    pub fn heed(&self, cancel: &Cancel) {
        cancel.clone_into(&mut self.cancel.lock());
    }

    pub(super) fn ask_sandbox(&self, scope: &Scope, request: &Request, terms: Terms) -> Result<Value> {
        let (plugin, context) = (request.plugin, &scope.engine().context);
        let surroundings = self.surroundings.get().ok_or_else(|| Error::new("Python plugins cannot run here"))?;
        let prepared = self.prepared(plugin, surroundings)?;
        let Terms { arguments, files, source, check, cancel, host, feed } = terms;
        let cancel = cancel.unwrap_or_else(|| self.cancel.lock().clone());
        let mut conversation = Conversation::new(scope, plugin, prepared.sees_variables);
        let mut opening = conversation.opening(request);
        opening["entry"] = "playbox.plugins.entry:run".into();
        let config_file = surroundings.config_file.as_deref();
        opening["config_file"] = json!(config_file.filter(|_| !plugin.is_pure()).map(Path::to_string_lossy));
        let mut asked = Asked {
            conversation,
            plugin,
            config_file,
            source,
            host,
            feed,
            cancel: cancel.clone(),
            may_list: false,
            outcome: None,
        };
        let ended = if plugin.is_pure() {
            surroundings.sandbox.run_pure_python(&prepared.program, &Message::of(opening), &mut asked)
        } else {
            let name = format!("{}/{}", plugin.kind, plugin.name);
            let (digest, origin) = (prepared.digest.clone(), prepared.path.display().to_string());
            let module = Module::python(&name, digest, origin, prepared.program.clone(), self.needs_of(&name));
            asked.may_list = surroundings.sandbox.grant_of(&module).env.iter().any(|pattern| pattern == EVERY);
            let current = std::env::current_dir().map_err(|error| Error::io("cannot find", "the folder", &error))?;
            let machine = surroundings.machines.machine(&Settings::local(current), context);
            let files: Value = files.iter().map(PathBuf::as_path).collect();
            let named = arguments.iter().map(|(name, value)| (name.to_str().into_owned(), value.to_json()));
            let invocation = Invocation {
                arguments: named.chain([("files".to_owned(), files.to_json())]).collect(),
                host: context.activity().map_or("localhost", |activity| &activity.host),
                delegate: None,
                check,
                diff: false,
                verbosity: 0,
                environment: Vec::new(),
                machine: machine.clone(),
                controller: machine,
                sources: &NoSources,
                project: Arc::new(NoSources),
                observer: None,
                cancel,
            };
            surroundings.sandbox.run_python(&module, invocation, &Message::of(opening), Some(&mut asked))
        };
        match ended {
            Ok(_) => asked.outcome.unwrap_or_else(|| Err(Error::new("it ended without a result"))),
            Err(Stop::Source(error)) => Err(error),
            Err(stop @ Stop::Denied(_)) => Err(Error::new(stop.to_string()).with_kind(ErrorKind::Denied)),
            Err(stop) => Err(Error::new(stop.to_string())),
        }
    }

    /// What loads a plugin.
    pub(super) fn program_of(&self, plugin: &Plugin) -> Result<Program> {
        let surroundings = self.surroundings.get().ok_or_else(|| Error::new("Python plugins cannot run here"))?;
        Ok(self.prepared(plugin, surroundings)?.program.clone())
    }

    fn prepared(&self, plugin: &Plugin, surroundings: &Surroundings) -> Result<Arc<Prepared>> {
        let key = (plugin.kind, plugin.name.clone());
        if let Some(known) = self.prepared.lock().get(&key) {
            return Ok(known.clone());
        }
        self.required_installation(&plugin.name)?;
        let files = self.plugin_files(plugin);
        let read = |file: &PathBuf| String::from_utf8_lossy(&self.controller.read(file).unwrap_or_default()).into();
        let sources: Vec<String> = files.iter().map(read).collect();
        let core = json!({
            "entry": "playbox.plugins.core:prepare",
            "path": self.search_path(),
            "collections": self.collection_paths().iter().map(|path| Library::guest_path(path)).collect::<Json>(),
            "settings": Value::from(surroundings.settings.clone()).to_json(),
        });
        // A template that a lookup or an action renders may use any of the project's plugins.
        let mut folders = if plugin.is_pure() { Vec::new() } else { self.own_plugin_folders() };
        folders.splice(0..0, plugin.folder.clone().map(|folder| (plugin.kind, folder)));
        let folders: Json = folders.iter().map(|(kind, folder)| json!([kind, Library::guest_path(folder)])).collect();
        let load = json!({"entry": "playbox.plugins.entry:load", "kind": plugin.kind, "name": plugin.name, "folders": folders});
        let is_special = matches!(plugin.kind, "action" | "callback");
        let own_kind = is_special.then(|| json!({"entry": format!("playbox.plugins.core:prepare_{}s", plugin.kind)}));
        let prepared = Arc::new(Prepared {
            program: Program {
                library: self.library(),
                stages: [Some(core), own_kind, Some(load)].into_iter().flatten().collect(),
            },
            digest: if plugin.is_pure() { String::new() } else { self.plugin_digest(plugin, &sources.concat()) },
            sees_variables: !plugin.is_pure() || sources.iter().any(|source| exposure::takes_context(source)),
            path: files.into_iter().next().unwrap_or_default(),
        });
        self.prepared.lock().insert(key, prepared.clone());
        Ok(prepared)
    }
}

/// Answers the calls that only a plugin makes.
struct Asked<'a, 'b> {
    conversation: Conversation<'a>,
    plugin: &'a Plugin,
    config_file: Option<&'a Path>,
    source: String,
    host: Option<&'b mut dyn ActionHost>,
    feed: Option<&'b mut dyn Feed>,
    cancel: Cancel,
    /// Whether to stop asking for the whole environment. The gate still gives only what is granted.
    may_list: bool,
    outcome: Option<Result<Value>>,
}

impl Asked<'_, '_> {
    fn admit_result(&self, result: &Value, granted: &dyn Granted) -> Result<(), Stop> {
        let each = |key| result.get(key).and_then(|owners| owners.to_map()).unwrap_or_default();
        let variables: Vec<Value> = match self.plugin.kind {
            "vars" => vec![result.clone()],
            "inventory" => {
                let (hosts, groups) = (each("hosts"), each("groups"));
                hosts.values().cloned().chain(groups.values().filter_map(|group| group.get("vars"))).collect()
            }
            _ => return self.host.as_ref().map_or(Ok(()), |host| host.admit_result(result, granted)),
        };
        let names = variables.iter().filter_map(Value::as_map).flat_map(|map| map.keys()).filter_map(Value::as_str);
        let mut steering = names.filter(|name| chooses_a_program(name) && !self.source.contains(name));
        steering.try_for_each(|name| granted.admit("plugin.reply", Demand::Fact(name)))
    }
}

impl Answers for Asked<'_, '_> {
    fn answer(&mut self, call: &str, request: &Message) -> Result<Message, Stop> {
        match call {
            "plugin.ask" => return Ok(Message::of(self.conversation.answer(&request.head))),
            "plugin.reply" => self.outcome = self.conversation.outcome(&request.head),
            "plugin.environment" => controller::admit_pure_reading(request.head["name"].as_str())?,
            "plugin.machine" => return Err(controller::machine_denied(&request.head)),
            "plugin.variables" => {}
            "system.offset" => return Ok(controller::offset(&request.head)),
            _ => return Nowhere.answer(call, request),
        }
        Ok(Message::default())
    }

    fn answer_granted(&mut self, call: &str, request: &Message, granted: &dyn Granted) -> Result<Message, Stop> {
        let (head, scope) = (&request.head, self.conversation.scope);
        if let (Some(feed), "plugin.ask" | NEXT_EVENT) = (&mut self.feed, call) {
            if let Some(name) = head["variable"].as_str().filter(|name| !is_public(name)) {
                granted.admit("variables.get", Demand::Variable(name))?;
            }
            self.conversation.outcome(head);
            return self.conversation.answer_from(*feed, head).map(Message::of).map_err(Stop::Source);
        }
        match (call, &mut self.host) {
            ("plugin.ask", _) => {
                let is_guarded = |name: &&str| !is_public(name) && scope.variables().get(name).is_some();
                if let Some(name) = head["variable"].as_str().filter(is_guarded) {
                    granted.admit("variables.get", Demand::Variable(name))?;
                }
            }
            ("plugin.variables", _) => {
                let attempt = "read every variable at once (a loop over the names needs only those that it reads)";
                let denied = |_| Denial::lacking("variables.all", attempt.to_owned(), "variables", EVERY).into();
                return granted
                    .admit("variables.all", Demand::Variable(EVERY))
                    .map(|()| Message::default())
                    .map_err(denied);
            }
            // After a denial, the call comes again only if the user has allowed it.
            ("plugin.environment", _) if std::mem::replace(&mut self.may_list, true) => return Ok(Message::default()),
            ("plugin.environment", _) => return Err(controller::listing_denied()),
            ("plugin.reply", _) => self.admit_result(&decode(&head["result"]).map_err(Stop::Source)?, granted)?,
            ("plugin.settings", _) => {
                let text = self.config_file.and_then(|file| scope.controller().read(file).ok()).unwrap_or_default();
                // A project's own callback can take any name, and so is not given a section for having it.
                let last = self.plugin.name.rsplit_once('.').filter(|_| self.feed.is_some());
                let own = last.map(|(_, last)| format!("[callback_{last}]"));
                return Ok(Message::of(exposure::without_secrets(&String::from_utf8_lossy(&text), own.as_deref())));
            }
            (_, Some(host)) if call.starts_with("host.") => {
                let arguments = decode(&head["arguments"]).map_err(Stop::Source)?.to_map().unwrap_or_default();
                let value = host.perform(call, &arguments, &request.body, granted)?;
                return Ok(Message::of(self.conversation.tell(Ok(Some(value)))));
            }
            _ => {}
        }
        self.answer(call, request)
    }

    fn check_cancelled(&self) -> Result<(), Stop> {
        self.cancel.check().map_err(|_| Stop::Cancelled)
    }
}

/// A plugin reads the controller's files through its gate, like any others.
pub struct NoSources;

fn no_source(name: impl std::fmt::Display) -> Error {
    Error::new(format!("denied: a plugin may not have a module read `{name}` on the controller"))
}

impl playbox_sandbox::SourceFinder for NoSources {
    fn find(&self, name: &str) -> Result<PathBuf> {
        Err(no_source(name))
    }

    fn render(&self, name: &str, _: &serde_json::Map<String, Json>) -> Result<(PathBuf, Vec<u8>)> {
        Err(no_source(name))
    }

    fn way(&self) -> Result<playbox_sandbox::Way> {
        Err(Error::new("denied: a plugin may not have a module join two machines"))
    }
}

impl playbox_sandbox::Project for NoSources {
    fn admit(&self, path: &Path) -> Result<()> {
        Err(no_source(path.display()))
    }

    fn decrypt(&self, path: &Path, _: &[u8]) -> Result<Vec<u8>> {
        Err(no_source(path.display()))
    }
}
