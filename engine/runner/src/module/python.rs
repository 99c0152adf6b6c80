//! Hands a module that was written for Ansible to the sandbox's Python or to the bridge, and reads what it returned.

use std::sync::Arc;

use playbox_python::{Code, Style};
use playbox_sandbox::manifest::Service;
use playbox_sandbox::python::{Message, Reply};
use playbox_sandbox::{Failure, Invocation, Module, Outcome, Sandbox, Stop};
use playbox_template::Scope;
use playbox_transport::protocol::PYTHONS;
use playbox_value::{Error, Map, Result, Value, json};

use crate::attempt::Attempt;
use crate::events::DISCOVERED;
use crate::keyword::one_or_many;

/// Keys that would steer the run, or that only Ansible's own controller can read.
const DROPPED: [&str; 7] =
    ["unreachable", "ansible_stats", "add_host", "add_group", "ansible_job_id", "exception", "invocation"];

/// One task's Python module.
#[derive(Clone)]
pub struct Bridged {
    pub code: Arc<Code>,
    /// What the sandbox's interpreter is asked, unless the bridge runs the module.
    request: Option<Arc<Message>>,
    /// Whether to say which interpreter was discovered.
    warns: bool,
    /// A fact would land on the task's own host, or with `run_once` on all, so those tasks discover each time.
    remembers: bool,
}

impl Bridged {
    /// Also gives what the sandbox is to run, with its arguments. It is `None` if no Python module has this name.
    pub fn new(attempt: &Attempt, name: &str, is_silent: bool) -> Result<Option<(Self, Module, Map)>> {
        let Some(bridge) = playbox_python::Bridge::of(&attempt.run.engine) else { return Ok(None) };
        let Some(module) = bridge.module(name).filter(|module| !module.is_only_action) else { return Ok(None) };
        let code = bridge
            .admit_module(&module, attempt.variables.context())
            .map_err(|error| error.at(&attempt.task.action.span))?;
        let remembers = attempt.variables.delegated_to().is_none() && attempt.task.keywords.run_once.is_none();
        let mut bridged = Self { code: code.clone(), request: None, warns: false, remembers };

        let mut given = attempt.arguments.clone();
        given.extend(settings(attempt, &attempt.variables.target().scope(), &code, is_silent)?);
        let (style, input) = input(&code, given)?;
        if !bridge.is_bridged(&module) {
            let interpreter = super::interpreter::of_host(attempt, false).ok().flatten().map(|path| path.to_string());
            bridged.request = Some(Arc::new(playbox_python::request_to_run(input, interpreter)));
            return Ok(Some((bridged, bridge.sandboxed(&module)?, attempt.arguments.clone())));
        }
        let mut arguments =
            Map::from([("code", name), ("digest", &code.digest), ("main", &code.main), ("style", style)]);
        arguments.insert("input", input);
        // The gate does not see what such a module reads, but it names the file in the usual way.
        let files = ["path", "dest", "file"].iter().filter_map(|name| attempt.arguments.get(name)?.as_str());
        arguments.insert("files", files.collect::<Value>());
        bridged.choose_interpreter(attempt, &mut arguments)?;
        Ok(attempt.run.sandbox.catalogue().serving(Service::Python).map(|component| (bridged, component, arguments)))
    }

    pub fn is_sandboxed(&self) -> bool {
        self.request.is_some()
    }

    /// Either way, the outcome holds how the module ended and what it printed.
    pub fn run(&self, sandbox: &Sandbox, module: &Module, invocation: Invocation) -> Result<Outcome, Stop> {
        let Some(request) = &self.request else { return sandbox.run(module, invocation) };
        let Reply { message: Message { head, body }, log, facts } =
            sandbox.run_python(module, invocation, request, None)?;
        let (stdout, stderr) = body.split_at(body.len().min(head["stdout"].as_u64().unwrap_or(0) as usize));
        let text = |bytes| Value::from(&*playbox_spelling::text(bytes));
        let data = [("status", Value::from(&head["status"])), ("stdout", text(stdout)), ("stderr", text(stderr))];
        let mut data = Map::from(data);
        data.insert("allowed_facts", facts.iter().collect::<Value>());
        Ok(Outcome { data, log, ..Outcome::default() })
    }

