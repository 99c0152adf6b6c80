//! An interpreter's memory between two requests, which any number of instances can start from.
//!
//! That is all of its state: its table never changes, and its stack is empty between requests.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use rustix::mm::{MapFlags, ProtFlags, mmap};

/// Runs of zeros this long are left as holes.
const BLOCK: usize = 64 << 10;

pub(super) struct Image {
    file: File,
    pub size: usize,
    /// The address of the Python function that takes requests.
    pub server: u32,
}

impl Image {
    pub fn capture(memory: &[u8], server: u32) -> io::Result<Self> {
        let file = unnamed_file()?;
        file.set_len(memory.len() as u64)?;
        for (index, block) in memory.chunks(BLOCK).enumerate().filter(|(_, block)| **block != [0; BLOCK]) {
            file.write_all_at(block, (index * BLOCK) as u64)?;
        }
        Ok(Self { file, size: memory.len(), server })
    }

    /// Makes `memory` a private copy. A page is only really copied when it is written.
    #[expect(unsafe_code, reason = "wasmtime maps images only from a module's own data")]
    pub fn lay_over(&self, memory: &mut [u8]) -> io::Result<()> {
        let (start, size) = (memory[..self.size].as_mut_ptr().cast(), self.size);
        let (access, flags) = (ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE | MapFlags::FIXED);
        // SAFETY: the range is borrowed exclusively, and stays readable and writable. It is part of a mapping that
        // wasmtime made for one instance and unmaps whole. Nothing writes to the file again.
        unsafe { mmap(start, size, access, flags, &self.file, 0) }?;
        Ok(())
    }
}

#[cfg(target_os = "linux")]
fn unnamed_file() -> io::Result<File> {
    Ok(rustix::fs::memfd_create("python", rustix::fs::MemfdFlags::CLOEXEC)?.into())
}

#[cfg(not(target_os = "linux"))]
fn unnamed_file() -> io::Result<File> {
    tempfile::tempfile()
}
