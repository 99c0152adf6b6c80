//! Makes a home folder for a user who already exists, which no tool does.

use playbox_sdk::files::{self, Attributes, Change, Content, Kind, Link, Query, Update, Write};
use playbox_sdk::system::User;
use playbox_sdk::{Result, Task, path, spelling};

use crate::arguments::User as Arguments;

/// Older versions of `useradd` make only the last folder of a path.
pub fn create_parents(folder: &str) -> Result {
    files::apply(&[Change::MakeDirectory((path::parent(folder).to_owned(), Attributes::NONE))]).map(drop)
}

pub fn owned_by(user: &User, mode: Option<u32>) -> Attributes {
    Attributes { mode, owner: Some(user.uid.to_string()), group: Some(user.gid.to_string()), ..Attributes::NONE }
}

pub fn create(task: &mut Task, folder: &str, user: &User, arguments: &Arguments) -> Result {
    let skeleton = Query::new(arguments.skeleton.as_deref().unwrap_or("/etc/skel")).follow(true);
    let [found, definitions] = files::inspect([skeleton, Query::new("/etc/login.defs").follow(true).content()]);
    let definitions = definitions?.and_then(|entry| entry.content).unwrap_or_default();
    let mode = mode(&spelling::text(&definitions), arguments.umask.as_deref());

    // The user only gets the folder once it is filled, and so cannot tamper with the filling.
    let mut changes = vec![
        Change::MakeDirectory((path::parent(folder).to_owned(), Attributes::NONE)),
        Change::MakeDirectory((folder.to_owned(), Attributes { mode: Some(0o700), ..Attributes::NONE })),
    ];
    if let Some(skeleton) = found?.filter(|entry| entry.is_directory()) {
        for entry in Query::new(&skeleton.path).walk(None)?.complete()? {
            let (path, attributes) = (path::join(folder, &entry.path), owned_by(user, Some(entry.mode & 0o777)));
            match (entry.kind, entry.link_target) {
                (Kind::Directory, _) => changes.push(Change::MakeDirectory((path, attributes))),
                (Kind::File, _) => {
                    let content = Content::File(path::join(&skeleton.path, &entry.path));
                    changes.push(Change::Write(Write::new(path, content, attributes)));
                }
                (_, Some(target)) => changes.extend([
                    Change::Symlink(Link { path: path.clone(), target }),
                    Change::Update(Update { path, attributes: owned_by(user, None), follow: false }),
                ]),
                _ => {}
            }
        }
    }
    changes.push(Change::Update(Update {
        path: folder.to_owned(),
        attributes: owned_by(user, Some(mode)),
        follow: false,
    }));
    task.apply(changes)
}

/// The mode that `useradd` would give a home.
fn mode(definitions: &str, umask: Option<&str>) -> u32 {
    let octal = |text: &str| u32::from_str_radix(text, 8).ok();
    let defined = |name: &str| {
        let mut lines = definitions.lines().rev().map(str::split_whitespace);
        lines.find_map(|mut words| words.next().filter(|word| *word == name).and(words.next()).and_then(octal))
    };
    defined("HOME_MODE").unwrap_or_else(|| 0o777 & !umask.and_then(octal).or_else(|| defined("UMASK")).unwrap_or(0o022))
}