    /// The `#!` line names the interpreter, unless `ansible_NAME_interpreter` is set. Plain `python` is discovered.
    fn choose_interpreter(&mut self, attempt: &Attempt, arguments: &mut Map) -> Result<()> {
        let Some((program, options)) = self.code.shebang.split_first() else { return Ok(()) };
        let (scope, settings) = (attempt.variables.target().scope(), &attempt.run.settings);
        let name = program.rsplit('/').next().unwrap_or(program);
        let default = if name == "python" { &settings.interpreter_python } else { program };
        let mut chosen = text(&scope, &format!("ansible_{name}_interpreter"))?.unwrap_or_else(|| default.clone());
        let mut words = Vec::new();
        if name == "python" && matches!(&*chosen, "auto" | "auto_silent" | "auto_legacy" | "auto_legacy_silent") {
            let facts = scope.variables().get("ansible_facts");
            if let Some(known) = facts.and_then(|facts| facts.get(DISCOVERED)) {
                words.push(known.to_string());
            } else {
                let usual = || PYTHONS.into_iter().collect();
                let candidates = scope.variable("ansible_interpreter_python_fallback")?.unwrap_or_else(usual);
                arguments.insert("candidates", one_or_many(&candidates).iter().collect::<Value>());
                self.warns = !chosen.ends_with("silent");
            }
            chosen.clear();
        }
        let unsplittable = || Error::new(format!("`ansible_{name}_interpreter` has a quote that is not closed"));
        words.extend(shlex::split(&chosen).ok_or_else(unsplittable)?);
        arguments.insert("interpreter", words.iter().chain(options).collect::<Value>());
        Ok(())
    }

    /// Turns the component's outcome into the module's. Also gives the keys that `register` gets as they came.
    pub fn unwrap(&self, outcome: &mut Outcome, host: &str) -> Map {
        let mut carried = std::mem::take(&mut outcome.data);
        let Some(result) = printed_result(&carried) else { return Map::new() };
        let verbatim = read_result(result, outcome);
        if let Some((facts, allowed)) =
            outcome.facts.as_mut().zip(carried.get("allowed_facts").and_then(Value::as_list))
        {
            facts.make_mut().retain(|name, _| allowed.contains(name));
        }
        if let Some(Value::Str(found)) = carried.remove("interpreter") {
            let warning = format!(
                "{host} runs modules with {found}, the first Python found; set `ansible_python_interpreter` to pin one"
            );
            outcome.warnings.extend(self.warns.then_some(warning));
            if self.remembers {
                outcome.facts.get_or_insert_default().insert(DISCOVERED, found);
            }
        }
        verbatim
    }
}

/// Reads a module's or an action plugin's result into `outcome`. Gives the keys that `register` gets as they came.
pub fn read_result(mut result: Map, outcome: &mut Outcome) -> Map {
    let cause = result.get("exception").filter(|cause| cause.is_mapping()).map(message);
    let is_dropped = |key: &str| DROPPED.contains(&key) || key.starts_with("_ansible");
    result.make_mut().retain(|key, _| !is_dropped(&key.to_str()));
    let [changed, skipped, failed] = ["changed", "skipped", "failed"]
        .map(|key| result.remove(key).map(|value| value.to_boolean().unwrap_or(!value.is_none())));
    (outcome.changed, outcome.skipped) = (changed == Some(true), skipped == Some(true));
    if failed.unwrap_or_else(|| result.get("rc").is_some_and(|code| *code != Value::Int(0) && *code != *"0")) {
        let message = result.get("msg").map(Value::to_string).or(cause);
        let message = message.unwrap_or_else(|| "the module failed".into());
        outcome.failure = Some(Failure { message, parameter: None });
    }
    outcome.warnings = each(result.remove("warnings")).iter().map(message).collect();
    let deprecations: Vec<Value> = each(result.remove("deprecations")).iter().map(deprecation).collect();
    outcome.diffs = each(result.get("diff").cloned()).iter().flat_map(diffs).collect();
    if let Some(Value::Map(mut facts)) = result.remove("ansible_facts") {
        facts.remove(DISCOVERED);
        outcome.facts = Some(facts);
    }
    let mut verbatim: Map = result.iter().filter(|(key, _)| matches!(key.as_str(), Some("diff" | "msg"))).collect();
    verbatim.insert("warnings", outcome.warnings.iter().collect::<Value>());
    verbatim.insert("deprecations", deprecations.iter().collect::<Value>());
    outcome.warnings.extend(deprecations.iter().map(|notice| format!("deprecated: {}", message(notice))));
    outcome.data = result;
    verbatim
}

/// The result is the object that first begins a line. Libraries print around it.
fn printed_result(ended: &Map) -> Option<Map> {
    let (stdout, stderr) = (ended.get("stdout")?.as_str()?, ended.get("stderr")?.as_str()?);
    let before: usize =
        stdout.split_inclusive('\n').take_while(|line| !line.trim_start().starts_with('{')).map(str::len).sum();
    let Ok((Value::Map(mut result), rest)) = json::load_leading(&stdout[before..]) else {
        let last = stderr.lines().rfind(|line| !line.trim().is_empty()).map(|line| format!(": {line}"));
        let message = format!("the module printed no result{}", last.unwrap_or_default());
        let mut result =
            Map::from([("failed", true.into()), ("msg", message.into()), ("rc", ended.get("status")?.clone())]);
        result.extend([("module_stdout", stdout), ("module_stderr", stderr)]);
        return Some(result);
    };
    if !rest.trim().is_empty() {
        let more = "the module printed more after its result, which is ignored".into();
        let warnings: Value = each(result.remove("warnings")).into_iter().chain([more]).collect();
        result.insert("warnings", warnings);
    }
    Some(result)
}

