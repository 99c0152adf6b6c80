//! A Galaxy server on loopback, with the v1 API for roles and the v3 API for collections.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

/// Serves until the tests end. Lists come one entry to a page, so that clients must follow them.
pub struct Galaxy {
    pub url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// By path, without the query.
    files: BTreeMap<String, Vec<u8>>,
    lists: BTreeMap<String, Vec<Value>>,
    roles: Vec<String>,
    authorization: Option<String>,
    /// The statuses with which the next requests are answered, last first.
    troubles: Vec<u16>,
    /// Each request's target, and its `Authorization` header or its body.
    log: Vec<(String, String)>,
}

impl Galaxy {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a loopback port");
        let url = format!("http://{}", listener.local_addr().expect("the listener's address"));
        let galaxy = Self { url, state: Arc::default() };
        for root in ["/api", "/api/"] {
            galaxy.serve(root, json!({"available_versions": {"v1": "v1/", "v3": "v3/"}}).to_string());
        }
        let state = galaxy.state.clone();
        thread::spawn(move || listener.incoming().flatten().for_each(|stream| drop(answer(stream, &state))));
        galaxy
    }

    /// Returns the address.
    pub fn serve(&self, path: &str, content: impl Into<Vec<u8>>) -> String {
        self.state().files.insert(path.into(), content.into());
        format!("{}{path}", self.url)
    }

    /// Refuses requests under `/api` that lack this `Authorization` header.
    pub fn require(&self, authorization: &str) {
        self.state().authorization = Some(authorization.into());
    }

    /// Answers the next requests with these statuses. For 0 it says nothing, until the client gives up.
    pub fn fail_with(&self, statuses: &[u16]) {
        self.state().troubles = statuses.iter().rev().copied().collect();
    }

    pub fn log(&self) -> Vec<(String, String)> {
        self.state().log.clone()
    }

    /// A role whose one task prints its name and version.
    pub fn role(&self, name: &str, version: &str, meta: &str) {
        let tasks = format!("- debug: msg='{name} {version}'\n");
        let archive = archive(&[("top/meta/main.yml", meta), ("top/tasks/main.yml", &tasks)]);
        let download_url = self.serve(&format!("/download/{name}-{version}.tar.gz"), archive);
        let mut state = self.state();
        let id = state.roles.iter().position(|known| known == name).unwrap_or_else(|| {
            state.roles.push(name.into());
            state.roles.len() - 1
        });
        let versions = state.lists.entry(format!("/api/v1/roles/{}/versions/", id + 1)).or_default();
        versions.push(json!({"name": version, "download_url": download_url}));
    }

    /// Publishes [`collection`], with its archive on `store`.
    pub fn collection_on(&self, store: &Galaxy, name: &str, version: &str, dependencies: Value) {
        let content = collection(name, version, &dependencies, TASKS);
        let (namespace, short) = name.split_once('.').expect("a full name");
        let versions = format!("/api/v3/collections/{namespace}/{short}/versions/");
        let details = json!({
            "version": version,
            "href": format!("{versions}{version}/"),
            "namespace": {"name": namespace},
            "collection": {"name": short},
            "artifact": {"sha256": sha256(&content)},
            "download_url": store.serve(&format!("/download/{name}-{version}.tar.gz"), content),
            "metadata": {"dependencies": dependencies},
            "requires_ansible": ">=2.15",
            "signatures": [],
        });
        self.serve(&format!("{versions}{version}/"), details.to_string());
        self.serve(&format!("/api/v3/collections/{namespace}/{short}/"), json!({"updated_at": version}).to_string());
        self.state().lists.entry(versions).or_default().push(details);
    }

    pub fn collection(&self, name: &str, version: &str, dependencies: Value) {
        self.collection_on(self, name, version, dependencies);
    }

    fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.state.lock().expect("no request has panicked")
    }
}

/// The tasks of the role `hello`, which every collection here has.
pub const TASKS: &str = "- debug: msg='hello from {{ ansible_collection_name }}'\n";

