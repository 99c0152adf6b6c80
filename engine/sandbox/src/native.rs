//! Gets the native code of some Wasm: from this program's own file, from the cache, or by compiling it.
#![expect(unsafe_code, reason = "wasmtime cannot check native code")]

use wasmtime::component::Component;
use wasmtime::{Engine, Module, Result};

use crate::cache::Cache;
use crate::engine::Precompiled;

/// A component or a core module, with the methods that both have.
pub(crate) trait Native: Sized {
    fn compile(engine: &Engine, wasm: &[u8]) -> Result<Self>;
    fn to_code(&self) -> Result<Vec<u8>>;
    unsafe fn from_code(engine: &Engine, code: &[u8]) -> Result<Self>;
    #[cfg(target_os = "linux")]
    unsafe fn from_file(engine: &Engine, path: String) -> Result<Self>;
}

macro_rules! native {
    ($kind:ty) => {
        impl Native for $kind {
            fn compile(engine: &Engine, wasm: &[u8]) -> Result<Self> {
                Self::new(engine, wasm)
            }

            fn to_code(&self) -> Result<Vec<u8>> {
                self.serialize()
            }

            unsafe fn from_code(engine: &Engine, code: &[u8]) -> Result<Self> {
                // SAFETY: the caller's.
                unsafe { Self::deserialize(engine, code) }
            }

            #[cfg(target_os = "linux")]
            unsafe fn from_file(engine: &Engine, path: String) -> Result<Self> {
                // SAFETY: the caller's.
                unsafe { Self::deserialize_file(engine, path) }
            }
        }
    };
}

native!(Component);
native!(Module);

pub(crate) fn load<T: Native>(
    engine: &Engine,
    precompiled: Precompiled,
    cache: Option<&Cache>,
    digest: &str,
    wasm: &[u8],
) -> Result<T> {
    // SAFETY: `precompile` made the code, and it is carried in this program's own file. Or else it is from the
    // cache, whose folder is private, and whose checksum shows that these are the bytes that were put there below.
    let load = |code: &[u8]| unsafe { map(engine, code).or_else(|| T::from_code(engine, code).ok()) };
    let cached = || load(&cache?.get(digest)?);
    let filled = || load(&cache?.get_through_warden(digest)?);
    // wasmtime refuses code that does not suit this machine.
    if let Some(native) = precompiled(digest).and_then(load).or_else(cached).or_else(filled) {
        return Ok(native);
    }
    let native = T::compile(engine, wasm)?;
    if let Some(cache) = cache {
        cache.put(digest, &native.to_code()?);
    }
    Ok(native)
}

/// The kernel fills a file in memory several times as fast as wasmtime fills fresh pages with its own copy.
#[cfg(target_os = "linux")]
unsafe fn map<T: Native>(engine: &Engine, code: &[u8]) -> Option<T> {
    use std::io::Write;
    use std::os::fd::AsRawFd;
    let mut file = std::fs::File::from(rustix::fs::memfd_create("module", rustix::fs::MemfdFlags::CLOEXEC).ok()?);
    file.write_all(code).ok()?;
    // SAFETY: the caller vouches for the code, and nothing writes to the file again.
    unsafe { T::from_file(engine, format!("/proc/self/fd/{}", file.as_raw_fd())) }.ok()
}

#[cfg(not(target_os = "linux"))]
unsafe fn map<T: Native>(_: &Engine, _: &[u8]) -> Option<T> {
    None
}
