//! A pair of named pipes that a program opens, and whose bytes calls carry in numbered pieces.
//!
//! The numbers let many calls be in flight each way, which is what keeps a slow link full.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use playbox_spelling::text_path;
use rustix::event::PollFlags;
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;

use crate::context::Context;
use crate::halt::{Describe, Outcome};
use crate::protocol::DUCT_PIECE;
use crate::{TICK, lock, wait};

/// How far the program may print ahead of the calls that read.
const BACKLOG: usize = 8 * DUCT_PIECE;

/// Dropping it closes both pipes.
pub(crate) struct Duct(Arc<Shared>);

#[derive(Default)]
struct Shared {
    printed: Mutex<Printed>,
    more: Condvar,
    room: Condvar,
    input: Mutex<Input>,
    turn: Condvar,
}

#[derive(Default)]
struct Printed {
    bytes: VecDeque<u8>,
    next_number: u64,
    ended: bool,
}

#[derive(Default)]
struct Input {
    /// Whether the program has opened its ends, or never will.
    settled: bool,
    /// It is `None` during a write, and once it is closed.
    pipe: Option<File>,
    next_number: u64,
}

impl Duct {
    /// Gives a path too. The program must open PATH.out to write, and then PATH.in to read.
    pub fn open(context: Context) -> Outcome<(Self, String)> {
        let (_, path) = crate::context::scratch_file(context)?;
        let [output, input] =
            [".out", ".in"].map(|end| PathBuf::from(text_path(&format!("{path}{end}")).into_os_string()));
        let shared = Arc::new(Shared::default());
        let start = |shared: Arc<Shared>| {
            for pipe in [&output, &input] {
                nix::unistd::mkfifo(pipe, nix::sys::stat::Mode::S_IRUSR | nix::sys::stat::Mode::S_IWUSR)?;
            }
            let printed = open(&output, OFlags::RDONLY)?;
            std::thread::Builder::new().spawn(move || {
                shared.meet(&input);
                // A second program then fails, where it would wait for ever.
                let _ = std::fs::remove_file(input);
                let _ = shared.collect(printed);
                shared.end();
            })
        };
        start(shared.clone()).describe("create", "a named pipe")?;
        Ok((Self(shared), path))
    }

    /// Waits for the next piece of output, and gives its number. After the end, every piece is empty.
    pub fn read(&self, context: Context) -> Outcome<(u64, Vec<u8>)> {
        let mut printed = lock(&self.0.printed);
        while printed.bytes.is_empty() && !printed.ended {
            context.check()?;
            printed = pause(&self.0.more, printed);
        }
        let mut piece = vec![0; printed.bytes.len().min(DUCT_PIECE)];
        printed.bytes.read_exact(&mut piece).describe("read", "a named pipe")?;
        printed.next_number += 1;
        self.0.room.notify_one();
        if !printed.bytes.is_empty() {
            self.0.more.notify_one();
        }
        Ok((printed.next_number - 1, piece))
    }

    /// Writes a piece once those before it are written. An empty one ends the input.
    pub fn write(&self, context: Context, number: u64, mut piece: &[u8]) -> Outcome<()> {
        let mut input = lock(&self.0.input);
        while !input.settled || input.next_number < number {
            context.check()?;
            input = pause(&self.0.turn, input);
        }
        let mut pipe = input.pipe.take().filter(|_| !piece.is_empty());
        drop(input);
        while let Some(open) = pipe.as_mut().filter(|_| !piece.is_empty()) {
            context.check()?;
            match open.write(piece) {
                Ok(count) => piece = &piece[count..],
                Err(error) if wait::is_transient(&error) => drop(wait::ready(&*open, PollFlags::OUT, TICK)),
                // A program need not read its input.
                Err(_) => pipe = None,
            }
        }
        let mut input = lock(&self.0.input);
        (input.pipe, input.next_number) = (pipe, number.saturating_add(1));
        self.0.turn.notify_all();
        Ok(())
    }
}

impl Drop for Duct {
    fn drop(&mut self) {
        self.0.end();
    }
}

impl Shared {
    /// Waits for the program to open its input. Only then does an output with no writer mean the end.
    fn meet(&self, path: &Path) {
        let mut rest = Duration::from_micros(200);
        let pipe = loop {
            match open(path, OFlags::WRONLY) {
                Err(Errno::NXIO | Errno::INTR) if !lock(&self.printed).ended => std::thread::sleep(rest),
                opened => break opened.ok(),
            }
            rest = TICK.min(rest + rest / 16);
        };
        *lock(&self.input) = Input { settled: true, pipe, next_number: 0 };
        self.turn.notify_all();
    }

    fn collect(&self, mut pipe: File) -> io::Result<()> {
        let mut buffer = vec![0; DUCT_PIECE];
        loop {
            let count = match pipe.read(&mut buffer) {
                Ok(0) => return Ok(()),
                Ok(count) => count,
                Err(error) if wait::is_transient(&error) => wait::ready(&pipe, PollFlags::IN, TICK).map(|_| 0)?,
                Err(error) => return Err(error),
            };
            let mut printed = lock(&self.printed);
            while printed.bytes.len() + count > BACKLOG && !printed.ended {
                printed = pause(&self.room, printed);
            }
            if printed.ended {
                return Ok(());
            } else if count > 0 {
                printed.bytes.extend(&buffer[..count]);
                self.more.notify_one();
            }
        }
    }

    fn end(&self) {
        lock(&self.printed).ended = true;
        self.more.notify_all();
    }
}

fn open(path: &Path, access: OFlags) -> rustix::io::Result<File> {
    rustix::fs::open(path, access | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty()).map(File::from)
}

fn pause<'a, T>(signal: &Condvar, held: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
    signal.wait_timeout(held, TICK).unwrap_or_else(PoisonError::into_inner).0
}
