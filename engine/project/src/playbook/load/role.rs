//! Reads roles: first each one's variables and dependencies, and then, with those known, its tasks.

use std::path::Path;
use std::sync::{Arc, PoisonError};

use playbox_value::yaml::Node;
use playbox_value::{Diagnostic, Map, Result, Span, Value};

use super::files::RoleFolder;
use super::include::RoleRequest;
use super::vocabulary::Place;
use super::{Reader, given, is_empty, malformed, one_or_many, text_of, wrong_type};
use crate::playbook::scope::Scope;
use crate::playbook::{Role, RoleSteps, Step, Task};

/// How a role is asked for.
struct Mention {
    span: Span,
    /// The entry in `roles` or `dependencies`, if it is a map.
    entry: Option<Node>,
    params: Map,
    vars: Map,
    /// For `import_role` and `include_role`.
    request: Option<RoleRequest>,
}

/// A role whose tasks have not been read yet.
pub(super) struct Outline {
    mention: Mention,
    folder: RoleFolder,
    meta: Option<Node>,
    collections: Vec<String>,
    dependencies: Vec<Outline>,
    own_defaults: Map,
    own_vars: Map,
    exported_defaults: Map,
    exported_vars: Map,
}

/// What roles and their dependencies bring to a play.
#[derive(Default)]
pub(super) struct Contents {
    pub steps: Vec<Step>,
    pub handlers: Vec<Arc<Task>>,
}

impl Mention {
    fn entry_point(&self, part: &str) -> Option<&str> {
        let mut entry_points = self.request.as_ref()?.entry_points.iter();
        entry_points.find(|(folder, _)| *folder == part).map(|(_, file)| file.as_str())
    }
}

impl Outline {
    fn dependency_names(&self) -> Vec<String> {
        let each = self.dependencies.iter();
        each.flat_map(|role| role.dependency_names().into_iter().chain([role.folder.full_name()])).collect()
    }
}

