//! `fetch`.

use playbox_sdk::files::{self, Attributes, Change, Content, Entry, Mode, Plan, Query, Wanted, Writing};
use playbox_sdk::types::Algorithm;
use playbox_sdk::{Result, Task, Value, connection, controller, fail, hashing, path};

use crate::arguments::Fetch;

pub fn fetch(task: &mut Task, arguments: Fetch) -> Result {
    let Fetch { src: source, dest, .. } = &arguments;
    for name in arguments.others.keys() {
        task.warn(format!("`{name}` has no effect on `fetch`"));
    }
    task.set("file", source.as_str());
    let [answer] = files::inspect([Query::new(source).follow(true).checksum(Algorithm::Sha1)]);
    let (checksum, content, mode) = match answer {
        Ok(Some(Entry { checksum: Some(checksum), mode, .. })) => (checksum, Content::File(source.clone()), mode),
        Ok(Some(entry)) if entry.is_null_device() => {
            (hashing::digest(Algorithm::Sha1, b""), Content::Bytes(Vec::new()), entry.mode)
        }
        Ok(None) => return missing(task, &arguments, "the remote file does not exist"),
        Ok(Some(entry)) if entry.is_directory() => return missing(task, &arguments, "the remote file is a directory"),
        _ => return missing(task, &arguments, "the remote file cannot be read"),
    };

    let path = match arguments.flat {
        true if dest.ends_with('/') => path::join(dest, path::name(source)),
        true => dest.clone(),
        // Starting each part from a root drops any `..` that would lead out of it.
        false => {
            [path::trim(dest), &path::normalize(&format!("/{}", task.host)), &path::normalize(&format!("/{source}"))]
                .concat()
        }
    };
    let hashed = |hash| controller::inspect(&[Query::new(&path).follow(true).checksum(hash)]).swap_remove(0);
    let mut copy = hashed(Algorithm::Sha1)?;
    if copy.as_ref().is_some_and(Entry::is_directory) {
        fail!(parameter: "dest", "{path} is an existing directory: end dest with a slash to fetch into it");
    }
    if copy.as_ref().and_then(|copy| copy.checksum.as_ref()) != Some(&checksum) {
        write(task, &path, copy.as_ref(), content, mode)?;
        copy = hashed(Algorithm::Sha1)?;
        task.set("remote_checksum", checksum.as_str());
        task.set("remote_md5sum", Value::Null);
    }

    let copy = copy.ok_or_else(|| format!("{path} was removed as soon as it was written"))?;
    task.set("md5sum", hashed(Algorithm::Md5)?.and_then(|entry| entry.checksum));
    task.set("dest", if path.starts_with('/') { path::normalize(&path) } else { copy.path });
    task.set("checksum", copy.checksum.clone());
    if arguments.validate_checksum && copy.checksum != Some(checksum) {
        fail!("checksum mismatch: {source} changed while it was being fetched");
    }
    Ok(())
}

/// A new copy gets the source's mode less the controller's umask, so that a key or a kubeconfig stays private.
fn write(task: &mut Task, path: &str, existing: Option<&Entry>, content: Content, source_mode: u32) -> Result {
    let exactly = |mode: Option<u32>| Wanted { mode: mode.map(Mode::Exact), ..Wanted::default() };
    // Ansible copies only the content from the controller to itself.
    let widest = if connection::is_local() { 0o666 } else { source_mode & 0o777 | 0o600 };
    let private = Some(widest).filter(|mode| existing.is_none() && mode & 0o077 == 0);
    let mut plan = Plan::new(task);
    plan.push(Change::MakeDirectory((path::parent(path).to_owned(), Attributes::NONE)));
    plan.write(path, existing, content, &Writing { follow: true, wanted: exactly(private), ..Writing::default() });
    plan.apply_through(task, controller::apply)?;

    // That umask only shows in the mode of something new, which may be run by those who may read it.
    if existing.is_none()
        && let Some(made) = controller::inspect(&[Query::new(path).follow(true)]).swap_remove(0)?
    {
        let mut plan = Plan::new(task);
        plan.update(&made.path, &made, &exactly(Some((made.mode | (made.mode & 0o444) >> 2) & widest)))?;
        plan.apply_through(task, controller::apply)?;
    }
    Ok(())
}

fn missing(task: &mut Task, arguments: &Fetch, problem: &str) -> Result {
    if arguments.fail_on_missing {
        fail!(parameter: "src", "{problem}: {}", arguments.src);
    }
    task.set("msg", format!("{problem}, not transferring, ignored"));
    Ok(())
}
