//! Setting a file's owner, mode, times and flags.

use std::ffi::OsStr;
use std::path::Path;

use cap_std::fs::Dir;
use rustix::fs::{AtFlags, Gid, OFlags, Timespec, Timestamps, UTIME_OMIT, Uid, chownat, utimensat};

use crate::context::Context;
use crate::halt::{Describe, Outcome, fail};
use crate::paths::extended;
use crate::paths::place::{open_in, set_mode};
use crate::paths::scope::deny;
use crate::protocol::{Attributes, ErrorKind, Kind, Need, Timestamp};
use crate::system::Accounts;

pub(crate) const SETUID_BITS: u32 = 0o6000;

/// Refuses to leave a privileged file at `path` without the grant.
pub(crate) fn require_setuid(context: Context, privileged: bool, asked: &str, path: &Path) -> Outcome<()> {
    if privileged && !context.scopes.permit(Need::Setuid) { deny(asked, path, Need::Setuid) } else { Ok(()) }
}

/// Attributes whose names are resolved, so that a wrong one is found before anything is changed.
pub(super) struct Wanted<'a> {
    pub attributes: &'a Attributes,
    pub uid: Option<u32>,
    pub gid: Option<u32>,
    /// The path, for messages.
    asked: &'a str,
}

impl<'a> Wanted<'a> {
    pub fn resolve(attributes: &'a Attributes, accounts: &mut Accounts, asked: &'a str) -> Outcome<Self> {
        // As in Ansible, a number is an id even where an account has it as its name.
        let number = |name: &str| name.parse().ok().filter(|id| *id != u32::MAX);
        let uid = attributes.owner.as_deref().map(|name| {
            match number(name).or_else(|| accounts.user_by_name(name).map(|user| user.uid)) {
                Some(uid) => Ok(uid),
                None => fail(ErrorKind::Invalid, format!("chown failed: failed to look up user {name}")),
            }
        });
        let gid = attributes.group.as_deref().map(|name| {
            match number(name).or_else(|| accounts.group_by_name(name).map(|group| group.gid)) {
                Some(gid) => Ok(gid),
                None => fail(ErrorKind::Invalid, format!("chgrp failed: failed to look up group {name}")),
            }
        });
        attributes.inode_flags.as_deref().map(extended::flag_bits).transpose().describe("set the flags of", asked)?;
        Ok(Self { attributes, uid: uid.transpose()?, gid: gid.transpose()?, asked })
    }

    pub fn is_privileged(&self) -> bool {
        self.attributes.mode.is_some_and(|mode| mode & SETUID_BITS != 0)
    }

    /// Sets everything on `name`, which is never followed.
    pub fn set(&self, at: (&Dir, &OsStr), kind: Kind) -> Outcome<()> {
        // An immutable file takes no other change, so flags are cleared first and set last.
        let clearing = self.attributes.inode_flags.as_ref().is_some_and(|flags| flags.starts_with('-'));
        if clearing {
            self.set_flags(at, kind)?;
        }
        // The owner goes before the mode, because changing it clears setuid.
        if self.uid.is_some() || self.gid.is_some() {
            let (uid, gid) = (self.uid.map(Uid::from_raw), self.gid.map(Gid::from_raw));
            chownat(at.0, at.1, uid, gid, AtFlags::SYMLINK_NOFOLLOW).describe("change the owner of", self.asked)?;
        }
        if let Some(mode) = self.attributes.mode.filter(|_| kind != Kind::Symlink) {
            set_mode(at, kind, mode).describe("change the mode of", self.asked)?;
        }
        self.set_context_and_times(at)?;
        if clearing { Ok(()) } else { self.set_flags(at, kind) }
    }

    pub fn set_context_and_times(&self, (folder, name): (&Dir, &OsStr)) -> Outcome<()> {
        if let Some(context) = &self.attributes.selinux_context {
            extended::set_context(folder, name, context).describe("set the SELinux context of", self.asked)?;
        }
        let Attributes { accessed, modified, .. } = *self.attributes;
        if accessed.is_some() || modified.is_some() {
            let times = Timestamps { last_access: timespec(accessed), last_modification: timespec(modified) };
            utimensat(folder, name, &times, AtFlags::SYMLINK_NOFOLLOW).describe("set the times of", self.asked)?;
        }
        Ok(())
    }

    pub fn set_flags(&self, (folder, name): (&Dir, &OsStr), kind: Kind) -> Outcome<()> {
        let Some(flags) = &self.attributes.inode_flags else { return Ok(()) };
        if !matches!(kind, Kind::File | Kind::Directory) {
            return fail(
                ErrorKind::Invalid,
                format!("Could not set the flags of {}: only files and folders have any", self.asked),
            );
        }
        let file = open_in(folder, name, OFlags::RDONLY, 0).describe("set the flags of", self.asked)?;
        extended::set_flags(&file, flags).describe("set the flags of", self.asked)
    }
}

fn timespec(time: Option<Timestamp>) -> Timespec {
    time.map_or(Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT }, |time| Timespec {
        tv_sec: time.seconds,
        tv_nsec: time.nanoseconds as _,
    })
}

/// What a copy takes on from its original. An access list comes last, as it may take away the right to set the others.
pub(super) fn of_original(context: Context, attributes: &Attributes) -> Outcome<Vec<(Vec<u8>, Vec<u8>)>> {
    let Some(asked) = &attributes.original else { return Ok(Vec::new()) };
    let place = context.scopes.to_change(asked, true, Need::Read)?;
    let mut all = extended::read_all(&place.open(OFlags::RDONLY).describe("read", asked)?);
    all.retain(|(name, _)| name != extended::CONTEXT.as_bytes());
    all.sort_by_key(|(name, _)| name.starts_with(b"system."));
    require_setuid(context, all.iter().any(|(name, _)| name == extended::CAPABILITIES), asked, &place.path)?;
    Ok(all)
}
