//! The changes that `apply` makes, other than writing a file whole.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use cap_std::fs::{Dir, MetadataExt};
use playbox_spelling::text_path;
use rustix::fs::{AtFlags, OFlags, linkat, mkdirat, renameat, symlinkat, unlinkat};
use rustix::io::Errno;

use super::attributes::{SETUID_BITS, Wanted, require_setuid};
use super::flush::Unflushed;
use super::inspect::{Describer, kind};
use super::labels::{self, Labels, Making};
use super::{links, write};
use crate::Sources;
use crate::context::Context;
use crate::halt::{Describe, Halt, Outcome, fail};
use crate::paths::extended;
use crate::paths::place::{Place, open_folder, permissions};
use crate::paths::scope::deny;
use crate::paths::unfinished::Temporary;
use crate::protocol::{Applied, Attributes, Change, Error, ErrorKind, Kind, Link, Need, Node, Stopped, Update};

/// What the changes of one call share.
pub(super) struct Batch<'a> {
    pub describer: Describer<'a>,
    pub labels: Labels,
    pub unflushed: Unflushed,
    /// How its files count as made.
    pub making: Making,
    /// The place in the call of the change that is being made.
    pub index: u32,
}

impl Batch<'_> {
    /// Has `file`, and its name in the folder of `place`, flushed before the call ends.
    pub fn flush_later(&mut self, place: &Place, file: File) {
        if !self.describer.context.scopes.in_scratch(&place.path) {
            self.unflushed.add(file);
            self.unflushed.add_folder(&place.folder);
        }
    }
}

type Made = Outcome<Result<Vec<Applied>, Stopped>>;

pub(crate) fn apply(context: Context, changes: &[Change], sources: &mut dyn Sources) -> Made {
    run(context, changes, sources, Making::Moved)
}

/// Applies changes whose sources are an archive's members.
pub(crate) fn unpack(context: Context, changes: &[Change], members: &mut dyn Sources) -> Made {
    run(context, changes, members, Making::InPlace)
}

fn run(context: Context, changes: &[Change], sources: &mut dyn Sources, making: Making) -> Made {
    let (describer, labels) = (Describer::new(context), Labels::foresee(context, changes)?);
    let mut batch = Batch { describer, labels, unflushed: Unflushed::default(), making, index: 0 };
    let made = make_all(&mut batch, changes, sources)?;
    Ok(match (made, batch.unflushed.flush()) {
        (Ok(applied), Err(cause)) => Err(Stopped {
            index: applied.len().saturating_sub(1) as u32,
            error: Error::from_io("flush the changes to the disk", cause),
            rejection: None,
        }),
        (made, _) => made,
    })
}

