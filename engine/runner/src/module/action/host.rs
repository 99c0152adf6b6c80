//! What an action plugin does on its task's host. Each of those things is a module's run, so a gate sees it.

use playbox_python::ActionHost;
use playbox_sandbox::Stop;
use playbox_sandbox::python::{Bounds, Demand, Granted};
use playbox_transport::{Machine, Settings};
use playbox_value::{Error, ErrorKind, Map, Value};

use crate::attempt::Attempt;
use crate::module::{Call, Reporter, json_of};
use crate::result::TaskResult;

pub struct Host<'a> {
    attempt: &'a Attempt<'a>,
    /// The task's own module, which takes no grant.
    module: &'a str,
    pub machine: Machine,
    bounds: Bounds,
    /// The temporary folders that have been made.
    scratch: Vec<String>,
    /// The facts that its modules have been allowed to set.
    facts: Map,
    unreachable: Option<TaskResult>,
}

impl<'a> Host<'a> {
    pub fn new(attempt: &'a Attempt<'a>, module: &'a str, machine: Machine, bounds: Bounds) -> Self {
        Self { attempt, module, machine, bounds, scratch: Vec::new(), facts: Map::new(), unreachable: None }
    }

    /// Removes the temporary folders. Gives the task's result if the host was lost.
    pub fn finish(mut self) -> Option<TaskResult> {
        let lost = self.unreachable.take();
        // The task's own time may be up.
        let attempt = Attempt { cancel: &self.attempt.run.cancel, ..*self.attempt };
        let mut host = Host { attempt: &attempt, ..self };
        for path in std::mem::take(&mut host.scratch).into_iter().filter(|_| lost.is_none()) {
            if let Err(stop) = host.built_in("file", [("path", Value::from(&path)), ("state", "absent".into())], false)
            {
                attempt.run.warn(&format!("the temporary folder {path} was not removed: {stop}"));
            }
        }
        lost
    }

    fn call(&self, name: &str, arguments: &Map, check: bool) -> Result<Call, Stop> {
        Call::for_plugin(&Attempt { arguments, check, ..*self.attempt }, name).map_err(Stop::Source)
    }

    /// As for a module, a denial ends the task, so that the plugin can neither hide it nor probe with it.
    fn run(&mut self, call: &Call) -> Result<TaskResult, Stop> {
        let result = call.run(self.attempt.cancel).map_err(Stop::Source)?;
        match &result.error {
            Some(error) if result.unreachable || error.kind == ErrorKind::Denied => {
                let stop = Stop::Source(error.clone());
                self.unreachable = result.unreachable.then_some(result);
                Err(stop)
            }
            _ => Ok(result),
        }
    }

    /// Runs a built-in with the engine's own arguments, and fails if that does.
    fn built_in<const N: usize>(&mut self, name: &str, given: [(&str, Value); N], check: bool) -> Result<Value, Stop> {
        let result = self.run(&self.call(name, &given.into(), check)?)?;
        result.error.map_or(Ok(result.data.into()), |error| Err(Stop::Source(error)))
    }

    fn module(&mut self, request: &Map, granted: &dyn Granted) -> Result<Value, Stop> {
        let Attempt { run, task, check, .. } = *self.attempt;
        let written = text(request, "name");
        let name = run.loader.resolve_module(written, &task.keywords.collections);
        let name = name.ok_or_else(|| Stop::Source(crate::known::unknown(&run.sandbox, written)))?;
        if name != self.module {
            granted.admit("modules.run", Demand::Module(&name))?;
        }
        let mut arguments = request.get("arguments").and_then(Value::to_map).unwrap_or_default();
        if let Some(module) = run.sandbox.catalogue().find(&name).filter(|_| flag(request, "lenient")) {
            let parameters = &module.spec().parameters;
            let is_known =
                |key: &str| parameters.iter().any(|(name, it)| name == key || it.aliases.iter().any(|it| it == key));
            arguments.make_mut().retain(|key, _| is_known(&key.to_str()));
        }
        let (check, diff) = (check || flag(request, "check"), flag(request, "diff"));
        let attempt = Attempt { arguments: &arguments, check, diff, ..*self.attempt };
        let mut call = Call::for_plugin(&attempt, &name).map_err(Stop::Source)?;
        self.heed_no_log(request, &mut call);
        let mut given = json_of(&arguments);
        if let Some(parameter) = &call.module.spec().free_form
            && let Some(text) = given.remove(playbox_value::key_value::RAW_PARAMS)
        {
            given.insert(parameter.clone(), text);
        }
        let scoping = self.bounds.scoping(&call.module, &given, granted)?;
        if call.module.program().is_some() {
            call.arguments.make_mut().retain(|key, _| scoping.contains_key(&*key.to_str()));
        }
        let result = self.run(&call)?;
        self.facts.extend(result.assignments.iter().flat_map(|assignment| &assignment.values));
        let mut data = result.to_map();
        data.remove("exception");
        if !result.failed {
            data.remove("failed");
        }
        Ok(data.into())
    }

