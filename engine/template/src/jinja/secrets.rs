//! Secrets that only rendering brings to light, which the output must learn of before it shows them.

use playbox_value::{Text, Value};

use super::Scope;

/// Whether a variable of this name holds a password for logging in or for `become`.
pub fn is_password_variable(name: &str) -> bool {
    let rest = name.strip_prefix("ansible_").unwrap_or_default();
    let kind = rest.strip_suffix("password").or_else(|| rest.strip_suffix("pass"));
    matches!(kind, Some("" | "ssh_" | "become_" | "sudo_" | "su_" | "doas_"))
}

impl Scope<'_> {
    /// A template can read a password before any connection has.
    pub(crate) fn note_if_password(&self, name: &str, value: &Value) {
        // Masking one that is also the login's name, as on many test machines, would give it away.
        let is_login = |name| self.variables().get(name).is_some_and(|user| self.resolve(&user) == *value);
        if is_password_variable(name) && !["ansible_user", "ansible_ssh_user"].into_iter().any(is_login) {
            self.note_secret(value);
        }
    }

    /// A vault escapes a password's braces with a template, so the password itself is nowhere in it.
    pub(super) fn note_if_vaulted(&self, template: &Text, rendered: &Value) {
        if template.span().is_some_and(|span| span.source().is_vault()) {
            self.note_secret(rendered);
        }
    }

    fn note_secret(&self, value: &Value) {
        if let (Some(sink), Value::Str(_) | Value::Int(_)) = (&self.engine().on_secret, value) {
            sink(&value.to_str());
        }
    }
}