fn make_all(batch: &mut Batch, changes: &[Change], sources: &mut dyn Sources) -> Made {
    let mut applied = Vec::with_capacity(changes.len());
    for (index, change) in (0..).zip(changes) {
        batch.describer.context.check()?;
        batch.index = index;
        match make(batch, change, sources) {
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

fn make(batch: &mut Batch, change: &Change, sources: &mut dyn Sources) -> Outcome<Applied> {
    let context = batch.describer.context;
    let place = match change {
        Change::Write(change) => return write::write(batch, change, sources),
        Change::Append((path, bytes)) => append(batch, path, bytes)?,
        Change::MakeDirectory((path, attributes)) => make_directory(batch, path, attributes)?,
        Change::Symlink(link) => symlink(batch, link)?,
        Change::HardLink(link) => hard_link(context, link)?,
        Change::MakeNode(node) => make_node(batch, node)?,
        Change::Update(change) => update(&mut batch.describer, change)?,
        Change::Rename((from, to)) => rename(batch, from, to)?,
        Change::Remove(path) => remove(context, path, false)?,
        Change::RemoveTree(path) => remove(context, path, true)?,
    };
    Ok(Applied { entry: batch.describer.after_change(&place), backup: None })
}

fn append(batch: &mut Batch, asked: &str, bytes: &[u8]) -> Outcome<Place> {
    let context = batch.describer.context;
    let place = context.scopes.to_change(asked, true, Need::Write)?;
    let existing = place.metadata().describe("append to", asked)?;
    if let Some(metadata) = &existing {
        require_setuid(context, metadata.is_file() && metadata.mode() & SETUID_BITS != 0, asked, &place.path)?;
    }
    let mut file = place.open(OFlags::WRONLY | OFlags::APPEND | OFlags::CREATE).describe("append to", asked)?;
    if existing.is_none() {
        batch.labels.give_at(context, &place, Kind::File)?;
    }
    file.write_all(bytes).describe("append to", asked)?;
    batch.flush_later(&place, file);
    Ok(place)
}

fn make_directory(batch: &mut Batch, asked: &str, attributes: &Attributes) -> Outcome<Place> {
    let Batch { describer, labels, .. } = batch;
    let scopes = describer.context.scopes;
    let place = scopes.find(asked, true)?;
    if !scopes.is_above_writable(&place.path) {
        scopes.require(asked, &place.path, Need::Write)?;
    }
    scopes.require_changes(asked, &place.path)?;
    // One that exists is left alone, wherever it is.
    if place.enter().is_err() {
        scopes.planters.refuse(asked, &place)?;
    }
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
    for &level in &created {
        let path = place.path.ancestors().nth(place.tail.len() - 1 - level).unwrap_or(&place.path);
        labels.give(
            describer.context,
            (&folders[level], &place.tail[level]),
            path,
            Kind::Directory,
            Making::InPlace,
        )?;
    }
    // From the deepest up, in case the mode shuts the user out.
    let deepest_first = || created.iter().rev().map(|&level| (&folders[level], &place.tail[level]));
    if let Err(error) = deepest_first().try_for_each(|(folder, name)| wanted.set((folder, name), Kind::Directory)) {
        // They are still private, and a later run would take them for done.
        for (folder, name) in deepest_first() {
            let _ = unlinkat(folder, name, AtFlags::REMOVEDIR);
        }
        return Err(error);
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

fn symlink(batch: &mut Batch, link: &Link) -> Outcome<Place> {
    let context = batch.describer.context;
    let place = context.scopes.to_change(&link.path, false, Need::Write)?;
    let target = text_path(&link.target).into_os_string();
    links::check_target(context, &link.path, &place.path, Path::new(&target))?;
    replace(&place, |folder, name| symlinkat(&target, folder, name)).describe("create the link", &link.path)?;
    batch.labels.give_at(context, &place, Kind::Symlink)?;
    Ok(place)
}

fn hard_link(context: Context, link: &Link) -> Outcome<Place> {
    let place = context.scopes.to_change(&link.path, false, Need::Write)?;
    if !context.scopes.permit(Need::HardLinks) {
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

fn make_node(batch: &mut Batch, node: &Node) -> Outcome<Place> {
    let Batch { describer, labels, .. } = batch;
    let (context, asked) = (describer.context, node.path.as_str());
    let place = context.scopes.to_change(asked, false, Need::Write)?;
    match node.kind {
        Kind::Fifo => {}
        Kind::CharacterDevice | Kind::BlockDevice if context.scopes.permit(Need::Devices) => {}
        Kind::CharacterDevice | Kind::BlockDevice => return deny(asked, &place.path, Need::Devices),
        _ => return fail(ErrorKind::Invalid, format!("Could not create {asked}: a node is a fifo or a device")),
    }
    let wanted = Wanted::resolve(&node.attributes, &mut describer.accounts, asked)?;
    require_setuid(context, wanted.is_privileged(), asked, &place.path)?;
    let at = place.at().describe("create", asked)?;
    create_node(at, node, if node.attributes.mode.is_some() { 0o600 } else { 0o666 }).describe("create", asked)?;
    labels.give_at(context, &place, node.kind)?;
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
    let copied = super::attributes::of_original(context, &update.attributes)?;
    if !copied.is_empty() && matches!(kind, Kind::File | Kind::Directory) {
        crate::paths::extended::write_all(&place.open(rustix::fs::OFlags::RDONLY).describe("update", asked)?, &copied);
    }
    wanted.set(at, kind)?;
    Ok(place)
}

fn rename(batch: &mut Batch, from: &str, to: &str) -> Outcome<Place> {
    let context = batch.describer.context;
    let scopes = context.scopes;
    let (source, destination) =
        (scopes.to_change(from, false, Need::Write)?, scopes.to_change(to, false, Need::Write)?);
    let subject = format!("{from} to {to}");
    let (old, new) = (source.at().describe("rename", &subject)?, destination.at().describe("rename", &subject)?);
    // As for the kernel, a folder that cannot be searched comes before a source that is missing.
    new.0.symlink_metadata(".").describe("rename", &subject)?;
    let kind = kind(&old.0.symlink_metadata(old.1).describe("rename", &subject)?);
    if kind == Kind::Directory {
        scopes.require(from, &source.path, Need::WriteTree)?;
        scopes.require(to, &destination.path, Need::WriteTree)?;
    }
    links::check_move(context, to, old, &destination.path)?;
    // What comes out of the scratch folder is new, and has been neither labelled nor flushed.
    let is_new = scopes.in_scratch(&source.path) && !scopes.in_scratch(&destination.path);
    let replaced = (is_new && labels::is_enabled()).then(|| extended::context(new.0, new.1)).flatten();
    renameat(old.0, old.1, new.0, new.1).describe("rename", &subject)?;
    match replaced {
        Some(kept) => extended::set_context(new.0, new.1, &kept).describe("set the SELinux context of", to)?,
        None if is_new => batch.labels.give(context, new, &destination.path, kind, Making::Moved)?,
        None => {}
    }
    if kind == Kind::Directory && is_new {
        batch.unflushed.add_tree(new.0);
    } else if kind == Kind::File
        && let Ok(file) = destination.open(OFlags::RDONLY)
    {
        batch.flush_later(&destination, file);
    }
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
