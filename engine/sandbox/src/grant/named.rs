//! What Python may touch with no entry in the lock: what its task's arguments name, and public facts.
//!
//! Python declares its parameters only as it runs, and that is its author's word. So what an argument names is
//! told from how the task wrote it: by the shape of its value, or else by its key.

use std::path::{Component, Path};
use std::sync::LazyLock;

use playbox_manifest::Needs;
use serde_json::{Map, Value};

use super::pattern::{is_in_name, scalars};
use super::{Address, split_url};

pub(crate) static PUBLIC: LazyLock<Needs> =
    LazyLock::new(|| serde_yaml::from_str(include_str!("public.yml")).expect("every run of Python reads this file"));

/// Keys that hold a path, by their last word. Only under these does a relative path or a nested one count.
const PATHS: &str = "path paths src dest destination source file files filename dir dirs directory folder chdir \
    basedir socket cert certificate keyfile kubeconfig creates removes";
/// Keys that hold a program, which is there to be run and not to be replaced.
const PROGRAMS: &str = "executable binary bin binary_path shell interpreter";
/// Keys that hold a host's name or address, by their last word.
const HOSTS: &str = "host hosts hostname server servers address endpoint";
/// Keys that hold text to be put somewhere, which may look like anything.
const TEXTS: &str = "content contents line block regexp regex pattern description comment password";

const PROXIES: [&str; 3] = ["http_proxy", "https_proxy", "all_proxy"];

/// The key under which a plugin is told of the controller's files that it was called with.
const FILES: &str = "files";

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Named {
    /// Trees, as they were written.
    pub read: Vec<String>,
    pub write: Vec<String>,
    pub addresses: Vec<Address>,
}

impl Named {
    /// A plugin runs on the controller, so of the paths it gets only its `files`, and only to read.
    pub fn by(arguments: &Map<String, Value>, is_plugin: bool) -> Self {
        let mut named = Self::default();
        named.add_all(arguments, false);
        if is_plugin {
            (named.read, named.write) = (scalars(arguments.get(FILES)).collect(), Vec::new());
        }
        named
    }

    /// Those that the task's `environment` names.
    pub fn add_proxies(&mut self, environment: &[(String, String)]) {
        let proxies = environment.iter().filter(|(name, _)| PROXIES.contains(&name.to_lowercase().as_str()));
        self.addresses.extend(proxies.filter_map(|(_, proxy)| Address::from_argument(proxy)));
    }

    /// Those in its paths, which Python expands for itself.
    pub fn variables(&self) -> impl Iterator<Item = String> {
        let mentions = self.read.iter().chain(&self.write).flat_map(|path| path.split('$').skip(1));
        mentions.map(|rest| rest.trim_start_matches('{').chars().take_while(|it| is_in_name(*it)).collect())
    }

    fn add_all(&mut self, arguments: &Map<String, Value>, is_nested: bool) {
        for (key, value) in arguments.iter().filter(|(key, _)| !key.starts_with("_ansible") && !is_among(key, TEXTS)) {
            for item in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
                match item {
                    Value::Object(inner) => self.add_all(inner, true),
                    Value::String(text) => self.add(key, text, arguments, is_nested),
                    _ => {}
                }
            }
        }
    }

    fn add(&mut self, key: &str, text: &str, siblings: &Map<String, Value>, is_nested: bool) {
        if text.is_empty() || text.trim().contains(['\n', '\0']) {
            return;
        }
        let path = match split_url(text) {
            Some(("file" | "unix", path)) => path,
            Some(_) => return self.addresses.extend(Address::from_any_url(text)),
            None if is_among(key, PATHS) || (!is_nested && looks_like_path(text)) => text,
            None if is_among(key, HOSTS) => return self.addresses.extend(address(key, text, siblings)),
            None => return,
        };
        if is_among(key, PROGRAMS) { &mut self.read } else { &mut self.write }.push(path.to_owned());
    }
}

/// Whether `key` is one of `words`, or ends in one.
fn is_among(key: &str, words: &str) -> bool {
    words.split(' ').any(|word| key.strip_suffix(word).is_some_and(|rest| rest.is_empty() || rest.ends_with('_')))
}

fn looks_like_path(text: &str) -> bool {
    text == "~" || ["/", "~/", "./", "../", "$HOME/", "${HOME}/"].iter().any(|start| text.starts_with(start))
}

/// `login_host` goes with `login_port` and `server` with `server_port`, or else with `port`.
/// Without any, the module chooses the port.
fn address(key: &str, text: &str, siblings: &Map<String, Value>) -> Option<Address> {
    let is_in_host = |character: char| character.is_ascii_alphanumeric() || ".-_:[]".contains(character);
    let mut address = Address::from_argument(text).filter(|_| text.chars().all(is_in_host))?;
    let prefixes = [key].into_iter().chain(key.rsplit_once('_').map(|(prefix, _)| prefix));
    let own = { prefixes }.find_map(|prefix| siblings.get(&format!("{prefix}_port")));
    let port = scalars(own.or(siblings.get("port"))).next().and_then(|port| port.parse().ok());
    address.port = address.port.or(port);
    Some(address)
}

/// Whether an absolute path is `/` by its spelling. That is a URL's path or a virtual host more often than the disk.
pub(crate) fn is_root(path: &Path) -> bool {
    let depth = path.components().fold(0_usize, |depth, part| match part {
        Component::Normal(_) => depth + 1,
        Component::ParentDir => depth.saturating_sub(1),
        _ => depth,
    });
    depth == 0
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_mere_word_names_nothing() {
        let arguments = json!({
            "name": ".ssh", "state": "present", "line": "/etc/shadow", "_ansible_shell_executable": "/bin/sh",
            "target": "/srv/a", "dest": "b", "executable": "/usr/bin/git", "docker_host": "unix:///run/docker.sock",
            "spec": [{"mountPath": "/etc", "key_file": "~/c"}],
        });
        let mut named = Named::by(arguments.as_object().unwrap(), false);
        named.write.sort();
        assert_eq!(named.write, ["/run/docker.sock", "/srv/a", "b", "~/c"]);
        assert_eq!(named.read, ["/usr/bin/git"]);
        assert!(named.addresses.is_empty());
        assert!(["/", "//.", "/etc/../..", "/a/.."].iter().all(|path| is_root(Path::new(path))));
    }

    #[test]
    fn a_host_goes_with_the_port_beside_it() {
        let arguments = json!({
            "login_host": "db", "login_port": "3307", "host": "%", "api_server": "[::1]:81", "proxy_host": "proxy",
            "auth": {"url": "ldaps://me@directory/x"},
        });
        let named = Named::by(arguments.as_object().unwrap(), false);
        let reaches = |host, port| named.addresses.iter().any(|address| address.covers(host, port));
        assert!(reaches("db", 3307) && reaches("::1", 81) && reaches("proxy", 1) && reaches("directory", 636));
        assert!(!reaches("db", 22) && !reaches("::1", 22) && !reaches("localhost", 3307) && !reaches("%", 1));
    }
}
