//! Kinds of object: discovering where the server keeps one, and listing its objects.

use playbox_sdk::http::encode;
use playbox_sdk::{Failure, Map, Result, Value};

use crate::client::{Client, Query, TRIES};

const PAGE_SIZE: &str = "500";

/// Common kinds that every server has, so that most tasks need not ask: each with its plural, and whether it has a namespace.
const EVERYWHERE: [(&str, &str, &str, bool); 16] = [
    ("v1", "ConfigMap", "configmaps", true),
    ("v1", "Namespace", "namespaces", false),
    ("v1", "PersistentVolumeClaim", "persistentvolumeclaims", true),
    ("v1", "Pod", "pods", true),
    ("v1", "Secret", "secrets", true),
    ("v1", "Service", "services", true),
    ("v1", "ServiceAccount", "serviceaccounts", true),
    ("apps/v1", "DaemonSet", "daemonsets", true),
    ("apps/v1", "Deployment", "deployments", true),
    ("apps/v1", "StatefulSet", "statefulsets", true),
    ("batch/v1", "Job", "jobs", true),
    ("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", false),
    ("rbac.authorization.k8s.io/v1", "ClusterRole", "clusterroles", false),
    ("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "clusterrolebindings", false),
    ("rbac.authorization.k8s.io/v1", "Role", "roles", true),
    ("rbac.authorization.k8s.io/v1", "RoleBinding", "rolebindings", true),
];

#[derive(Clone)]
pub struct Resource {
    pub api_version: String,
    pub kind: String,
    pub namespaced: bool,
    plural: String,
}

/// Which objects of a kind are meant.
#[derive(Clone)]
pub struct Selection<'a> {
    pub resource: &'a Resource,
    /// Without one, every namespace.
    pub namespace: Option<&'a str>,
    pub name: Option<&'a str>,
    pub labels: &'a [String],
    pub fields: &'a [String],
}

impl Resource {
    pub fn new(api_version: &str, kind: &str, plural: &str, namespaced: bool) -> Self {
        Self { api_version: api_version.to_owned(), kind: kind.to_owned(), namespaced, plural: plural.to_owned() }
    }

    /// A version without a group means the core group, or failing that, the one group that has the kind.
    pub fn discover(client: &mut Client, api_version: &str, kind: &str) -> Result<Option<Self>> {
        if let Some(&(_, _, plural, namespaced)) = EVERYWHERE.iter().find(|row| (row.0, row.1) == (api_version, kind)) {
            return Ok(Some(Self::new(api_version, kind, plural, namespaced)));
        }
        let found = Self::discover_in(client, api_version, kind)?;
        if found.is_some() || api_version.contains('/') {
            return Ok(found);
        }
        let groups = client.get("/apis", &[])?.require("list the API groups")?;
        let versions = list(&groups["groups"]).iter().flat_map(|group| list(&group["versions"]));
        let mut found = Vec::new();
        for version in versions.filter(|version| version["version"] == api_version) {
            // One broken extension server must not hide every other group.
            found.extend(Self::discover_in(client, text(&version["groupVersion"]), kind).ok().flatten());
        }
        if let [first, second, ..] = &found[..] {
            let message =
                format!("{kind} is in both {} and {}: set `api_version`", first.api_version, second.api_version);
            return Err(Failure::of("kind", message));
        }
        Ok(found.pop())
    }

    fn discover_in(client: &mut Client, api_version: &str, kind: &str) -> Result<Option<Self>> {
        let Some(found) = client.get(&root(api_version), &[])?.optional(&format!("discover {api_version}"))? else {
            return Ok(None);
        };
        let mut resources = list(&found["resources"]).iter().filter(|resource| !text(&resource["name"]).contains('/'));
        let resource = resources.find(|resource| {
            let mut names =
                ["kind", "name", "singularName"].iter().map(|key| &resource[key]).chain(list(&resource["shortNames"]));
            names.any(|name| text(name).eq_ignore_ascii_case(kind))
        });
        Ok(resource.map(|resource| Self {
            api_version: api_version.to_owned(),
            kind: text(&resource["kind"]).to_owned(),
            namespaced: resource["namespaced"] == true,
            plural: text(&resource["name"]).to_owned(),
        }))
    }

    fn is_everywhere(&self) -> bool {
        EVERYWHERE.iter().any(|row| row.0 == self.api_version && row.1 == self.kind)
    }

    pub fn unknown(api_version: &str, kind: &str) -> Failure {
        Failure::new(format!("The server has no kind {kind} in {api_version}"))
    }

    pub fn is_built_in(&self) -> bool {
        is_built_in(&self.api_version)
    }

    /// Whether the kind's schema has a field in its `status`.
    pub fn declares_status(&self, client: &mut Client, field: &str) -> Result<bool> {
        let document = client.get(&format!("/openapi/v3{}", root(&self.api_version)), &[])?.body;
        let mut schemas = document["components"]["schemas"].as_object().into_iter().flat_map(Map::values);
        let own = schemas.find(|schema| schema["x-kubernetes-group-version-kind"][0]["kind"] == self.kind);
        Ok(own.is_some_and(|schema| schema["properties"]["status"]["properties"][field].is_object()))
    }

