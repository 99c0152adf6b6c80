//! Making and removing names, and extended attributes. Unlike `files.apply`, nothing here replaces what is there.

use std::fs::File;
use std::path::Path;

use cap_std::fs::MetadataExt;
use playbox_spelling::{into_text, text_path};
use rustix::fs::{AtFlags, OFlags, XattrFlags, linkat, mkdirat, symlinkat, unlinkat};
use rustix::io::Errno;

use super::{absence, corrected_mode, unless_missing};
use crate::context::Context;
use crate::files::{check_target, label_new, require_setuid};
use crate::halt::{Describe, Outcome};
use crate::paths::extended::CAPABILITIES;
use crate::paths::place::{Place, asks_for_folder, permissions, set_mode};
use crate::paths::scope::deny;
use crate::protocol::{Kind, Link, Need};

/// Linux allows no longer list of names, and no longer value.
const LONGEST_ATTRIBUTE: usize = 64 << 10;

pub(crate) fn make_folder(context: Context, asked: &str, mode: u32, umask: Option<u32>) -> Outcome<()> {
    let (scopes, place) = (context.scopes, context.scopes.find(asked, false)?);
    // That changes nothing, so `makedirs` may try it in check mode, and above its grant.
    if matches!(place.metadata(), Ok(Some(_))) && scopes.require_describable(asked, &place.path).is_ok() {
        return Err(Errno::EXIST).describe("create the folder", asked);
    }
    if !scopes.is_above_writable(&place.path) {
        scopes.require(asked, &place.path, Need::Write)?;
    }
    scopes.require_changes(asked, &place.path)?;
    scopes.planters.refuse(asked, &place)?;
    let at = place.at().describe("create the folder", asked)?;
    mkdirat(at.0, at.1, permissions(mode & !umask.unwrap_or(0))).describe("create the folder", asked)?;
    if let Some(mode) = corrected_mode(context, mode & 0o1777, umask) {
        let inherited = place.metadata().ok().flatten().map_or(0, |metadata| metadata.mode() & 0o2000);
        set_mode(at, Kind::Directory, mode | inherited).describe("change the mode of", asked)?;
    }
    label_new(context, &place, Kind::Directory)
}

pub(crate) fn symlink(context: Context, link: &Link) -> Outcome<()> {
    let place = context.scopes.to_change(&link.path, false, Need::Write)?;
    let target = text_path(&link.target).into_os_string();
    check_target(context, &link.path, &place.path, Path::new(&target))?;
    place.at().and_then(|(folder, name)| symlinkat(&target, folder, name)).describe("create the link", &link.path)?;
    label_new(context, &place, Kind::Symlink)
}

pub(crate) fn hard_link(context: Context, link: &Link) -> Outcome<()> {
    let place = context.scopes.to_change(&link.path, false, Need::Write)?;
    if !context.scopes.permit(Need::HardLinks) {
        return deny(&link.path, &place.path, Need::HardLinks);
    }
    // A second name is a way to change the file.
    let target = context.scopes.to_change(&link.target, false, Need::Write)?;
    if target.metadata().describe("link to", &link.target)?.is_none() {
        return Err(absence(&target)).describe("link to", &link.target);
    }
    let (old, new) = (target.at().describe("link to", &link.target)?, place.at().describe("link", &link.path)?);
    linkat(old.0, old.1, new.0, new.1, AtFlags::empty()).describe("link", &link.path)
}

pub(crate) fn remove(context: Context, asked: &str, is_folder: bool) -> Outcome<()> {
    let place = context.scopes.find(asked, false)?;
    unless_missing(&place, asked, context.scopes.require(asked, &place.path, Need::Write))?;
    context.scopes.planters.refuse(asked, &place)?;
    let (folder, name) = place.at().describe("remove", asked)?;
    if asks_for_folder(asked.as_bytes()) && matches!(place.metadata(), Ok(Some(found)) if !found.is_dir()) {
        return Err(Errno::NOTDIR).describe("remove", asked);
    }
    unlinkat(folder, name, if is_folder { AtFlags::REMOVEDIR } else { AtFlags::empty() }).describe("remove", asked)
}

/// Opens a file or a folder for its attributes. Opening anything else can have effects.
fn holder(place: &Place, asked: &str) -> Outcome<Option<File>> {
    let metadata =
        place.metadata().describe("inspect", asked)?.ok_or_else(|| absence(place)).describe("find", asked)?;
    let open = || place.open(OFlags::RDONLY).or_else(|error| place.open(OFlags::WRONLY).map_err(|_| error));
    (metadata.is_file() || metadata.is_dir()).then(open).transpose().describe("open", asked)
}

fn readable_holder(context: Context, asked: &str, follow: bool) -> Outcome<Option<File>> {
    let place = context.scopes.find(asked, follow)?;
    unless_missing(&place, asked, context.scopes.require(asked, &place.path, Need::Read))?;
    holder(&place, asked)
}

pub(crate) fn list_attributes(context: Context, asked: &str, follow: bool) -> Outcome<Vec<String>> {
    let Some(file) = readable_holder(context, asked, follow)? else { return Ok(Vec::new()) };
    let mut names = vec![0; LONGEST_ATTRIBUTE];
    let length = rustix::fs::flistxattr(&file, names.as_mut_slice()).describe("list the attributes of", asked)?;
    let names = names[..length].split(|byte| *byte == 0).filter(|name| !name.is_empty());
    Ok(names.map(|name| into_text(name.to_vec())).collect())
}

pub(crate) fn get_attribute(context: Context, asked: &str, follow: bool, name: &str) -> Outcome<Vec<u8>> {
    let file = readable_holder(context, asked, follow)?.ok_or(Errno::NODATA).describe("read an attribute of", asked)?;
    let mut value = vec![0; LONGEST_ATTRIBUTE];
    let length = rustix::fs::fgetxattr(&file, text_path(name).into_os_string(), value.as_mut_slice());
    value.truncate(length.describe("read an attribute of", asked)?);
    Ok(value)
}

pub(crate) fn set_attribute(
    context: Context,
    (asked, follow): (&str, bool),
    name: &str,
    value: Option<&[u8]>,
    flags: u32,
) -> Outcome<()> {
    let place = context.scopes.to_change(asked, follow, Need::Write)?;
    let name = text_path(name).into_os_string();
    require_setuid(context, value.is_some() && name.as_encoded_bytes() == CAPABILITIES, asked, &place.path)?;
    let file = holder(&place, asked)?.ok_or(Errno::PERM).describe("change an attribute of", asked)?;
    let mut wanted = XattrFlags::empty();
    wanted.set(XattrFlags::CREATE, flags & 1 != 0);
    wanted.set(XattrFlags::REPLACE, flags & 2 != 0);
    match value {
        Some(value) => rustix::fs::fsetxattr(&file, name, value, wanted),
        None => rustix::fs::fremovexattr(&file, name),
    }
    .describe("change an attribute of", asked)
}
