//! Filters, tests and lookups: how they are written, registered and found.

use std::sync::Arc;

use foldhash::HashMap;
use playbox_value::{Args, Result, Value};

use super::Scope;

/// What a plug-in can cope with in its input and arguments. Templates and vault strings are always
/// resolved before it is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    /// Plain data only. Lazy mappings are turned into dictionaries, and an undefined value at any
    /// depth becomes the result without a call. This is the default.
    Data,
    /// Lists and dictionaries may hold undefined values, and mappings may be lazy: `map`, `select`,
    /// `length`, `first`, `extract`. The plug-in passes such items on, or calls [`Value::defined`].
    Containers,
    /// The input and the arguments themselves may be undefined too: `default`, `defined`.
    Anything,
}

/// A filter, test or lookup, and how to call it.
pub struct Plugin<F: ?Sized> {
    pub(super) function: Arc<F>,
    pub(super) takes: Takes,
    pub(super) volatile: bool,
}

type FilterFunction = dyn Fn(&Scope, &Value, &Args) -> Result<Value> + Send + Sync;
type TestFunction = dyn Fn(&Scope, &Value, &Args) -> Result<bool> + Send + Sync;
type LookupFunction = dyn Fn(&Scope, &Args) -> Result<Vec<Value>> + Send + Sync;

pub type Filter = Plugin<FilterFunction>;
pub type Test = Plugin<TestFunction>;
/// Its terms are the positional arguments. The engine handles `wantlist` and `errors`.
pub type Lookup = Plugin<LookupFunction>;

impl Filter {
    pub fn new(function: impl Fn(&Scope, &Value, &Args) -> Result<Value> + Send + Sync + 'static) -> Filter {
        Plugin { function: Arc::new(function), takes: Takes::Data, volatile: false }
    }
}

impl Test {
    pub fn new(function: impl Fn(&Scope, &Value, &Args) -> Result<bool> + Send + Sync + 'static) -> Test {
        Plugin { function: Arc::new(function), takes: Takes::Data, volatile: false }
    }
}

impl Lookup {
    pub fn new(function: impl Fn(&Scope, &Args) -> Result<Vec<Value>> + Send + Sync + 'static) -> Lookup {
        Plugin { function: Arc::new(function), takes: Takes::Data, volatile: true }
    }
}

impl<F: ?Sized> Plugin<F> {
    pub fn takes(&mut self, takes: Takes) -> &mut Self {
        self.takes = takes;
        self
    }

    /// Marks a result that depends on chance, the clock or the controller, so that it is never reused.
    pub fn volatile(&mut self) -> &mut Self {
        self.volatile = true;
        self
    }

    #[must_use]
    pub fn volatile_if(self, volatile: bool) -> Self {
        Self { volatile, ..self }
    }
}

impl<F: ?Sized> Clone for Plugin<F> {
    fn clone(&self) -> Self {
        Plugin { function: self.function.clone(), ..*self }
    }
}

/// Plug-ins supplied at run time. They are asked only for names that no built-in has.
pub trait Plugins: Send + Sync {
    fn filter(&self, _name: &str) -> Option<Filter> {
        None
    }

    fn test(&self, _name: &str) -> Option<Test> {
        None
    }

    fn lookup(&self, _name: &str) -> Option<Lookup> {
        None
    }
}

/// Plug-ins of one kind by short name, each with the collections that also offer it.
pub(super) struct Table<P>(HashMap<&'static str, (Vec<&'static str>, P)>);

impl<P> Default for Table<P> {
    fn default() -> Self {
        Table(HashMap::default())
    }
}

const BUILTIN: &str = "ansible.builtin";

impl<P> Table<P> {
    fn add(&mut self, name: &'static str, plugin: P) -> &mut P {
        let (collection, short) = name.rsplit_once('.').unwrap_or((BUILTIN, name));
        let mut collections = self.0.remove(short).map_or_else(Vec::new, |(collections, _)| collections);
        collections.push(collection);
        &mut self.0.entry(short).or_insert((collections, plugin)).1
    }

    pub fn get(&self, name: &str) -> Option<&P> {
        let (collection, short) = name.rsplit_once('.').unwrap_or((BUILTIN, name));
        let (collections, plugin) = self.0.get(short)?;
        (matches!(collection, BUILTIN | "ansible.legacy") || collections.contains(&collection)).then_some(plugin)
    }

    pub fn names(&self) -> Vec<&'static str> {
        let mut names: Vec<_> = self.0.keys().copied().collect();
        names.sort_unstable();
        names
    }
}

/// The built-in plug-ins. A short name also answers to `ansible.builtin.NAME` and
/// `ansible.legacy.NAME`. A full name such as `community.general.json_query` also answers to its
/// short name; add it once for each collection that has it.
#[derive(Default)]
pub struct Library {
    pub(super) filters: Table<Filter>,
    pub(super) tests: Table<Test>,
    pub(super) lookups: Table<Lookup>,
}

impl Library {
    pub fn has(&self, kind: super::Kind, name: &str) -> bool {
        match kind {
            super::Kind::Filter => self.filters.get(name).is_some(),
            super::Kind::Test => self.tests.get(name).is_some(),
            super::Kind::Lookup => self.lookups.get(name).is_some(),
            super::Kind::Inventory => false,
        }
    }

    pub fn filter(
        &mut self,
        name: &'static str,
        function: impl Fn(&Scope, &Value, &Args) -> Result<Value> + Send + Sync + 'static,
    ) -> &mut Filter {
        self.filters.add(name, Filter::new(function))
    }

    pub fn test(
        &mut self,
        name: &'static str,
        function: impl Fn(&Scope, &Value, &Args) -> Result<bool> + Send + Sync + 'static,
    ) -> &mut Test {
        self.tests.add(name, Test::new(function))
    }

    pub fn lookup(
        &mut self,
        name: &'static str,
        function: impl Fn(&Scope, &Args) -> Result<Vec<Value>> + Send + Sync + 'static,
    ) -> &mut Lookup {
        self.lookups.add(name, Lookup::new(function))
    }
}
