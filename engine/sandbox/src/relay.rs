//! Runs a program on one machine, and joins its remote shell to a program on another.
//!
//! Both are ordinary programs to their agents, so policies, the audit log and cancelling treat them as any other.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::sync::OnceLock;
use std::thread::Scope;
use std::time::Duration;

use playbox_agent::wait::Deadline;
use playbox_transport::protocol::{Command, Error, ErrorKind, Handle, Output};
use playbox_transport::{Answer, Cancel, Failure, Session};

/// How many pieces are on their way at once, in each direction. Together they make a window as wide as OpenSSH's.
const LANES: usize = 8;

/// No system starts a program with more than this in one argument.
const LONGEST_TEXT: usize = 1 << 20;

/// How much of the errors of the host's program are passed on, from their end.
const MOST_ERRORS: usize = 128 << 10;

/// How long the host's program gets to say why, once the origin's has failed.
const LAST_WORDS: Duration = Duration::from_secs(2);

/// The script is in a variable, to keep it out of what programs print about their remote shell.
const REMOTE_SHELL: &str = r#"/bin/sh -c 'eval "$PLAYBOX_RELAY"' relay"#;

/// Sends its words through one duct and gets the status back by it. The other carries the stream.
const SCRIPT: &str = r#"exec 3>"$PLAYBOX_STREAM.out" 4<"$PLAYBOX_STREAM.in" 7<&0 </dev/null
exec 5>"$PLAYBOX_CONTROL.out" 6<"$PLAYBOX_CONTROL.in"
[ "$1" = -l ] && shift 2
shift
printf %s "$*" >&5
exec 5>&-
PATH=$PATH:/usr/bin:/bin
cat <&7 >&3 2>/dev/null 4<&- 6<&- &
exec 3>&- 7<&-
cat <&4 2>/dev/null
exec 4<&-
read -r status <&6
kill $! 2>/dev/null
exit "${status:-255}""#;

const HOST_SCRIPT: &str = r#"exec "$1" -c "$2" >"$0.out" <"$0.in""#;

/// One run of a program and of its counterpart. The sessions end with `cancel`, which is theirs alone.
pub(crate) struct Relay<'a> {
    pub origin: &'a Session,
    pub host: &'a Session,
    pub cancel: &'a Cancel,
    /// The shell that reads the text on the host.
    pub shell: &'a str,
    pub admits: &'a (dyn Fn(&str) -> bool + Sync),
}

/// What ends a relay early.
enum Fault {
    Failure(Failure),
    Error(Error),
}

fn settled<T>(answer: Answer<T>) -> Result<T, Fault> {
    answer.map_err(Fault::Failure)?.map_err(Fault::Error)
}

fn run_one(session: &Session, command: Command) -> Result<Output, Fault> {
    settled(session.run(vec![command], None).map(|mut outputs| outputs.remove(0)))
}

/// The threads of a relay. The first to fail, or the end of the origin's program, ends them all.
#[derive(Clone, Copy)]
struct Workers<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    cancel: &'env Cancel,
    outcome: &'env OnceLock<Result<Output, Fault>>,
}

impl<'scope> Workers<'scope, '_> {
    fn finish(self, outcome: Result<Output, Fault>) {
        let _ = self.outcome.set(outcome);
        self.cancel.cancel();
    }

    fn start(self, work: impl FnOnce() -> Result<(), Fault> + Send + 'scope) {
        let watched = move || work().unwrap_or_else(|fault| self.finish(Err(fault)));
        if let Err(error) = std::thread::Builder::new().name("relay".into()).spawn_scoped(self.scope, watched) {
            self.finish(Err(Fault::Error(Error::from_io("start a thread on the controller", error))));
        }
    }
}

