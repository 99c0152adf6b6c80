//! `apt_key`. A keyring is just keys one after another, so it can be edited without gpg.

use playbox_sdk::files::{self, Attributes, Change, Content, Entry, Plan, Query, Wanted, Writing};
use playbox_sdk::http::{self, Request};
use playbox_sdk::{Result, Task, fail, path, process};

use crate::arguments::{AptKey, AptKeyState as State};
use crate::openpgp::{self, Key, long_id};
use crate::{identifier, load, require_keys};

const MAIN: &str = "/etc/apt/trusted.gpg";
const PARTS: &str = "/etc/apt/trusted.gpg.d";

struct Keyring {
    path: String,
    entry: Option<Entry>,
    /// `None` if it is in a format that apt cannot read either, such as gpg's keybox.
    keys: Option<Vec<Key>>,
}

pub fn apt_key(task: &mut Task, mut arguments: AptKey) -> Result {
    arguments.keyring.take_if(|text| text.is_empty());
    let named = match arguments.id.as_deref().filter(|id| !id.is_empty()).map(identifier) {
        Some(None) => fail!(parameter: "id", "Invalid key_id: it must be 8, 16 or more hexadecimal digits"),
        named => named.flatten(),
    };
    let mut keyrings = read_keyrings(arguments.keyring.as_deref())?;
    let digits = named.as_ref().map_or(16, |id| id.len().min(16));
    let before = listed(&keyrings, digits);
    task.set("before", before.clone());
    let holds = |id: &str| keyrings.iter().flat_map(Keyring::keys).any(|key| key.is_named(id));
    let offered = match &named {
        Some(id) if arguments.state == State::Absent || holds(id) => Vec::new(),
        _ => fetch(&arguments, named.as_deref())?,
    };
    let id = named.unwrap_or_else(|| long_id(offered[0].fingerprint()).to_owned());
    let given = arguments.id.as_deref().filter(|id| !id.is_empty()).unwrap_or(&id);
    for (key, value) in [("id", given), ("key_id", &id), ("fp", long_id(&id)), ("short_id", &id[id.len() - 8..])] {
        task.set(key, value);
    }

    let mut plan = Plan::new(task);
    if arguments.state == State::Absent {
        for keyring in keyrings.iter_mut().filter(|keyring| keyring.keys().iter().any(|key| key.is_named(&id))) {
            let kept = keyring.keys().iter().filter(|key| !key.is_named(&id)).cloned().collect();
            keyring.replace(&mut plan, kept);
        }
    } else {
        let missing: Vec<Key> = offered.into_iter().filter(|key| !holds(key.fingerprint())).collect();
        if !missing.is_empty() {
            add(&mut plan, &mut keyrings, missing, arguments.keyring.is_some())?;
        }
    }
    if plan.apply(task)?.changed {
        let after = listed(&keyrings, digits);
        task.diff_text(("keys", &(before.join("\n") + "\n")), ("keys", &(after.join("\n") + "\n")));
        task.set("after", after);
    }
    Ok(())
}

fn add(plan: &mut Plan, keyrings: &mut Vec<Keyring>, missing: Vec<Key>, is_chosen: bool) -> Result {
    // Apt stopped reading its main keyring when it dropped `apt-key`.
    if !is_chosen && process::find(["apt-key"]) == [None] {
        let path = format!("{PARTS}/{}.gpg", long_id(missing[0].fingerprint()));
        keyrings.insert(0, Keyring::new(path, None));
    }
    let keyring = &mut keyrings[0];
    let Some(keys) = &keyring.keys else { fail!("{} is not a keyring that apt can read", keyring.path) };
    keyring.replace(plan, keys.iter().cloned().chain(missing).collect());
    Ok(())
}

