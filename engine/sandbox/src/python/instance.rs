//! One running interpreter, and the few functions that it imports.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::ptr::NonNull;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};
use wasmtime::error::Context;
use wasmtime::{Caller, Extern, InstancePre, Linker, Memory, Module, Result, Store, WasmParams, WasmResults, ensure};

use super::image::{self, Image};
use super::{Answers, Message};
use crate::guest::{Allowance, Guest, Limits};
use crate::{Stop, engine};

/// The native stack that the interpreter may use. It raises `RecursionError` well within that.
pub(super) const STACK: usize = 6 << 20;

/// For the engine's own frames, below the interpreter's.
const SPARE_STACK: usize = 1 << 20;

/// Writing a call to this descriptor gives the length of its answer, which is then read from it.
const CHANNEL: i32 = 3;

const WASM_PAGE: usize = 64 << 10;

const SETTINGS: [(&str, i64); 3] = [("site_import", 0), ("write_bytecode", 0), ("utf8_mode", 1)];

/// Python needs these before it can run the importer that finds the rest.
const FIRST_MODULES: [(&str, &str); 3] = [
    ("encodings", "encodings/__init__.py"),
    ("encodings.aliases", "encodings/aliases.py"),
    ("encodings.utf_8", "encodings/utf_8.py"),
];

pub(super) struct State {
    allowance: Allowance,
    memory: Option<Memory>,
    /// Set only while `Instance::within` holds the borrow.
    answers: Option<NonNull<dyn Answers>>,
    answer: Vec<u8>,
}

// SAFETY: `answers` is set only during a call, which stays on its thread.
#[expect(unsafe_code, reason = "a store cannot hold a borrow")]
unsafe impl Send for State {}

pub(super) type Prepared = InstancePre<State>;

pub(super) struct Instance {
    store: Store<State>,
    instance: wasmtime::Instance,
    memory: Memory,
    server: u32,
}

#[expect(unsafe_code, reason = "a store cannot hold a borrow")]
impl State {
    fn answers(&mut self) -> Result<&mut dyn Answers, Stop> {
        // SAFETY: `within` has the exclusive borrow, and does not use it while the guest runs.
        let answers = self.answers.map(|mut answers| unsafe { answers.as_mut() });
        answers.map(|answers| answers as _).ok_or(Stop::Cancelled)
    }
}

impl Guest for State {
    fn allowance(&mut self) -> &mut Allowance {
        &mut self.allowance
    }

    #[expect(unsafe_code, reason = "a store cannot hold a borrow")]
    fn check_cancelled(&self) -> Result<(), Stop> {
        // SAFETY: as for `answers`.
        self.answers.map_or(Ok(()), |answers| unsafe { answers.as_ref() }.check_cancelled())
    }

    fn sleep(&mut self, duration: Duration) -> Result<(), Stop> {
        self.answers()?.sleep(duration)
    }
}

impl Instance {
    fn new(prepared: &Prepared, limits: Limits) -> Result<Self> {
        let state = State { allowance: Allowance::new(limits), memory: None, answers: None, answer: Vec::new() };
        let mut store = engine::store(prepared.module().engine(), state);
        let instance = prepared.instantiate(&mut store)?;
        let memory = instance.get_memory(&mut store, "memory").context("it has no memory")?;
        store.data_mut().memory = Some(memory);
        Ok(Self { store, instance, memory, server: 0 })
    }

    pub fn resume(prepared: &Prepared, limits: Limits, image: &Image) -> Result<Self> {
        let mut this = Self::new(prepared, limits)?;
        let missing = image.size - this.memory.data_size(&this.store);
        this.memory.grow(&mut this.store, (missing / WASM_PAGE) as u64)?;
        image.lay_over(this.memory.data_mut(&mut this.store))?;
        Ok(Self { server: image.server, ..this })
    }

    /// Starts Python, and runs `script`, which must set `sys.serve`.
    pub fn boot(prepared: &Prepared, limits: Limits, script: &str, answers: &mut dyn Answers) -> Result<Self> {
        let mut this = Self::new(prepared, limits)?;
        this.memory.write(&mut this.store, playbox_cpython::DATA_START, playbox_cpython::DATA)?;
        this.server = this.within(answers, |this| {
            this.call::<_, ()>("initialize", ())?;
            this.freeze_first_modules()?;
            let config: u32 = this.call("PyInitConfig_Create", ())?;
            for (name, value) in SETTINGS {
                let name = this.put(name.as_bytes())?;
                ensure!(this.call::<_, i32>("PyInitConfig_SetInt", (config, name, value))? == 0, "a setting is wrong");
            }
            ensure!(this.call::<_, i32>("Py_InitializeFromInitConfig", config)? == 0, "it did not initialize");
            let (script, name) = (this.put(script.as_bytes())?, this.put(b"serve")?);
            ensure!(this.call::<_, i32>("PyRun_SimpleString", script)? == 0, "its first script failed");
            this.call("PySys_GetObject", name)
        })?;
        Ok(this)
    }