/// Lays [`Bridged::unwrap`]'s keys over a result. As in Ansible, empty lists of notices are left out.
pub fn restore(data: &mut Map, verbatim: Map) {
    for (key, value) in verbatim {
        match &*key.to_str() {
            name @ ("warnings" | "deprecations") if value.as_list().is_some_and(|list| list.is_empty()) => {
                drop(data.remove(name))
            }
            _ => drop(data.insert(key.clone(), value)),
        }
    }
}

fn text(scope: &Scope, variable: &str) -> Result<Option<String>> {
    Ok(scope.variable(variable)?.filter(|value| !value.is_none() && !value.is_omit()).map(|value| value.to_string()))
}

/// What Ansible tells every module beside its arguments.
fn settings(attempt: &Attempt, scope: &Scope, code: &Code, is_silent: bool) -> Result<Map> {
    let or =
        |variable, default: &str| text(scope, variable).map(|value| Value::from(value.as_deref().unwrap_or(default)));
    let configured = &attempt.run.settings;
    let spares_syslog = scope.variable("ansible_no_target_syslog")?.and_then(|flag| flag.to_boolean());
    let settings = [
        ("check_mode", attempt.check.into()),
        ("no_log", (is_silent || spares_syslog.unwrap_or(configured.no_target_syslog)).into()),
        ("debug", false.into()),
        ("diff", attempt.diff.into()),
        ("verbosity", configured.verbosity.into()),
        ("version", code.version.as_deref().unwrap_or_default().into()),
        ("module_name", attempt.task.action.written.as_str().into()),
        ("syslog_facility", or("ansible_syslog_facility", &configured.syslog_facility)?),
        ("selinux_special_fs", configured.selinux_special_filesystems.iter().collect()),
        ("socket", Value::None),
        ("shell_executable", or("ansible_shell_executable", &configured.executable)?),
        ("keep_remote_files", false.into()),
        ("tmpdir", Value::None),
        ("remote_tmp", or("ansible_remote_tmp", &configured.remote_tmp)?),
    ];
    Ok(settings.into_iter().map(|(name, value)| (format!("_ansible_{name}"), value)).collect())
}

/// The component's name for the module's style, and the arguments as the module reads them.
fn input(code: &Code, arguments: Map) -> Result<(&'static str, String)> {
    let dump = |map: Map| json::dump(&map.into(), &json::Style::default());
    let pair = |(name, value): (&Value, &Value)| {
        let quoted = shlex::try_quote(&value.to_str()).map(String::from);
        quoted.map(|quoted| format!("{name}={quoted} ")).map_err(|_| Error::new(format!("`{name}` holds a NUL byte")))
    };
    Ok(match code.style {
        Style::Python => ("python", dump(Map::from([("ANSIBLE_MODULE_ARGS", arguments)]))?),
        Style::JsonFile => ("json_file", dump(arguments)?),
        Style::PairsFile => ("pairs_file", arguments.iter().map(pair).collect::<Result<_>>()?),
        Style::Embedded => {
            ("embedded", String::from_utf8_lossy(&code.content).replace(Code::MARKER, &dump(arguments)?))
        }
    })
}

fn each(value: Option<Value>) -> Vec<Value> {
    match value {
        Some(Value::List(items)) => items.into_vec(),
        None | Some(Value::None) => Vec::new(),
        Some(one) => vec![one],
    }
}

/// What lies under `keys` in nested objects, unless that is null.
fn field(value: &Value, keys: &[&str]) -> Option<Value> {
    keys.iter().try_fold(value.clone(), |value, key| value.get(key)).filter(|value| !value.is_none())
}

/// A notice is a string, or since ansible-core 2.19 an object around an event.
fn message(notice: &Value) -> String {
    let places: [&[&str]; 3] = [&["event", "msg"], &["msg"], &[]];
    Value::from(places.into_iter().find_map(|keys| field(notice, keys))).to_string()
}

fn deprecation(notice: &Value) -> Value {
    let collection = notice.get("collection_name").or_else(|| field(notice, &["deprecator", "resolved_name"]));
    let fields = [
        ("msg", message(notice).into()),
        ("version", notice.get("version").into()),
        ("date", notice.get("date").into()),
        ("collection_name", Value::from(collection)),
    ];
    Value::Map(fields.into_iter().filter(|(_, value)| !value.is_none()).collect())
}

/// One of a module's diffs may hold a comparison, ready text, or both.
fn diffs(diff: &Value) -> Vec<Map> {
    let compared = diff.to_map().zip(diff.get("before").zip(diff.get("after"))).map(|(mut sides, (before, after))| {
        sides.remove("prepared");
        if !before.is_mapping() || !after.is_mapping() {
            for (name, side) in [("before", before), ("after", after)] {
                if !matches!(side, Value::Str(_) | Value::None) {
                    sides.insert(name, format!("{:#}\n", side.to_json()));
                }
            }
        }
        sides
    });
    let prepared = diff.get("prepared").filter(|text| text.as_str().is_some());
    compared.into_iter().chain(prepared.map(|text| Map::from([("prepared", text)]))).collect()
}
