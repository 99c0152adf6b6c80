//! A running program: feeding its input and collecting its output, on the caller's thread.

use std::collections::{BTreeMap, VecDeque};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::time::Duration;

use playbox_spelling::text_path;
use rustix::event::{PollFd, PollFlags};
use rustix::io::{Errno, ioctl_fionbio};
use rustix::process::{Signal, kill_process, kill_process_group};

use super::{Sweeper, terminal};
use crate::Cancel;
use crate::context::Context;
use crate::halt::{Describe, Outcome, fail};
use crate::launch::spawn::{EXIT_POLL, Launch, Process};
use crate::protocol::{Command, Effect, ErrorKind, Event, WHOLE_LIMIT};
use crate::wait::{self, Deadline};

/// How long a program gets between SIGTERM and SIGKILL.
const MOMENT: Duration = Duration::from_secs(1);
/// After a program's end, its children's output is read until they are silent for this long, as in Ansible. It is
/// for the `tee` in `exec > >(tee log)` to finish, and is all that a quiet daemon which holds the output costs.
const LINGER: Duration = Duration::from_secs(1);
/// A daemon that is never silent does not keep the task longer than this.
const LONGEST_LINGER: Duration = Duration::from_secs(10);
/// A program that has run this long gets a sweeper. The many that are quicker don't pay for one.
const UNSWEPT: Duration = Duration::from_millis(100);

/// Dropping it stops the program, unless it is uninterruptible, or is spared and the agent is closing.
pub(crate) struct Program {
    pub name: String,
    process: Process,
    pid: i32,
    watch: Option<OwnedFd>,
    stdin: Option<File>,
    input: VecDeque<u8>,
    input_ended: bool,
    /// Its output and its errors, until each ends.
    outputs: [Option<File>; 2],
    on_terminal: bool,
    events: VecDeque<Event>,
    timeout: Deadline,
    grace: Option<Duration>,
    /// Set once it has ended.
    linger: Option<Deadline>,
    last_linger: Deadline,
    /// Kept for its `Drop`.
    _drain: Option<Drain>,
    sweeper_due: Deadline,
    sweeper: Option<Sweeper>,
    /// Whether it outlives the agent.
    spared: bool,
    /// Whether it also outlives a task that is cancelled.
    is_uninterruptible: bool,
    closing: Cancel,
}

impl Program {
    pub fn start(context: Context, mut command: Command) -> Outcome<Self> {
        let Some(name) = command.arguments.first().cloned() else {
            return fail(ErrorKind::Invalid, "The command names no program");
        };
        let launch = launch(context, &command, &name)?;
        // A job's time limit holds for any program.
        let is_uninterruptible =
            context.settings.uninterruptible && command.effect == Effect::Changes && !context.settings.detached;
        let detached = context.settings.detached || is_uninterruptible;
        let (process, stdin, outputs, drain) = if let Some(settings) = command.terminal {
            let (process, keyboard, screen) = terminal::start(launch, settings).describe("run", &name)?;
            (process, keyboard, [Some(screen), None], None)
        } else {
            let output = || pipe().describe("run", &name);
            let ((stdout, their_stdout), (stderr, their_stderr)) = (output()?, output()?);
            let drain = detached.then(|| Drain::start(&stdout, &stderr)).transpose().describe("run", "/bin/sh")?;
            let (their_stdin, stdin) = pipe().describe("run", &name)?;
            ioctl_fionbio(&stdin, true).describe("run", &name)?;
            let sink = |pipe, is_discarded| match is_discarded {
                true => File::options().write(true).open("/dev/null").describe("open", "/dev/null"),
                false => Ok(pipe),
            };
            let their_stdout = sink(their_stdout, command.discards[0])?;
            let their_stderr = sink(their_stderr, command.discards[1])?;
            let errors = if command.merges_errors { &their_stdout } else { &their_stderr };
            let streams = [their_stdin.as_fd(), their_stdout.as_fd(), errors.as_fd()];
            (launch.start(streams).describe("run", &name)?, stdin, [Some(stdout), Some(stderr)], drain)
        };
        Ok(Self {
            name,
            watch: process.watch(),
            pid: process.group().map_or(0, |pid| pid.as_raw_nonzero().get()),
            process,
            stdin: Some(stdin),
            input: std::mem::take(&mut command.stdin).into(),
            input_ended: false,
            outputs,
            on_terminal: command.terminal.is_some(),
            events: VecDeque::new(),
            timeout: Deadline::from_timeout(command.timeout),
            grace: command.grace.map(Duration::from_millis),
            linger: None,
            last_linger: Deadline::NEVER,
            _drain: drain,
            sweeper_due: Deadline::after(UNSWEPT),
            sweeper: None,
            spared: detached,
            is_uninterruptible,
            closing: context.host.closing.clone(),
        }
        .fed())
    }

