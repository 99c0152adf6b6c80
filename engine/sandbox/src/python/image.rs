//! An interpreter's memory between two requests, which any number of instances can start from.
//!
//! That is all of its state: its table never changes, and its stack is empty between requests.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use memmap2::Mmap;
use rustix::mm::{MapFlags, ProtFlags, mmap};

/// Runs of zeros this long are left as holes.
const BLOCK: usize = 64 << 10;

pub(super) struct Image {
    file: File,
    content: Mmap,
    pub size: usize,
    /// The address of the Python function that takes requests.
    pub server: u32,
}

impl Image {
    pub fn capture(memory: &[u8], server: u32) -> io::Result<Self> {
        Self::of_blocks(memory.len(), server, blocks(memory))
    }

    /// The form for the disk: the size and the server, and then each block that is not zeros, after its place.
    pub fn pack(memory: &[u8], server: u32) -> Vec<u8> {
        let mut packed = [(memory.len() as u64).to_le_bytes(), u64::from(server).to_le_bytes()].concat();
        for (place, block) in blocks(memory) {
            packed.extend_from_slice(&place.to_le_bytes());
            packed.extend_from_slice(block);
        }
        packed
    }

    pub fn unpack(packed: &[u8]) -> io::Result<Self> {
        let number = |bytes| <[u8]>::split_first_chunk(bytes).map(|(number, rest)| (u64::from_le_bytes(*number), rest));
        let (size, rest) = number(packed).ok_or(io::ErrorKind::InvalidData)?;
        let (server, rest) = number(rest).ok_or(io::ErrorKind::InvalidData)?;
        Self::of_blocks(size as usize, server as u32, rest.chunks(size_of::<u64>() + BLOCK).filter_map(number))
    }

    #[expect(unsafe_code, reason = "copying from a mapping takes no system call")]
    fn of_blocks<'a>(size: usize, server: u32, mut blocks: impl Iterator<Item = (u64, &'a [u8])>) -> io::Result<Self> {
        let file = unnamed_file()?;
        file.set_len(size as u64)?;
        blocks.try_for_each(|(place, block)| file.write_all_at(block, place))?;
        // SAFETY: the file has no name, and nothing writes to it again.
        let content = unsafe { Mmap::map(&file) }?;
        Ok(Self { file, content, size, server })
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

    /// Undoes every write to a copy. Its pages stay in place, which spares the next task most of its page faults.
    ///
    /// The kernel knows which pages have been copied. Any that it does not vouch for is restored. Those are the answer.
    pub fn restore(&self, memory: &mut [u8], page_map: &File) -> io::Result<Vec<Range<usize>>> {
        const PRESENT: u64 = 1 << 63;
        const SWAPPED: u64 = 1 << 62;
        const OF_FILE: u64 = 1 << 61;
        let page = rustix::param::page_size();
        let is_untouched = |entry: &[u8; 8]| {
            let flags = u64::from_ne_bytes(*entry) & (PRESENT | SWAPPED | OF_FILE);
            flags == 0 || flags == PRESENT | OF_FILE
        };
        // The first page shows whether the map tells the truth, which under an emulator it may not.
        memory[0] = !memory[0];
        let mut entries = vec![[0; 8]; self.size / page];
        page_map.read_exact_at(entries.as_flattened_mut(), (memory.as_ptr().addr() / page * 8) as u64)?;
        if memory.len() != self.size || is_untouched(&entries[0]) {
            return Err(io::ErrorKind::Unsupported.into());
        }
        let (mut start, mut written) = (0, Vec::new());
        for run in entries.chunk_by(|one, next| is_untouched(one) == is_untouched(next)) {
            let end = start + run.len() * page;
            if !is_untouched(&run[0]) {
                memory[start..end].copy_from_slice(&self.content[start..end]);
                written.push(start..end);
            }
            start = end;
        }
        Ok(written)
    }
}

/// Copies pages before they are touched. One that is read first and written later costs two faults, and interrupts
/// every core.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "a system call")]
pub(super) fn prepare_for_writing(pages: &mut [u8]) {
    // SAFETY: this changes no byte. Kernels before 5.14 refuse it, which costs only time.
    let _ =
        unsafe { rustix::mm::madvise(pages.as_mut_ptr().cast(), pages.len(), rustix::mm::Advice::LinuxPopulateWrite) };
}

#[cfg(not(target_os = "linux"))]
pub(super) fn prepare_for_writing(_: &mut [u8]) {}

fn blocks(memory: &[u8]) -> impl Iterator<Item = (u64, &[u8])> {
    (0..).step_by(BLOCK).zip(memory.chunks(BLOCK)).filter(|(_, block)| **block != [0; BLOCK])
}

#[cfg(target_os = "linux")]
fn unnamed_file() -> io::Result<File> {
    Ok(rustix::fs::memfd_create("python", rustix::fs::MemfdFlags::CLOEXEC)?.into())
}

#[cfg(not(target_os = "linux"))]
fn unnamed_file() -> io::Result<File> {
    tempfile::tempfile()
}
