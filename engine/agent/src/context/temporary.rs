//! Which of a machine's temporary folders a task's private one goes in.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs::DirBuilder;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use playbox_spelling::text_path;
use rustix::fs::{StatVfs, statvfs};

use crate::context::Context;
use crate::protocol::Folder;

/// With less room than this, a folder counts as full.
const LEAST_ROOM: u64 = 4 << 20;
/// Nobody says how large a download or an archive will be, so below this, more room is better.
const AMPLE_ROOM: u64 = 16 << 30;

/// Where Ansible keeps a task's files, in the home folder. So what fits under Ansible fits there.
const IN_HOME: &str = ".ansible/tmp";

/// Why a folder is among the choices.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    RemoteTmp,
    Named,
    Usual,
    LastResort,
}

/// The folders to try, best first. One may have yet to be made.
pub(super) fn parents(context: Context) -> Vec<PathBuf> {
    let (host, folders) = (context.host, &context.settings.temporary);
    let locate = |path: &str| host.directory.join(text_path(path).into_os_string());
    // After `become`, `HOME` may still be the login's, so the account is asked.
    let home = |user: &str| match user {
        "" => Some(host.accounts.load().user_by_id(host.info.uid).map_or(host.info.home.clone(), |user| user.home)),
        user => Some(host.accounts.load().user_by_name(user)?.home),
    };
    let expand = |folder: &Folder| Some(locate(&folder.expand(home, |name| context.variable(name))?));
    let own = folders.own.as_ref().and_then(expand);
    let own = own.filter(|path| DirBuilder::new().recursive(true).mode(0o700).create(path).is_ok());
    let named = own.map(|path| (path, Standing::RemoteTmp)).into_iter();
    let named = named.chain(folders.system.iter().filter_map(expand).map(|path| (path, Standing::Named)));
    let named = named.filter(|(path, _)| is_safe(path, host.info.uid));
    let of_task = context.variable("TMPDIR").filter(|path| !path.is_empty());
    // /var/tmp is on disk where /tmp is often memory, and downloads can be large.
    let usual = ["/var/tmp", "/tmp"].into_iter().filter(|_| folders.system.is_empty());
    let own_home = home("").and_then(|path| locate(&path).canonicalize().ok());
    let own_home = own_home.filter(|path| folders.system.is_empty() && is_safe(path, host.info.uid));
    let choices = (of_task.map(|path| (locate(path), Standing::Named)).into_iter().chain(named))
        .chain(usual.map(|path| (locate(path), Standing::Usual)))
        .chain(own_home.clone().map(|path| (path, Standing::Usual)))
        .chain([&host.info.home, "/dev/shm"].map(|path| (locate(path), Standing::LastResort)));
    let mut choices: Vec<_> =
        choices.filter_map(|(path, standing)| Some((path.canonicalize().ok()?, standing))).collect();
    // Each file system is measured once, so that folders on the same one keep their order.
    let mut rooms = BTreeMap::new();
    choices.sort_by_cached_key(|(path, standing)| {
        let status = statvfs(path).ok();
        let room = status.as_ref().map_or(AMPLE_ROOM, |status| room(status, host.info.uid == 0));
        let room = *rooms.entry(path.metadata().map(|status| status.dev()).ok()).or_insert(room);
        // Scripts are run from here.
        let is_noexec = *standing != Standing::RemoteTmp && status.as_ref().is_some_and(forbids_programs);
        let counted = if *standing == Standing::Usual { room.min(AMPLE_ROOM) } else { 0 };
        (room < LEAST_ROOM, is_noexec, *standing, Reverse(counted))
    });
    let is_home = |path: &PathBuf, standing| standing == Standing::Usual && own_home.as_ref() == Some(path);
    choices
        .into_iter()
        .map(|(path, standing)| if is_home(&path, standing) { path.join(IN_HOME) } else { path })
        .collect()
}

/// Whether no other user could swap what is in `folder` for something of theirs.
fn is_safe(folder: &Path, uid: u32) -> bool {
    let is_kept = |path: &Path| {
        let is_open = |mode| mode & 0o1002 == 0o0002;
        path.metadata().is_ok_and(|status| [0, uid].contains(&status.uid()) && !is_open(status.mode()))
    };
    folder.canonicalize().is_ok_and(|folder| folder.ancestors().all(is_kept))
}

/// A file system that keeps no count has no limit.
fn room(status: &StatVfs, is_root: bool) -> u64 {
    match status {
        StatVfs { f_files: 1.., f_ffree: 0..16, .. } => 0,
        StatVfs { f_blocks: 0, .. } => AMPLE_ROOM,
        _ => status.f_frsize.saturating_mul(if is_root { status.f_bfree } else { status.f_bavail }),
    }
}

#[cfg(target_os = "linux")]
fn forbids_programs(status: &StatVfs) -> bool {
    status.f_flag.contains(rustix::fs::StatVfsMountFlags::NOEXEC)
}

#[cfg(not(target_os = "linux"))]
fn forbids_programs(_: &StatVfs) -> bool {
    false
}
