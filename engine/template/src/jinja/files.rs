//! Finds files on a task's search path, and renders template files.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use playbox_value::{Args, DateTime, Error, ErrorKind, Map, Result, Source, Text, Value};

use super::format::brace_format;
use super::interpreter::Interpreter;
use super::{Options, Overlay, Scope, Variables, output};

impl Scope<'_> {
    /// The variable `ansible_search_path`, then `playbook_dir`.
    pub fn search_path(&self) -> Vec<PathBuf> {
        let listed = self.variables().get("ansible_search_path").and_then(|paths| paths.as_list().cloned());
        let mut folders: Vec<PathBuf> = Vec::new();
        for folder in listed.unwrap_or_default().iter().chain(&self.variables().get("playbook_dir")) {
            let folder = folder.as_str().map(playbox_value::text_path);
            folders.extend(folder.filter(|folder| !folders.contains(folder)));
        }
        folders
    }

    /// Looks for `folder/name` and then `name` in each place on the search path, where `folder` is
    /// `files`, `templates` or `vars`. The error is of the kind `NotFound` and lists what was tried.
    pub fn find_file(&self, folder: &str, name: &str) -> Result<PathBuf> {
        self.search(folder, name, false)
    }

    /// As [`Scope::find_file`], but from a file directly below a role's `tasks`, a lookup tries `tasks` first.
    pub(crate) fn find_file_for_lookup(&self, folder: &str, name: &str) -> Result<PathBuf> {
        self.search(folder, name, self.variables().get("role_path").is_some())
    }

    fn search(&self, folder: &str, name: &str, climbs_to_tasks: bool) -> Result<PathBuf> {
        let path = self.controller().expand_home(name);
        let mut candidates = Vec::new();
        for base in self.search_path().iter().filter(|_| path.is_relative()) {
            let tasks = base.parent().filter(|parent| climbs_to_tasks && parent.ends_with("tasks"));
            candidates.extend(tasks.map(|tasks| tasks.join(&path)));
            if !path.starts_with(folder) {
                candidates.push(base.join(folder).join(&path));
            }
            candidates.push(base.join(&path));
        }
        if candidates.is_empty() {
            candidates.push(path);
        }
        self.first_existing(name, &candidates)
    }

    pub(super) fn first_existing(&self, name: &str, candidates: &[PathBuf]) -> Result<PathBuf> {
        for candidate in candidates {
            match self
                .controller()
                .metadata(candidate)
                .map_err(|error| Error::io("cannot read", candidate.display(), &error))
            {
                Ok(_) => return Ok(candidate.clone()),
                Err(error) if error.kind == ErrorKind::Denied => return Err(error),
                Err(_) => {}
            }
        }
        let tried: Vec<_> = candidates.iter().map(|candidate| candidate.to_string_lossy()).collect();
        let error = Error::new(format!("Could not find or access '{name}'")).with_kind(ErrorKind::NotFound);
        Err(if tried.is_empty() { error } else { error.with_hint(format!("looked for {}", tried.join(", "))) })
    }

    /// Renders a template file as the lookup does, with `extra` on top of the variables and `template_path`,
    /// `ansible_managed` and the like set. Includes are looked for beside it, and then on the search path.
    /// A file that is one expression keeps its type, and one that emits nothing gives `None`.
    pub fn render_file(&self, path: &Path, options: &Options, extra: &Map) -> Result<Value> {
        self.render_described(Described { scope: self, path, joins_search_path: false }, options, extra)
    }

    /// Gives the text that the `template` module writes. There the file's folder goes last on the
    /// search path, for includes and for lookups.
    pub fn render_file_text(&self, path: &Path, options: &Options, extra: &Map) -> Result<String> {
        let described = Described { scope: self, path, joins_search_path: true };
        output::append(String::new(), &self.render_described(described, options, extra)?)
    }

    fn render_described(&self, described: Described, options: &Options, extra: &Map) -> Result<Value> {
        let template = self.engine().template_file(described.path, options, true)?;
        let first_folder = described.path.parent().filter(|_| !described.joins_search_path);
        let variables = Overlay { top: extra, base: &described };
        let scope = self.engine().scope(&variables);
        let render = || scope.run(|| Interpreter::new(&scope, &template).including_from(first_folder).render());
        self.watched(|| output::finish(&render()?, &mut Err)).map_err(|error| error.at(&template.locate(&(0..0))))
    }
}

