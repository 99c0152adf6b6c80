//! Access lists, and what they and a file's mode allow another user.

use std::ffi::OsStr;
use std::fs::File;

use cap_std::fs::{Dir, MetadataExt};

use super::extended;

const OF_FILE: &str = "system.posix_acl_access";
const DEFAULT: &str = "system.posix_acl_default";

pub(crate) const READ: u32 = 4;
pub(crate) const WRITE: u32 = 2;
pub(crate) const SEARCH: u32 = 1;

const OWNER: u16 = 0x1;
const USER: u16 = 0x2;
const OWN_GROUP: u16 = 0x4;
const GROUP: u16 = 0x8;
const MASK: u16 = 0x10;
const OTHERS: u16 = 0x20;

struct Rule {
    tag: u16,
    rights: u32,
    id: u32,
}

/// Linux gives a list as a version, and then eight bytes for each rule.
fn rules(folder: &Dir, name: &OsStr, list: &str) -> Option<Vec<Rule>> {
    let bytes = extended::read(folder, name, list)?;
    let rule = |&[a, b, rights, _, c, d, e, f]: &[u8; 8]| Rule {
        tag: u16::from_le_bytes([a, b]),
        rights: rights.into(),
        id: u32::from_le_bytes([c, d, e, f]),
    };
    Some(bytes.get(4..)?.as_chunks().0.iter().map(rule).collect())
}

fn rights(rules: &[Rule], tag: u16) -> Option<u32> {
    rules.iter().find(|rule| rule.tag == tag).map(|rule| rule.rights)
}

/// The mode bits that a folder's default list lets new things have. It takes the place of the umask.
pub(crate) fn default_mode(folder: &Dir) -> Option<u32> {
    let rules = rules(folder, ".".as_ref(), DEFAULT)?;
    let group = rights(&rules, MASK).or(rights(&rules, OWN_GROUP))?;
    Some(rights(&rules, OWNER)? << 6 | group << 3 | rights(&rules, OTHERS)?)
}

/// Takes away the list that a new file got from its folder.
pub(crate) fn disinherit(file: &File) -> rustix::io::Result<()> {
    // Each system has its own error for a list that is not there.
    match rustix::fs::fgetxattr(file, OF_FILE, &mut [0u8; 0]) {
        Ok(_) => rustix::fs::fremovexattr(file, OF_FILE),
        Err(_) => Ok(()),
    }
}

/// A user other than root.
pub(crate) struct Person {
    pub uid: u32,
    pub groups: Vec<u32>,
}

impl Person {
    /// Whether the user has all of `wanted` on `name`.
    pub fn may(&self, wanted: u32, folder: &Dir, name: &OsStr) -> bool {
        let Ok(metadata) = folder.symlink_metadata(name) else { return false };
        // An owner can give themselves any right.
        if metadata.uid() == self.uid {
            return true;
        }
        let of_mode = |tag, shift: u32| Rule { tag, rights: metadata.mode() >> shift & 7, id: 0 };
        let rules = rules(folder, name, OF_FILE).unwrap_or_else(|| vec![of_mode(OWN_GROUP, 3), of_mode(OTHERS, 0)]);
        let mask = rights(&rules, MASK).unwrap_or(7);
        let grants = |rule: &Rule| rule.rights & mask & wanted == wanted;
        if let Some(own) = rules.iter().find(|rule| rule.tag == USER && rule.id == self.uid) {
            return grants(own);
        }
        let is_member = |rule: &&Rule| match rule.tag {
            OWN_GROUP => self.groups.contains(&metadata.gid()),
            tag => tag == GROUP && self.groups.contains(&rule.id),
        };
        let mut groups = rules.iter().filter(is_member).peekable();
        match groups.peek() {
            Some(_) => groups.any(grants),
            None => rights(&rules, OTHERS).is_some_and(|rights| rights & wanted == wanted),
        }
    }
}