    pub fn is_running(&mut self) -> bool {
        self.process.status().is_none()
    }

    pub fn pid(&self) -> i32 {
        self.pid
    }

    /// A negative number is for its whole group. One that has ended is left alone.
    pub fn signal(&mut self, number: i32) -> Outcome<()> {
        let signal =
            Signal::from_named_raw(number.saturating_abs()).ok_or(Errno::INVAL).describe("signal", &self.name)?;
        let kill = if number < 0 { kill_process_group } else { kill_process };
        self.process.group().map_or(Ok(()), |pid| kill(pid, signal)).describe("signal", &self.name)
    }

    /// Lets it go on after it is dropped.
    pub fn release(&mut self) -> Outcome<()> {
        if let Some(any) = self.outputs.iter().flatten().next() {
            let [stdout, stderr] = self.outputs.each_ref().map(|output| output.as_ref().unwrap_or(any));
            self._drain = Some(Drain::start(stdout, stderr).describe("run", "/bin/sh")?);
        }
        self.spare(true);
        self.is_uninterruptible = true;
        Ok(())
    }

    /// Says whether it outlives the agent from now on.
    pub fn spare(&mut self, spared: bool) {
        (self.spared, self.sweeper, self.sweeper_due) = (spared, None, Deadline::after(UNSWEPT));
    }

    /// Has it stopped even if this process is killed. A machine with no room for a shell goes without.
    fn arrange_sweeper(&mut self, signal: &str) {
        let patience = self.grace.unwrap_or(MOMENT);
        self.sweeper = self.process.group().and_then(|group| Sweeper::of_group(group, signal, patience).ok());
        self.sweeper_due = Deadline::NEVER;
    }

    fn fed(mut self) -> Self {
        self.feed();
        self
    }

    /// Queues input. What does not fit in the pipe at once is sent while output is awaited.
    pub fn write(&mut self, input: &[u8], close: bool) -> Outcome<()> {
        if self.stdin.is_none() && !input.is_empty() {
            return Err(Errno::PIPE).describe("write to", &self.name);
        }
        if !input.is_empty() && self.input.len() + input.len() > WHOLE_LIMIT {
            return fail(ErrorKind::TooLarge, format!("{} has left more than 256 MiB of input unread", self.name));
        }
        self.input.extend(input);
        self.input_ended |= close;
        self.feed();
        Ok(())
    }

    fn feed(&mut self) {
        while let Some(stdin) = &mut self.stdin
            && !self.input.is_empty()
        {
            match stdin.write(self.input.as_slices().0) {
                Ok(count) => drop(self.input.drain(..count)),
                Err(error) if wait::is_transient(&error) => return,
                // A program need not read its input.
                Err(_) => (self.stdin, self.input) = (None, VecDeque::new()),
            }
        }
        if self.input_ended {
            self.stdin = None;
        }
    }

