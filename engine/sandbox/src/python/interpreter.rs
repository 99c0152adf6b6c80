//! The interpreter of a run: compiles and boots it once, and gives each request an instance of its own.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use serde_json::json;
use sha2::{Digest, Sha256};

use super::conversation::{Conversation, Silence};
use super::idle::Idle;
use super::image::Image;
use super::instance::{self, Instance, Prepared};
use super::library::{self, Compiler, Library};
use super::message::{Answers, Message};
use super::stages::{Found, Node, Recorder};
use super::{Program, Reply};
use crate::cache::Cache;
use crate::catalogue::Precompiled;
use crate::guest::{Limits, stop_of};
use crate::log::Log;
use crate::{Stop, Warden, native, runtime};

pub(crate) struct Interpreter {
    prepared: Prepared,
    limits: Limits,
    bytecode: Option<Cache>,
    /// Python as it has booted. It only compiles, so no module can poison what the cache holds.
    pristine: OnceLock<Image>,
    /// The same with the stand-ins in place, where all stages begin.
    first: OnceLock<Arc<Node>>,
    idle: Idle,
}

impl Interpreter {
    pub fn start(
        cache: Option<PathBuf>,
        warden: Option<Arc<dyn Warden>>,
        precompiled: Precompiled,
        limits: Limits,
    ) -> wasmtime::Result<Self> {
        let engine =
            runtime::start(runtime::config().max_wasm_stack(instance::STACK).async_stack_size(instance::STACK))?;
        let code = cache.clone().and_then(|folder| Cache::open(folder, &engine, warden));
        let module = native::load(&engine, precompiled, code.as_ref(), super::DIGEST, super::WASM)?;
        let bytecode = code.and(cache).and_then(|folder| Cache::open(folder.join("python"), &engine, None));
        let (pristine, first) = Default::default();
        let this = Self { prepared: instance::link(&module)?, limits, bytecode, pristine, first, idle: Idle::new() };

        let (request, log) = (Message::of(json!({"entry": "playbox.start:start"})), Log::default());
        let mut silence = Silence;
        let mut conversation = this.conversation(&request, None, &mut silence, &log);
        let mut instance = Instance::boot(&this.prepared, limits, library::boot_script(), &mut conversation)?;
        let _ = this.pristine.set(instance.image()?);
        instance.serve(&mut conversation)?;
        let _ = this.first.set(Arc::new(Node::first(instance.image()?)));
        Ok(this)
    }

    pub fn run(&self, program: &Program, request: &Message, outside: &mut dyn Answers) -> Result<Reply, Stop> {
        let log = Log::default();
        let message = self.prepare(program, outside, &log).and_then(|(mut instance, node)| {
            let message = self.serve(&mut instance, request, Some(&program.library), outside, &log)?;
            if let Some(node) = node {
                self.idle.put(node, instance);
            }
            Ok(message)
        });
        let message = message.map_err(|error| stop_of(error, &log.lines()))?;
        Ok(Reply { message, log: log.lines(), facts: Vec::new() })
    }

    /// An instance that has done the program's stages, or that starts from the image of one that has.
    fn prepare(
        &self,
        program: &Program,
        outside: &mut dyn Answers,
        log: &Log,
    ) -> wasmtime::Result<(Instance, Option<Arc<Node>>)> {
        let (mut node, mut stages) = (self.first.wait().clone(), program.stages.iter());
        while let Some(request) = stages.next() {
            let stage = node.stage(request);
            node = match stage.find(outside)? {
                Found::Image(next) => next,
                Found::Nothing(right) => {
                    let (mut instance, mut recorder) =
                        (self.resume(&node.image)?, Recorder::new(&stage, right, outside));
                    self.serve(&mut instance, &Message::of(request), Some(&program.library), &mut recorder, log)?;
                    if !recorder.may_keep() {
                        drop(recorder);
                        for request in stages {
                            self.serve(&mut instance, &Message::of(request), Some(&program.library), outside, log)?;
                        }
                        return Ok((instance, None));
                    }
                    let settle = Message::of(json!({"entry": "playbox.start:settle"}));
                    self.serve(&mut instance, &settle, Some(&program.library), &mut Silence, log)?;
                    stage.add(instance.image()?, recorder)
                }
            };
        }
        Ok((self.instance_of(&node)?, Some(node)))
    }

    fn instance_of(&self, node: &Arc<Node>) -> wasmtime::Result<Instance> {
        self.idle.take(node).map_or_else(|| self.resume(&node.image), Ok)
    }

    fn resume(&self, image: &Image) -> wasmtime::Result<Instance> {
        Instance::resume(&self.prepared, self.limits, image)
    }

    fn serve(
        &self,
        instance: &mut Instance,
        request: &Message,
        library: Option<&Library>,
        outside: &mut dyn Answers,
        log: &Log,
    ) -> wasmtime::Result<Message> {
        let mut conversation = self.conversation(request, library, outside, log);
        instance.serve(&mut conversation)?;
        Ok(conversation.reply.unwrap_or_default())
    }

    fn conversation<'a>(
        &'a self,
        request: &'a Message,
        library: Option<&'a Library>,
        outside: &'a mut dyn Answers,
        log: &'a Log,
    ) -> Conversation<'a> {
        Conversation { request, reply: None, library, compiler: self, outside, log, streams: Default::default() }
    }
}

impl Compiler for Interpreter {
    fn compile(&self, name: &str, source: &[u8], split: bool) -> Result<Vec<u8>, Stop> {
        let head = json!({"entry": "playbox.boot:translate", "name": name, "split": split});
        let mut hasher = Sha256::new();
        [super::DIGEST.as_bytes(), library::boot_script().as_bytes(), head.to_string().as_bytes(), source]
            .iter()
            .for_each(|part| hasher.update(part));
        let digest = hex::encode(hasher.finalize());
        if let Some(code) = self.bytecode.as_ref().and_then(|cache| cache.get(&digest)) {
            return Ok(code);
        }
        let (request, log) = (Message::of(head).with(source.to_vec()), Log::default());
        let pristine = self.pristine.get().ok_or_else(|| Stop::Trapped(format!("{name} is needed too early")))?;
        let reply = self.resume(pristine).and_then(|mut it| self.serve(&mut it, &request, None, &mut Silence, &log));
        let code = reply.map_err(|error| stop_of(error, &[]))?.body;
        self.bytecode.iter().for_each(|cache| cache.put(&digest, &code));
        Ok(code)
    }
}
