//! `stat`, `slurp` and `fetch`: the modules that read one path.

mod fetch;

use base64::prelude::{BASE64_STANDARD, Engine};
use playbox_sdk::files::{self, Details, Entry, Kind, Query};
use playbox_sdk::process::Command;
use playbox_sdk::types::{Algorithm, ErrorKind};
use playbox_sdk::{Map, Result, Task, Value, fail, spelling};

playbox_sdk::modules! { stat => stat, slurp => slurp, fetch => fetch::fetch }

/// The letters of `lsattr`, with Ansible's names for them.
const FLAGS: [(char, &str); 19] = [
    ('A', "noatime"),
    ('a', "append"),
    ('c', "compressed"),
    ('C', "nocow"),
    ('d', "nodump"),
    ('D', "dirsync"),
    ('e', "extents"),
    ('E', "encrypted"),
    ('h', "blocksize"),
    ('i', "immutable"),
    ('I', "indexed"),
    ('j', "journalled"),
    ('N', "inline"),
    ('s', "zero"),
    ('S', "synchronous"),
    ('t', "notail"),
    ('T', "blockroot"),
    ('u', "undelete"),
    ('X', "compressedraw"),
];

fn stat(task: &mut Task, arguments: arguments::Stat) -> Result {
    let hash = Algorithm::named(arguments.checksum_algorithm.as_str()).filter(|_| arguments.get_checksum);
    let query = Query::new(&arguments.path).detail(Details::ACCESS, true);
    let extended = arguments.get_attributes || arguments.get_selinux_context;
    let [found, target] = match arguments.path.as_str() {
        "" => [Ok(None), Ok(None)],
        _ => files::inspect([
            query.clone().follow(arguments.follow).checksum(hash).detail(Details::EXTENDED, extended),
            query.follow(true),
        ]),
    };
    let mut status = Map::from_iter([("exists".to_owned(), matches!(found, Ok(Some(_))).into())]);
    if let Some(entry) = found? {
        status.extend(entry.status(&arguments.path));
        describe(&arguments, &entry, target.ok().flatten(), |key, value| drop(status.insert(key.to_owned(), value)));
    }
    task.set("stat", status);
    Ok(())
}

/// Adds what `find` does not report. `target` is where `entry` leads, if anywhere.
fn describe(arguments: &arguments::Stat, entry: &Entry, target: Option<Entry>, mut set: impl FnMut(&str, Value)) {
    set("block_size", entry.block_size.into());
    set("device_type", entry.special_device.into());
    let access = target.as_ref().and_then(|target| target.access);
    set("readable", access.is_some_and(|access| access.readable).into());
    set("writeable", access.is_some_and(|access| access.writable).into());
    set("executable", access.is_some_and(|access| access.executable).into());
    let is_dangling = target.is_none();
    if let Some(text) = &entry.link_target {
        set("lnk_source", target.map(|target| target.path).or(entry.leads_to()).into());
        set("lnk_target", text.as_str().into());
    }
    if arguments.get_mime {
        let known = if is_dangling { None } else { media_type(entry) };
        let (kind, charset) = known.unwrap_or_else(|| ("unknown".to_owned(), "unknown".to_owned()));
        set("mimetype", kind.into());
        set("charset", charset.into());
    }
    if arguments.get_attributes {
        let letters = entry.inode_flags().unwrap_or_default();
        let names = letters.chars().filter_map(|letter| Some(FLAGS.iter().find(|(known, _)| *known == letter)?.1));
        set("version", entry.extended.as_ref().and_then(|extended| Some(extended.version?.to_string())).into());
        set("attributes", names.collect());
        set("attr_flags", letters.into());
    }
    if arguments.get_selinux_context {
        let parts = entry.selinux_context().map(|context| context.splitn(4, ':').collect());
        set("selinux_context", parts.unwrap_or_else(|| vec![Value::Null; 3].into()));
    }
}

fn media_type(entry: &Entry) -> Option<(String, String)> {
    let inode = match entry.kind {
        Kind::File if entry.size > 0 => {
            let output =
                Command::observing("file").arguments(["--brief", "--mime"]).operands([&entry.path]).output().ok()?;
            let text = output.stdout_text();
            let (kind, charset) = text.trim().rsplit_once("; charset=")?;
            return Some((kind.to_owned(), charset.to_owned()));
        }
        Kind::File => "x-empty",
        Kind::Directory => "directory",
        Kind::Symlink => "symlink",
        Kind::Fifo => "fifo",
        Kind::Socket => "socket",
        Kind::CharacterDevice => "chardevice",
        Kind::BlockDevice => "blockdevice",
    };
    Some((format!("inode/{inode}"), "binary".to_owned()))
}

fn slurp(task: &mut Task, arguments: arguments::Slurp) -> Result {
    let path = arguments.src;
    let [answer] = files::inspect([Query::new(&path).follow(true).content()]);
    let content = match answer {
        Err(error) if error.kind == ErrorKind::PermissionDenied => fail!("File is not readable: {path}"),
        answer => match answer? {
            None => fail!("File not found: {path}"),
            Some(entry) if entry.is_directory() => fail!("Source is a directory and must be a file: {path}"),
            Some(entry) if entry.is_null_device() => Vec::new(),
            Some(entry) => entry.content.ok_or_else(|| format!("Source is not a regular file: {path}"))?,
        },
    };
    let (content, encoding) = match arguments.armor {
        true => (BASE64_STANDARD.encode(content), "base64"),
        false => (spelling::into_text(content), "utf-8"),
    };
    task.set("content", content);
    task.set("source", path);
    task.set("encoding", encoding);
    Ok(())
}
