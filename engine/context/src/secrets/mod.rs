//! Keeps secrets out of what a run reports. Values are masked before they are put into a line or serialised,
//! so the names of hosts and tasks, and the syntax around the values, are never touched.

mod masker;
mod reading;
mod set;
mod shape;
mod urls;
mod vaults;

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::RwLock;
use playbox_value::{Diagnostic, Map, Value};
use sha2::{Digest, Sha256};

use masker::Masker;
use set::{LONGEST_CHARACTER, PIECE, SecretSet};

pub const MASK: &str = "********";

/// Whether a variable of this name holds a password for logging in or for `become`.
pub fn is_password_variable(name: &str) -> bool {
    let rest = name.strip_prefix("ansible_").unwrap_or_default();
    let kind = rest.strip_suffix("password").or_else(|| rest.strip_suffix("pass"));
    matches!(kind, Some("" | "ssh_" | "become_" | "sudo_" | "su_" | "doas_"))
}

/// Whether a name suggests that its value is secret.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["_pass", "password", "passphrase", "secret", "token"].iter().any(|end| name.ends_with(end))
}

/// The secrets that one run has met so far. Clones are the same set.
#[derive(Clone, Default)]
pub struct Secrets(Arc<RwLock<Known>>);

#[derive(Default)]
struct Known {
    secrets: SecretSet,
    /// Those that only the passwords of a policy's operator open.
    operators: SecretSet,
    /// Every recap shows these, so masking one elsewhere would only point it out.
    hosts: HashSet<String>,
    /// A vault that is copied is opened once for each host.
    opened: HashSet<[u8; 32]>,
}

impl Known {
    fn masker(&self) -> Masker<'_> {
        Masker::new(&self.secrets, &self.hosts)
    }
}

impl std::fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(MASK)
    }
}

impl Secrets {
    /// Masks this text in all that is shown or logged from now on.
    pub fn hide(&self, secret: &str) {
        if !self.0.read().secrets.is_whole(secret) {
            self.0.write().secrets.add(secret);
        }
    }

    /// Masking a password that is also the login's name, as on many test machines, would give it away.
    pub fn hide_password(&self, password: &str, login: Option<&str>) {
        if login != Some(password) {
            self.hide(password);
        }
    }

    /// Masks what a vault holds.
    pub fn hide_vault(&self, plain: &[u8], is_operators: bool) {
        let digest = Sha256::new_with_prefix([u8::from(is_operators)]).chain_update(plain).finalize().into();
        let known = &mut *self.0.write();
        if known.opened.insert(digest) {
            vaults::note(plain, &mut known.secrets);
            if is_operators {
                vaults::note(plain, &mut known.operators);
            }
        }
    }

    /// Keeps these from being masked, also inside a value.
    pub fn note_hosts<'a>(&self, names: impl IntoIterator<Item = &'a str>) {
        self.0.write().hosts.extend(names.into_iter().map(str::to_owned));
    }

    /// One text that a host, a module or a variable gave.
    pub fn mask(&self, text: &str) -> String {
        self.0.read().masker().text(text).into_owned()
    }

    /// Text that the user wrote in the clear, where an ordinary word is only that, even if a vault has it too.
    pub fn mask_written(&self, text: &str) -> String {
        self.0.read().masker().for_written().text(text).into_owned()
    }

    /// A question or a notice. That of `pause` starts with its task's name, on a line of its own.
    pub fn mask_notice(&self, text: &str) -> String {
        match text.split_once("]\n").filter(|(name, _)| name.starts_with('[') && !name.contains('\n')) {
            Some((name, rest)) => format!("{name}]\n{}", self.mask(rest)),
            None => self.mask(text),
        }
    }

    /// The lines of one text, without their ends. A secret may span several.
    pub fn mask_lines<'a>(&self, lines: &[&'a str]) -> Vec<Cow<'a, str>> {
        self.0.read().masker().lines(lines)
    }

    pub fn mask_value(&self, value: &Value) -> Value {
        self.0.read().masker().value(value)
    }

    /// A result, the names of whose fields come from the module or the playbook.
    pub fn mask_fields(&self, fields: &Map) -> Value {
        let known = self.0.read();
        known.masker().map(fields, known.masker().for_written())
    }

    /// The message and the hint. The position still leads to the user's own file, as it is written.
    pub fn mask_diagnostic(&self, diagnostic: &Diagnostic) -> Diagnostic {
        let (mut masked, message) = (diagnostic.clone(), diagnostic.message.trim_end());
        masked.message = self.mask(message) + &diagnostic.message[message.len()..];
        masked.hint = diagnostic.hint.as_deref().map(|hint| self.mask(hint));
        masked.span = diagnostic.span.as_ref().map(|span| span.without_secret_text());
        masked
    }

    /// For the commands that print data. They show what the user's own passwords open, but not the operator's.
    pub fn withhold(&self, value: &Value) -> Value {
        let known = self.0.read();
        if known.operators.is_empty() {
            return value.clone();
        }
        Masker { secrets: &known.operators, masks_logins: false, ..known.masker() }.value(value)
    }
}

/// Masks one stream a line at a time. It keeps the end of what came before, where a secret may have begun.
#[derive(Default)]
pub struct StreamMask(String);

impl StreamMask {
    pub fn next_line(&mut self, secrets: &Secrets, line: &str) -> String {
        let (earlier, known) = (&mut self.0, secrets.0.read());
        let masked = Masker { may_go_on: true, ..known.masker() }.lines(&[earlier, line])[1].to_string();
        earlier.extend(["\n", line]);
        earlier.drain(..earlier.floor_char_boundary(earlier.len().saturating_sub(PIECE * LONGEST_CHARACTER)));
        masked
    }
}
