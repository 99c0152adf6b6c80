//! The interpreter of a run: compiles and boots it once, and gives each request an instance of its own.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde_json::json;

use super::conversation::{Conversation, Silence};
use super::idle::Idle;
use super::image::Image;
use super::instance::{self, Instance, Prepared};
use super::stages::{Found, Node, Recorder};
use super::store::{self, Record, Store};
use super::{Answers, Message};
use super::{Program, Reply};
use crate::cache::Cache;
use crate::engine::Precompiled;
use crate::guest::{Limits, stop_of, thread_time};
use crate::log::Log;
use crate::program::library::{self, Compiler, Library};
use crate::{Stop, Warden, engine, native};

/// A stage that computes for less than this is done again about as soon as its image is read from the disk.
const WORTH_STORING: Duration = Duration::from_millis(60);

pub(crate) struct Interpreter {
    prepared: Prepared,
    limits: Limits,
    bytecode: Option<Cache>,
    store: Option<Store>,
    /// Python as it has booted. It only compiles, so no module can poison what the cache holds.
    pristine: OnceLock<Result<Image, Stop>>,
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
        let engine = engine::start(engine::config().max_wasm_stack(instance::STACK).async_stack_size(instance::STACK))?;
        let code = cache.clone().and_then(|folder| Cache::open(folder, &engine, warden));
        let module = native::load(&engine, precompiled, code.as_ref(), super::DIGEST, super::WASM)?;
        // Beside the cache, which a policy lets every job read: these hold the code of projects.
        let [bytecode, images] =
            ["playbox-bytecode", "playbox-images"].map(|name| Some(cache.as_ref()?.with_file_name(name)));
        let this = Self {
            prepared: instance::link(&module)?,
            limits,
            bytecode: bytecode.and_then(|folder| Cache::open(folder, &engine, None)),
            store: images.and_then(|folder| Store::open(folder, &engine)),
            pristine: OnceLock::new(),
            first: OnceLock::new(),
            idle: Idle::new(),
        };
        let key = store::first_key();
        let first = match this.store.as_ref().and_then(|store| store.load(&key, &mut Silence)) {
            Some(first) => first,
            None => {
                let (mut instance, log) = (this.resume(this.pristine()?)?, Log::default());
                let request = Message::of(json!({"entry": "playbox.start:start"}));
                this.serve(&mut instance, &request, None, &mut Silence, &log)?;
                this.keep(&instance, Some(&key), Record { reads: Vec::new(), calls: Vec::new() }, true)?
            }
        };
        this.first.get_or_init(|| first.into());
        Ok(this)
    }

    fn pristine(&self) -> Result<&Image, Stop> {
        let boot = || {
            let (request, mut silence, log) = (Message::default(), Silence, Log::default());
            let mut conversation = self.conversation(&request, None, &mut silence, &log);
            Instance::boot(&self.prepared, self.limits, library::boot_script(), &mut conversation)?.image()
        };
        self.pristine.get_or_init(|| boot().map_err(|error| stop_of(error, &[]))).as_ref().map_err(Stop::clone)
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
        let (mut node, mut stages, library) =
            (self.first.wait().clone(), program.stages.iter(), Some(&*program.library));
        while let Some(request) = stages.next() {
            let text = request.to_string();
            let key = || Some(store::digest(&[node.identity.as_ref()?.as_bytes(), text.as_bytes()]));
            let stage = node.stage(&text);
            stage.loading.get_or_init(|| {
                let (request, mut silence) = (Message::default(), Silence);
                let mut code = self.conversation(&request, library, &mut silence, log);
                if let Some(stored) = self.store.as_ref().and_then(|store| store.load(&key()?, &mut code)) {
                    stage.add(stored);
                }
            });
            let right = match stage.find(outside)? {
                Found::Image(next) => {
                    node = next;
                    continue;
                }
                Found::Nothing(right) => right,
            };
            let (mut instance, mut recorder) = (self.resume(&node.image)?, Recorder::new(&stage, right, outside));
            let (request, began) = (Message::of(request), thread_time());
            let reads = recorder.may_keep().then(Vec::new);
            let mut conversation = Conversation { reads, ..self.conversation(&request, library, &mut recorder, log) };
            instance.serve(&mut conversation)?;
            let (reads, is_slow) = (conversation.reads.unwrap_or_default(), thread_time() - began > WORTH_STORING);
            if !recorder.may_keep() {
                drop(recorder);
                for request in stages {
                    self.serve(&mut instance, &Message::of(request), library, outside, log)?;
                }
                return Ok((instance, None));
            }
            self.serve(
                &mut instance,
                &Message::of(json!({"entry": "playbox.start:settle"})),
                library,
                &mut Silence,
                log,
            )?;
            let record = Record { reads, calls: std::mem::take(&mut recorder.calls) };
            node = stage.add(self.keep(&instance, key().as_deref(), record, is_slow)?);
        }
        Ok((self.instance_of(&node)?, Some(node)))
    }

    /// Makes an image. With a `key`, a slow stage's goes to the disk too.
    fn keep(&self, instance: &Instance, key: Option<&str>, record: Record, is_slow: bool) -> wasmtime::Result<Node> {
        let identity = key.and_then(|key| record.identity(key));
        if let (Some(store), Some(key), Some(identity), true) = (&self.store, key, &identity, is_slow) {
            store.save(key, &record, identity, &instance.packed_image());
        }
        Ok(Node::new(instance.image()?, record.calls, identity))
    }

    fn instance_of(&self, node: &Arc<Node>) -> wasmtime::Result<Instance> {
        self.idle.take(node).map_or_else(|| Ok(self.idle.warm(self.resume(&node.image)?)), Ok)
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
        Conversation {
            request,
            reply: None,
            library,
            compiler: self,
            outside,
            log,
            streams: Default::default(),
            reads: None,
        }
    }
}

impl Compiler for Interpreter {
    fn compile(&self, name: &str, source: &[u8], split: bool) -> Result<Vec<u8>, Stop> {
        let head = json!({"entry": "playbox.boot:translate", "name": name, "split": split});
        let digest = store::digest(&[
            super::DIGEST.as_bytes(),
            library::boot_script().as_bytes(),
            head.to_string().as_bytes(),
            source,
        ]);
        if let Some(code) = self.bytecode.as_ref().and_then(|cache| cache.get(&digest)) {
            return Ok(code);
        }
        let (request, log) = (Message::of(head).with(source.to_vec()), Log::default());
        let reply =
            self.resume(self.pristine()?).and_then(|mut it| self.serve(&mut it, &request, None, &mut Silence, &log));
        let code = reply.map_err(|error| stop_of(error, &[]))?.body;
        self.bytecode.iter().for_each(|cache| cache.put(&digest, &code));
        Ok(code)
    }
}
