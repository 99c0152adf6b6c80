//! Links that another user made, which must not lead a change to where that user could not have made it.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use cap_std::fs::{Dir, MetadataExt};
use playbox_spelling::path_text;
use rustix::fs::CWD;

use super::access::{Person, READ, SEARCH, WRITE};
use super::place::{ForeignLink, Place, open_folder};
use crate::halt::{Outcome, fail};
use crate::lock;
use crate::protocol::ErrorKind;
use crate::system::AccountFiles;

const STICKY: u32 = 0o1000;

/// The owners of the links that a session has met.
pub(crate) struct Planters {
    /// The user who logged in, and who is trusted to have become the acting one.
    login: Option<u32>,
    known: Mutex<HashMap<u32, Person>>,
    /// Where paths that the task followed lead, each with the links on the way.
    ways: Mutex<HashMap<PathBuf, Vec<ForeignLink>>>,
}

impl Planters {
    pub fn new(login: Option<u32>) -> Self {
        Self { login, known: Mutex::default(), ways: Mutex::default() }
    }

    /// A module may follow a link by looking, and then name its change by the resolved path.
    pub fn note_way(&self, place: Place) {
        if !place.foreign_links.is_empty() {
            lock(&self.ways).entry(place.path).or_default().extend(place.foreign_links);
        }
    }

    pub fn refuse(&self, asked: &str, place: &Place) -> Outcome<()> {
        let ways = lock(&self.ways);
        let followed = ways.iter().filter(|(end, _)| place.path.starts_with(end)).flat_map(|(_, links)| links);
        for link in place.foreign_links.iter().chain(followed).filter(|link| Some(link.owner) != self.login) {
            let mut known = lock(&self.known);
            let person = known.entry(link.owner).or_insert_with(|| person(link.owner));
            let is_in_theirs = place.path.starts_with(&link.target) && reach(person, &link.target, could_rearrange);
            if !is_in_theirs && !reach(person, &place.path, could_write) {
                let link = path_text(&link.path);
                return fail(
                    ErrorKind::PermissionDenied,
                    format!(
                        "Refused to reach {asked} through the link {link}: it belongs to another user, who could not \
                         write where it leads"
                    ),
                );
            }
        }
        Ok(())
    }
}

fn person(uid: u32) -> Person {
    let files = AccountFiles::default();
    let accounts = files.load();
    let user = accounts.user_by_id(uid).and_then(|user| accounts.look_up(&[user.name], &[]).0.pop()?);
    let groups = user.iter().flat_map(|user| {
        user.groups.iter().filter_map(|name| Some(accounts.group_by_name(name)?.gid)).chain([user.gid])
    });
    Person { uid, groups: groups.collect() }
}

/// Goes along `path`, which has no link in it, as far as it exists and `person` could, and puts `question` there.
fn reach(person: &Person, path: &Path, question: fn(&Person, &Dir, &OsStr) -> bool) -> bool {
    let Ok(mut folder) = open_folder(CWD, "/".as_ref()) else { return false };
    let mut names = path.iter().skip(1).peekable();
    while let Some(name) = names.next().filter(|_| person.may(SEARCH, &folder, ".".as_ref())) {
        match open_folder(&folder, name) {
            Ok(inner) if names.peek().is_some() => folder = inner,
            _ => return question(person, &folder, name),
        }
    }
    false
}

/// Whether `name` is a folder in which `person` could put anything in the place of anything.
fn could_rearrange(person: &Person, folder: &Dir, name: &OsStr) -> bool {
    folder.symlink_metadata(name).is_ok_and(|existing| existing.is_dir() && existing.mode() & STICKY == 0)
        && person.may(WRITE | SEARCH, folder, name)
}

fn could_write(person: &Person, folder: &Dir, name: &OsStr) -> bool {
    let may_add = person.may(WRITE | SEARCH, folder, ".".as_ref());
    let (Ok(parent), Ok(existing)) = (folder.dir_metadata(), folder.symlink_metadata(name)) else { return may_add };
    let may_replace = may_add && (parent.mode() & STICKY == 0 || parent.uid() == person.uid);
    // Anyone may write /tmp and /dev/null, but must not be handed them.
    let is_plain = existing.is_file() || (existing.is_dir() && existing.mode() & STICKY == 0);
    may_replace || existing.uid() == person.uid || (is_plain && person.may(READ | WRITE, folder, name))
}
