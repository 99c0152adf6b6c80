//! Tells a user who asks for detail how ssh is run, and what it says.

use playbox_agent::remote::{Peer, Stall};
use playbox_context::Secrets;

pub(crate) struct Trace<'a> {
    pub tell: &'a dyn Fn(&str),
    pub host: &'a str,
    pub secrets: &'a Secrets,
}

impl Trace<'_> {
    pub fn note(&self, text: &str) {
        (self.tell)(&format!("<{}> SSH: {text}", self.secrets.mask(self.host)));
    }

    /// The last word, which the host is to run, is left out: it is a long script, or a task's own text.
    pub fn command(&self, words: &[String]) {
        // Quoting would change a secret, so that its mask no longer fits.
        let masked = words.split_last().into_iter().flat_map(|(_, words)| words).map(|word| self.secrets.mask(word));
        let is_plain = |letter: char| letter.is_alphanumeric() || "-_./,:@=+".contains(letter);
        let quoted = masked.map(|word| match !word.is_empty() && word.chars().all(is_plain) {
            true => word,
            false => format!("'{}'", word.replace('\'', r"'\''")),
        });
        self.note(&format!("EXEC {}", quoted.collect::<Vec<_>>().join(" ")));
    }

    /// What ssh and the login's shell wrote to their errors, and how the login ended.
    pub fn login(&self, peer: &Peer, stall: Option<&Stall>) {
        // A question that was not answered has the helper's mark, and a null byte.
        let said = self.secrets.mask(&String::from_utf8_lossy(&peer.said));
        said.lines().filter(|line| !line.trim().is_empty() && !line.contains('\0')).for_each(|line| self.note(line));
        match stall {
            None => self.note("logged in"),
            Some(Stall::Ended(Some(status), _)) => self.note(&format!("ended with status {status}")),
            Some(Stall::Silent(_)) => self.note("timed out"),
            Some(_) => self.note("gave up"),
        }
    }
}
