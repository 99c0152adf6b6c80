//! Secrets that only rendering brings to light, which the output must learn of before it shows them.

use playbox_context::is_password_variable;
use playbox_value::{Text, Value};

use super::Scope;

impl Scope<'_> {
    /// A template can read a password before any connection has.
    pub(crate) fn note_if_password(&self, name: &str, value: &Value) {
        if is_password_variable(name) && matches!(value, Value::Str(_) | Value::Int(_)) {
            let logins = ["ansible_user", "ansible_ssh_user"].into_iter().filter_map(|name| self.variables().get(name));
            let login = logins.map(|user| self.resolve(&user)).find(|user| user == value);
            let login = login.as_ref().map(Value::to_str);
            self.engine().context.secrets.hide_password(&value.to_str(), login.as_deref());
        }
    }

    /// A vault escapes a password's braces with a template, so the password itself is nowhere in it.
    pub(super) fn note_if_vaulted(&self, template: &Text, rendered: &Value) {
        let is_vaulted = template.span().is_some_and(|span| span.source().is_vault());
        if is_vaulted && matches!(rendered, Value::Str(_) | Value::Int(_)) {
            self.engine().context.secrets.hide(&rendered.to_str());
        }
    }
}
