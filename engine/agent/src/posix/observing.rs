//! Looking at paths.

use std::io::Read;
use std::path::{Component, Path};

use playbox_spelling::{path_text, text_path};
use rustix::fs::OFlags;
use rustix::io::Errno;

use super::{absence, unless_missing};
use crate::context::{self, Context};
use crate::files;
use crate::halt::{Describe, Halt, Outcome};
use crate::paths::place::asks_for_folder;
use crate::protocol::posix::SMALL_FILE;
use crate::protocol::{Details, Entry, Kind, Listing, Need, Query};

/// It is `None` where the kernel says `ENOENT`.
pub(crate) fn describe(context: Context, query: &Query) -> Outcome<Option<Entry>> {
    let (scopes, asked) = (context.scopes, query.path.as_str());
    let place = scopes.find(asked, query.details.follow || asks_for_folder(asked.as_bytes()))?;
    let plain = Query { details: Details { content: false, ..query.details }, ..query.clone() };
    let found = match place.metadata() {
        Ok(None) => None,
        _ => files::inspect(context, &[plain])?.pop().transpose().map_err(Halt::Failed)?.flatten(),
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

pub(crate) fn list(context: Context, asked: &str) -> Outcome<Listing> {
    let place = context.scopes.find(asked, true)?;
    unless_missing(&place, asked, context.scopes.require(asked, &place.path, Need::Read))?;
    place.enter().describe("list", asked)?;
    files::walk(context, &Query { path: asked.to_owned(), ..Query::default() }, Some(1))
}

pub(crate) fn resolve(context: Context, asked: &str) -> Outcome<String> {
    let place = context.scopes.find(asked, true)?;
    // With no link on the way, the answer is in the question.
    if !place.links.is_empty() {
        context.scopes.require_describable(asked, &place.path)?;
    }
    Ok(path_text(place.path))
}

/// A file of any name beside a granted one could be `/etc/ld.so.preload`, so it is made elsewhere and moved in.
pub(crate) fn folder_for_temporary(context: Context, asked: &str) -> Outcome<String> {
    let (scopes, place) = (context.scopes, context.scopes.find(asked, true)?);
    place.enter().describe("enter", asked)?;
    match scopes.require(asked, &place.path, Need::WriteTree) {
        Ok(()) => Ok(asked.to_owned()),
        Err(_) => context::scratch(context),
    }
}

pub(crate) fn zone(name: Option<&str>) -> Outcome<Vec<u8>> {
    let path = Path::new("/usr/share/zoneinfo").join(text_path(name.unwrap_or("/etc/localtime")).into_os_string());
    let is_public = path == Path::new("/etc/localtime")
        || (path.starts_with("/usr/share/zoneinfo") && path.components().all(|part| part != Component::ParentDir));
    let rules = is_public.then(|| std::fs::read(path).ok()).flatten();
    Ok(rules.filter(|rules| rules.starts_with(b"TZif")).unwrap_or_default())
}