    /// What the program does next, or `None` if the deadline comes first.
    pub fn next(&mut self, context: Context, deadline: Deadline) -> Outcome<Option<Event>> {
        let mut waited = false;
        loop {
            if context.cancel.is_cancelled() {
                self.spared = false;
            }
            context.check()?;
            if let Some(event) = self.events.pop_front() {
                return Ok(Some(event));
            }
            if self.linger.is_some() && self.outputs.iter().all(Option::is_none) {
                return Ok(self.process.status().map(Event::Exited));
            }
            if self.linger.is_none() && self.timeout.passed() {
                self.stop();
                return fail(ErrorKind::TimedOut, format!("{} ran out of time, and was stopped", self.name));
            }
            if waited && deadline.passed() {
                return Ok(None);
            }
            let longest = deadline.within(self.linger.unwrap_or(self.timeout).within(context.cancel.tick()));
            self.advance(longest).describe("read the output of", &self.name)?;
            waited = true;
        }
    }

    /// Waits at most `longest` for something to happen, and takes note of it.
    fn advance(&mut self, longest: Duration) -> io::Result<()> {
        let ready = self.wait(longest)?;
        self.feed();
        if self.linger.is_some() && ready.contains(&true) {
            self.linger = Some(Deadline::after(self.last_linger.within(LINGER)));
        }
        let last_chance = self.linger.is_some_and(Deadline::passed);
        for index in (0..2).filter(|index| ready[*index] || last_chance) {
            let Some(output) = &mut self.outputs[index] else { continue };
            let (bytes, ended) = if self.on_terminal { terminal::read(output)? } else { read_pipe(output)? };
            if ended || last_chance {
                self.outputs[index] = None;
            }
            if !bytes.is_empty() {
                self.events.push_back(if index == 0 { Event::Stdout(bytes) } else { Event::Stderr(bytes) });
            }
        }
        if self.linger.is_none() && self.process.status().is_some() {
            (self.linger, self.sweeper) = (Some(Deadline::after(LINGER)), None);
            self.last_linger = Deadline::after(LONGEST_LINGER);
        } else if !self.spared && self.sweeper_due.passed() {
            self.arrange_sweeper(if self.grace.is_some() { "INT" } else { "TERM" });
        }
        Ok(())
    }

    /// Says which of the outputs can be read.
    fn wait(&self, mut longest: Duration) -> io::Result<[bool; 2]> {
        let pipes = self.outputs.each_ref().map(Option::as_ref);
        let mut descriptors: Vec<_> = pipes.iter().flatten().map(|pipe| PollFd::new(*pipe, PollFlags::IN)).collect();
        match &self.watch {
            _ if self.linger.is_some() => {}
            Some(watch) => descriptors.push(PollFd::new(watch, PollFlags::IN)),
            None if descriptors.is_empty() => longest = longest.min(EXIT_POLL),
            None => {}
        }
        descriptors.extend(
            self.stdin.iter().filter(|_| !self.input.is_empty()).map(|stdin| PollFd::new(stdin, PollFlags::OUT)),
        );
        wait::poll(&mut descriptors, longest)?;
        let mut results = descriptors.iter().map(|descriptor| !descriptor.revents().is_empty());
        Ok(pipes.map(|pipe| pipe.is_some() && results.next() == Some(true)))
    }

    fn stop(&mut self) {
        let (signal, patience) = self.grace.map_or((Signal::TERM, MOMENT), |grace| (Signal::INT, grace));
        self.stdin = None;
        // Terraform takes a second signal as the order to drop its state.
        self.arrange_sweeper("0");
        let outputs = &self.outputs;
        // Its output is drained, so that it is not blocked while it cleans up.
        self.process.stop(signal, patience, || {
            for output in outputs.iter().flatten() {
                let waiting = rustix::io::ioctl_fionread(output).unwrap_or(0);
                let _ = io::copy(&mut output.take(waiting), &mut io::sink());
            }
            std::thread::sleep(EXIT_POLL);
        });
        self.sweeper = None;
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let goes_on = self.is_uninterruptible || (self.spared && self.closing.is_cancelled());
        if !goes_on {
            self.stop();
        }
    }
}

