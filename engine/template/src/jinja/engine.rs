//! What every rendering of a run shares: the controller, vault secrets, plug-ins and compiled files.

use std::borrow::Cow;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use playbox_context::Context;
use playbox_value::{Diagnostic, Error, LazyMap, Result, Source, Text, Value};

use super::compile::Template;
use super::library::{Filter, Library, Lookup, Plugins, Table, Test};
use super::{Foreign, ForeignPlugin, Kind, Options, Scope, Variables};
use crate::controller::Controller;

/// The vault passwords of a run.
pub trait Vaults: Send + Sync {
    /// Decrypts text that starts with `$ANSIBLE_VAULT;`.
    fn decrypt(&self, ciphertext: &str, context: &Context) -> Result<Vec<u8>>;
}

impl Vaults for playbox_value::vault::Keyring {
    fn decrypt(&self, ciphertext: &str, _: &Context) -> Result<Vec<u8>> {
        Ok(Self::decrypt(self, ciphertext)?)
    }
}

/// Made once for a run, with its fields set, and then shared in an `Arc`. [`Engine::within`] gives each task its own.
#[derive(Clone)]
pub struct Engine {
    pub controller: Arc<dyn Controller>,
    pub context: Context,
    library: Arc<Library>,
    pub vaults: Option<Arc<dyn Vaults>>,
    pub plugins: Option<Arc<dyn Plugins>>,
    pub foreign: Option<Arc<dyn Foreign>>,
    /// Ansible's `ALLOW_BROKEN_CONDITIONALS`: a condition that is not a boolean warns instead of failing.
    pub allow_broken_conditionals: bool,
    /// What `ansible_managed` is in template files, unless a variable of that name is set.
    pub ansible_managed: Text,
    /// Set by each lookup that reaches outside, for the runner to take.
    pub has_looked_outside: Arc<AtomicBool>,
    /// By content, since a play may rewrite a template between two uses of it.
    files: Arc<Mutex<HashMap<FileKey, CompiledFile>>>,
}

type FileKey = (std::path::PathBuf, Options, bool);
type CompiledFile = (Vec<u8>, Arc<Template>);

impl Engine {
    pub fn new(controller: Arc<dyn Controller>, library: Library) -> Engine {
        let files = Arc::default();
        Engine {
            controller,
            has_looked_outside: Arc::default(),
            context: Context::default(),
            library: library.into(),
            vaults: None,
            plugins: None,
            foreign: None,
            allow_broken_conditionals: false,
            ansible_managed: "Ansible managed".into(),
            files,
        }
    }

    /// The same engine, acting for a task or in a trial.
    pub fn within(&self, context: Context) -> Arc<Engine> {
        let controller = self.controller.within(&context).unwrap_or_else(|| self.controller.clone());
        Arc::new(Engine { controller, context, ..self.clone() })
    }

    pub fn on_trial(&self) -> Arc<Engine> {
        self.within(self.context.on_trial())
    }

    /// Notes a call whose result may differ the next time, which a trial must not make.
    pub(super) fn admit_volatile(&self) -> Result<()> {
        if self.context.is_trial() {
            return Err(Error::new("a trial stops here"));
        }
        super::budget::note_volatile();
        Ok(())
    }

    /// Starts rendering against a set of variables. This is cheap.
    pub fn scope<'a>(&'a self, variables: &'a dyn Variables) -> Scope<'a> {
        Scope::new(self, variables)
    }

    /// Variables as a lazy mapping whose entries are rendered against those same variables: one
    /// host's entry in `hostvars`.
    pub fn variables_value(self: &Arc<Self>, variables: Arc<dyn Variables + Send + Sync>) -> Value {
        Value::Lazy(Arc::new(Rendered { engine: self.clone(), variables }))
    }

    pub fn warn(&self, warning: Diagnostic) {
        self.context.warn(warning);
    }

    pub fn decrypt(&self, ciphertext: &str) -> Result<Vec<u8>> {
        match &self.vaults {
            Some(vaults) => vaults.decrypt(ciphertext, &self.context),
            None => Err(playbox_value::vault::VaultError::NoPassword.into()),
        }
    }

