//! Programs on the task's machine.

use std::borrow::Cow;

use crate::bindings::playbox::module::process as wit;
pub use crate::bindings::playbox::module::process::{Child, Command, Event, Output};
use crate::types::{Effect, Error};
use crate::{Failure, Result, Task};

impl Command {
    /// A program that only looks, and so may run in check mode.
    pub fn observing(program: impl Into<String>) -> Self {
        Self {
            arguments: vec![program.into()],
            directory: None,
            environment: Vec::new(),
            stdin: Vec::new(),
            umask: None,
            timeout: None,
            grace: None,
            effect: Effect::Observes,
        }
    }

    /// A program that changes the machine. Give it to [`Task::run`].
    pub fn changing(program: impl Into<String>) -> Self {
        Self { effect: Effect::Changes, ..Self::observing(program) }
    }

    pub fn argument(mut self, argument: impl Into<String>) -> Self {
        self.arguments.push(argument.into());
        self
    }

    pub fn arguments(mut self, arguments: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// Adds `flag` if `wanted`.
    pub fn flag(self, flag: &str, wanted: bool) -> Self {
        if wanted { self.argument(flag) } else { self }
    }

    /// Adds `flag` and its value, if there is a value.
    pub fn option(self, flag: &str, value: Option<impl ToString>) -> Self {
        match value {
            Some(value) => self.argument(flag).argument(value.to_string()),
            None => self,
        }
    }

    /// Adds `--` and then the user's values, so that one which begins with `-` is not an option.
    pub fn operands(self, operands: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.argument("--").arguments(operands)
    }

    pub fn variable(mut self, name: &str, value: impl Into<String>) -> Self {
        self.environment.push((name.to_owned(), value.into()));
        self
    }

    /// Asks for output in English, to parse it.
    pub fn untranslated(self) -> Self {
        self.variable("LC_ALL", "C.UTF-8").variable("LANGUAGE", "C")
    }

    pub fn directory(self, directory: impl Into<String>) -> Self {
        Self { directory: Some(directory.into()), ..self }
    }

    pub fn stdin(self, input: impl Into<Vec<u8>>) -> Self {
        Self { stdin: input.into(), ..self }
    }

    /// Runs the program. Any exit status is a success here.
    pub fn output(&self) -> std::result::Result<Output, Error> {
        run(std::slice::from_ref(self)).pop().expect("one result for each command")
    }

    /// Puts a request to the program, which the machine keeps running for later tasks.
    pub fn consult(&self, request: &[u8]) -> std::result::Result<Output, Error> {
        wit::consult(self, request)
    }

    /// Runs a program that must succeed, for what it prints.
    pub fn text(&self) -> Result<String> {
        Ok(Task::default().require(self)?.stdout_text().into_owned())
    }

    /// The command as a shell would need it spelled, for messages.
    pub fn display(&self) -> String {
        join(&self.arguments)
    }
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.status == 0
    }

    pub fn stdout_text(&self) -> Cow<'_, str> {
        crate::spelling::text(&self.stdout)
    }

    pub fn stderr_text(&self) -> Cow<'_, str> {
        crate::spelling::text(&self.stderr)
    }
}

impl Task {
    /// Reports the task as changed, and unless in check mode, runs the program, which must succeed.
    pub fn run(&mut self, command: &Command) -> Result<Option<Output>> {
        self.change(|task| task.require(command))
    }

    /// Runs a program that must succeed. If it does not, its status and output go in the result.
    pub fn require(&mut self, command: &Command) -> Result<Output> {
        let output = command.output()?;
        if output.succeeded() {
            return Ok(output);
        }
        self.set_output(&output);
        let said = if output.stderr.is_empty() { output.stdout_text() } else { output.stderr_text() };
        // The arguments are left out, as they may hold a secret that the module derived.
        Err(Failure::new(format!("{} failed with status {}: {}", command.arguments[0], output.status, said.trim())))
    }

    /// Sets `rc`, `stdout` and `stderr`. The engine adds `stdout_lines` and `stderr_lines`.
    pub fn set_output(&mut self, output: &Output) {
        self.set("rc", output.status);
        self.set("stdout", output.stdout_text());
        self.set("stderr", output.stderr_text());
    }
}

/// Runs several programs, in order, in one round trip.
pub fn run(commands: &[Command]) -> Vec<std::result::Result<Output, Error>> {
    wit::run(commands)
}

/// Where each program is, in one round trip.
pub fn find<const COUNT: usize>(programs: [&str; COUNT]) -> [Option<String>; COUNT] {
    let mut found = wit::find(&programs.map(str::to_owned)).into_iter();
    std::array::from_fn(|_| found.next().flatten())
}

/// Refuses a value that a program would take for an option, where [`Command::operands`] cannot be used.
pub fn refuse_option(parameter: &str, value: &str) -> Result {
    match value.starts_with('-') {
        true => Err(Failure::of(parameter, format!("`{parameter}` cannot begin with `-`: {value}"))),
        false => Ok(()),
    }
}

/// Splits a parameter's text into words as a shell would, without running one.
pub fn split(parameter: &str, text: &str) -> Result<Vec<String>> {
    let (mut words, mut word) = (Vec::new(), None::<String>);
    let mut open = None;
    let mut characters = text.chars();
    let unfinished = |problem| Failure::of(parameter, format!("Invalid command syntax in `{parameter}`: {problem}"));
    // Unlike the `shlex` crate, and like Python's, this takes `#` and backslash-newline literally.
    while let Some(character) = characters.next() {
        match (character, open) {
            (' ' | '\t' | '\r' | '\n', None) => words.extend(word.take()),
            ('\'' | '"', None) => {
                open = Some(character);
                word.get_or_insert_default();
            }
            (_, Some(quote)) if character == quote => open = None,
            ('\\', None | Some('"')) => {
                let escaped = characters.next().ok_or_else(|| unfinished("it ends in a backslash"))?;
                let kept = (open.is_some() && !matches!(escaped, '"' | '\\')).then_some('\\');
                word.get_or_insert_default().extend(kept.into_iter().chain([escaped]));
            }
            _ => word.get_or_insert_default().push(character),
        }
    }
    match open {
        Some(_) => Err(unfinished("a quote is not closed")),
        None => Ok(words.into_iter().chain(word).collect()),
    }
}

/// Spells words so that a shell reads them back unchanged.
pub fn join(words: &[String]) -> String {
    words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ")
}

/// Spells a word so that a shell reads it back unchanged.
pub fn quote(word: &str) -> Cow<'_, str> {
    let plain = |character: char| character.is_ascii_alphanumeric() || "@%+=:,./-_".contains(character);
    match !word.is_empty() && word.chars().all(plain) {
        true => word.into(),
        false => format!("'{}'", word.replace('\'', r#"'"'"'"#)).into(),
    }
}
