//! Owners that come from another machine, as in an archive.

use std::collections::HashSet;

use crate::system;

/// Which of some names the machine has. A name counts where it does, and otherwise the number.
pub struct Owners {
    users: HashSet<String>,
    groups: HashSet<String>,
}

impl Owners {
    /// Looks up pairs of a user and a group, in one round trip. It needs the `system` grant.
    pub fn look_up<'a>(names: impl Iterator<Item = (Option<&'a str>, Option<&'a str>)>) -> Self {
        let (users, groups): (HashSet<_>, HashSet<_>) = names.unzip();
        let [users, groups] =
            [users, groups].map(|names| Vec::from_iter(names.into_iter().flatten().map(str::to_owned)));
        let (users, groups) = system::accounts(&users, &groups);
        Self {
            users: users.into_iter().flatten().map(|user| user.name).collect(),
            groups: groups.into_iter().flatten().map(|group| group.name).collect(),
        }
    }

    pub fn user(&self, name: Option<&str>, uid: u32) -> String {
        choose(&self.users, name, uid)
    }

    pub fn group(&self, name: Option<&str>, gid: u32) -> String {
        choose(&self.groups, name, gid)
    }
}

fn choose(known: &HashSet<String>, name: Option<&str>, number: u32) -> String {
    name.and_then(|name| known.get(name)).map_or_else(|| number.to_string(), String::clone)
}