    /// A controller file's content, decrypted if it is a vault.
    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        Ok(self.opened(path, self.read_raw(path)?)?.0)
    }

    /// A controller file as text to parse, decrypted if it is a vault.
    pub fn read_source(&self, path: &Path) -> Result<Arc<Source>> {
        let (content, secret) = self.opened(path, self.read_raw(path)?)?;
        Source::from_bytes(path, content, secret)
    }

    fn read_raw(&self, path: &Path) -> Result<Vec<u8>> {
        self.controller.read(path).map_err(|error| Error::io("cannot read", path.display(), &error))
    }

    /// The plain content, and whether it was encrypted.
    fn opened(&self, path: &Path, content: Vec<u8>) -> Result<(Vec<u8>, bool)> {
        let unmarked = content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&content);
        if !unmarked.starts_with(b"$ANSIBLE_VAULT;") {
            return Ok((content, false));
        }
        Ok((self.decrypt(&String::from_utf8_lossy(unmarked)).map_err(|error| error.context(path.display()))?, true))
    }

    pub(super) fn template_file(&self, path: &Path, options: &Options, outermost: bool) -> Result<Arc<Template>> {
        let files = || self.files.lock().unwrap_or_else(PoisonError::into_inner);
        let (key, raw) = ((path.to_owned(), options.clone(), outermost), self.read_raw(path)?);
        if let Some((_, template)) = files().get(&key).filter(|(known, _)| *known == raw) {
            return Ok(template.clone());
        }
        let (content, secret) = self.opened(path, raw.clone())?;
        let template = Template::from_file(&Source::from_bytes(path, content, secret)?, options, outermost)?;
        files().insert(key, (raw, template.clone()));
        Ok(template)
    }

    /// Finds a filter by its short or full name. The error suggests a close one.
    pub fn filter(&self, name: &str) -> Result<Cow<'_, Filter>> {
        self.find(Kind::Filter, name, &self.library.filters, |plugins| plugins.filter(name), Foreign::filter)
    }

    pub fn test(&self, name: &str) -> Result<Cow<'_, Test>> {
        self.find(Kind::Test, name, &self.library.tests, |plugins| plugins.test(name), Foreign::test)
    }

    pub fn lookup(&self, name: &str) -> Result<Cow<'_, Lookup>> {
        self.find(Kind::Lookup, name, &self.library.lookups, |plugins| plugins.lookup(name), Foreign::lookup)
    }

    pub fn is_built_in(&self, kind: Kind, name: &str) -> bool {
        self.library.has(kind, name)
    }

    /// The plug-in for Ansible that a name stands for, whether or not it may run.
    pub fn foreign_plugin(&self, kind: Kind, name: &str) -> Option<ForeignPlugin> {
        let is_built_in = self.is_built_in(kind, name);
        let is_supplied = self.plugins.as_deref().is_some_and(|plugins| match kind {
            Kind::Filter => plugins.filter(name).is_some(),
            Kind::Test => plugins.test(name).is_some(),
            Kind::Lookup => plugins.lookup(name).is_some(),
            Kind::Inventory => false,
        });
        let foreign = self.foreign.as_ref().filter(|_| is_built_in || !is_supplied)?;
        foreign.own_plugin(kind, name).or_else(|| (!is_built_in).then(|| foreign.other_plugin(kind, name)).flatten())
    }

    fn find<'a, P: Clone>(
        &self,
        kind: Kind,
        name: &str,
        table: &'a Table<P>,
        supplied: impl FnOnce(&dyn Plugins) -> Option<P>,
        callable: fn(Arc<dyn Foreign>, ForeignPlugin, &Context) -> Result<P>,
    ) -> Result<Cow<'a, P>> {
        let redirected = || self.foreign.as_ref()?.aliases(kind, name).iter().find_map(|alias| table.get(alias));
        let built_in = table.get(name).or_else(redirected);
        if let Some(foreign) = &self.foreign
            && (built_in.is_none() || foreign.own_plugin(kind, name).is_some())
            && let Some(plugin) = self.foreign_plugin(kind, name)
        {
            return callable(foreign.clone(), plugin, &self.context).map(Cow::Owned);
        }
        let found = built_in.map(Cow::Borrowed).or_else(|| supplied(self.plugins.as_deref()?).map(Cow::Owned));
        let short = name.rsplit('.').next().unwrap_or(name);
        let missing = || match kind.name() {
            "lookup" => format!("The lookup plugin '{name}' was not found"),
            kind => format!("No {kind} named '{name}'"),
        };
        found.ok_or_else(|| Error::new(missing()).suggest(short, table.names()))
    }
}

struct Rendered {
    engine: Arc<Engine>,
    variables: Arc<dyn Variables + Send + Sync>,
}

impl LazyMap for Rendered {
    fn get(&self, key: &str) -> Option<Value> {
        Some(self.get_nested(key, &[])?.0)
    }

    fn keys(&self) -> Vec<Text> {
        self.variables.names()
    }

    fn contains(&self, key: &str) -> bool {
        self.variables.get(key).is_some()
    }

    fn is_empty(&self) -> bool {
        !self.contains("inventory_hostname") && self.keys().is_empty()
    }

    fn get_nested(&self, key: &str, further: &[Value]) -> Option<(Value, usize)> {
        let (mut value, mut followed) = (self.variables.get(key)?, 0);
        while let (Value::Map(map), Some(key)) = (&value, further.get(followed))
            && let Some(inner) = map.get_value(key)
        {
            (value, followed) = (inner.clone(), followed + 1);
        }
        if !value.needs_rendering() {
            return Some((value, followed));
        }
        let mut scope = self.engine.scope(&*self.variables);
        scope.host = self.variables.get("inventory_hostname").and_then(|name| name.as_text().cloned());
        Some((scope.resolve(&value), followed))
    }
}
