//! The `filetree` lookup.

use std::collections::HashSet;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nix::unistd::{Gid, Group, Uid, User};
use playbox_pattern::Pattern;
use playbox_value::{Args, Diagnostic, Error, Map, Result, Value, check_items, path_text, text_path};

use super::files::find;
use super::options::{Options, text_terms};
use crate::filters::paths::split;
use crate::jinja::Scope;
use crate::jinja::support::{compile, string};

struct Walk<'a> {
    scope: &'a Scope<'a>,
    excluded: Option<Arc<Pattern>>,
    has_labels: bool,
    /// A path that an earlier tree has is left out of later ones.
    seen: HashSet<PathBuf>,
    entries: Vec<Value>,
}

pub fn lookup(scope: &Scope, args: &Args) -> Result<Vec<Value>> {
    // Playbooks look for these words.
    let exclusion = |pattern| {
        let text = string(pattern)?;
        compile(text, None, None)
            .map_err(|error| error.context(format_args!("Invalid exclude regular expression '{text}'")))
    };
    let options = Options::new(args);
    let excluded = options.get("exclude").map(exclusion).transpose()?;
    let has_labels = Path::new("/sys/fs/selinux/enforce").exists();
    let mut walk = Walk { scope, excluded, has_labels, seen: HashSet::new(), entries: Vec::new() };
    for term in text_terms(args)? {
        // Only the part before the last slash is searched for, so `web` and `web/` can be different folders.
        let (parent, name) = split(term, &['/']);
        let Some(parent) = find(scope, "files", parent)? else { continue };
        walk.tree(&parent.components().collect::<PathBuf>().join(text_path(name)))?;
    }
    Ok(walk.entries)
}

impl Walk<'_> {
    /// Each folder's folders, then its other entries, then what is below. Links are not followed.
    fn tree(&mut self, root: &Path) -> Result<()> {
        let controller = self.scope.controller();
        let mut pending = Vec::from_iter(controller.is_dir(root).then(|| root.to_owned()));
        while let Some(folder) = pending.pop() {
            let unreadable = |path: &Path, error| Error::io("cannot read", path.display(), &error);
            let mut paths = controller.list(&folder).map_err(|error| unreadable(&folder, error))?;
            paths.sort_by_cached_key(|path| !controller.is_dir(path));
            let below = pending.len();
            for path in paths {
                let name = path_text(path.file_name().unwrap_or_default());
                if self
                    .excluded
                    .as_ref()
                    .map_or(Ok(false), |pattern| pattern.match_start(&name).map(|found| found.is_some()))?
                {
                    continue;
                }
                let metadata = controller.symlink_metadata(&path).map_err(|error| unreadable(&path, error))?;
                let relative = path.strip_prefix(root).unwrap_or(&path);
                if self.seen.insert(relative.to_owned()) {
                    let entry = self.describe(root, relative, &metadata).map_err(|error| unreadable(&path, error))?;
                    self.entries.extend(entry.map(Value::Map));
                    check_items(self.entries.len())?;
                }
                pending.extend(metadata.is_dir().then_some(path));
            }
            pending[below..].reverse();
        }
        Ok(())
    }

    fn describe(&self, root: &Path, relative: &Path, metadata: &Metadata) -> std::io::Result<Option<Map>> {
        let path = root.join(relative);
        let (state, source) = match metadata.file_type() {
            kind if kind.is_dir() => ("directory", None),
            kind if kind.is_file() => ("file", Some(path.clone())),
            kind if kind.is_symlink() => ("link", Some(self.scope.controller().read_link(&path)?)),
            _ => {
                let warning = format!("filetree leaves out {}, which is no file, folder or link", path.display());
                self.scope.engine().warn(Diagnostic::warning(warning));
                return Ok(None);
            }
        };
        let (uid, gid) = (metadata.uid(), metadata.gid());
        let owner = User::from_uid(Uid::from_raw(uid)).ok().flatten().map_or(uid.into(), |user| Value::from(user.name));
        let group = Group::from_gid(Gid::from_raw(gid)).ok().flatten().map_or(gid.into(), |group| group.name.into());
        let seconds = |whole: i64, nanoseconds: i64| Value::Float(whole as f64 + nanoseconds as f64 * 1e-9);
        let mut entry = Map::from([("root", Value::from(root)), ("path", relative.into()), ("state", state.into())]);
        entry.extend(source.as_deref().map(|source| ("src", source)));
        entry.extend([
            ("uid", Value::from(uid)),
            ("gid", gid.into()),
            ("owner", owner),
            ("group", group),
            ("mode", format!("0{:03o}", metadata.mode() & 0o7777).into()),
            ("size", metadata.size().into()),
            ("mtime", seconds(metadata.mtime(), metadata.mtime_nsec())),
            ("ctime", seconds(metadata.ctime(), metadata.ctime_nsec())),
        ]);
        let mut label = [0; 1024];
        if self.has_labels
            && let Ok(length) = rustix::fs::lgetxattr(&path, "security.selinux", &mut label)
        {
            let label = playbox_spelling::text(&label[..length]);
            let parts = label.trim_end_matches('\0').splitn(4, ':');
            entry.extend(["seuser", "serole", "setype", "selevel"].into_iter().zip(parts));
        }
        Ok(Some(entry))
    }
}
