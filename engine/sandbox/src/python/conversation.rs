//! One request to an interpreter: hands it over, answers for the code, and passes on every other call.

use std::time::Duration;

use super::store::Read;
use super::{Answers, Message};
use crate::Stop;
use crate::log::Log;
use crate::program::library::{Compiler, Library};

pub(super) struct Conversation<'a> {
    pub request: &'a Message,
    pub reply: Option<Message>,
    pub library: Option<&'a Library>,
    pub compiler: &'a dyn Compiler,
    pub outside: &'a mut dyn Answers,
    pub log: &'a Log,
    pub streams: super::compression::Streams,
    /// The code that a stage has asked for.
    pub reads: Option<Vec<Read>>,
}

impl Answers for Conversation<'_> {
    fn answer(&mut self, call: &str, request: &Message) -> Result<Message, Stop> {
        let text = || String::from_utf8_lossy(&request.body).into_owned();
        match call {
            "task.request" => return Ok(self.request.clone()),
            "task.reply" => self.reply = Some(request.clone()),
            "task.log" => self.log.write_line(&text())?,
            "task.vary" => self.outside.vary(),
            "task.refuse" => return Err(Stop::Trapped(text())),
            "compression.step" | "compression.close" => return self.streams.answer(call, request),
            "code.yaml" => return Ok(super::documents::parse(request)),
            "code.embedded" => return crate::program::library::embedded(self.compiler, request),
            _ => {
                let Some(library) = self.library.filter(|_| call.starts_with("code.")) else {
                    return self.outside.answer(call, request);
                };
                let answer = library.answer(self.compiler, call, request)?;
                if let Some(reads) = &mut self.reads {
                    reads.push(Read::new(call, request, &answer));
                }
                return Ok(answer);
            }
        }
        Ok(Message::default())
    }

    fn check_cancelled(&self) -> Result<(), Stop> {
        self.outside.check_cancelled()
    }

    fn sleep(&mut self, duration: Duration) -> Result<(), Stop> {
        self.outside.sleep(duration)
    }
}

/// For the interpreter's own start, which must ask nothing of any machine.
pub(super) struct Silence;

impl Answers for Silence {
    fn answer(&mut self, call: &str, _: &Message) -> Result<Message, Stop> {
        Err(Stop::Trapped(format!("the interpreter called `{call}` before it had a task")))
    }
}