    /// Lets the guest fetch one request from `answers`, and work on it.
    pub fn serve(&mut self, answers: &mut dyn Answers) -> Result<()> {
        let returned: u32 = self.within(answers, |this| this.call("PyObject_CallNoArgs", this.server))?;
        ensure!(returned != 0, "an exception could not be reported");
        Ok(())
    }

    pub fn image(&self) -> Result<Image> {
        Ok(Image::capture(self.memory.data(&self.store), self.server)?)
    }

    pub fn packed_image(&self) -> Vec<u8> {
        Image::pack(self.memory.data(&self.store), self.server)
    }

    /// Makes it what `resume` gave. It must have returned from its request, so that its stack is empty.
    pub fn restore(&mut self, image: &Image, page_map: &File) -> io::Result<Vec<Range<usize>>> {
        self.store.data_mut().answer = Vec::new();
        image.restore(self.memory.data_mut(&mut self.store), page_map)
    }

    pub fn expect_writes(&mut self, ranges: &[Range<usize>]) {
        let memory = self.memory.data_mut(&mut self.store);
        for range in ranges {
            memory.get_mut(range.clone()).into_iter().for_each(image::prepare_for_writing);
        }
    }

    /// Starts counting its CPU time anew, on this thread.
    pub fn wake(&mut self) {
        self.store.data_mut().allowance.restart();
        self.store.set_epoch_deadline(1);
    }

