//! `fetch`.

use playbox_sdk::files::{self, Attributes, Change, Content, Entry, Plan, Query, Writing};
use playbox_sdk::types::Algorithm;
use playbox_sdk::{Result, Task, Value, controller, fail, hashing, path};

use crate::arguments::Fetch;

pub fn fetch(task: &mut Task, arguments: Fetch) -> Result {
    let Fetch { src: source, dest, .. } = &arguments;
    for name in arguments.others.keys() {
        task.warn(format!("`{name}` has no effect on `fetch`"));
    }
    task.set("file", source.as_str());
    let [answer] = files::inspect([Query::new(source).follow(true).checksum(Algorithm::Sha1)]);
    let (checksum, content) = match answer {
        Ok(Some(Entry { checksum: Some(checksum), .. })) => (checksum, Content::File(source.clone())),
        Ok(Some(entry)) if entry.is_null_device() => {
            (hashing::digest(Algorithm::Sha1, b""), Content::Bytes(Vec::new()))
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
        let mut plan = Plan::new(task);
        plan.push(Change::MakeDirectory((path::parent(&path).to_owned(), Attributes::NONE)));
        plan.write(&path, copy.as_ref(), content, &Writing { follow: true, ..Writing::default() });
        plan.apply_through(task, controller::apply)?;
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

fn missing(task: &mut Task, arguments: &Fetch, problem: &str) -> Result {
    if arguments.fail_on_missing {
        fail!(parameter: "src", "{problem}: {}", arguments.src);
    }
    task.set("msg", format!("{problem}, not transferring, ignored"));
    Ok(())
}
