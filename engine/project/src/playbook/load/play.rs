//! Reads playbooks, the playbooks that they import, and plays.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use playbox_value::yaml::Node;
use playbox_value::{Diagnostic, ErrorKind, Map, Result, Span, Value};

use super::files::{absolute, collection_of};
use super::inherit::{overlay, set};
use super::role::Contents;
use super::vocabulary::Place;
use super::{Reader, given, malformed, one_or_many, setting, settings, wrong_type};
use crate::names::short_name;
use crate::playbook::scope::{PlayContext, Scope};
use crate::playbook::{Play, Playbook, Prompt, Setting, Step, Task};

/// What the `import_playbook` entries that lead to a file hand down to its plays.
#[derive(Clone, Default)]
struct Imports {
    collection_roots: Vec<PathBuf>,
    vars: Map,
    when: Vec<Setting>,
    tags: Vec<Node>,
    depth: usize,
}

impl Imports {
    fn scope(&self, file: &Path, vars: Map, play: Option<&Node>) -> Scope {
        let context = PlayContext {
            name: play.and_then(|play| setting(play, "name").or_else(|| setting(play, "hosts"))).map(|name| name.value),
            directory: file.parent().unwrap_or(file).to_owned(),
            collection_roots: self.collection_roots.clone(),
            own_collection: collection_of(file, &self.collection_roots),
            vars,
            vars_files: play.map(|play| settings(play, "vars_files")).unwrap_or_default(),
            ..PlayContext::default()
        };
        let mut scope = Scope::new(context, self.depth);
        Arc::make_mut(&mut scope.keywords).collections = scope.play.own_collection.iter().cloned().collect();
        scope
    }
}

