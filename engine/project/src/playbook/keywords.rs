//! The keywords that plays, roles, imports and blocks hand down to their tasks.

use std::sync::Arc;

use playbox_value::yaml::Node;
use playbox_value::{Span, Value};

/// A keyword's value as it was written, which may be a template.
#[derive(Clone, Debug)]
pub struct Setting {
    pub value: Value,
    pub span: Span,
    /// The outer setting that applies if this one is a template that gives `omit`.
    pub outer: Option<Arc<Setting>>,
    /// The keyword that it was given to, for errors.
    pub keyword: Option<Arc<str>>,
}

impl Setting {
    pub fn new(value: Value, span: &Span) -> Setting {
        Setting { value, span: span.clone(), outer: None, keyword: None }
    }

    pub fn of_keyword(keyword: &str, node: &Node) -> Setting {
        Setting { keyword: Some(keyword.into()), ..node.into() }
    }
}

impl From<&Node> for Setting {
    fn from(node: &Node) -> Setting {
        Setting::new(node.to_value(), &node.span)
    }
}

/// For an `Option`, the nearest setting has won. A list has gathered all, outermost first.
#[derive(Clone, Debug, Default)]
pub struct Keywords {
    pub any_errors_fatal: Option<Setting>,
    /// The `become` keyword.
    pub becomes: Option<Setting>,
    pub become_exe: Option<Setting>,
    pub become_flags: Option<Setting>,
    pub become_method: Option<Setting>,
    pub become_user: Option<Setting>,
    pub check_mode: Option<Setting>,
    pub connection: Option<Setting>,
    pub debugger: Option<Setting>,
    pub delegate_facts: Option<Setting>,
    /// `local_action` sets this to `localhost`.
    pub delegate_to: Option<Setting>,
    pub diff: Option<Setting>,
    pub ignore_errors: Option<Setting>,
    pub ignore_unreachable: Option<Setting>,
    pub no_log: Option<Setting>,
    /// A handler's name or a list of them.
    pub notify: Option<Setting>,
    pub port: Option<Setting>,
    pub remote_user: Option<Setting>,
    pub run_once: Option<Setting>,
    pub throttle: Option<Setting>,
    pub timeout: Option<Setting>,

    /// A boolean or an expression each. All must hold.
    pub when: Vec<Setting>,
    /// A map each, or a template for one. Later ones win.
    pub environment: Vec<Setting>,
    /// Already rendered.
    pub tags: Vec<String>,
    /// Where short names of modules and roles are looked for first.
    pub collections: Vec<String>,
    pub(super) module_defaults: Vec<ModuleDefaults>,
}

/// An entry of `module_defaults`.
#[derive(Clone, Debug)]
pub(super) struct ModuleDefaults {
    /// The module's resolved name, or `group/` and the group's full name.
    pub key: String,
    /// The resolved names of a group's modules.
    pub members: Vec<String>,
    pub arguments: Setting,
}

impl Keywords {
    /// The field of a keyword for which the nearest setting wins.
    pub(super) fn slot(&mut self, keyword: &str) -> Option<&mut Option<Setting>> {
        Some(match keyword {
            "any_errors_fatal" => &mut self.any_errors_fatal,
            "become" => &mut self.becomes,
            "become_exe" => &mut self.become_exe,
            "become_flags" => &mut self.become_flags,
            "become_method" => &mut self.become_method,
            "become_user" => &mut self.become_user,
            "check_mode" => &mut self.check_mode,
            "connection" => &mut self.connection,
            "debugger" => &mut self.debugger,
            "delegate_facts" => &mut self.delegate_facts,
            "delegate_to" => &mut self.delegate_to,
            "diff" => &mut self.diff,
            "ignore_errors" => &mut self.ignore_errors,
            "ignore_unreachable" => &mut self.ignore_unreachable,
            "no_log" => &mut self.no_log,
            "notify" => &mut self.notify,
            "port" => &mut self.port,
            "remote_user" => &mut self.remote_user,
            "run_once" => &mut self.run_once,
            "throttle" => &mut self.throttle,
            "timeout" => &mut self.timeout,
            _ => return None,
        })
    }

    /// The `module_defaults` for a module, by its resolved name, lowest rank first: a map of
    /// arguments each, or a template for one.
    pub fn defaults_for<'a>(&'a self, module: &'a str) -> impl Iterator<Item = &'a Setting> {
        let entries = self.module_defaults.iter();
        let of_groups = entries.clone().filter(move |entry| entry.members.iter().any(|member| member == module));
        of_groups.chain(entries.filter(move |entry| entry.key == module)).map(|entry| &entry.arguments)
    }
}