impl Reader<'_> {
    /// A play's `roles` section. They go ahead of the roles that their tasks import.
    pub(super) fn listed_roles(&mut self, list: Option<&Node>, scope: &Scope) -> Contents {
        let is_public = !self.loader.settings.private_role_vars;
        let mut outlines = Vec::new();
        for entry in self.list(list, "roles") {
            let outline = self.listed_role(entry, &scope.keywords.collections, &[], scope);
            outlines.extend(self.check(outline).flatten().inspect(|outline| export(outline, is_public, scope)));
        }
        let mut contents = Contents::default();
        for (position, outline) in outlines.iter().enumerate() {
            let role = self.read_role(outline, is_public, scope, &mut contents);
            self.roles.insert(position, role);
        }
        contents
    }

    /// The steps of `import_role` or `include_role`. The role and its handlers go after those that its tasks import.
    pub fn requested_role(
        &mut self,
        request: &RoleRequest,
        span: &Span,
        collections: &[String],
        vars: Map,
        scope: &Scope,
        is_import: bool,
    ) -> Vec<Step> {
        let mention =
            Mention { span: span.clone(), entry: None, params: Map::new(), vars, request: Some(request.clone()) };
        let folder = self.find_role(&request.name, span, collections, None, scope);
        let outline = folder.and_then(|folder| self.outline(folder, mention, &[], scope));
        let Some(outline) = self.check(outline) else { return Vec::new() };
        let is_public = request.public.unwrap_or(is_import && !self.loader.settings.private_role_vars);
        export(&outline, is_public && is_import, scope);
        // Quirk: the parameters of the role that asks beat the `vars` that it gives.
        let mut scope = scope.clone();
        if let Some(asker) = &scope.role {
            scope.include_params.extend(&asker.own_params);
        }
        let mut contents = Contents::default();
        let role = self.read_role(&outline, is_public, &scope, &mut contents);
        self.roles.push(role);
        self.handlers.extend(contents.handlers);
        contents.steps
    }

    /// An entry of `roles`, or of the `dependencies` of the last of `dependants`.
    fn listed_role(
        &mut self,
        entry: &Node,
        collections: &[String],
        dependants: &[&Path],
        scope: &Scope,
    ) -> Result<Option<Outline>> {
        if !self.admit(scope.depth + dependants.len(), &entry.span) {
            return Ok(None);
        }
        let (name, span) = self.role_name(entry, scope)?;
        let is_param = |key: &Node| key.as_str().is_none_or(|key| key != "role" && !Place::ROLE.takes(key));
        let params = entry.as_map().unwrap_or_default().iter().filter(|(key, _)| is_param(key));
        let mention = Mention {
            entry: entry.as_map().map(|_| entry.clone()),
            params: params
                .map(|(key, value)| (Value::trusted(&text_of(key), key.span.clone()), value.to_value()))
                .collect(),
            vars: self.vars(entry),
            request: None,
            span,
        };
        let folder = self.find_role(&name, &mention.span, collections, dependants.last().copied(), scope)?;
        if dependants.contains(&folder.path.as_path()) {
            return Err(Diagnostic::new(format!("the role `{name}` depends on itself")).at(&mention.span));
        }
        self.outline(folder, mention, dependants, scope).map(Some)
    }

    fn role_name(&self, entry: &Node, scope: &Scope) -> Result<(String, Span)> {
        let named = given(entry.get("role")).or_else(|| given(entry.get("name")));
        // A dependency may be written as a requirement, and is then named after its source.
        if let (None, Some(source)) = (named, entry.get("src")) {
            return Ok((crate::names::role_name_of_source(&text_of(source)).to_owned(), source.span.clone()));
        }
        let node = named.unwrap_or(entry);
        match node.as_scalar() {
            Some(name) if !name.is_none() => Ok((self.render(name, &node.span, scope)?.to_string(), node.span.clone())),
            _ => Err(malformed(&entry.span, "this entry names no role").with_hint("add `role: NAME`")),
        }
    }

    fn outline(
        &mut self,
        folder: RoleFolder,
        mention: Mention,
        dependants: &[&Path],
        scope: &Scope,
    ) -> Result<Outline> {
        let meta = self.role_file(&folder.path, "meta", None, &mention.span)?.map(|(_, node)| node);
        let listed = |key| meta.as_ref().and_then(|meta| meta.get(key));
        meta.iter().for_each(|meta| self.check_keywords(meta, Place::ROLE_META));
        // A role does not inherit the play's `collections`.
        let own_collection =
            Vec::from_iter(folder.collection.iter().chain(&scope.play.own_collection).take(1).cloned());
        let collections: Vec<_> =
            own_collection.iter().cloned().chain(one_or_many(listed("collections")).iter().map(text_of)).collect();

        let dependants = [dependants, &[folder.path.as_path()]].concat();
        let mut dependencies = Vec::new();
        for entry in self.list(listed("dependencies").filter(|list| !is_empty(list)), "roles") {
            // The `collections` that a role lists serve its tasks, and not its dependencies.
            let dependency = self.listed_role(entry, &own_collection, &dependants, scope);
            dependencies.extend(self.check(dependency).flatten());
        }

        let own_defaults = self.role_variables(&folder.path, "defaults", &mention)?;
        let own_vars = self.role_variables(&folder.path, "vars", &mention)?;
        Ok(Outline {
            exported_defaults: self
                .combine(dependencies.iter().map(|role| &role.exported_defaults).chain([&own_defaults])),
            exported_vars: self.combine(dependencies.iter().map(|role| &role.exported_vars).chain([&own_vars])),
            mention,
            folder,
            meta,
            collections,
            dependencies,
            own_defaults,
            own_vars,
        })
    }

    fn role_variables(&self, role: &Path, part: &str, mention: &Mention) -> Result<Map> {
        let mut layers = Vec::new();
        for path in self.role_files(role, part, mention.entry_point(part)).map_err(|error| error.at(&mention.span))? {
            let node = self.loader.parse(&path).map_err(|error| error.at(&mention.span))?;
            match node.to_value() {
                Value::Map(variables) => layers.push(variables),
                empty if !empty.is_truthy() => {}
                _ => return Err(wrong_type(&node, &format!("a role's `{part}` must be a map of variables"))),
            }
        }
        Ok(self.combine(&layers))
    }

    /// The one file of a role's `meta`, `tasks` or `handlers`.
    pub(super) fn role_file(
        &self,
        role: &Path,
        part: &str,
        entry: Option<&str>,
        span: &Span,
    ) -> Result<Option<(std::path::PathBuf, Node)>> {
        let read = |path: std::path::PathBuf| self.loader.parse(&path).map(|node| (path, node));
        let found = self.role_files(role, part, entry).and_then(|mut files| files.pop().map(read).transpose());
        Ok(found.map_err(|error| error.at(span))?.filter(|(_, node)| !is_empty(node)))
    }

    /// Adds a role's steps and handlers to `contents`, after those of its dependencies.
    fn read_role(&mut self, outline: &Outline, is_public: bool, outer: &Scope, contents: &mut Contents) -> Arc<Role> {
        let role = Arc::new(self.role(outline, is_public, outer));
        let Outline { mention, folder, .. } = outline;
        self.check(self.loader.visit(&folder.path).map_err(|error| error.at(&mention.span)));
        let mut scope = Scope { role: Some(role.clone()), include_folders: Arc::default(), ..outer.clone() }.deeper();
        if let Some(entry) = &mention.entry {
            self.inherit(entry, Place::ROLE, &mut scope);
        }
        if scope.keywords.collections != outline.collections {
            Arc::make_mut(&mut scope.keywords).collections = outline.collections.clone();
        }

        for dependency in &outline.dependencies {
            self.read_role(dependency, is_public, &scope, contents);
        }
        let mut own = Vec::new();
        if mention.request.as_ref().is_none_or(|request| request.validate) {
            let entry_point = mention.entry_point("tasks").unwrap_or("main");
            let validation = self.role_validation(&role, outline.meta.as_ref(), entry_point, &mention.params, &scope);
            own.extend(self.check(validation).unwrap_or_default());
        }
        for part in ["handlers", "tasks"] {
            let file = self.role_file(&folder.path, part, mention.entry_point(part), &mention.span);
            let Some((path, list)) = self.check(file).flatten() else { continue };
            if part == "tasks" {
                own.extend(self.steps(Some(&list), &Scope { in_handlers: false, ..scope.in_file(&path) }));
            } else {
                contents.handlers.extend(self.handlers(Some(&list), &scope.in_file(&path)));
            }
        }
        contents.steps.push(Step::Role(Arc::new(RoleSteps { role: role.clone(), steps: own })));
        role
    }

    fn role(&self, outline: &Outline, public: bool, scope: &Scope) -> Role {
        let Outline { mention, folder, dependencies, own_defaults, own_vars, .. } = outline;
        let parent = scope.role.as_deref();
        let (outer_defaults, outer_vars) =
            parent.map(|role| (&role.handed_down_defaults, &role.handed_down_vars)).unzip();
        let of_dependencies = dependencies.iter().map(|role| &role.exported_defaults);
        let allows_duplicates = || outline.meta.as_ref()?.get("allow_duplicates")?.to_value().to_boolean();
        Role {
            span: mention.span.clone(),
            name: folder.name.clone(),
            full_name: folder.full_name(),
            collection: folder.collection.clone(),
            path: folder.path.clone(),
            parent: scope.role.clone(),
            is_dependency: parent.is_some() && mention.request.is_none(),
            dependency_names: outline.dependency_names(),
            key: self.loader.role_key(identity(outline)),
            allow_duplicates: mention
                .request
                .as_ref()
                .map(|request| request.allow_duplicates)
                .or_else(allows_duplicates)
                .unwrap_or(false),
            defaults: self.combine(of_dependencies.chain(outer_defaults).chain([own_defaults])),
            vars: self.combine(outer_vars.into_iter().chain([&outline.exported_vars, &mention.vars])),
            params: self.combine(parent.map(|role| &role.params).into_iter().chain([&mention.params])),
            own_params: mention.params.clone(),
            public,
            exported_defaults: outline.exported_defaults.clone(),
            exported_vars: outline.exported_vars.clone(),
            handed_down_defaults: self.combine(outer_defaults.into_iter().chain([own_defaults])),
            // Quirk: the roles below see this one's `vars/` above the `vars` that it was given.
            handed_down_vars: self.combine(outer_vars.into_iter().chain([&mention.vars, own_vars])),
        }
    }
}

/// Lets the rest of loading see a public role's variables.
fn export(outline: &Outline, is_public: bool, scope: &Scope) {
    if is_public {
        let mut exports = scope.play.exports.lock().unwrap_or_else(PoisonError::into_inner);
        exports.push((outline.exported_defaults.clone(), outline.exported_vars.clone()));
    }
}

/// All that tells one use of a role from another.
fn identity(Outline { mention, folder, .. }: &Outline) -> Value {
    let listed = |keyword| {
        one_or_many(mention.entry.as_ref().and_then(|entry| entry.get(keyword))).iter().map(Node::to_value).collect()
    };
    let entry_points = mention
        .request
        .as_ref()
        .map(|request| Value::Map(request.entry_points.iter().map(|(part, file)| (*part, file.as_str())).collect()));
    Value::tuple([
        folder.full_name().into(),
        folder.path.to_string_lossy().as_ref().into(),
        Value::Map(mention.params.clone()),
        Value::Map(mention.vars.clone()),
        listed("when"),
        listed("tags"),
        entry_points.into(),
    ])
}
