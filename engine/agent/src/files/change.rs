//! The changes that `apply` makes, other than writing a file whole.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::Path;

use cap_std::fs::{Dir, MetadataExt};
use rustix::fs::{AtFlags, OFlags, linkat, mkdirat, renameat, symlinkat, unlinkat};
use rustix::io::Errno;

use super::attributes::{SETUID_BITS, Wanted, require_setuid};
use super::inspect::{Describer, kind};
use super::place::{Place, open_folder, permissions};
use super::scope::{deny, refuse_planted};
use super::scratch::Temporary;
use super::{links, write};
use crate::Sources;
use crate::halt::{Describe, Halt, Outcome, fail};
use crate::protocol::{Applied, Attributes, Change, ErrorKind, Kind, Link, Need, Node, Stopped, Update};
use crate::session::Context;
use crate::spelling::from_text;

pub(crate) fn apply(
    context: Context,
    changes: &[Change],
    sources: &mut dyn Sources,
) -> Outcome<Result<Vec<Applied>, Stopped>> {
    let mut describer = Describer::new(context);
    let mut applied = Vec::with_capacity(changes.len());
    for (index, change) in (0..).zip(changes) {
        context.check()?;
        match make(&mut describer, change, sources) {
            Ok(done) => applied.push(done),
            Err(Halt::Failed(error)) => return Ok(Err(Stopped { index, error, rejection: None })),
            Err(Halt::Rejected(error, rejection)) => {
                return Ok(Err(Stopped { index, error, rejection: Some(rejection) }));
            }
            Err(halt) => return Err(halt),
        }
    }
    Ok(Ok(applied))
}

fn make(describer: &mut Describer, change: &Change, sources: &mut dyn Sources) -> Outcome<Applied> {
    let context = describer.context;
    let place = match change {
        Change::Write(change) => return write::write(describer, change, sources),
        Change::Append((path, bytes)) => append(context, path, bytes)?,
        Change::MakeDirectory((path, attributes)) => make_directory(describer, path, attributes)?,
        Change::Symlink(link) => symlink(context, link)?,
        Change::HardLink(link) => hard_link(context, link)?,
        Change::MakeNode(node) => make_node(describer, node)?,
        Change::Update(change) => update(describer, change)?,
        Change::Rename((from, to)) => rename(context, from, to)?,
        Change::Remove(path) => remove(context, path, false)?,
        Change::RemoveTree(path) => remove(context, path, true)?,
    };
    Ok(Applied { entry: describer.after_change(&place), backup: None })
}

fn append(context: Context, asked: &str, bytes: &[u8]) -> Outcome<Place> {
    let place = context.scopes.to_change(asked, true, Need::Write)?;
    if let Some(metadata) = place.metadata().describe("append to", asked)? {
        require_setuid(context, metadata.is_file() && metadata.mode() & SETUID_BITS != 0, asked, &place.path)?;
    }
    let mut file = place.open(OFlags::WRONLY | OFlags::APPEND | OFlags::CREATE).describe("append to", asked)?;
    file.write_all(bytes).describe("append to", asked)?;
    Ok(place)
}

fn make_directory(describer: &mut Describer, asked: &str, attributes: &Attributes) -> Outcome<Place> {
    let scopes = describer.context.scopes;
    let place = scopes.find(asked, true)?;
    if !scopes.is_above_writable(&place.path) {
        scopes.require(asked, &place.path, Need::Write)?;
    }
    scopes.require_changes(asked, &place.path)?;
    refuse_planted(asked, &place)?;
    if let Some(obstacle) = place.obstacle.filter(|obstacle| *obstacle != Errno::NOENT || asked.is_empty()) {
        return Err(obstacle).describe("create the folder", asked);
    }
    let wanted = Wanted::resolve(attributes, &mut describer.accounts, asked)?;
    // A folder stays private until it has the owner and mode that were asked for.
    let first_mode = permissions(if attributes.mode.is_some() { 0o700 } else { 0o777 });
    let (mut folders, mut created) = (vec![place.folder], Vec::new());
    let mut failure = None;
    for (level, name) in place.tail.iter().enumerate() {
        let made = mkdirat(&folders[level], name, first_mode);
        created.extend(made.is_ok().then_some(level));
        match open_folder(&folders[level], name) {
            Ok(folder) => folders.push(folder),
            Err(error) => {
                failure = Some(made.err().unwrap_or(error));
                break;
            }
        }
    }
    // From the deepest up, in case the mode shuts the user out.
    for level in created.into_iter().rev() {
        wanted.set((&folders[level], &place.tail[level]), Kind::Directory)?;
    }
    failure.map_or(Ok(()), Err).describe("create the folder", asked)?;
    scopes.find_absolute(&place.path, false)
}

/// Has `create` make something beside `place`, and renames it over whatever is there.
fn replace(place: &Place, create: impl FnOnce(&Dir, &OsStr) -> rustix::io::Result<()>) -> rustix::io::Result<()> {
    let (folder, name) = place.at()?;
    let (mut temporary, ()) = Temporary::create(folder, "".as_ref(), |name| create(folder, name))?;
    temporary.rename(folder, name)
}

