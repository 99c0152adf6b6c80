//! The one Python process on the controller, `helper.py`, and the conversation with it in lines of JSON.

use std::cell::RefCell;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout};

use parking_lot::ReentrantMutex;
use playbox_template::controller::Program;
use playbox_template::{ForeignPlugin as Plugin, Kind, Scope};
use playbox_value::{Diagnostic, Error, Map, Result, Value, limits};
use serde_json::{Value as Json, json};

use super::Bridge;
use super::wire::{Lazies, decode};

const SOURCE: &str = include_str!("helper.py");

/// A plugin may ask for a variable whose template calls another plugin, so a thread can come in again.
pub type Slot = ReentrantMutex<RefCell<Option<Helper>>>;

/// It tidies up and ends when its input does.
pub struct Helper {
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

pub struct Request<'a> {
    pub plugin: &'a Plugin,
    pub positional: Value,
    pub keywords: Map,
}

impl Helper {
    fn exchange(&mut self, message: &Json) -> io::Result<Json> {
        self.input.write_all(format!("{message}\n").as_bytes())?;
        let mut line = Vec::new();
        self.output.by_ref().take(limits::FILE_SIZE as u64).read_until(b'\n', &mut line)?;
        if line.is_empty() {
            return Err(io::Error::other(format!("it ended with {}", self.process.wait()?)));
        }
        Ok(serde_json::from_slice(&line)?)
    }
}

impl Bridge {
    fn start_helper(&self, scope: &Scope, name: &str) -> Result<Helper> {
        let interpreter = self.required_installation(name)?.interpreter(name)?;
        // The working folder must not shadow Python's own library.
        let start =
            format!("import sys;sys.path[:]=filter(None,sys.path);exec(sys.stdin.buffer.read({}))", SOURCE.len());
        let started = scope.controller().spawn(&Program::new(interpreter, ["-c", &start])).and_then(|mut process| {
            let (mut input, output) =
                process.stdin.take().zip(process.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
            input.write_all(SOURCE.as_bytes())?;
            // Until it says that it is ready, it would read a request as part of its source.
            let mut output = BufReader::new(output);
            output.skip_until(b'\n')?;
            Ok(Helper { process, input, output })
        });
        started.map_err(|error| Error::io("cannot run", interpreter.display(), &error))
    }

    pub(super) fn ask(&self, scope: &Scope, request: &Request) -> Result<Value> {
        let mut lazies = Lazies::default();
        let mut message = self.opening(scope, request, &mut lazies);
        let slot = self.helper.lock();
        if slot.borrow().is_none() {
            slot.replace(Some(self.start_helper(scope, &request.plugin.name)?));
        }
        // A variable's own error says more than what the plugin makes of it.
        let mut fault = None;
        loop {
            let reply = slot
                .borrow_mut()
                .as_mut()
                .map_or(Err(io::ErrorKind::BrokenPipe.into()), |helper| helper.exchange(&message));
            let reply = reply.map_err(|error| {
                slot.take();
                Error::io("lost", "Ansible's Python", &error)
            })?;
            for warning in reply["warnings"].as_array().into_iter().flatten().filter_map(Json::as_str) {
                scope.engine().warn(Diagnostic::warning(warning));
            }
            if let Some(text) = reply["error"].as_str() {
                let error = if reply["undefined"] == true { Error::undefined(text) } else { Error::new(text) };
                return Err(fault.unwrap_or(error));
            } else if let Some(result) = reply.get("result") {
                return decode(result);
            }
            message = match answer(scope, &reply, &lazies) {
                Ok(Some(value)) => json!({"value": lazies.encode(&value)}),
                Ok(None) => json!({}),
                Err(error) => json!({"undefined": error.is_undefined(), "error": fault.insert(error).message}),
            };
        }
    }

    fn opening(&self, scope: &Scope, request: &Request, lazies: &mut Lazies) -> Json {
        let (Request { plugin, positional, keywords }, variables) = (request, scope.variables());
        let names = variables.names();
        // A lookup reads its variables as a plain dictionary. Templates, and all for a filter, are asked for when used.
        let wanted = names.iter().map(|name| name.as_str()).chain(["hostvars"]).filter(|_| plugin.kind == Kind::Lookup);
        let values = wanted.filter_map(|name| Some((name, variables.get(name)?)));
        let plain: Map =
            values.filter(|(_, value)| matches!(value, Value::Lazy(_)) || !value.needs_rendering()).collect();
        json!({
            "kind": plugin.kind.name(),
            "name": plugin.name,
            "folder": plugin.folder.as_ref().map(|folder| folder.to_string_lossy()),
            "collections": self.collection_paths().iter().map(|path| path.to_string_lossy()).collect::<Json>(),
            "base": variables.get("playbook_dir").map(|folder| folder.to_string()),
            "positional": lazies.encode(positional),
            "keywords": lazies.encode(&keywords.clone().into()),
            "names": names.iter().map(|name| name.as_str()).collect::<Json>(),
            "variables": lazies.encode(&plain.into()),
        })
    }
}

/// Answers a question about a variable or a lazy mapping.
fn answer(scope: &Scope, question: &Json, lazies: &Lazies) -> Result<Option<Value>> {
    if let Some(name) = question["variable"].as_str() {
        return scope.variable(name)?.map(|value| value.defined().cloned()).transpose();
    }
    let lazy = question["lazy"].as_u64().and_then(|number| lazies.0.get(number as usize));
    match (lazy, question["key"].as_str()) {
        (Some(lazy), Some(key)) => lazy.get(key).map(|value| value.defined().cloned()).transpose(),
        (Some(lazy), None) => Ok(Some(lazy.keys().into_iter().collect())),
        (None, _) => Err(Error::new("the plugin used variables that it had kept from an earlier call")),
    }
}