/// The chosen keyring, or all that apt trusts, with the main one first.
fn read_keyrings(chosen: Option<&str>) -> Result<Vec<Keyring>> {
    let mut paths = vec![chosen.unwrap_or(MAIN).to_owned()];
    if chosen.is_none() {
        let parts = files::glob(&format!("{PARTS}/*"))?;
        paths.extend(parts.into_iter().filter(|path| path.ends_with(".gpg") || path.ends_with(".asc")));
    }
    let queries: Vec<_> = paths.iter().map(|path| Query::new(path).follow(true).content()).collect();
    paths.into_iter().zip(files::inspect_all(&queries)).map(|(path, answer)| Ok(Keyring::new(path, answer?))).collect()
}

/// The last digits of each fingerprint.
fn listed(keyrings: &[Keyring], digits: usize) -> Vec<String> {
    let fingerprints = keyrings.iter().flat_map(Keyring::keys).flat_map(|key| &key.fingerprints);
    fingerprints.map(|fingerprint| fingerprint[fingerprint.len().saturating_sub(digits)..].to_owned()).collect()
}

/// At least one key, among which is `id`.
fn fetch(arguments: &AptKey, id: Option<&str>) -> Result<Vec<Key>> {
    let verify = arguments.validate_certs;
    let keys = match (&arguments.data, &arguments.file, &arguments.url, &arguments.keyserver, id) {
        (Some(data), ..) => require_keys("data", data.as_bytes())?,
        (_, Some(file), ..) => load("file", file, verify)?,
        (_, _, Some(url), ..) => load("url", url, verify)?,
        (.., Some(server), Some(id)) => {
            let url = format!("{}/pks/lookup?op=get&options=mr&search=0x{id}", server_url(server));
            let keys = require_keys("keyserver", &http::get("keyserver", &url, verify, Request::fetch)?)?;
            // Anyone can upload to a keyserver, and it is often reached without TLS.
            keys.into_iter().filter(|key| key.is_named(id)).collect()
        }
        (.., Some(_), None) => fail!(parameter: "keyserver", "Missing key_id, required with keyserver."),
        _ => fail!("No key to add: give one of `data`, `file`, `keyserver` and `url`"),
    };
    match id {
        Some(id) if !keys.iter().any(|key| key.is_named(id)) => {
            fail!(parameter: "id", "The key that was found is not {id}")
        }
        _ => Ok(keys),
    }
}

fn server_url(server: &str) -> String {
    let (scheme, host) = server.trim_end_matches('/').split_once("://").unwrap_or(("hkp", server));
    match scheme {
        "hkps" => format!("https://{host}"),
        "hkp" if host.contains(':') => format!("http://{host}"),
        "hkp" => format!("http://{host}:11371"),
        _ => format!("{scheme}://{host}"),
    }
}

impl Keyring {
    fn new(path: String, mut entry: Option<Entry>) -> Self {
        let content = entry.as_mut().and_then(|entry| entry.content.take()).unwrap_or_default();
        Self { path, entry, keys: openpgp::parse(&content) }
    }

    fn keys(&self) -> &[Key] {
        self.keys.as_deref().unwrap_or_default()
    }

    /// A link is replaced and not followed, as what it points at belongs to a package.
    fn replace(&mut self, plan: &mut Plan, keys: Vec<Key>) {
        let bytes: Vec<u8> = keys.iter().flat_map(|key| key.bytes.iter().copied()).collect();
        // A keyring elsewhere stays, as a source may name it.
        if keys.is_empty() && path::parent(&self.path) == PARTS {
            plan.push(Change::Remove(self.path.clone()));
        } else {
            let bytes = if self.path.ends_with(".asc") { openpgp::armor(&bytes) } else { bytes };
            // Apt reads it as an unprivileged user, whatever the umask.
            let wanted = Wanted::mode(self.entry.as_ref().map_or(0o644, |entry| entry.mode));
            plan.push(Change::MakeDirectory((
                path::parent(&self.path).to_owned(),
                Attributes { mode: Some(0o755), ..Attributes::NONE },
            )));
            plan.write(
                &self.path,
                self.entry.as_ref(),
                Content::Bytes(bytes),
                &Writing { wanted, ..Writing::default() },
            );
        }
        self.keys = Some(keys);
    }
}
