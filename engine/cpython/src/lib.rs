//! CPython 3.14 for WASI, which the build script links into one module, and its standard library as bytecode.

/// The code alone. Its memory starts empty, so that an instance costs little and can be given any image.
pub static WASM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/python.wasm"));

/// The SHA-256 of [`WASM`], in hexadecimal.
pub const DIGEST: &str = env!("DIGEST");

/// What an interpreter's memory must hold before it boots, from [`DATA_START`] on. The stack is below.
pub static DATA: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/data"));
pub const DATA_START: usize = include!(concat!(env!("OUT_DIR"), "/data_start.rs"));

/// The terms under which CPython is passed on.
pub const LICENSE: &str = include_str!(concat!(env!("OUT_DIR"), "/LICENSE.txt"));

static BYTECODE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/bytecode"));

/// A sorted line for each file: its path, and its start and end in [`BYTECODE`]. As text, it needs no relocating at start.
static INDEX: &str = include_str!(concat!(env!("OUT_DIR"), "/index"));

/// The files of the standard library, such as `json/__init__.py`, each with its marshalled code.
pub fn standard_library() -> impl Iterator<Item = (&'static str, &'static [u8])> {
    INDEX.lines().filter_map(|line| {
        let mut words = line.split(' ');
        let (path, start, end) = (words.next()?, words.next()?.parse().ok()?, words.next()?.parse().ok()?);
        Some((path, BYTECODE.get(start..end)?))
    })
}