    #[expect(unsafe_code, reason = "a store cannot hold a borrow")]
    fn within<T>(&mut self, answers: &mut dyn Answers, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        // SAFETY: only the lifetime changes. The guest runs only in here, and each call sets the pointer anew.
        let answers = unsafe { std::mem::transmute::<NonNull<dyn Answers + '_>, NonNull<dyn Answers>>(answers.into()) };
        self.store.data_mut().answers = Some(answers);
        let result = stacker::maybe_grow(STACK + SPARE_STACK, STACK + 2 * SPARE_STACK, || work(self));
        self.store.data_mut().answers = None;
        result
    }

    fn call<A: WasmParams, R: WasmResults>(&mut self, name: &str, arguments: A) -> Result<R> {
        self.instance.get_typed_func(&mut self.store, name)?.call(&mut self.store, arguments)
    }

    /// Copies bytes into the guest for good, with a NUL after them.
    fn put(&mut self, bytes: &[u8]) -> Result<u32> {
        let address: u32 = self.call("malloc", bytes.len() as u32 + 1)?;
        self.memory.write(&mut self.store, address as usize, &[bytes, &[0]].concat())?;
        Ok(address)
    }

    /// Writes an array of C's `struct _frozen`: the name, the code, its size, and whether it is a package.
    fn freeze_first_modules(&mut self) -> Result<()> {
        let mut table = Vec::new();
        for (name, file) in FIRST_MODULES {
            let (_, code) = playbox_cpython::standard_library().find(|(path, _)| *path == file).context(file)?;
            let is_package = file.ends_with("__init__.py");
            table.extend([self.put(name.as_bytes())?, self.put(code)?, code.len() as u32, is_package.into()]);
        }
        let table: Vec<u8> = table.into_iter().chain([0; 4]).flat_map(u32::to_le_bytes).collect();
        let table = self.put(&table)?;
        let variable = self.instance.get_global(&mut self.store, "PyImport_FrozenModules").context("no variable")?;
        let address = variable.get(&mut self.store).unwrap_i32() as usize;
        Ok(self.memory.write(&mut self.store, address, &table.to_le_bytes())?)
    }
}

/// The interpreter gets the channel, clocks and chance. It finds no folders or variables, and the rest of WASI traps.
pub(super) fn link(module: &Module) -> Result<Prepared> {
    let mut linker = Linker::new(module.engine());
    linker.func_wrap("env", "write", |mut caller: Caller<State>, descriptor: i32, start: u32, length: u32| {
        let (frame, state) = span(&mut caller, start, length)?;
        if descriptor != CHANNEL {
            return Ok(length);
        }
        let (call, request) = Message::read_call(frame)?;
        state.answer = state.answers()?.answer(&call, &request)?.to_frame();
        if call == super::NEXT_EVENT {
            state.allowance.restart();
        }
        Ok::<_, wasmtime::Error>(u32::try_from(state.answer.len())?)
    })?;
    linker.func_wrap("env", "read", |mut caller: Caller<State>, _: i32, start: u32, length: u32| {
        let (buffer, state) = span(&mut caller, start, length)?;
        let answer = std::mem::take(&mut state.answer);
        buffer.get_mut(..answer.len()).context("it read only part of an answer")?.copy_from_slice(&answer);
        Ok::<_, wasmtime::Error>(answer.len() as u32)
    })?;
    // So that Python starts without standard streams.
    linker.func_wrap("env", "fstat", |_: i32, _: u32| -1)?;
    for (interface, name) in
        [("wasi:cli/environment@0.2.0", "get-environment"), ("wasi:filesystem/preopens@0.2.0", "get-directories")]
    {
        linker.func_wrap(interface, name, |mut caller: Caller<State>, list: u32| {
            span(&mut caller, list, 8).map(|(list, _)| list.fill(0))
        })?;
    }
    link_chance(&mut linker)?;
    link_clocks(&mut linker)?;
    linker.define_unknown_imports_as_traps(module)?;
    linker.instantiate_pre(module)
}

fn link_chance(linker: &mut Linker<State>) -> Result<()> {
    let fill = |caller: &mut Caller<State>, start, length| {
        ensure!(getrandom::fill(span(caller, start, length)?.0).is_ok(), "the system has no random bytes");
        Ok(0)
    };
    linker.func_wrap("env", "getentropy", move |mut caller: Caller<State>, start, length| {
        fill(&mut caller, start, length)
    })?;
    linker.func_wrap(
        "wasi:random/random@0.2.0",
        "get-random-bytes",
        move |mut caller: Caller<State>, length: u64, list| {
            let (malloc, length) = (caller.get_export("malloc").and_then(Extern::into_func), u32::try_from(length)?);
            let start: u32 = malloc.context("it has no `malloc`")?.typed(&caller)?.call(&mut caller, length)?;
            fill(&mut caller, start, length)?;
            span(&mut caller, list, 8)
                .map(|(list, _)| list.copy_from_slice([start, length].map(u32::to_le_bytes).as_flattened()))
        },
    )?;
    Ok(())
}

fn link_clocks(linker: &mut Linker<State>) -> Result<()> {
    const MONOTONIC: &str = "wasi:clocks/monotonic-clock@0.2.0";
    const WALL: &str = "wasi:clocks/wall-clock@0.2.0";
    let now = |clock| Duration::try_from(clock_gettime(clock)).unwrap_or_default();
    let tell = |caller: &mut Caller<State>, place, time: Duration| {
        let record = [time.as_secs().to_le_bytes(), u64::from(time.subsec_nanos()).to_le_bytes()];
        span(caller, place, 16).map(|(place, _)| place.copy_from_slice(record.as_flattened()))
    };
    linker.func_wrap(MONOTONIC, "now", move || now(ClockId::Monotonic).as_nanos() as u64)?;
    linker.func_wrap(MONOTONIC, "resolution", || 1_u64)?;
    linker.func_wrap(WALL, "now", move |mut caller: Caller<State>, at: u32| {
        tell(&mut caller, at, now(ClockId::Realtime))
    })?;
    linker.func_wrap(WALL, "resolution", move |mut caller: Caller<State>, at: u32| {
        tell(&mut caller, at, Duration::from_nanos(1))
    })?;
    // The guest sleeps when it asks for a timer, and gets one that is due.
    let wait =
        |caller: &mut Caller<State>, length| caller.data_mut().sleep(length).map(|()| 1).map_err(wasmtime::Error::from);
    linker.func_wrap(MONOTONIC, "subscribe-duration", move |mut caller: Caller<State>, length: u64| {
        wait(&mut caller, Duration::from_nanos(length))
    })?;
    linker.func_wrap(MONOTONIC, "subscribe-instant", move |mut caller: Caller<State>, end: u64| {
        wait(&mut caller, Duration::from_nanos(end).saturating_sub(now(ClockId::Monotonic)))
    })?;
    for name in ["[method]pollable.block", "[resource-drop]pollable"] {
        linker.func_wrap("wasi:io/poll@0.2.0", name, |_: u32| {})?;
    }
    Ok(())
}

fn span<'a>(caller: &'a mut Caller<State>, start: u32, length: u32) -> Result<(&'a mut [u8], &'a mut State)> {
    let (memory, state) = caller.data().memory.context("it has not started")?.data_and_store_mut(caller);
    let span = memory.get_mut(start as usize..start as usize + length as usize);
    Ok((span.context("it named bytes outside its memory")?, state))
}