/// A scope's variables, with those that describe a template file. They are seldom read, so each is
/// worked out on demand.
struct Described<'a> {
    scope: &'a Scope<'a>,
    path: &'a Path,
    joins_search_path: bool,
}

impl Described<'_> {
    /// The setting `ansible_managed`, with `{file}`, `{host}`, `{uid}` and the file's time filled in. What comes
    /// of it is a template, so the fields go in as variables: a file's name is then never rendered.
    fn managed(&self) -> Result<Value> {
        let setting = &self.scope.engine().ansible_managed;
        if !setting.contains(['{', '}', '%']) {
            return Ok(setting.clone().into());
        }
        let fields = [("file", "{{ template_path }}"), ("host", "{{ template_host }}"), ("uid", "{{ template_uid }}")];
        let mut args = Args::default();
        args.keywords.extend(fields.map(|(field, variable)| (field.into(), variable.into())));
        let text = brace_format(setting, &args).map_err(|error| error.context("the setting `ansible_managed`"))?;

        let modified = self.scope.controller().metadata(self.path).and_then(|metadata| metadata.modified());
        let modified = modified.map_err(|error| Error::io("cannot read", self.path.display(), &error))?;
        let modified = jiff::Timestamp::try_from(modified).map_err(|error| Error::new(error.to_string()))?;
        let offset = Some(jiff::tz::TimeZone::system().to_offset(modified));
        let text = DateTime { offset, is_local: true, ..DateTime::local(modified) }.strftime(&text);
        Ok(Value::trusted(&text, Source::new("<ansible_managed>", &text).span(0..text.len())))
    }

    fn owner(&self) -> Option<Value> {
        let controller = self.scope.controller();
        let id = controller.metadata(self.path).ok()?.uid();
        let accounts = controller.read(Path::new("/etc/passwd")).unwrap_or_default();
        let accounts = String::from_utf8_lossy(&accounts);
        let account = accounts.lines().find(|line| line.split(':').nth(2) == Some(&id.to_string()));
        Some(account.and_then(|line| line.split(':').next()).map_or(id.into(), Value::from))
    }
}

impl Variables for Described<'_> {
    fn get(&self, name: &str) -> Option<Value> {
        match name {
            "template_path" => Some(self.path.into()),
            "template_fullpath" => Some(std::path::absolute(self.path).ok()?.as_path().into()),
            "ansible_search_path" if self.joins_search_path => {
                let folders = self.scope.search_path();
                Some(folders.iter().map(PathBuf::as_path).chain(self.path.parent()).collect())
            }
            "template_destpath" => Some(Value::None),
            "template_host" => Some(rustix::system::uname().nodename().to_string_lossy().into()),
            "template_uid" => self.owner(),
            "template_mtime" => {
                let modified = self.scope.controller().metadata(self.path).ok()?.modified().ok()?;
                Some(DateTime::local(modified.try_into().ok()?).into())
            }
            "template_run_date" => {
                super::budget::note_volatile();
                Some(DateTime::local(jiff::Timestamp::now()).into())
            }
            "ansible_managed" => {
                self.scope.variables().get(name).or_else(|| Some(self.managed().unwrap_or_else(Value::deferred)))
            }
            _ => self.scope.variables().get(name),
        }
    }

    fn names(&self) -> Vec<Text> {
        self.scope.variables().names()
    }
}