fn symlink(context: Context, link: &Link) -> Outcome<Place> {
    let place = context.scopes.to_change(&link.path, false, Need::Write)?;
    let target = from_text(&link.target);
    links::check_target(context, &link.path, &place.path, Path::new(&target))?;
    replace(&place, |folder, name| symlinkat(&target, folder, name)).describe("create the link", &link.path)?;
    Ok(place)
}

fn hard_link(context: Context, link: &Link) -> Outcome<Place> {
    let place = context.scopes.to_change(&link.path, false, Need::Write)?;
    if !context.settings.hard_links {
        return deny(&link.path, &place.path, Need::HardLinks);
    }
    // A second name is a way to change the file.
    let target = context.scopes.to_change(&link.target, false, Need::Write)?;
    let identity = |place: &Place| place.metadata().ok().flatten().map(|metadata| (metadata.dev(), metadata.ino()));
    let (from, name) = target.at().describe("link to", &link.target)?;
    // Renaming one name of a file onto another does nothing, and would leave the temporary name.
    if identity(&place).is_none_or(|existing| identity(&target) != Some(existing)) {
        let subject = format!("{} to {}", link.path, link.target);
        replace(&place, |folder, temporary| linkat(from, name, folder, temporary, AtFlags::empty()))
            .describe("link", &subject)?;
    }
    Ok(place)
}

fn make_node(describer: &mut Describer, node: &Node) -> Outcome<Place> {
    let (context, asked) = (describer.context, node.path.as_str());
    let place = context.scopes.to_change(asked, false, Need::Write)?;
    match node.kind {
        Kind::Fifo => {}
        Kind::CharacterDevice | Kind::BlockDevice if context.settings.devices => {}
        Kind::CharacterDevice | Kind::BlockDevice => return deny(asked, &place.path, Need::Devices),
        _ => return fail(ErrorKind::Invalid, format!("Could not create {asked}: a node is a fifo or a device")),
    }
    let wanted = Wanted::resolve(&node.attributes, &mut describer.accounts, asked)?;
    require_setuid(context, wanted.is_privileged(), asked, &place.path)?;
    let at = place.at().describe("create", asked)?;
    create_node(at, node, if node.attributes.mode.is_some() { 0o600 } else { 0o666 }).describe("create", asked)?;
    wanted.set(at, node.kind)?;
    Ok(place)
}

#[cfg(target_os = "linux")]
fn create_node((folder, name): (&Dir, &OsStr), node: &Node, mode: u32) -> io::Result<()> {
    use rustix::fs::FileType;
    let kind = match node.kind {
        Kind::CharacterDevice => FileType::CharacterDevice,
        Kind::BlockDevice => FileType::BlockDevice,
        _ => FileType::Fifo,
    };
    Ok(rustix::fs::mknodat(folder, name, kind, permissions(mode), node.special_device)?)
}

#[cfg(not(target_os = "linux"))]
fn create_node(_: (&Dir, &OsStr), _: &Node, _: u32) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

fn update(describer: &mut Describer, update: &Update) -> Outcome<Place> {
    let (context, asked) = (describer.context, update.path.as_str());
    let place = context.scopes.to_change(asked, update.follow, Need::Write)?;
    let wanted = Wanted::resolve(&update.attributes, &mut describer.accounts, asked)?;
    let at = place.at().describe("update", asked)?;
    let kind = kind(&at.0.symlink_metadata(at.1).describe("update", asked)?);
    require_setuid(
        context,
        wanted.is_privileged() && !matches!(kind, Kind::Directory | Kind::Symlink),
        asked,
        &place.path,
    )?;
    wanted.set(at, kind)?;
    Ok(place)
}

fn rename(context: Context, from: &str, to: &str) -> Outcome<Place> {
    let scopes = context.scopes;
    let (source, destination) =
        (scopes.to_change(from, false, Need::Write)?, scopes.to_change(to, false, Need::Write)?);
    let subject = format!("{from} to {to}");
    let (old, new) = (source.at().describe("rename", &subject)?, destination.at().describe("rename", &subject)?);
    if old.0.symlink_metadata(old.1).describe("rename", &subject)?.is_dir() {
        scopes.require(from, &source.path, Need::WriteTree)?;
        scopes.require(to, &destination.path, Need::WriteTree)?;
    }
    links::check_move(context, to, old, &destination.path)?;
    renameat(old.0, old.1, new.0, new.1).describe("rename", &subject)?;
    Ok(destination)
}

fn remove(context: Context, asked: &str, tree: bool) -> Outcome<Place> {
    let place = context.scopes.to_change(asked, false, Need::Write)?;
    let Some(metadata) = place.metadata().describe("remove", asked)? else { return Ok(place) };
    let (folder, name) = place.at().describe("remove", asked)?;
    if place.path.parent().is_none() {
        return fail(ErrorKind::Invalid, format!("Refused to remove {asked}, which is the root folder"));
    }
    let removed = match unlinkat(folder, name, if metadata.is_dir() { AtFlags::REMOVEDIR } else { AtFlags::empty() }) {
        // The folder is emptied even if it is then found to be a mount point, as by `rm -r`.
        Err(_) if tree && metadata.is_dir() => {
            context.scopes.require(asked, &place.path, Need::WriteTree)?;
            folder.remove_dir_all(name)
        }
        result => result.map_err(io::Error::from),
    };
    match removed {
        Err(_) if matches!(place.metadata(), Ok(None)) => Ok(place),
        result => result.describe("remove", asked).map(|()| place),
    }
}