/// A built collection. Its checksums are those of [`TASKS`], whatever `tasks` it really holds.
pub fn collection(name: &str, version: &str, dependencies: &Value, tasks: &str) -> Vec<u8> {
    let (namespace, short) = name.split_once('.').expect("a full name");
    let file = |name, content: &str| json!({"name": name, "ftype": "file", "chksum_type": "sha256", "chksum_sha256": sha256(content), "format": 1});
    let folders = ["roles", "roles/hello", "roles/hello/tasks"].map(|name| json!({"name": name, "ftype": "dir"}));
    let files = [&folders[..], &[file("roles/hello/tasks/main.yml", TASKS)]].concat();
    let files = json!({"files": files, "format": 1}).to_string();
    let info = json!({"namespace": namespace, "name": short, "version": version, "dependencies": dependencies});
    let manifest = json!({"collection_info": info, "file_manifest_file": file("FILES.json", &files), "format": 1});
    archive(&[
        ("roles/", ""),
        ("roles/hello/", ""),
        ("roles/hello/tasks/", ""),
        ("MANIFEST.json", &manifest.to_string()),
        ("FILES.json", &files),
        ("roles/hello/tasks/main.yml", tasks),
    ])
}

/// A gzipped tar archive, with names exactly as given. Content that starts with `-> ` is a
/// link, and a name that ends in `/` is a folder.
pub fn archive(entries: &[(&str, &str)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, content) in entries {
        let (mut header, target) = (tar::Header::new_gnu(), content.strip_prefix("-> "));
        let content = if target.is_some() { "" } else { content };
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(match target {
            Some(_) => tar::EntryType::Symlink,
            None if name.ends_with('/') => tar::EntryType::Directory,
            None => tar::EntryType::Regular,
        });
        header.set_link_name_literal(target.unwrap_or_default()).expect("the target is short");
        header.set_mode(0o644);
        header.set_size(content.len() as u64);
        header.set_cksum();
        builder.append(&header, content.as_bytes()).expect("the entry is added");
    }
    let file = tempfile::NamedTempFile::new().expect("a scratch file");
    fs::write(&file, builder.into_inner().expect("the archive is finished")).expect("the archive is written");
    Command::new("gzip").arg("-cn").arg(file.path()).output().expect("gzip runs").stdout
}

fn sha256(content: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(content))
}

fn answer(mut stream: TcpStream, state: &Mutex<State>) -> std::io::Result<()> {
    let mut reader = BufReader::new(stream.try_clone()?);
    let head: Vec<String> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let header = |wanted: &str| {
        head.iter()
            .filter_map(|line| line.split_once(": "))
            .find(|(name, _)| name.eq_ignore_ascii_case(wanted))
            .map(|(_, value)| value)
    };
    let mut sent = header("authorization").unwrap_or_default().to_owned();
    reader
        .take(header("content-length").and_then(|length| length.parse().ok()).unwrap_or(0))
        .read_to_string(&mut sent)?;
    let target = head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default();

    let mut state = state.lock().expect("no request has panicked");
    let (status, body) = match (state.troubles.pop(), &state.authorization) {
        (Some(0), _) => return stream.read_to_end(&mut Vec::new()).map(drop),
        (Some(status), _) => (status, Vec::new()),
        (_, Some(required)) if target.starts_with("/api") && *required != sent => (401, Vec::new()),
        _ => state.content(target).map_or((404, Vec::new()), |content| (200, content)),
    };
    state.log.push((target.into(), sent));
    write!(
        stream,
        "HTTP/1.1 {status} -\r\nRetry-After: 0\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        body.len()
    )?;
    stream.write_all(&body)
}

impl State {
    fn content(&self, target: &str) -> Option<Vec<u8>> {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let parameter = |name: &str| query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        let page = if path == "/api/v1/roles/" {
            let (owner, name) = (parameter("owner__username")?, parameter("name")?);
            let index = self.roles.iter().position(|known| *known == format!("{owner}.{name}"));
            let role = |index| json!({"id": index + 1, "name": name, "github_user": owner, "github_repo": name});
            json!({"results": Vec::from_iter(index.map(role))})
        } else if let Some(list) = self.lists.get(path) {
            let offset = parameter("offset").and_then(|offset| offset.parse().ok()).unwrap_or(0);
            let next = (offset + 1 < list.len()).then(|| format!("{path}?offset={}", offset + 1));
            match path.contains("/v1/") {
                true => json!({"results": [list[offset]], "next_link": next}),
                false => json!({"data": [list[offset]], "links": {"next": next}}),
            }
        } else {
            return self.files.get(path).cloned();
        };
        Some(page.to_string().into())
    }
}
