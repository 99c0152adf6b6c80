//! Where a template's variables come from.

use playbox_value::{Map, Text, Value};

/// A set of variables, with precedence already decided. Values are returned as they were written:
/// the engine renders those that are templates, when and if they are used.
pub trait Variables {
    fn get(&self, name: &str) -> Option<Value>;
    /// Every name, once each. Only `vars`, a whole `hostvars` entry and hints need it.
    fn names(&self) -> Vec<Text>;

    /// Whether `vars` leaves out a name that a template can read.
    fn is_unlisted(&self, _name: &str) -> bool {
        false
    }

    /// Where a variable was set, as in "at site.yml:4:5".
    fn origin(&self, _name: &str) -> Option<String> {
        None
    }

    /// The action of the task being rendered, by which `first_found` chooses `templates/` or `vars/`.
    fn action(&self) -> Option<&str> {
        None
    }
}

impl Variables for Map {
    fn get(&self, name: &str) -> Option<Value> {
        Map::get(self, name).cloned()
    }

    fn names(&self) -> Vec<Text> {
        self.keys().filter_map(Value::as_text).cloned().collect()
    }
}

/// A few variables on top of others.
pub struct Overlay<'a> {
    pub top: &'a Map,
    pub base: &'a dyn Variables,
}

impl Variables for Overlay<'_> {
    fn get(&self, name: &str) -> Option<Value> {
        self.top.get(name).cloned().or_else(|| self.base.get(name))
    }

    fn names(&self) -> Vec<Text> {
        let mut names = self.base.names();
        names.retain(|name| !self.top.contains_key(name.as_str()));
        names.extend(self.top.names());
        names
    }

    fn is_unlisted(&self, name: &str) -> bool {
        !self.top.contains_key(name) && self.base.is_unlisted(name)
    }

    fn origin(&self, name: &str) -> Option<String> {
        self.base.origin(name).filter(|_| !self.top.contains_key(name))
    }

    fn action(&self) -> Option<&str> {
        self.base.action()
    }
}
