//! What sandboxed Python is granted by its name: by the grants that ship with playbox, and by the project's lock.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use playbox_sandbox::manifest::Needs;
use playbox_sandbox::merge;
use playbox_value::{Value, yaml};

use crate::Bridge;

/// Any callback may read these variables, which say how to show a run.
const DISPLAY_SETTINGS: [&str; 5] = [
    "ANSIBLE_CALLBACK_*",
    "ANSIBLE_CHECK_MODE_MARKERS",
    "ANSIBLE_DISPLAY_*",
    "ANSIBLE_SHOW_*",
    "ANSIBLE_STDOUT_CALLBACK",
];

/// A grant, and the full names that get it. A name may end in `*`.
struct Shipped {
    names: Vec<String>,
    needs: Needs,
}

static SHIPPED: LazyLock<Vec<Shipped>> =
    LazyLock::new(|| read_shipped(include_str!("shipped.yml")).expect("a test reads this file"));

fn read_shipped(text: &str) -> Option<Vec<Shipped>> {
    let read = |entry: &Value| {
        let names = serde_json::from_value(entry.get("for")?.to_json()).ok()?;
        Some(Shipped { names, needs: serde_json::from_value(entry.get("grant")?.to_json()).ok()? })
    };
    yaml::load(text).ok()?.as_list()?.iter().map(read).collect()
}

/// Every name in the file has a collection's in it, and one from `library/` or a plugin folder has no dot.
fn shipped(name: &str) -> Needs {
    let is_it = |known: &String| known.strip_suffix('*').map_or(known == name, |start| name.starts_with(start));
    let mut needs = Needs::default();
    SHIPPED.iter().filter(|entry| entry.names.iter().any(is_it)).for_each(|entry| merge(&mut needs, &entry.needs));
    needs
}

impl Bridge {
    /// The grant of a module, or of a plugin such as `lookup/NAME`. What its task names comes on top, in the sandbox.
    pub fn needs_of(&self, name: &str) -> Needs {
        let mut needs = shipped(name);
        needs.env.extend(DISPLAY_SETTINGS.iter().filter(|_| name.starts_with("callback/")).map(|name| (*name).into()));
        let locked = self.permission.grants.iter().filter(|(known, _)| known == name);
        locked.for_each(|(_, granted)| merge(&mut needs, granted));
        needs
    }

    /// The runs of letters and digits in a plugin's file, or in a module and its `module_utils`.
    pub fn words_of(&self, sandboxed: &playbox_sandbox::Module) -> HashSet<String> {
        let code = self.known_module(sandboxed.name()).and_then(|module| self.code(&module).ok());
        let own = self.controller.read(Path::new(sandboxed.origin())).unwrap_or_default();
        let own = String::from_utf8_lossy(&own);
        let sources = code.iter().flat_map(|code| code.files.values()).map(|file| file.source.as_str()).chain([&*own]);
        let words: HashSet<&str> =
            sources.flat_map(|source| source.split(|character: char| !character.is_alphanumeric())).collect();
        words.into_iter().map(str::to_owned).collect()
    }
}

#[cfg(test)]
mod tests {
    use playbox_sandbox::manifest::Reach;

    use super::*;

    #[test]
    fn a_shipped_grant_is_for_a_collection_and_allows_nothing_wholesale() {
        for Shipped { names, needs } in SHIPPED.iter() {
            assert!(names.iter().all(|name| name.matches('.').count() == 2), "{names:?}");
            assert!(!needs.run.contains(&Reach::Any) && !needs.connect.contains(&Reach::Any), "{names:?}");
            assert!(needs.read.iter().chain(&needs.write).all(|scope| scope.path != "/"), "{names:?}");
        }
        assert_ne!(shipped("community.general.git_config"), Needs::default());
        assert_eq!(shipped("git_config"), Needs::default());
    }
}