impl Relay<'_> {
    /// `variable` tells the program of its remote shell.
    pub fn run(&self, mut command: Command, variable: String) -> Answer<Output> {
        let (outcome, errors) = (OnceLock::new(), &OnceLock::new());
        std::thread::scope(|scope| {
            let workers = Workers { scope, cancel: self.cancel, outcome: &outcome };
            let run = || {
                let (stream, stream_path) = settled(self.origin.duct_open())?;
                let (control, control_path) = settled(self.origin.duct_open())?;
                command.environment.extend([
                    (variable, REMOTE_SHELL.to_owned()),
                    ("PLAYBOX_RELAY".to_owned(), SCRIPT.to_owned()),
                    ("PLAYBOX_STREAM".to_owned(), stream_path),
                    ("PLAYBOX_CONTROL".to_owned(), control_path),
                ]);
                let counterpart = Command { effect: command.effect, ..Command::default() };
                workers.start(move || self.serve(workers, stream, control, counterpart, errors));
                let mut output = run_one(self.origin, command)?;
                let deadline = Deadline::after(LAST_WORDS);
                while output.status != 0 && errors.get().is_none() && !deadline.passed() {
                    self.cancel.sleep(Duration::from_millis(5)).map_err(|ended| Fault::Failure(ended.into()))?;
                }
                output.stderr.splice(..0, errors.get().into_iter().flatten().copied());
                Ok(output)
            };
            workers.finish(run());
        });
        match outcome.into_inner().unwrap_or(Err(Fault::Failure(Failure::Cancelled))) {
            Ok(output) => Ok(Ok(output)),
            Err(Fault::Error(error)) => Ok(Err(error)),
            Err(Fault::Failure(failure)) => Err(failure),
        }
    }

    /// Does what the remote shell asks.
    fn serve<'scope>(
        &'scope self,
        workers: Workers<'scope, '_>,
        stream: Handle,
        control: Handle,
        counterpart: Command,
        errors: &OnceLock<Vec<u8>>,
    ) -> Result<(), Fault> {
        let (far, path) = settled(self.host.duct_open())?;
        let text = self.shell_text(control)?;
        for _ in 0..LANES {
            workers.start(move || carry((self.origin, stream), (self.host, far)));
            workers.start(move || carry((self.host, far), (self.origin, stream)));
        }
        let arguments = ["/bin/sh", "-c", HOST_SCRIPT, &path, self.shell, &text].map(str::to_owned).into();
        let Output { status, stderr, .. } = run_one(self.host, Command { arguments, ..counterpart })?;
        // As with ssh, which has one status for a program that a signal ended.
        let status = format!("{}\n", u8::try_from(status).unwrap_or(255));
        errors.get_or_init(|| stderr[stderr.len().saturating_sub(MOST_ERRORS)..].to_vec());
        workers.start(move || settled(self.origin.duct_write(control, 1, Vec::new())));
        settled(self.origin.duct_write(control, 0, status.into_bytes()))
    }

    fn shell_text(&self, control: Handle) -> Result<String, Fault> {
        let mut bytes = Vec::new();
        while bytes.len() <= LONGEST_TEXT {
            let (_, piece) = settled(self.origin.duct_read(control))?;
            if piece.is_empty() {
                break;
            }
            bytes.extend(piece);
        }
        let text = playbox_spelling::path_text(OsStr::from_bytes(&bytes));
        if bytes.len() <= LONGEST_TEXT && (self.admits)(&text) {
            return Ok(text);
        }
        let shown: String = text.chars().take(500).collect();
        let message = format!("The remote shell was asked for more than the task's own program: {shown:?}");
        Err(Fault::Error(Error::new(ErrorKind::PermissionDenied, message)))
    }
}

/// One lane. The agents number the pieces and put them back in order, so lanes need know nothing of each other.
fn carry((source, from): (&Session, Handle), (sink, to): (&Session, Handle)) -> Result<(), Fault> {
    loop {
        let (number, piece) = settled(source.duct_read(from))?;
        let ended = piece.is_empty();
        settled(sink.duct_write(to, number, piece))?;
        if ended {
            return Ok(());
        }
    }
}

/// Whether a shell would find only arguments in `text`: no second command, redirection or substitution.
pub(crate) fn is_plain_words(text: &str) -> bool {
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        // Quotes could hide a backslash from the shell, and so free what seems to be escaped.
        if ";&|<>()`$'\"\n".contains(character) || character == '\\' && characters.next().is_none() {
            return false;
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::is_plain_words;

    #[test]
    fn plain_words_start_no_second_program() {
        assert!(is_plain_words(r"-logDtprze.iLsfxCIvu --log-format=%i . /srv/it\'s\ a\;b/*.txt"));
        for text in ["a; id", "a && id", "a | id", "a\nid", "$(id)", "`id`", "a >b", "<(id)", r"'\';id", r"a\\;id"] {
            assert!(!is_plain_words(text), "{text}");
        }
    }
}