    /// As in Ansible, it runs in check mode too.
    fn shell(&mut self, request: &Map, granted: &dyn Granted) -> Result<Value, Stop> {
        granted.admit("host.shell", Demand::Module("shell"))?;
        let given =
            ["cmd", "stdin", "executable", "chdir"].into_iter().filter_map(|key| Some((key, request.get(key)?)));
        let mut arguments: Map = given.filter(|(_, value)| !value.is_none()).collect();
        arguments.extend([("stdin_add_newline", false), ("strip_empty_ends", false)]);
        let mut call = self.call("shell", &arguments, false)?;
        call.machine = self.machine_for(request);
        // Ansible gives the task's `environment` only to modules.
        call.environment.clear();
        self.heed_no_log(request, &mut call);
        let result = self.run(&call)?;
        match result.error.filter(|_| !result.data.contains_key("stdout_lines")) {
            Some(error) => Err(Stop::Source(error)),
            None => Ok(result.data.into()),
        }
    }

    fn heed_no_log(&self, request: &Map, call: &mut Call) {
        if flag(request, "no_log") {
            call.reporter = Reporter::new(self.attempt, true);
        }
    }

    fn machine_for(&self, request: &Map) -> Machine {
        let login = || {
            let settings = Settings { escalation: None, ..self.machine.settings().clone() };
            self.attempt.run.machines.machine(&settings, self.attempt.variables.context())
        };
        if flag(request, "become") { self.machine.clone() } else { login() }
    }

    /// The engine's modules expand another user's `~name` themselves.
    fn expand(&mut self, request: &Map) -> Result<Value, Stop> {
        let path = text(request, "path");
        let Some(rest) = path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) else {
            return Ok(path.into());
        };
        let expanded = format!("{}{rest}", self.machine_for(request).info(self.attempt.cancel)?.home);
        if self.bounds.names(path) {
            self.bounds.add(&expanded);
        }
        Ok(expanded.into())
    }

    fn make_scratch(&mut self) -> Result<Value, Stop> {
        let made =
            self.built_in("tempfile", [("state", "directory".into()), ("prefix", "playbox-action-".into())], false)?;
        let path = Value::from(made.get("path")).to_string();
        self.bounds.add(&path);
        self.scratch.push(path.clone());
        Ok(path.into())
    }

    /// Only the temporary folders are written in check mode.
    fn change(
        &mut self,
        name: &str,
        path: &str,
        more: [(&str, Value); 2],
        granted: &dyn Granted,
    ) -> Result<Value, Stop> {
        self.bounds.admit("host.write", Demand::Write(path), granted)?;
        let is_scratch = self.scratch.iter().any(|folder| playbox_sandbox::python::is_within(path, folder));
        if self.attempt.check && !is_scratch {
            let denial = playbox_sandbox::Denial::CheckMode { call: "host.write", attempt: format!("change {path}") };
            return Err(denial.into());
        }
        let [first, second] = more;
        self.built_in(name, [("dest", path.into()), first, second], false).map(|_| Value::None)
    }
}

impl ActionHost for Host<'_> {
    fn perform(&mut self, call: &str, request: &Map, body: &[u8], granted: &dyn Granted) -> Result<Value, Stop> {
        let path = text(request, "path");
        match call {
            "host.module" => self.module(request, granted),
            "host.shell" => self.shell(request, granted),
            "host.expand" => self.expand(request),
            "host.scratch" => self.make_scratch(),
            "host.write" => {
                let content = Value::from(&*playbox_spelling::text(body));
                self.change("copy", path, [("content", content), ("follow", false.into())], granted)
            }
            "host.executable" => self.change("file", path, [("mode", "u+x".into()), ("follow", false.into())], granted),
            "host.read" => {
                self.bounds.admit("host.read", Demand::Read(path), granted)?;
                self.built_in("slurp", [("src", path.into())], false)
            }
            "host.stat" => {
                self.bounds.admit("host.stat", Demand::Read(path), granted)?;
                let given = [
                    ("path", path.into()),
                    ("follow", flag(request, "follow").into()),
                    ("get_checksum", flag(request, "checksum").into()),
                    ("get_mime", false.into()),
                    ("get_attributes", false.into()),
                ];
                self.built_in("stat", given, false)
            }
            _ => Err(Stop::Source(Error::new(format!("there is no call `{call}`")))),
        }
    }

    /// Like a module, it may set the facts that begin with its own name, unless one would hide a variable.
    fn admit_result(&self, result: &Value, granted: &dyn Granted) -> Result<(), Stop> {
        let (variables, short) = (self.attempt.variables, self.module.rsplit('.').next().unwrap_or_default());
        let is_own = |name: &str| {
            name.strip_prefix(short).is_some_and(|rest| rest.is_empty() || rest.starts_with('_'))
                && !name.starts_with("ansible_")
                && ![variables, variables.target()].iter().any(|seen| seen.is_hidden_by_fact(name))
        };
        let facts = result.get("ansible_facts").and_then(|facts| facts.to_map()).unwrap_or_default();
        let names = facts.iter().filter(|(name, value)| self.facts.get_value(name) != Some(value));
        let mut foreign = names.map(|(name, _)| name.to_str()).filter(|name| !is_own(name));
        foreign.try_for_each(|name| granted.admit("run", Demand::Fact(&name)))
    }
}

fn text<'a>(request: &'a Map, key: &str) -> &'a str {
    request.get(key).and_then(Value::as_str).unwrap_or_default()
}

fn flag(request: &Map, key: &str) -> bool {
    request.get(key).is_some_and(Value::is_truthy)
}
