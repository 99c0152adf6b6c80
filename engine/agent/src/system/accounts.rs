//! Users and groups. A static binary cannot load the machine's name services, so this reads
//! /etc/passwd and /etc/group, and asks `getent` about the rest.

use std::collections::HashMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::sync::{Arc, Mutex};

use playbox_spelling::path_text;

use crate::lock;
use crate::protocol::{Group, User};

/// The parsed files, kept until they change.
#[derive(Default)]
pub(crate) struct AccountFiles {
    users: Cached<User>,
    groups: Cached<Group>,
}

/// A file's inode, size and time of last change.
type Version = (u64, u64, i64, i64);

struct Cached<T>(Mutex<Option<(Version, Arc<[T]>)>>);

impl<T> Default for Cached<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T> Cached<T> {
    fn get(&self, path: &str, parse: fn(&str) -> Option<T>) -> Arc<[T]> {
        let Ok(status) = std::fs::metadata(path) else { return Arc::new([]) };
        let version = (status.ino(), status.size(), status.ctime(), status.ctime_nsec());
        let mut cached = lock(&self.0);
        if let Some((_, records)) = cached.as_ref().filter(|(known, _)| *known == version) {
            return records.clone();
        }
        let text = path_text(OsString::from_vec(std::fs::read(path).unwrap_or_default()));
        let records: Arc<[T]> =
            text.lines().filter(|line| !line.starts_with(['#', '+', '-'])).filter_map(parse).collect();
        // Times are coarse, so a file that has only just changed could change again unnoticed.
        *cached = (super::timestamp().seconds > status.ctime() + 1).then(|| (version, records.clone()));
        records
    }
}

impl AccountFiles {
    pub fn load(&self) -> Accounts<'_> {
        Accounts { files: self, user_names: HashMap::new(), group_names: HashMap::new() }
    }

    fn users(&self) -> Arc<[User]> {
        self.users.get("/etc/passwd", parse_user)
    }

    fn groups(&self) -> Arc<[Group]> {
        self.groups.get("/etc/group", parse_group)
    }
}

/// The look-ups of one call. Each id's name is sought once, however many files have it.
pub(crate) struct Accounts<'a> {
    files: &'a AccountFiles,
    user_names: HashMap<u32, Option<String>>,
    group_names: HashMap<u32, Option<String>>,
}

impl Accounts<'_> {
    pub fn user_by_id(&self, uid: u32) -> Option<User> {
        self.files.users().iter().find(|user| user.uid == uid).cloned().or_else(|| directory::user(&uid.to_string()))
    }

    pub fn user_by_name(&self, name: &str) -> Option<User> {
        self.files.users().iter().find(|user| user.name == name).cloned().or_else(|| directory::user(name))
    }

    fn group_by_id(&self, gid: u32) -> Option<Group> {
        self.files
            .groups()
            .iter()
            .find(|group| group.gid == gid)
            .cloned()
            .or_else(|| directory::group(&gid.to_string()))
    }

    pub fn group_by_name(&self, name: &str) -> Option<Group> {
        self.files.groups().iter().find(|group| group.name == name).cloned().or_else(|| directory::group(name))
    }

    pub fn user_name(&mut self, uid: u32) -> Option<String> {
        if !self.user_names.contains_key(&uid) {
            self.user_names.insert(uid, self.user_by_id(uid).map(|user| user.name));
        }
        self.user_names[&uid].clone()
    }

    pub fn group_name(&mut self, gid: u32) -> Option<String> {
        if !self.group_names.contains_key(&gid) {
            self.group_names.insert(gid, self.group_by_id(gid).map(|group| group.name));
        }
        self.group_names[&gid].clone()
    }

    /// Finds each by its name, or else by its number.
    pub fn look_up(&self, users: &[String], groups: &[String]) -> (Vec<Option<User>>, Vec<Option<Group>>) {
        let (known_users, known_groups) = (self.files.users(), self.files.groups());
        let user = |key: &String| {
            let by_id = || known_users.iter().find(|user| key.parse() == Ok(user.uid));
            let local = known_users.iter().find(|user| user.name == *key).or_else(by_id);
            let Some(local) = local else { return directory::user(key).map(|user| self.with_directory_groups(user)) };
            let groups = known_groups.iter().filter(|group| group.members.contains(&local.name));
            Some(User { groups: groups.map(|group| group.name.clone()).collect(), ..local.clone() })
        };
        let group = |key: &String| {
            let by_id = || known_groups.iter().find(|group| key.parse() == Ok(group.gid));
            known_groups
                .iter()
                .find(|group| group.name == *key)
                .or_else(by_id)
                .cloned()
                .or_else(|| directory::group(key))
        };
        (users.iter().map(user).collect(), groups.iter().map(group).collect())
    }

    fn with_directory_groups(&self, user: User) -> User {
        let ids = super::ask("id", &["-G", "--", &user.name]).unwrap_or_default();
        let groups = ids.split_whitespace().filter_map(|gid| self.group_by_id(gid.parse().ok()?));
        let listing = groups.filter(|group| group.gid != user.gid || group.members.contains(&user.name));
        User { groups: listing.map(|group| group.name).collect(), ..user }
    }
}

fn parse_user(line: &str) -> Option<User> {
    let [name, _, uid, gid, comment, home, shell] = line.splitn(7, ':').collect::<Vec<_>>()[..] else { return None };
    let (uid, gid) = (uid.parse().ok()?, gid.parse().ok()?);
    Some(User {
        name: name.into(),
        uid,
        gid,
        comment: comment.into(),
        home: home.into(),
        shell: shell.into(),
        groups: Vec::new(),
    })
}

fn parse_group(line: &str) -> Option<Group> {
    let mut fields = line.splitn(4, ':');
    let (name, gid) = (fields.next()?.into(), fields.nth(1)?.parse().ok()?);
    let members = fields.next().unwrap_or_default().split(',').filter(|member| !member.is_empty());
    Some(Group { name, gid, members: members.map(Into::into).collect() })
}

/// Directory services, such as LDAP.
#[cfg(target_os = "linux")]
mod directory {
    use super::*;

    fn entry(database: &str, key: &str) -> Option<String> {
        let usable = !key.is_empty() && !key.starts_with('-');
        usable.then(|| crate::system::ask("getent", &[database, key])).flatten()
    }

    pub fn user(key: &str) -> Option<User> {
        parse_user(entry("passwd", key)?.lines().next()?)
    }

    pub fn group(key: &str) -> Option<Group> {
        parse_group(entry("group", key)?.lines().next()?)
    }
}

/// macOS has no `getent`, but there the C library is linked dynamically.
#[cfg(not(target_os = "linux"))]
mod directory {
    use nix::unistd;

    use super::*;

    pub fn user(key: &str) -> Option<User> {
        let found = key
            .parse()
            .map_or_else(|_| unistd::User::from_name(key), |uid| unistd::User::from_uid(unistd::Uid::from_raw(uid)));
        let user = found.ok()??;
        let (comment, home, shell) =
            (user.gecos.to_string_lossy().into_owned(), path_text(user.dir), path_text(user.shell));
        Some(User {
            name: user.name,
            uid: user.uid.as_raw(),
            gid: user.gid.as_raw(),
            comment,
            home,
            shell,
            groups: Vec::new(),
        })
    }

    pub fn group(key: &str) -> Option<Group> {
        let found = key
            .parse()
            .map_or_else(|_| unistd::Group::from_name(key), |gid| unistd::Group::from_gid(unistd::Gid::from_raw(gid)));
        let group = found.ok()??;
        Some(Group { name: group.name, gid: group.gid.as_raw(), members: group.mem })
    }
}
