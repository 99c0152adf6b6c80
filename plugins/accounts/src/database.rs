//! Reads the account files. One call fetches them along with whatever else a task must see, and
//! the machine's directory services are only asked about what the files lack.

use playbox_sdk::files::{Answer, Query};
use playbox_sdk::system::{self, Group, User};
use playbox_sdk::{Result, spelling};

pub const PASSWD: &str = "/etc/passwd";
pub const GROUP: &str = "/etc/group";
pub const SHADOW: &str = "/etc/shadow";

/// A file of entries with colons between their fields.
#[derive(Default)]
pub struct Table(String);

impl Table {
    pub fn query(path: &str) -> Query {
        Query::new(path).follow(true).content()
    }

    pub fn new(answer: Answer) -> Result<Self> {
        let content = answer?.and_then(|entry| entry.content).unwrap_or_default();
        Ok(Self(spelling::into_text(content)))
    }

    fn rows(&self) -> impl Iterator<Item = Vec<&str>> {
        self.0.lines().map(|line| line.split(':').collect())
    }

    pub fn row(&self, name: &str) -> Option<Vec<&str>> {
        let line = self.0.lines().find(|line| line.strip_prefix(name).is_some_and(|rest| rest.starts_with(':')));
        Some(line?.split(':').collect())
    }

    pub fn user(&self, name: &str) -> Option<User> {
        let [name, _, uid, gid, comment, home, shell] = self.row(name)?[..] else { return None };
        let [name, comment, home, shell] = [name, comment, home, shell].map(str::to_owned);
        Some(User { name, uid: uid.parse().ok()?, gid: gid.parse().ok()?, comment, home, shell, groups: Vec::new() })
    }

    pub fn groups(&self) -> Vec<Group> {
        let group = |row: Vec<&str>| {
            let [name, _, gid, members] = row[..] else { return None };
            let members = members.split(',').filter(|member| !member.is_empty()).map(str::to_owned).collect();
            Some(Group { name: name.to_owned(), gid: gid.parse().ok()?, members })
        };
        self.rows().filter_map(group).collect()
    }
}

/// A group by its number or name.
pub fn find_group<'a>(groups: &'a [Group], key: &str) -> Option<&'a Group> {
    let by_number = key.parse().ok().and_then(|gid: u32| groups.iter().find(|group| group.gid == gid));
    by_number.or_else(|| groups.iter().find(|group| group.name == key))
}

/// Asks the directory services for a user, and adds to `groups` any of `wanted` that it lacks.
pub fn complete(user: Option<&str>, groups: &mut Vec<Group>, wanted: &[&str]) -> Option<User> {
    let missing = wanted.iter().filter(|key| find_group(groups, key).is_none());
    let missing: Vec<String> = missing.map(|key| (*key).to_owned()).collect();
    if user.is_none() && missing.is_empty() {
        return None;
    }
    let (users, found) = system::accounts(user.map(str::to_owned).as_slice(), &missing);
    groups.extend(found.into_iter().flatten());
    // A name of digits would also be answered by the user with that number.
    users.into_iter().flatten().find(|found| Some(found.name.as_str()) == user)
}
