//! `known_hosts`.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use playbox_sdk::files::{Content, Lines, Plan, TextFile, Wanted, Writing, text_diff};
use playbox_sdk::pattern::{self, Pattern};
use playbox_sdk::types::Algorithm;
use playbox_sdk::{Result, Task, clock, fail, spelling};

use crate::arguments::{KnownHosts, KnownHostsState};
use crate::key::{Key, digest};

const HASHED: &str = "|1|";

pub fn known_hosts(task: &mut Task, arguments: KnownHosts) -> Result {
    let (name, path) = (arguments.name.to_lowercase(), &arguments.path);
    let present = arguments.state == KnownHostsState::Present;
    let keys = keys(task, &arguments, &name)?;
    if present && keys.is_empty() {
        fail!("No key specified when adding a host");
    }
    task.set("name", arguments.name.as_str());
    // Ansible repeats the name under its alias, for a task that used that.
    task.set("host", arguments.name.as_str());
    task.set("key", arguments.key.clone());
    task.set("path", path.as_str());
    task.set("hash_host", arguments.hash_host);
    task.set("state", arguments.state.as_str());

    let file = TextFile::read(path, &Wanted::default())?;
    let mut lines = file.lines();
    edit(&mut lines, &name, keys, present)?;
    let content = lines.to_bytes();
    let mut plan = Plan::about(task, path, file.entry.as_ref());
    let header = if file.exists() { path } else { "/dev/null" };
    task.set("diff", text_diff((header, &spelling::text(&file.content)), (path, &spelling::text(&content))));
    if content != file.content {
        task.diff_bytes((header, &file.content), (path, &content));
        plan.replace(path, file.entry.as_ref(), Content::Bytes(content), &Writing::default())?;
    }
    plan.apply(task).map(drop)
}

fn keys(task: &mut Task, arguments: &KnownHosts, name: &str) -> Result<Vec<Key>> {
    if name.contains(',') {
        fail!(parameter: "name", "Comma separated list of names is not supported. Please pass a single name to lookup in the known_hosts file.");
    }
    let mut keys = match Key::parse_all(arguments.key.as_deref().unwrap_or_default()) {
        Ok(keys) => keys,
        Err(line) => fail!(parameter: "key", "invalid key specified: {line}"),
    };
    // With no key at all, `absent` removes each of the server's. Text that holds none must not do that.
    let mut is_named = arguments.key.as_deref().is_none_or(str::is_empty);
    for key in &mut keys {
        if covers(key.servers(), name)? {
            is_named = true;
            if arguments.hash_host {
                key.prefix = format!("{} {}", key.marker(), hash(&clock::random(20), name));
            }
        }
    }
    if !is_named {
        // The status of the `ssh-keygen` that Ansible asks.
        task.set("rc", 1);
        fail!(parameter: "key", "Host parameter does not match hashed host field in supplied key");
    }
    Ok(keys)
}

fn edit(lines: &mut Lines, name: &str, mut keys: Vec<Key>, present: bool) -> Result {
    let (mut doomed, mut there) = (Vec::new(), Vec::new());
    for (number, line) in lines.iter().enumerate() {
        let Some(old) = Key::parse(line) else { continue };
        let is_ours = covers(old.servers(), name)?;
        let is_same = |new: &Key| {
            let both_hashed = is_ours && old.servers().starts_with(HASHED) && new.servers().starts_with(HASHED);
            (old.marker(), &old.data) == (new.marker(), &new.data) && (both_hashed || old.servers() == new.servers())
        };
        // Authorities and revoked keys come in any number, so only naming one removes it.
        let is_rival = |new: &Key| new.marker().is_empty() && new.kind == old.kind;
        match keys.iter().any(is_same) {
            true if present => there.extend((0..keys.len()).filter(|&index| is_same(&keys[index]))),
            true => doomed.push(number),
            false if is_ours && old.marker().is_empty() && (keys.is_empty() || keys.iter().any(is_rival)) => {
                doomed.push(number)
            }
            false => {}
        }
    }
    keys = keys.into_iter().enumerate().filter(|(index, _)| !there.contains(index)).map(|(_, key)| key).collect();
    if !present || !keys.is_empty() {
        lines.remove(&doomed);
    }
    keys.iter().filter(|_| present).for_each(|key| lines.push(&spelling::bytes(key.line().trim_end())));
    Ok(())
}

impl Key {
    /// `@cert-authority`, `@revoked` or nothing.
    fn marker(&self) -> &str {
        self.prefix.rsplit_once(' ').map_or("", |(marker, _)| marker)
    }

    fn servers(&self) -> &str {
        self.prefix.rsplit(' ').next().unwrap_or_default()
    }
}

/// Whether a line's list of names, wildcards and exceptions, or its hash, stands for `name`.
fn covers(servers: &str, name: &str) -> Result<bool> {
    if let Some((salt, _)) = servers.strip_prefix(HASHED).and_then(|rest| rest.split_once('|')) {
        return Ok(BASE64_STANDARD.decode(salt).is_ok_and(|salt| hash(&salt, name) == servers));
    }
    let mut covered = false;
    for server in servers.to_lowercase().split(',') {
        let wildcard = server.trim_start_matches('!');
        let regex = || format!(r"\A{}\Z", pattern::escape(wildcard).replace(r"\*", ".*").replace(r"\?", "."));
        if wildcard == name || wildcard.contains(['*', '?']) && Pattern::new(regex()).is_found(name.as_bytes())? {
            if wildcard != server {
                return Ok(false);
            }
            covered = true;
        }
    }
    Ok(covered)
}

/// The salt, and the HMAC-SHA1 of the name under it.
fn hash(salt: &[u8], name: &str) -> String {
    let round = |pad: u8, data: &[u8]| {
        let block = (0..64).map(|index| salt.get(index).unwrap_or(&0) ^ pad);
        digest(Algorithm::Sha1, &Vec::from_iter(block.chain(data.iter().copied())))
    };
    let code = round(0x5c, &round(0x36, name.as_bytes()));
    format!("{HASHED}{}|{}", BASE64_STANDARD.encode(salt), BASE64_STANDARD.encode(code))
}
