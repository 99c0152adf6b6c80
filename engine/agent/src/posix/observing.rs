//! Looking at paths.

use std::io::Read;
use std::path::{Component, Path};

use cap_std::fs::MetadataExt;
use playbox_spelling::{into_text, path_text, text_path};
use rustix::fs::{AtFlags, Dir, FileType, OFlags, statat};
use rustix::io::Errno;

use super::{absence, is_unseen, unless_missing};
use crate::context::Context;
use crate::files;
use crate::halt::{Describe, Halt, Outcome};
use crate::paths::place::asks_for_folder;
use crate::protocol::posix::SMALL_FILE;
use crate::protocol::{Details, Entry, Kind, Need, Query};

/// The mode of a folder such as `/tmp`.
const COMMON: u32 = 0o1777;

/// It is `None` where the kernel says `ENOENT`.
pub(crate) fn describe(context: Context, query: &Query) -> Outcome<Option<Entry>> {
    let (scopes, asked) = (context.scopes, query.path.as_str());
    let place = scopes.find(asked, query.details.follow || asks_for_folder(asked.as_bytes()))?;
    let plain = Query { details: Details { content: false, ..query.details }, ..query.clone() };
    let found = match is_unseen(&place) {
        true => None,
        false => files::inspect(context, &[plain])?.pop().transpose().map_err(Halt::Failed)?.flatten(),
    };
    let Some(mut entry) = found else {
        return match absence(&place) {
            Errno::NOENT => Ok(None),
            obstacle => Err(obstacle).describe("find", asked),
        };
    };
    if query.details.content && entry.kind == Kind::File {
        scopes.require(asked, &place.path, Need::Read)?;
        let file = place.open(OFlags::RDONLY).describe("read", asked)?;
        let mut content = Vec::new();
        // A file of /proc has no size until it is read, and some have no end.
        let is_read = entry.size <= SMALL_FILE && file.take(SMALL_FILE + 1).read_to_end(&mut content).is_ok();
        entry.content = (is_read && content.len() as u64 <= SMALL_FILE).then_some(content);
    }
    Ok(Some(entry))
}

/// In the folder's own order, which is what an archive of it gets.
pub(crate) fn list(context: Context, asked: &str) -> Outcome<Vec<(String, Option<Kind>)>> {
    let place = context.scopes.find(asked, true)?;
    unless_missing(&place, asked, context.scopes.require(asked, &place.path, Need::Read))?;
    let folder = place.open(OFlags::RDONLY | OFlags::DIRECTORY).describe("list", asked)?;
    let mut names = Vec::new();
    for entry in folder.try_clone().and_then(|copy| Ok(Dir::new(copy)?)).describe("list", asked)? {
        context.check()?;
        let entry = entry.describe("list", asked)?;
        let (name, format) = (entry.file_name(), entry.file_type());
        // Some file systems do not say in the listing.
        let asking = || statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW).map(|it| FileType::from_raw_mode(it.st_mode));
        let format = if format == FileType::Unknown { asking().ok() } else { Some(format) };
        if name != c"." && name != c".." {
            names.push((into_text(name.to_bytes().to_vec()), format.map(files::kind_of)));
        }
    }
    Ok(names)
}

pub(crate) fn resolve(context: Context, asked: &str) -> Outcome<String> {
    let place = context.scopes.find(asked, true)?;
    // With no link on the way, the answer is in the question.
    if !place.links.is_empty() {
        context.scopes.require_describable(asked, &place.path)?;
    }
    Ok(path_text(place.path))
}

/// Where `asked` leads, if a file with a random name may be made there: beside a writable path, or where anyone may.
pub(crate) fn folder_for_temporary(context: Context, asked: &str) -> Outcome<String> {
    let (scopes, place) = (context.scopes, context.scopes.find(asked, true)?);
    place.enter().describe("enter", asked)?;
    let is_common = matches!(place.metadata(), Ok(Some(found)) if found.mode() & COMMON == COMMON);
    if !is_common && !scopes.holds_writable(&place.path) {
        scopes.require(asked, &place.path, Need::WriteTree)?;
    }
    Ok(path_text(place.path))
}

pub(crate) fn zone(name: Option<&str>) -> Outcome<Vec<u8>> {
    let path = Path::new("/usr/share/zoneinfo").join(text_path(name.unwrap_or("/etc/localtime")).into_os_string());
    let is_public = path == Path::new("/etc/localtime")
        || (path.starts_with("/usr/share/zoneinfo") && path.components().all(|part| part != Component::ParentDir));
    let rules = is_public.then(|| std::fs::read(path).ok()).flatten();
    Ok(rules.filter(|rules| rules.starts_with(b"TZif")).unwrap_or_default())
}