    pub fn all<'a>(&'a self, namespace: Option<&'a str>) -> Selection<'a> {
        Selection {
            resource: self,
            namespace: namespace.filter(|_| self.namespaced),
            name: None,
            labels: &[],
            fields: &[],
        }
    }

    /// The one object that has the name and namespace of `object`.
    pub fn one<'a>(&'a self, object: &'a Value) -> Selection<'a> {
        Selection { name: name_of(object), ..self.all(object["metadata"]["namespace"].as_str()) }
    }
}

impl Selection<'_> {
    pub fn collection(&self) -> String {
        let namespace =
            self.namespace.map(|namespace| format!("/namespaces/{}", segment(namespace))).unwrap_or_default();
        format!("{}{namespace}/{}", root(&self.resource.api_version), segment(&self.resource.plural))
    }

    pub fn path(&self) -> String {
        format!("{}/{}", self.collection(), segment(self.name.unwrap_or_default()))
    }

    pub fn query(&self) -> Query {
        let escaped = |name: &str| name.replace('\\', "\\\\").replace(',', "\\,").replace('=', "\\=");
        let fields: Vec<String> = self
            .fields
            .iter()
            .cloned()
            .chain(self.name.map(|name| format!("metadata.name={}", escaped(name))))
            .collect();
        let selectors = [("labelSelector", self.labels.join(",")), ("fieldSelector", fields.join(","))];
        selectors.into_iter().filter(|(_, selector)| !selector.is_empty()).collect()
    }

    /// Whether this is one object with a path of its own, which needs no right to list.
    pub fn is_single(&self) -> bool {
        self.name.is_some()
            && self.namespace.is_some() == self.resource.namespaced
            && self.labels.is_empty()
            && self.fields.is_empty()
    }

    pub fn get(&self, client: &mut Client) -> Result<Option<Value>> {
        let reply = client.get(&self.path(), &[])?;
        // What is not an API server has a 404 for every path, and that must not pass for an object's absence.
        if reply.status == 404 && reply.body["details"]["name"].is_null() && self.resource.is_everywhere() {
            Resource::discover_in(client, &self.resource.api_version, &self.resource.kind)?
                .ok_or_else(|| Resource::unknown(&self.resource.api_version, &self.resource.kind))?;
        }
        reply.optional(&format!("read {self}"))
    }

    pub fn find(&self, client: &mut Client) -> Result<Vec<Value>> {
        if self.is_single() { Ok(Vec::from_iter(self.get(client)?)) } else { Ok(self.list(client)?.0) }
    }

    /// Every match, page by page, and the version from which to watch them.
    pub fn list(&self, client: &mut Client) -> Result<(Vec<Value>, String)> {
        let (mut objects, mut next, mut restarts) = (Vec::new(), String::new(), 0);
        loop {
            let mut query = self.query();
            query.push(("limit", PAGE_SIZE.to_owned()));
            query.extend((!next.is_empty()).then(|| ("continue", next.clone())));
            let reply = client.get(&self.collection(), &query)?;
            if reply.status == 410 && restarts < TRIES {
                (objects, next, restarts) = (Vec::new(), String::new(), restarts + 1);
                continue;
            }
            let mut page = reply.require(&format!("list {self}"))?;
            if let Value::Array(items) = page["items"].take() {
                objects.extend(items.into_iter().map(|item| self.with_kind(item)));
            }
            next = text(&page["metadata"]["continue"]).to_owned();
            if next.is_empty() {
                return Ok((objects, text(&page["metadata"]["resourceVersion"]).to_owned()));
            }
        }
    }

    /// The items of a list leave out their kind.
    fn with_kind(&self, item: Value) -> Value {
        let mut object = if let Value::Object(object) = item { object } else { Map::new() };
        object.insert("apiVersion".to_owned(), self.resource.api_version.as_str().into());
        object.insert("kind".to_owned(), self.resource.kind.as_str().into());
        object.into()
    }
}

impl std::fmt::Display for Selection<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.resource.kind)?;
        match (self.namespace, self.name) {
            (Some(namespace), Some(name)) => write!(formatter, " {namespace}/{name}")?,
            (Some(namespace), None) => write!(formatter, " in {namespace}")?,
            (None, Some(name)) => write!(formatter, " {name}")?,
            (None, None) => {}
        }
        let selectors = [self.labels, self.fields].concat();
        if selectors.is_empty() { Ok(()) } else { write!(formatter, " with {}", selectors.join(",")) }
    }
}

/// Whether Kubernetes itself defines the kinds of a group, as opposed to custom resources.
pub fn is_built_in(api_version: &str) -> bool {
    api_version.split_once('/').is_none_or(|(group, _)| !group.contains('.') || group.ends_with(".k8s.io"))
}

fn root(api_version: &str) -> String {
    match api_version.split_once('/') {
        Some((group, version)) => format!("/apis/{}/{}", segment(group), segment(version)),
        None => format!("/api/{}", segment(api_version)),
    }
}

/// An empty name or a dot would address the whole collection, or what is above it.
fn segment(name: &str) -> String {
    if name.chars().all(|character| character == '.') { format!("%25{name}") } else { encode(name) }
}

pub fn name_of(object: &Value) -> Option<&str> {
    object["metadata"]["name"].as_str().filter(|name| !name.is_empty())
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
