//! WASI, for languages that cannot start without it. It has clocks and chance, but no files, sockets,
//! arguments or variables. What a guest prints goes to its log.

use std::time::Duration;

use wasmtime::StoreContextMut;
use wasmtime::component::{Linker, ResourceTable};
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::clocks::WasiClocksView;
use wasmtime_wasi::p2::bindings::clocks::monotonic_clock::Host as _;
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamError, StreamResult};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use crate::guest::Guest;
use crate::log::Log;

/// The interface as wasmtime-wasi defines it. A guest's older 0.2 resolves to it.
const MONOTONIC_CLOCK: &str = "wasi:clocks/monotonic-clock@0.2.12";

const MOST_RESOURCES: usize = 1024;
const MOST_RANDOM_BYTES: u64 = 1 << 20;
const LARGEST_WRITE: usize = 64 << 10;

pub(crate) struct Wasi {
    context: WasiCtx,
    table: ResourceTable,
}

impl Wasi {
    pub fn new(log: &Log) -> Box<Self> {
        let mut builder = WasiCtx::builder();
        builder.stdout(log.clone()).stderr(log.clone()).max_random_size(MOST_RANDOM_BYTES);
        builder.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
        let mut table = ResourceTable::new();
        table.set_max_capacity(MOST_RESOURCES);
        Box::new(Self { context: builder.build(), table })
    }

    pub fn view(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.context, table: &mut self.table }
    }
}

pub(crate) fn add_to_linker<T: Guest + WasiView>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
    wasmtime_wasi::p2::add_to_linker_sync(linker)?;
    // A wait on WASI's own timers could not be cancelled. Nothing else here is ever pending, so the
    // guest sleeps when it asks for a timer, and gets one that is due.
    let mut clock = linker.allow_shadowing(true).instance(MONOTONIC_CLOCK)?;
    let wait = |guest: &mut T, nanoseconds| {
        guest.sleep(Duration::from_nanos(nanoseconds))?;
        guest.clocks().subscribe_duration(0).map(|timer| (timer,))
    };
    clock.func_wrap("subscribe-duration", move |mut store: StoreContextMut<T>, (length,): (u64,)| {
        wait(store.data_mut(), length)
    })?;
    clock.func_wrap("subscribe-instant", move |mut store: StoreContextMut<T>, (end,): (u64,)| {
        let now = store.data_mut().clocks().now()?;
        wait(store.data_mut(), end.saturating_sub(now))
    })
}

impl IsTerminal for Log {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Log {
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }

    /// Only WASI 0.3 asks for this, and it is not linked.
    fn async_stream(&self) -> Box<dyn tokio::io::AsyncWrite + Send + Sync> {
        Box::new(MemoryOutputPipe::new(0))
    }
}

impl OutputStream for Log {
    fn write(&mut self, bytes: bytes::Bytes) -> StreamResult<()> {
        self.print(&bytes).map_err(|stop| StreamError::Trap(stop.into()))
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(LARGEST_WRITE)
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for Log {
    async fn ready(&mut self) {}
}
