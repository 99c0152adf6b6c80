//! Giving new things the SELinux context that the policy has for their paths. The kernel gives them their folder's.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use cap_std::fs::Dir;
use playbox_spelling::path_text;
use rustix::io::Errno;

use crate::context::Context;
use crate::halt::{Describe, Outcome, fail};
use crate::paths::extended;
use crate::paths::place::Place;
use crate::protocol::{Change, ErrorKind, Kind};
use crate::system;

/// A static binary cannot load libselinux, and this is its own program for asking.
const PROGRAM: &str = "matchpathcon";

/// The most bytes of paths that one run of it is given.
const LONGEST_LIST: usize = 100 << 10;

/// It takes a boot to change this.
pub(super) fn is_enabled() -> bool {
    static ENABLED: LazyLock<bool> =
        LazyLock::new(|| ["/sys/fs/selinux/enforce", "/etc/selinux/config"].iter().all(|it| Path::new(it).exists()));
    *ENABLED
}

/// How Ansible makes a thing, which decides what it takes from its folder.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Making {
    /// Elsewhere, to be moved in, as `copy` and `lineinfile` do.
    Moved,
    /// Where it is to be, as `mkdir`, `touch` and `tar` do.
    InPlace,
}

/// The policy's answers, for one call. A task may change the policy, so they are kept no longer.
#[derive(Default)]
pub(super) struct Labels(HashMap<(Kind, PathBuf), Option<String>>);

impl Labels {
    /// Asks at once about all that `changes` will make. If there is no asking, none of it may be made.
    pub fn foresee(context: Context, changes: &[Change]) -> Outcome<Self> {
        let mut wanted: HashMap<Kind, BTreeSet<PathBuf>> = HashMap::new();
        for change in changes.iter().filter(|_| is_enabled()) {
            let (asked, follow, kind) = match change {
                Change::Write(write) => (&write.path, write.follow, Kind::File),
                Change::MakeDirectory((path, _)) => (path, true, Kind::Directory),
                Change::Symlink(link) => (&link.path, false, Kind::Symlink),
                _ => continue,
            };
            let Ok(place) = context.scopes.find(asked, follow) else { continue };
            if matches!(place.metadata(), Ok(None)) && !context.scopes.in_scratch(&place.path) {
                let folders = place.path.ancestors().skip(1).take(place.tail.len());
                wanted.entry(Kind::Directory).or_default().extend(folders.map(Into::into));
                wanted.entry(kind).or_default().insert(place.path);
            }
        }
        // A lone file seldom needs the answer about its folder.
        if matches!(changes, [Change::Write(_)]) {
            wanted.remove(&Kind::Directory);
        }
        if let Some(path) = wanted.values().filter_map(BTreeSet::last).max()
            && crate::launch::search_in(None, "/".as_ref(), PROGRAM).is_none()
        {
            let path = path_text(path);
            let reason = format!("SELinux is on, and playbox needs {PROGRAM} to give a new file its context");
            let remedy = "Install libselinux-utils or selinux-utils";
            return fail(ErrorKind::Other, format!("Could not make {path}: {reason}. {remedy}"));
        }
        let mut labels = Self::default();
        for (kind, paths) in wanted {
            let paths = Vec::from_iter(paths);
            let longest = paths.iter().map(|path| path.as_os_str().len()).max().unwrap_or(0);
            paths.chunks((LONGEST_LIST / (longest + 10)).max(1)).for_each(|paths| labels.ask(kind, paths));
        }
        Ok(labels)
    }

    fn ask(&mut self, kind: Kind, paths: &[PathBuf]) {
        let mut contexts = look_up(kind, paths).unwrap_or_default().into_iter();
        self.0.extend(paths.iter().map(|path| ((kind, path.clone()), contexts.next().flatten())));
    }