/// A shell that shares a detached program's pipes, and starts discarding their contents when we let go,
/// however that comes about. Otherwise the program would die of SIGPIPE at its next line of output.
struct Drain {
    lifeline: Option<File>,
    shell: Process,
}

impl Drain {
    fn start(stdout: &File, stderr: &File) -> io::Result<Self> {
        let (theirs, lifeline) = pipe()?;
        let launch = Launch::inheriting(["/bin/sh", "-c", "read -r line; cat <&1 >/dev/null & cat <&2 >/dev/null &"])?;
        let shell =
            Launch { directory: Some("/".into()), ..launch }.start([theirs.as_fd(), stdout.as_fd(), stderr.as_fd()])?;
        Ok(Self { lifeline: Some(lifeline), shell })
    }
}

impl Drop for Drain {
    fn drop(&mut self) {
        self.lifeline = None;
        self.shell.wait(Deadline::after(MOMENT));
    }
}

fn launch(context: Context, command: &Command, name: &str) -> Outcome<Launch> {
    let home = &context.host.directory;
    let directory = match &command.directory {
        Some(asked) => {
            let directory = home.join(text_path(asked).into_os_string());
            // Checked apart, since a failed start does not say whether the folder or the program is at fault.
            rustix::fs::access(directory.join("."), rustix::fs::Access::EXEC_OK).describe("enter the folder", asked)?;
            Some(directory)
        }
        None if rustix::fs::access(home, rustix::fs::Access::EXEC_OK).is_ok() => Some(home.clone()),
        // After `become`, the user may be in a folder that it cannot enter, where `git` and `find` fail.
        // In an empty one, a relative path can harm nothing.
        None => crate::context::scratch(context).ok().map(|scratch| text_path(&scratch).into_os_string().into()),
    };
    let program =
        if name.contains('/') { Some(text_path(name).into_os_string().into()) } else { super::search(context, name) };
    let program = program.ok_or(Errno::NOENT).describe("run", name)?;
    let layers = context.host.info.environment.iter().chain(&context.settings.environment).chain(&command.environment);
    let mut variables: BTreeMap<_, _> = layers.map(|(name, value)| (name.as_str(), value.as_str())).collect();
    super::locale::prefer_utf8(&mut variables);
    variables.retain(|name, _| !command.unset.iter().any(|unset| unset == name));
    if let Some(name) = variables.keys().find(|name| name.contains('=')) {
        return fail(ErrorKind::Invalid, format!("`{name}` cannot be the name of an environment variable"));
    }
    let environment = variables
        .into_iter()
        .map(|(name, value)| (text_path(name).into_os_string(), text_path(value).into_os_string()))
        .collect();
    let mut launch = Launch {
        program,
        arguments: command.arguments.iter().map(|argument| text_path(argument).into_os_string()).collect(),
        environment,
        directory,
    };
    if let Some(umask) = command.umask {
        // A umask belongs to the whole process, so a shell sets it and becomes the program.
        let script = format!("umask {:03o} && exec \"$0\" \"$@\"", umask & 0o777);
        let program = std::mem::replace(&mut launch.program, "/bin/sh".into());
        launch.arguments.splice(..1, ["sh".into(), "-c".into(), script.into(), OsString::from(program)]);
    }
    Ok(launch)
}

/// Everything that a pipe holds, so that nothing printed before the end is lost, and whether it has ended.
fn read_pipe(pipe: &mut File) -> io::Result<(Vec<u8>, bool)> {
    let waiting = rustix::io::ioctl_fionread(&*pipe)?;
    let mut bytes = Vec::with_capacity(waiting as usize);
    let count = pipe.take(waiting).read_to_end(&mut bytes)?;
    Ok((bytes, count == 0))
}

/// The ends to read and to write.
fn pipe() -> io::Result<(File, File)> {
    io::pipe().map(|(reader, writer)| (OwnedFd::from(reader).into(), OwnedFd::from(writer).into()))
}
