//! The kubeconfig format: merging files, and picking a context's cluster and user.

use serde::Deserialize;
use serde_json::Value;

use super::{Result, invalid};

#[derive(Default, Clone, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Cluster {
    pub server: Option<String>,
    pub certificate_authority: Option<String>,
    pub certificate_authority_data: Option<String>,
    pub insecure_skip_tls_verify: bool,
    pub tls_server_name: Option<String>,
    pub proxy_url: Option<String>,
}

#[derive(Default, Clone, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct User {
    pub token: Option<String>,
    #[serde(rename = "tokenFile")]
    pub token_file: Option<String>,
    pub username: Option<String>,
    pub password: Option<String>,
    pub client_certificate: Option<String>,
    pub client_certificate_data: Option<String>,
    pub client_key: Option<String>,
    pub client_key_data: Option<String>,
    #[serde(rename = "as")]
    pub impersonate: Option<String>,
    pub as_groups: Option<Vec<String>>,
    pub exec: Option<Exec>,
    pub auth_provider: Option<Value>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Exec {
    pub api_version: String,
    pub command: String,
    pub args: Option<Vec<String>>,
    pub env: Option<Vec<Variable>>,
    #[serde(default)]
    pub provide_cluster_info: bool,
}

#[derive(Clone, Deserialize)]
pub struct Variable {
    pub name: String,
    pub value: String,
}

#[derive(Deserialize)]
struct Context {
    cluster: String,
    user: Option<String>,
}

#[derive(Deserialize)]
struct Named<T> {
    name: String,
    #[serde(alias = "cluster", alias = "user", alias = "context")]
    value: Option<T>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct File {
    current_context: Option<String>,
    clusters: Option<Vec<Named<Cluster>>>,
    users: Option<Vec<Named<User>>>,
    contexts: Option<Vec<Named<Context>>>,
}

/// Several files as one. The first to define a name wins.
#[derive(Default)]
pub struct Kubeconfig {
    files: Vec<File>,
}

impl Kubeconfig {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Adds a file. The relative paths in it start at its own folder.
    pub fn add(&mut self, path: &str, text: &[u8]) -> Result<()> {
        if text.starts_with(b"$ANSIBLE_VAULT;") {
            return Err(invalid(format!(
                "{path} is in a vault: pass `kubeconfig: \"{{{{ lookup('file', PATH) | from_yaml }}}}\"`"
            )));
        }
        // The parser's own message can quote a value, which may be a credential.
        let place = |error: serde_yaml::Error| {
            error.location().map(|at| format!(" at line {}, column {}", at.line(), at.column()))
        };
        let file: Option<File> = serde_yaml::from_slice(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text))
            .map_err(|error| {
                invalid(format!("{path} is not a valid kubeconfig{}", place(error).unwrap_or_default()))
            })?;
        let mut file = file.unwrap_or_default();
        let folder = path.rsplit_once('/').map_or(".", |(folder, _)| folder);
        let anchor = |path: &mut String| {
            if !path.is_empty() && !path.starts_with('/') {
                *path = format!("{folder}/{path}");
            }
        };
        for cluster in file.clusters.iter_mut().flatten().flat_map(|named| &mut named.value) {
            cluster.certificate_authority.iter_mut().for_each(anchor);
        }
        for user in file.users.iter_mut().flatten().flat_map(|named| &mut named.value) {
            [&mut user.token_file, &mut user.client_certificate, &mut user.client_key]
                .into_iter()
                .flatten()
                .for_each(anchor);
            user.exec.iter_mut().map(|exec| &mut exec.command).filter(|command| command.contains('/')).for_each(anchor);
        }
        self.files.push(file);
        Ok(())
    }

    pub fn select(&self, context: Option<String>) -> Result<(Cluster, User)> {
        let current =
            || self.files.iter().filter_map(|file| file.current_context.clone()).find(|name| !name.is_empty());
        let name =
            context.or_else(current).ok_or_else(|| invalid("The kubeconfig has no current context: set `context`"))?;
        let context = self.find("context", &name, |file| &file.contexts)?;
        let context = context.ok_or_else(|| invalid(format!("The kubeconfig's context `{name}` is empty")))?;
        let user = match context.user.as_deref() {
            None | Some("") => None,
            Some(name) => self.find("user", name, |file| &file.users)?,
        };
        let cluster = self.find("cluster", &context.cluster, |file| &file.clusters)?;
        Ok((cluster.cloned().unwrap_or_default(), user.cloned().unwrap_or_default()))
    }

    fn find<T>(&self, kind: &str, name: &str, list: fn(&File) -> &Option<Vec<Named<T>>>) -> Result<Option<&T>> {
        let all = self.files.iter().flat_map(list).flatten();
        let missing = || {
            let known: Vec<&str> = all.clone().map(|named| named.name.as_str()).collect();
            invalid(format!("The kubeconfig has no {kind} `{name}`. It has: {}", known.join(", ")))
        };
        Ok(all.clone().find(|named| named.name == name).ok_or_else(missing)?.value.as_ref())
    }
}
