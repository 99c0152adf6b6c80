//! The Python process on the controller, `helper.py`, and the conversation with it in lines of JSON.

use std::cell::RefCell;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout};

use parking_lot::ReentrantMutex;
use playbox_template::Scope;
use playbox_template::controller::Program;
use playbox_value::{Error, Result, Value, limits};
use serde_json::{Value as Json, json};

use super::Bridge;
use super::conversation::{Conversation, Feed, Request};

/// The sandbox's own modules for calling plugins, each after those that it imports, and then the main one.
const SOURCES: [(&str, &str); 4] = [
    ("playbox.plugins.shared", include_str!("../../sandbox/guest/playbox/plugins/shared.py")),
    ("playbox.plugins.records", include_str!("../../sandbox/guest/playbox/plugins/records.py")),
    ("playbox.plugins.callback", include_str!("../../sandbox/guest/playbox/plugins/callback.py")),
    ("playbox.helper", include_str!("helper.py")),
];

/// Runs those, from one line of input. The working folder must not shadow Python's own library.
const START: &str = "\
import sys
sys.path[:] = filter(None, sys.path)
import json
for name, source in [['playbox', ''], ['playbox.plugins', ''], *json.loads(sys.stdin.buffer.readline())]:
    sys.modules[name] = type(sys)(name)
    exec(compile(source, name, 'exec'), vars(sys.modules[name]))";

/// A plugin may ask for a variable whose template calls another plugin, so a thread can come in again.
pub type Slot = ReentrantMutex<RefCell<Option<Helper>>>;

/// It tidies up and ends when its input does.
pub struct Helper {
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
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
        let started = scope.controller().spawn(&Program::new(interpreter, ["-c", START])).and_then(|mut process| {
            let (mut input, output) =
                process.stdin.take().zip(process.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
            input.write_all(format!("{}\n", json!(SOURCES)).as_bytes())?;
            // Until it says that it is ready, it would read a request as part of its source.
            let mut output = BufReader::new(output);
            output.skip_until(b'\n')?;
            Ok(Helper { process, input, output })
        });
        started.map_err(|error| Error::io("cannot run", interpreter.display(), &error))
    }

    /// Has the helper run a plugin, outside the sandbox.
    pub(super) fn ask_helper(&self, scope: &Scope, request: &Request) -> Result<Value> {
        self.converse(&self.helper, scope, request, |conversation, question| Ok(conversation.answer(question)))
    }

    /// A callback keeps its helper for the whole run, so it has one to itself.
    pub(super) fn feed_helper(&self, scope: &Scope, request: &Request, feed: &mut dyn Feed) -> Result<Value> {
        self.converse(&Slot::default(), scope, request, |conversation, question| {
            conversation.answer_from(feed, question)
        })
    }

    fn converse(
        &self,
        slot: &Slot,
        scope: &Scope,
        request: &Request,
        mut answer: impl FnMut(&mut Conversation, &Json) -> Result<Json>,
    ) -> Result<Value> {
        let mut conversation = Conversation::new(scope, request.plugin, true);
        let mut message = conversation.opening(request);
        let plugin = request.plugin;
        message["collections"] = self.collection_paths().iter().map(|path| path.to_string_lossy()).collect();
        message["folders"] =
            plugin.folder.iter().map(|folder| json!([plugin.kind, folder.to_string_lossy()])).collect();
        let slot = slot.lock();
        if slot.borrow().is_none() {
            slot.replace(Some(self.start_helper(scope, &plugin.name)?));
        }
        loop {
            let reply = slot
                .borrow_mut()
                .as_mut()
                .map_or(Err(io::ErrorKind::BrokenPipe.into()), |helper| helper.exchange(&message));
            let reply = reply.map_err(|error| {
                slot.take();
                Error::io("lost", "Ansible's Python", &error)
            })?;
            if let Some(outcome) = conversation.outcome(&reply) {
                return outcome;
            }
            message = answer(&mut conversation, &reply)?;
        }
    }
}
