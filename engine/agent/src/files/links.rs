//! Keeping symlinks inside a task's scopes. One that points out would redirect a later, wider task.

use std::ffi::OsStr;
use std::path::{Component, Path};

use cap_std::fs::Dir;

use crate::context::Context;
use crate::halt::{Describe, Outcome};
use crate::paths::place::{MOST_LEVELS, link_text, names, open_folder};
use crate::paths::scope::deny;
use crate::protocol::Need;

fn is_unrestricted(context: Context) -> bool {
    context.scopes.permit(Need::OutsideLinks) || context.scopes.cover(Path::new("/"), Need::WriteTree)
}

/// Checks a link with the text `target`, which is to be at the resolved path `link`.
pub(crate) fn check_target(context: Context, asked: &str, link: &Path, target: &Path) -> Outcome<()> {
    if is_unrestricted(context) {
        return Ok(());
    }
    let destination = context.scopes.find_absolute(&link.parent().unwrap_or(link).join(target), true)?.path;
    // Where `name/..` leads changes if `name` is later made a link.
    let mut rest = target.components().skip_while(|component| !matches!(component, Component::Normal(_)));
    let unsteady = rest.any(|component| component == Component::ParentDir);
    if unsteady || !context.scopes.cover(&destination, Need::Write) {
        return deny(asked, &destination, Need::OutsideLinks);
    }
    Ok(())
}

/// Checks the relative links at or below `at`, which is about to be moved to `destination`.
pub(super) fn check_move(context: Context, asked: &str, at: (&Dir, &OsStr), destination: &Path) -> Outcome<()> {
    if is_unrestricted(context) { Ok(()) } else { check_level(context, asked, at, destination, 0) }
}

fn check_level(
    context: Context,
    asked: &str,
    (folder, name): (&Dir, &OsStr),
    destination: &Path,
    level: usize,
) -> Outcome<()> {
    context.check()?;
    let metadata = folder.symlink_metadata(name).describe("rename to", asked)?;
    if metadata.is_symlink() {
        let target = link_text(folder, name).describe("rename to", asked)?;
        if target.is_relative() {
            check_target(context, asked, destination, &target)?;
        }
    } else if metadata.is_dir() {
        if level >= MOST_LEVELS {
            return deny(asked, destination, Need::OutsideLinks);
        }
        let folder = open_folder(folder, name).describe("rename to", asked)?;
        for name in names(&folder).describe("rename to", asked)? {
            check_level(context, asked, (&folder, &name), &destination.join(&name), level + 1)?;
        }
    }
    Ok(())
}
