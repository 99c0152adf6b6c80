//! `authorized_key`.

use std::collections::{BTreeMap, BTreeSet};

use playbox_sdk::files::{self, Attributes, Change, Content, Entry, Lines, Plan, Query, TextFile, Wanted, Write};
use playbox_sdk::http::Request;
use playbox_sdk::system::{self, User};
use playbox_sdk::{Failure, Result, Task, fail, json, path, spelling};

use crate::arguments::{AuthorizedKey as Arguments, AuthorizedKeyState as State};
use crate::key::Key;

pub fn authorized_key(task: &mut Task, arguments: Arguments) -> Result {
    let keys = keys(&arguments)?;
    let user = system::accounts(std::slice::from_ref(&arguments.user), &[]).0.pop().flatten();
    let unknown = format!("Failed to lookup user {}", arguments.user);
    if user.is_none() {
        task.missing(Failure::of("user", &unknown))?;
    }
    let path = match (&arguments.path, &user) {
        (Some(path), _) => path.clone(),
        (None, Some(user)) => path::join(&user.home, ".ssh/authorized_keys"),
        (None, None) => fail!(parameter: "user", "{unknown}: in check mode, a user who does not exist needs `path`"),
    };
    report(task, &arguments, &path);

    let [link, file, folder] = files::inspect([
        Query::new(&path),
        TextFile::query(&path, &Wanted::default()),
        Query::new(path::parent(&path)).follow(true),
    ]);
    let file = TextFile::from_entry(&path, file?)?;
    // The folder is the user's, who could leave a link there to be handed a copy of any file.
    let link = link?;
    if let (Some(link), Some(target)) = (&link, &file.entry)
        && ![0, target.uid].contains(&link.uid)
        && link.uid != system::identify().uid
    {
        fail!("{path} is another user's link to a file that is not theirs, so it is not followed");
    }

    if arguments.follow {
        let found = file.entry.as_ref().map(|entry| entry.path.clone()).or_else(|| link?.leads_to());
        task.set("keyfile", found.unwrap_or_else(|| path::normalize(&path)));
    }

    let mut lines = file.lines();
    edit(&mut lines, &keys, &arguments);
    let content = lines.to_bytes();
    // As in Ansible, a result that has a `path` describes that file, even in its `state`.
    let described = arguments.path.as_ref().map(|path| (path, file.entry.as_ref()));
    let mut plan = described.map_or_else(|| Plan::new(task), |(path, entry)| Plan::about(task, path, entry));
    if content == file.content {
        return plan.apply(task).map(drop);
    }
    task.diff_bytes((&path, &file.content), (&path, &content));
    prepare_folder(&mut plan, path::parent(&path), folder?, user.as_ref().filter(|_| arguments.manage_dir))?;
    let attributes = private(user.as_ref(), 0o600).for_new(false, None);
    plan.push(Change::Write(Write {
        follow: arguments.follow,
        ..Write::new(path, Content::Bytes(content), attributes)
    }));
    plan.apply(task).map(drop)
}

fn keys(arguments: &Arguments) -> Result<Vec<Key>> {
    let given = arguments.key.trim();
    if given.is_empty() && arguments.key.contains([' ', '\t']) {
        fail!(parameter: "key", "invalid key specified: {}", arguments.key);
    }
    let text = if let Some(path) = given.strip_prefix("file://") {
        files::read(path)?.ok_or_else(|| format!("Path to a key file not found: {path}"))?
    } else if given.starts_with("https://") || given.starts_with("http://") {
        let mut request = Request::new("GET", given);
        request.tls.verify = arguments.validate_certs;
        match request.follow(Request::fetch)? {
            (head, body) if head.status == 200 => body,
            (head, _) => fail!(parameter: "key", "Error getting key from: {given} (status {})", head.status),
        }
    } else {
        spelling::bytes(given).into()
    };
    let mut keys = match Key::parse_all(&spelling::text(&text)) {
        Ok(keys) => keys,
        Err(line) => fail!(parameter: "key", "invalid key specified: {line}"),
    };
    for key in &mut keys {
        let (options, comment) = (arguments.key_options.as_ref(), arguments.comment.as_ref());
        let changed = Key {
            prefix: options.unwrap_or(&key.prefix).clone(),
            comment: comment.unwrap_or(&key.comment).clone(),
            ..key.clone()
        };
        // Read back, it compares with the file's lines as it will once it is one of them.
        match Key::parse(&spelling::bytes(changed.line().trim_end())) {
            Some(read) if read.data == key.data && !changed.line().trim_end().contains('\n') => *key = read,
            _ => fail!("`key_options` and `comment` must be one line each, with their quotes closed"),
        }
    }
    Ok(keys)
}

fn edit(lines: &mut Lines, keys: &[Key], arguments: &Arguments) {
    let present = arguments.state == State::Present;
    let wanted: BTreeMap<&str, &Key> = keys.iter().map(|key| (key.data.as_str(), key)).collect();
    let is_right = |old: &Key, new: &Key| {
        present && (old.sorted_options(), &old.kind, &old.comment) == (new.sorted_options(), &new.kind, &new.comment)
    };
    let found: Vec<_> = lines.iter().map(Key::parse).collect();
    // A key may have several lines, such as one for each `from`. As in Ansible, they stay if the last is right.
    let last: BTreeMap<&str, &Key> = found.iter().flatten().map(|key| (key.data.as_str(), key)).collect();
    let (mut doomed, mut there) = (Vec::new(), BTreeSet::new());
    for (number, old) in found.iter().enumerate() {
        match old.as_ref().and_then(|old| Some((old, *wanted.get(old.data.as_str())?))) {
            Some((old, new)) if is_right(old, new) => {
                there.insert(new.data.as_str());
            }
            Some((old, new)) if !arguments.exclusive && is_right(last[old.data.as_str()], new) => {}
            None if !(present && arguments.exclusive) => {}
            _ => doomed.push(number),
        }
    }
    lines.remove(&doomed);
    for key in keys.iter().filter(|key| present && there.insert(&key.data)) {
        lines.push(&spelling::into_bytes(wanted[key.data.as_str()].line()));
    }
}

fn private(user: Option<&User>, mode: u32) -> Wanted {
    Wanted {
        owner: user.map(|user| user.uid.to_string()),
        group: user.map(|user| user.gid.to_string()),
        ..Wanted::mode(mode)
    }
}

fn prepare_folder(plan: &mut Plan, folder: &str, existing: Option<Entry>, owner: Option<&User>) -> Result {
    match (owner, &existing) {
        (Some(_), _) => plan.directory(folder, existing.as_ref(), &private(owner, 0o700))?,
        (None, None) => plan.push(Change::MakeDirectory((folder.to_owned(), Attributes::NONE))),
        (None, Some(_)) => {}
    }
    Ok(())
}

fn report(task: &mut Task, arguments: &Arguments, path: &str) {
    let Arguments {
        user,
        key,
        state,
        exclusive,
        key_options,
        comment,
        path: given,
        manage_dir,
        follow,
        validate_certs,
    } = arguments;
    let result = json!({
        "user": user, "key": key, "state": state.as_str(), "exclusive": exclusive, "key_options": key_options, "comment": comment,
        "path": given, "manage_dir": manage_dir, "follow": follow, "validate_certs": validate_certs, "keyfile": path,
    });
    task.data.extend(result.as_object().cloned().unwrap_or_default());
}