impl Reader<'_> {
    pub fn top_playbook(&mut self, name: &str) -> Option<Playbook> {
        let in_collection = self.collection_playbook(name, &self.collection_roots(None));
        let path = in_collection.unwrap_or_else(|| absolute(Path::new(name)));
        let plays = self.loader.parse(&path).map_err(|error| match error.kind {
            ErrorKind::NotFound => Diagnostic::new(format!("the playbook {name} was not found")).with_kind(error.kind),
            _ => error,
        });
        let plays = self.check(plays)?;
        self.given_playbook(&plays, &path)
    }

    pub fn given_playbook(&mut self, plays: &Node, path: &Path) -> Option<Playbook> {
        let path = absolute(path);
        self.check(self.loader.modules.visit_project(path.parent().unwrap_or(&path)))?;
        let imports = Imports { collection_roots: self.collection_roots(path.parent()), ..Imports::default() };
        Some(Playbook { plays: self.plays(plays, &path, &imports), path })
    }

    fn plays(&mut self, list: &Node, file: &Path, imports: &Imports) -> Vec<Arc<Play>> {
        if list.is_null() || list.as_list().is_some_and(<[_]>::is_empty) {
            self.report(malformed(&list.span, "the playbook has no plays"));
        }
        self.check(self.loader.visit(file.parent().unwrap_or(file)));
        let mut plays = Vec::new();
        for node in self.list(Some(list), "plays") {
            if !self.admit(imports.depth, &node.span) {
                break;
            }
            let is_import = |(key, _): &&(Node, Node)| key.as_str().map(short_name) == Some("import_playbook");
            let read = match node.as_map().map(|entries| entries.iter().find(is_import)) {
                None => Err(wrong_type(node, "a play must be a map")),
                Some(Some((key, name))) => self.import_playbook(node, key, name, file, imports),
                Some(None) => self.play(node, file, imports).map(|play| vec![play]),
            };
            plays.extend(self.check(read).unwrap_or_default());
        }
        plays
    }

    fn import_playbook(
        &mut self,
        node: &Node,
        action: &Node,
        name: &Node,
        file: &Path,
        outer: &Imports,
    ) -> Result<Vec<Arc<Play>>> {
        for (key, _) in node.as_map().unwrap_or_default().iter().filter(|(key, _)| !std::ptr::eq(key, action)) {
            match key.as_str() {
                Some("name" | "tags" | "vars" | "when") => {}
                Some(keyword) if Place::IMPORT_PLAYBOOK.takes(keyword) => self.warn(
                    key.error(format!("`{keyword}` has no effect on `import_playbook`"))
                        .with_hint("put it on the imported plays"),
                ),
                _ => self.report(Place::IMPORT_PLAYBOOK.refuse(key)),
            }
        }
        let mut imports = Imports { vars: self.vars(node), depth: outer.depth + 1, ..outer.clone() };
        overlay(&mut imports.vars, &outer.vars);
        imports.when.extend(settings(node, "when"));
        imports.tags.extend(node.get("tags").cloned());

        if name.as_str().is_none() {
            return Err(wrong_type(name, "`import_playbook` needs the name of a playbook"));
        }
        let scope = imports.scope(file, imports.vars.clone(), None);
        let written = self.render(&name.to_value(), &name.span, &scope)?.to_string();
        let path = (self.collection_playbook(written.trim(), &imports.collection_roots))
            .unwrap_or_else(|| absolute(&scope.play.directory.join(self.controller().expand_home(written.trim()))));
        let plays = self.loader.parse(&path).map_err(|error| error.at(&name.span))?;
        Ok(self.plays(&plays, &path, &imports))
    }

    fn play(&mut self, node: &Node, file: &Path, imports: &Imports) -> Result<Arc<Play>> {
        let has = |key: &str| node.get(key).is_some();
        if !["hosts", "tasks", "roles", "pre_tasks", "post_tasks", "handlers"].into_iter().any(has) {
            return Err(malformed(&node.span, "this is not a play: it has no `hosts` and no `tasks`")
                .with_hint("a file of tasks is run by importing it from a play"));
        }
        self.check_keywords(node, Place::PLAY);
        let mut vars = self.vars(node);
        overlay(&mut vars, &imports.vars);
        let mut scope = imports.scope(file, vars, Some(node));
        if let Some(user) = node.get("user") {
            if node.get("remote_user").is_some() {
                self.report(malformed(&user.span, "`user` is an old name for `remote_user`, which is set too"));
            }
            set(&mut scope, "remote_user", user);
        }
        self.inherit(node, Place::PLAY, &mut scope);
        imports.tags.iter().for_each(|tags| self.add_tags(tags, &mut scope));
        // An import's `when` is a condition on each task, but not on the play's own handlers.
        let unconditional = scope.clone();
        Arc::make_mut(&mut scope.keywords).when = imports.when.clone();

        let Contents { steps: mut tasks, mut handlers } = self.listed_roles(node.get("roles"), &scope);
        handlers.extend(self.handlers(node.get("handlers"), &unconditional));
        let validation = self.play_validation(node, &scope);
        let mut pre_tasks = self.check(validation).unwrap_or_default();
        // Ansible reads the sections in this order, which is then that of imported roles' handlers.
        pre_tasks.extend(self.steps(node.get("pre_tasks"), &scope));
        let post_tasks = self.steps(node.get("post_tasks"), &scope);
        tasks.extend(self.steps(node.get("tasks"), &scope));
        let (imported_handlers, roles) = self.take_additions();
        handlers.extend(imported_handlers);

        Ok(Arc::new(Play {
            span: node.span.clone(),
            name: setting(node, "name"),
            vars_prompt: one_or_many(node.get("vars_prompt")).iter().filter_map(|entry| self.prompt(entry)).collect(),
            hosts: hosts(node)?,
            directory: scope.play.directory.clone(),
            vars: scope.play.vars.clone(),
            vars_files: scope.play.vars_files.clone(),
            force_handlers: setting(node, "force_handlers"),
            gather_facts: setting(node, "gather_facts"),
            max_fail_percentage: setting(node, "max_fail_percentage"),
            order: setting(node, "order"),
            serial: setting(node, "serial"),
            strategy: setting(node, "strategy"),
            gather: self.gather(node, &scope)?,
            keywords: unconditional.keywords,
            pre_tasks,
            tasks,
            post_tasks,
            handlers,
            roles,
            scope,
        }))
    }

    fn gather(&mut self, play: &Node, scope: &Scope) -> Result<Arc<Task>> {
        let arguments = ["gather_subset", "gather_timeout", "fact_path"];
        let arguments = arguments.iter().filter_map(|name| Some((*name, given(play.get(name))?.to_value())));
        let mut task =
            Map::from([("name", Value::from("Gathering Facts")), ("gather_facts", Value::Map(arguments.collect()))]);
        // A play with tags gathers facts only when those are selected.
        if scope.keywords.tags.is_empty() {
            task.insert("tags", "always");
        }
        let mut scope = scope.clone();
        // Facts are gathered from every host, even in a play with `run_once`.
        if scope.keywords.run_once.is_some() {
            Arc::make_mut(&mut scope.keywords).run_once = None;
        }
        match self.task(&Node::from_value(&Value::Map(task), &play.span), &scope)?.pop() {
            Some(Step::Task(task)) => Ok(task),
            _ => Err(play.error("facts cannot be gathered for this play")),
        }
    }

    fn prompt(&mut self, entry: &Node) -> Option<Prompt> {
        self.check_keywords(entry, Place::PROMPT);
        let name = setting(entry, "name").ok_or_else(|| malformed(&entry.span, "a `vars_prompt` entry needs a `name`"));
        Some(Prompt {
            name: self.check(name)?,
            prompt: setting(entry, "prompt"),
            default: setting(entry, "default"),
            private: setting(entry, "private"),
            confirm: setting(entry, "confirm"),
            encrypt: setting(entry, "encrypt"),
            salt: setting(entry, "salt"),
            salt_size: setting(entry, "salt_size"),
            is_unsafe: setting(entry, "unsafe"),
        })
    }
}

fn hosts(play: &Node) -> Result<Setting> {
    let missing = |span: &Span| malformed(span, "this play has no `hosts`");
    let Some(node) = play.get("hosts") else {
        return Err(missing(&play.span));
    };
    if !node.to_value().is_truthy() {
        return Err(missing(&node.span));
    }
    match one_or_many(Some(node)).iter().find(|pattern| pattern.type_name() != "str" && pattern.as_str().is_none()) {
        Some(pattern) => Err(wrong_type(pattern, "`hosts` must be a pattern or a list of patterns")),
        None => Ok(node.into()),
    }
}