    fn of(&mut self, kind: Kind, path: &Path) -> Option<String> {
        let key = (kind, path.to_owned());
        if !self.0.contains_key(&key) {
            self.ask(kind, std::slice::from_ref(&key.1));
        }
        self.0[&key].clone()
    }

    /// Labels the new thing `name`, which is or will be at `path`, in the same folder.
    pub fn give(
        &mut self,
        context: Context,
        (folder, name): (&Dir, &OsStr),
        path: &Path,
        kind: Kind,
        making: Making,
    ) -> Outcome<()> {
        if !is_enabled() || context.scopes.in_scratch(path) {
            return Ok(());
        }
        let Some((current, mut wanted)) = extended::context(folder, name).zip(self.of(kind, path)) else {
            return Ok(());
        };
        if making == Making::InPlace {
            // A folder that was given a type by hand passes it on, as playbooks that set `setype` on it expect.
            let parent = extended::context(folder, ".".as_ref());
            let by_policy = path.parent().and_then(|parent| self.of(Kind::Directory, parent));
            if by_policy.is_some_and(|by_policy| type_of(&by_policy) != parent.as_deref().and_then(type_of)) {
                return Ok(());
            }
            // As `restorecon` does, it changes only the type.
            let parts = current.splitn(4, ':').zip([None, None, type_of(&wanted), None]);
            wanted = parts.map(|(part, other)| other.unwrap_or(part)).collect::<Vec<_>>().join(":");
        }
        let set = if wanted == current { Ok(()) } else { extended::set_context(folder, name, &wanted) };
        match set {
            // NFS, FAT and mounts with `context=` have one label for everything.
            Err(error) if Errno::from_io_error(&error) == Some(Errno::NOTSUP) => Ok(()),
            // A confined user may not choose the other parts, which seldom matter.
            Err(_) if type_of(&wanted) == type_of(&current) => Ok(()),
            set => set.describe(&format!("give the SELinux context {wanted} to"), &path_text(path)),
        }
    }

    /// The same, for something that has its own name already.
    pub fn give_at(&mut self, context: Context, place: &Place, kind: Kind) -> Outcome<()> {
        place.at().map_or(Ok(()), |at| self.give(context, at, &place.path, kind, Making::InPlace))
    }
}

/// Labels one thing that was made in its place.
pub(crate) fn label_new(context: Context, place: &Place, kind: Kind) -> Outcome<()> {
    Labels::default().give_at(context, place, kind)
}

fn type_of(context: &str) -> Option<&str> {
    context.split(':').nth(2)
}

/// The WIT's `default-context`.
pub(crate) fn default_context(context: Context, asked: &str, kind: Kind) -> Outcome<Option<String>> {
    let place = context.scopes.to_describe(asked, kind != Kind::Symlink)?;
    match is_enabled().then(|| look_up(kind, &[place.path])) {
        Some(None) => fail(ErrorKind::Other, format!("Could not ask SELinux's policy about {asked} with {PROGRAM}")),
        found => Ok(found.flatten().and_then(|mut contexts| contexts.pop()?)),
    }
}

fn look_up(kind: Kind, paths: &[PathBuf]) -> Option<Vec<Option<String>>> {
    let class = match kind {
        Kind::File => "file",
        Kind::Directory => "dir",
        Kind::Symlink => "lnk_file",
        Kind::Fifo => "pipe",
        Kind::Socket => "sock_file",
        Kind::CharacterDevice => "chr_file",
        Kind::BlockDevice => "blk_file",
    };
    let options = ["-n", "-N", "-m", class].map(OsStr::new);
    let arguments: Vec<_> = options.into_iter().chain(paths.iter().map(|path| path.as_os_str())).collect();
    let output = system::ask(PROGRAM, &arguments)?;
    // A path that the policy leaves alone gives `<<none>>`.
    let contexts: Vec<_> = output.lines().map(|line| type_of(line).map(|_| line.to_owned())).collect();
    (contexts.len() == paths.len()).then_some(contexts)
}
