//! `synchronize`: finding the source, whichever end it is at.

mod options;
mod receiver;

use std::collections::HashSet;

use playbox_sdk::arguments::FromArguments;
use playbox_sdk::files::{Content, Entry, Kind, Query};
use playbox_sdk::sources::{Member, MemberKind, Source};
use playbox_sdk::types::Algorithm;
use playbox_sdk::{Map, Result, Task, controller, env, fail, path};

use arguments::{Transfer, TransferMode};
use options::Options;
use receiver::{End, Item};

playbox_sdk::modules! { synchronize => synchronize, synchronize_pull => pull, synchronize_on_host => on_host }

/// The arguments, and the same as they came, to pass them on.
struct Given(Map, arguments::Synchronize);

impl FromArguments for Given {
    fn take(values: &mut Map) -> Result<Self> {
        Ok(Self(values.clone(), FromArguments::take(values)?))
    }
}

fn synchronize(task: &mut Task, Given(mut values, arguments): Given) -> Result {
    values.remove("decrypt");
    for (parameter, path) in [("src", &arguments.src), ("dest", &arguments.dest)] {
        if path.is_empty() || path.split('/').next().is_some_and(|first| first.contains(':')) {
            fail!(parameter: parameter, "{parameter} must be a plain path, with no host or rsync:// before it, got: {path}");
        }
    }
    match &task.delegate {
        Some(delegate) if *delegate == task.host => return task.forward("synchronize_on_host", values),
        Some(delegate) => fail!(
            "playbox cannot synchronize between {delegate} and {}. For the controller, leave delegate_to out",
            task.host
        ),
        None if arguments.transfer.mode == TransferMode::Pull => return task.forward("synchronize_pull", values),
        None => {}
    }
    let options = Options::new(&arguments.transfer)?;
    let source = Source::of("src");
    let members = source.describe(arguments.transfer.copy_links)?.members;
    let ids = |id: fn(&Member) -> u32| {
        Vec::from_iter(members.iter().map(id).collect::<HashSet<_>>().iter().map(u32::to_string))
    };
    let (users, groups) = controller::accounts(&ids(|member| member.uid), &ids(|member| member.gid));
    let items = members.into_iter().map(|member| Item {
        kind: match member.kind {
            MemberKind::File => Kind::File,
            MemberKind::Directory => Kind::Directory,
            MemberKind::Symlink => Kind::Symlink,
        },
        owner: (users.iter().flatten().find(|user| user.uid == member.uid).map(|user| user.name.clone()), member.uid),
        group: (
            groups.iter().flatten().find(|group| group.gid == member.gid).map(|group| group.name.clone()),
            member.gid,
        ),
        content: source.file(&member.path).content(),
        name: member.path,
        mode: member.mode,
        size: member.size,
        modified: member.modified,
        checksum: member.checksum,
        link_target: member.link_target,
    });
    let (home, rest) = arguments.dest.split_at(arguments.dest.find('/').unwrap_or(arguments.dest.len()));
    let dest = if home.starts_with('~') { env::expand(home) + rest } else { arguments.dest.clone() };
    receiver::receive(task, End::Machine, &options, (&arguments.src, &dest), items.collect())
}

fn pull(task: &mut Task, arguments: arguments::SynchronizePull) -> Result {
    from_machine(task, End::Controller, &arguments.transfer, (&arguments.src, &arguments.dest))
}

fn on_host(task: &mut Task, arguments: arguments::SynchronizeOnHost) -> Result {
    from_machine(task, End::Machine, &arguments.transfer, (&arguments.src, &arguments.dest))
}

fn from_machine(task: &mut Task, end: End, transfer: &Transfer, (source, dest): (&str, &str)) -> Result {
    let options = Options::new(transfer)?;
    let query =
        Query::new(source).follow(transfer.copy_links).checksum(options.by_content().then_some(Algorithm::Sha1));
    let Some(root) = query.clone().inspect()? else { fail!(parameter: "src", "Source {source} not found") };
    let below =
        if root.is_directory() { query.walk((!options.recursive).then_some(1))?.complete()? } else { Vec::new() };
    let entries = [Entry { path: String::new(), ..root }].into_iter().chain(below);
    let items = entries.map(|entry| Item {
        content: Content::File(path::join(source, &entry.path)),
        name: entry.path,
        kind: entry.kind,
        mode: entry.mode,
        owner: (entry.owner, entry.uid),
        group: (entry.group, entry.gid),
        size: entry.size,
        modified: entry.modified.seconds,
        checksum: entry.checksum,
        link_target: entry.link_target,
    });
    receiver::receive(task, end, &options, (source, dest), items.collect())
}
