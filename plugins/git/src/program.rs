//! How git is started: its program, login, SSH options and umask.

use playbox_sdk::process::{self, Command, Output};
use playbox_sdk::types::Effect;
use playbox_sdk::{Result, Task, env, fail, http};

use crate::Arguments;

/// Answers git's questions from the environment, which other users cannot read.
const HELPER: &str =
    r#"!answer() { printf 'username=%s\npassword=%s\n' "$PLAYBOX_GIT_USER" "$PLAYBOX_GIT_PASSWORD"; }; answer"#;

pub struct Git {
    start: Command,
    /// The repository's address, without its login.
    pub url: String,
    /// The checkout.
    pub folder: String,
}

impl Git {
    pub fn new(task: &mut Task, arguments: &Arguments) -> Result<Self> {
        let program = match arguments.executable.as_deref() {
            Some(program) if !program.is_empty() => process::split("executable", program)?,
            _ => vec!["git".to_owned()],
        };
        let mut start = Command { arguments: program, ..Command::observing("") }.untranslated();
        // Without the second, `git status` would write the index, even in check mode.
        start = start.variable("GIT_TERMINAL_PROMPT", "0").variable("GIT_OPTIONAL_LOCKS", "0");
        if let Some(umask) = &arguments.umask {
            let Ok(bits) = u32::from_str_radix(umask, 8) else {
                fail!(parameter: "umask", "umask must be an octal integer")
            };
            start.umask = Some(bits);
        }
        if let Some(ssh) = ssh_command(arguments) {
            start = start.variable("GIT_SSH_COMMAND", ssh);
        }
        let (url, login) = match arguments.repo.as_str() {
            web if web.starts_with("http://") || web.starts_with("https://") => http::split_login(web),
            // Git pays no heed to `--depth` with a plain path.
            path if path.starts_with('/') => (format!("file://{path}"), None),
            other => (other.to_owned(), None),
        };
        if let Some(http::Login { user, password }) = login {
            if password.iter().chain([&user]).any(|text| text.contains(['\n', '\r', '\0'])) {
                fail!(parameter: "repo", "the login in `repo` has a line break");
            }
            let setting = format!("credential.{}.helper=", http::origin(&url));
            if let Some(password) = &password {
                task.mask(password);
                // An empty helper sets the host's own aside, so that they neither answer first nor store this login.
                start = start.arguments(["-c", &setting]);
            }
            start = start.arguments(["-c", &(setting + HELPER)]).variable("PLAYBOX_GIT_USER", user);
            start = start.variable("PLAYBOX_GIT_PASSWORD", password.unwrap_or_default());
        }
        Ok(Self { start, url, folder: arguments.dest.clone().unwrap_or_default() })
    }

    /// A command that only looks, and needs no checkout.
    pub fn outside(&self, words: &[&str]) -> Command {
        self.start.clone().arguments(words.iter().copied())
    }

    /// A command that only looks at the checkout.
    pub fn ask(&self, words: &[&str]) -> Command {
        self.outside(words).directory(&self.folder)
    }

    pub fn change(&self, words: &[&str]) -> Command {
        Command { effect: Effect::Changes, ..self.ask(words) }
    }
}

fn ssh_command(arguments: &Arguments) -> Option<String> {
    let mut options = Vec::from_iter(arguments.ssh_opts.clone().filter(|options| !options.is_empty()));
    if let Some(key) = arguments.key_file.as_ref().filter(|key| !key.is_empty()) {
        options.push(format!("-i {} -o IdentitiesOnly=yes", process::quote(key)));
    }
    options.extend(arguments.accept_hostkey.then(|| "-o StrictHostKeyChecking=no".to_owned()));
    options.extend(arguments.accept_newhostkey.then(|| "-o StrictHostKeyChecking=accept-new".to_owned()));
    if options.is_empty() {
        return None;
    }
    let program = env::get("GIT_SSH_COMMAND").or_else(|| env::get("GIT_SSH").map(|path| process::quote(&path).into()));
    Some(format!("{} {} -o BatchMode=yes", program.as_deref().unwrap_or("ssh"), options.join(" ")))
}

/// Runs commands in one round trip.
pub fn run<const COUNT: usize>(commands: [Command; COUNT]) -> Result<[Output; COUNT]> {
    let outputs = process::run(&commands).into_iter().collect::<std::result::Result<Vec<_>, _>>()?;
    outputs.try_into().map_err(|_| "the host did not answer".into())
}

/// What a command printed, if it succeeded and printed anything.
pub fn printed(output: &Output) -> Option<String> {
    Some(output.stdout_text().trim_end().to_owned()).filter(|text| output.succeeded() && !text.is_empty())
}

/// What a command printed. If it failed, so does the task, saying what could not be done.
pub fn require(task: &mut Task, output: &Output, deed: &str) -> Result<String> {
    if !output.succeeded() {
        task.set_output(output);
        fail!("Failed to {deed}: {}", output.stderr_text().trim());
    }
    Ok(printed(output).unwrap_or_default())
}
