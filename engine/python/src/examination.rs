//! For `check` and `plan`: where a module or a plugin would run, and why. It is imported, with no capabilities.

use std::collections::HashMap;
use std::sync::Arc;

use playbox_sandbox::python::{Answers, Library, Message, Nowhere, Program};
use playbox_sandbox::{Sandbox, Stop};
use playbox_value::Error;
use serde_json::{Value as Json, json};

use super::{Bridge, Module, Plugin, Style};

const HARMLESS: &str = "it is Python, and needs no compiled library";

/// The worst comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Way {
    Sandboxed,
    /// The user has allowed it to run outside the sandbox.
    Bridged,
    NeedsBridge,
    CannotRun,
}

#[derive(Clone)]
pub struct Verdict {
    pub way: Way,
    pub reason: String,
    /// The libraries that stand in its way: compiled ones, or else those that are not installed.
    pub libraries: Vec<String>,
    /// What only importing it shows, each with whether a run is sure to meet it.
    pub faults: Vec<(Error, bool)>,
}

/// By kind and name.
pub(super) type Cache = HashMap<(&'static str, String), Arc<Verdict>>;

impl Verdict {
    fn new(way: Way, reason: impl Into<String>) -> Self {
        Self { way, reason: reason.into(), libraries: Vec::new(), faults: Vec::new() }
    }

    fn bridged() -> Self {
        Self::new(Way::Bridged, "`--allow-python` or the lock's `python` list has it run outside the sandbox")
    }
}

impl Bridge {
    /// Its action plugin counts too.
    pub fn examine_module(&self, module: &Module, sandbox: &Sandbox) -> Arc<Verdict> {
        let own = self.remembered("module", &module.name, || match &module.obstacle {
            Some(obstacle) => Verdict::new(Way::CannotRun, obstacle),
            None if self.is_all_action(module) => Verdict::new(Way::Sandboxed, HARMLESS),
            None if self.is_bridged(module) => Verdict::bridged(),
            None => {
                self.load_module(module, sandbox).unwrap_or_else(|error| Verdict::new(Way::CannotRun, &error.message))
            }
        });
        let action = module.action.as_ref().map(|action| self.examine_plugin(action, sandbox));
        action.filter(|action| (action.way, action.faults.len()) > (own.way, own.faults.len())).unwrap_or(own)
    }

    pub fn examine_plugin(&self, plugin: &Plugin, sandbox: &Sandbox) -> Arc<Verdict> {
        self.remembered(plugin.kind, &plugin.name, || {
            if plugin.kind != "action" && self.bridges_plugin(&plugin.name) {
                return Verdict::bridged();
            }
            let files: Json = self.plugin_files(plugin).iter().map(|file| Library::guest_path(file)).collect();
            let request = json!({"entry": "playbox.examining:plugin", "name": plugin.name, "files": files});
            let subject = format!("the {} plugin `{}`", plugin.kind, plugin.name);
            match self.program_of(plugin) {
                Ok(program) => examine(sandbox, program, request, &subject),
                Err(error) => Verdict::new(Way::CannotRun, &error.message),
            }
        })
    }

    /// The module file beside an action plugin often holds only documentation.
    fn is_all_action(&self, module: &Module) -> bool {
        let is_prose = || {
            module.path.extension().is_some_and(|end| end == "py")
                && !self.code(module).is_ok_and(|code| code.style == Style::Python)
        };
        module.is_only_action || module.action.is_some() && is_prose()
    }

    fn remembered(&self, kind: &'static str, name: &str, find: impl FnOnce() -> Verdict) -> Arc<Verdict> {
        let known = self.verdicts.lock().get(&(kind, name.to_owned())).cloned();
        let verdict = known.unwrap_or_else(|| Arc::new(find()));
        self.verdicts.lock().insert((kind, name.to_owned()), verdict.clone());
        verdict
    }

    fn load_module(&self, module: &Module, sandbox: &Sandbox) -> playbox_value::Result<Verdict> {
        let code = self.code(module)?;
        let sandboxed = (code.style == Style::Python).then(|| self.sandboxed(module)).transpose()?;
        let reason = match sandboxed.and_then(|module| module.program().cloned()) {
            Some(program) => {
                let request = json!({"entry": "playbox.examining:module"});
                return Ok(examine(sandbox, program, request, &format!("the module `{}`", module.name)));
            }
            None if code.shebang.is_empty() => "it is a binary, which runs on the host".into(),
            None => format!("it is a script for `{}`, which runs on the host", code.shebang.join(" ")),
        };
        Ok(Verdict::new(Way::NeedsBridge, reason))
    }
}

/// An empty machine, which also hears of the compiled library that ends an examination.
#[derive(Default)]
struct Listener {
    compiled: Option<Json>,
}

impl Answers for Listener {
    fn answer(&mut self, call: &str, request: &Message) -> Result<Message, Stop> {
        if call == "plugin.environment" {
            return Ok(Message::default());
        }
        if call != "check.needs" {
            return Nowhere.answer(call, request);
        }
        self.compiled = Some(request.head.clone());
        Err(Stop::Cancelled)
    }
}

fn examine(sandbox: &Sandbox, mut program: Program, request: Json, subject: &str) -> Verdict {
    // The last stage imports the code itself.
    program.stages.insert(program.stages.len().saturating_sub(1), json!({"entry": "playbox.examining:begin"}));
    let mut listener = Listener::default();
    let ended = sandbox.run_pure_python(&program, &Message::of(request), &mut listener);
    let text = |value: &Json| value.as_str().unwrap_or_default().to_owned();
    let fault = |verb: &str, lack: &Json| {
        Error::new(format!("{subject} {verb} {}", text(&lack["reason"]))).with_hint(text(&lack["advice"]))
    };
    let found = match (listener.compiled, ended) {
        (Some(lack), _) => {
            let verdict = Verdict::new(Way::NeedsBridge, format!("it needs {}", text(&lack["reason"])));
            return Verdict {
                libraries: vec![text(&lack["cause"])],
                faults: vec![(fault("needs", &lack), true)],
                ..verdict
            };
        }
        (None, Ok(reply)) => reply.message.head,
        (None, Err(stop)) if stop.to_string().starts_with("denied") => {
            return Verdict::new(Way::Sandboxed, "it is Python. It acts as it is imported, so only a run can load it");
        }
        (None, Err(stop)) => json!({"fault": stop.to_string()}),
    };

    let list = |key: &str| found[key].as_array().map_or(&[][..], Vec::as_slice);
    let names = |lacks: &[Json]| Vec::from_iter(lacks.iter().map(|lack| text(&lack["cause"])));
    let quoted = |names: &[String]| Vec::from_iter(names.iter().map(|name| format!("`{name}`"))).join(", ");
    let (mut verdict, has_failed) = (Verdict::new(Way::Sandboxed, HARMLESS), found["fault"].is_string());
    verdict.libraries = names(list("missing"));
    verdict.faults.extend(list("missing").iter().map(|lack| (fault("imports", lack), has_failed)));
    verdict.faults.extend(list("late").iter().map(|lack| (fault("is refused if it comes to use", lack), false)));
    if !verdict.libraries.is_empty() {
        verdict.reason =
            format!("it is Python, and imports {}, which the controller lacks", quoted(&verdict.libraries));
    } else if has_failed {
        // Its host may have what it missed here.
        verdict.reason = format!("it is Python, and failed to load: {}", text(&found["fault"]));
        verdict.faults.push((Error::new(format!("{subject} failed to load: {}", text(&found["fault"]))), false));
    } else if let optional @ [_, ..] = &names(list("optional"))[..] {
        verdict.reason =
            format!("it is Python, and is refused only if it comes to use the compiled {}", quoted(optional));
    }
    verdict
}
