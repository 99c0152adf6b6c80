//! The values that exist only inside a template: `loop`, namespaces, macros, modules and helpers.

use std::ops::Deref;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use playbox_value::{Args, Map, Object, Result, Text, Value, bail};

use super::super::budget;
use super::super::compile::Template;
use super::super::syntax::ast;

/// What an object holds. Objects can be chained to any length, so each is dropped with stack to spare.
#[derive(Default)]
pub struct Held<T: Default>(T);

impl<T: Default> From<T> for Held<T> {
    fn from(content: T) -> Self {
        Held(content)
    }
}

impl<T: Default> Deref for Held<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Default> Drop for Held<T> {
    fn drop(&mut self) {
        budget::with_stack(|| drop(std::mem::take(&mut self.0)));
    }
}

pub fn object(object: impl Object) -> Value {
    Value::Object(Arc::new(object))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Where a macro or a recursive loop was defined.
#[derive(Clone)]
pub struct Closure {
    pub template: Arc<Template>,
    pub frame: usize,
    /// The frame's mark, by which a closure that has left its run is recognised.
    pub mark: u64,
}

pub struct Macro {
    pub definition: Arc<ast::Macro>,
    pub closure: Closure,
}

impl Object for Macro {
    fn type_name(&self) -> &'static str {
        "Macro"
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        match name {
            "name" => Some(self.definition.name.clone().into()),
            "arguments" => Some(Value::tuple(self.definition.parameters.iter().map(|(name, _)| name.clone().into()))),
            "catch_varargs" => Some(self.definition.takes_varargs.into()),
            "catch_kwargs" => Some(self.definition.takes_kwargs.into()),
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct Loop {
    /// Those accepted so far.
    pub items: Held<Mutex<Vec<Value>>>,
    pub index: AtomicUsize,
    pub depth: usize,
    pub last_seen: Held<Mutex<Option<Vec<Value>>>>,
    pub recursion: Option<(Arc<ast::For>, Closure)>,
}

impl Loop {
    pub fn accept(&self, item: Value) {
        lock(&self.items).push(item);
    }

    pub fn accepted(&self) -> usize {
        lock(&self.items).len()
    }

    pub fn item(&self, index: usize) -> Option<Value> {
        lock(&self.items).get(index).cloned()
    }
}

impl Object for Loop {
    fn type_name(&self) -> &'static str {
        "LoopContext"
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        let (index, length) = (self.index.load(Relaxed), self.accepted());
        Some(match name {
            "index" => (index + 1).into(),
            "index0" => index.into(),
            "revindex" => (length - index).into(),
            "revindex0" => (length - index - 1).into(),
            "first" => (index == 0).into(),
            "last" => (index + 1 == length).into(),
            "length" => length.into(),
            "depth" => (self.depth + 1).into(),
            "depth0" => self.depth.into(),
            "previtem" => self.item(index.checked_sub(1)?)?,
            "nextitem" => self.item(index + 1)?,
            _ => return None,
        })
    }

    fn call_method(&self, name: &str, args: &Args) -> Option<Result<Value>> {
        let values = &args.positional;
        match name {
            "cycle" => Some(nth_in_cycle(values, self.index.load(Relaxed))),
            "changed" => Some(Ok((lock(&self.last_seen).replace(values.clone()).as_ref() != Some(values)).into())),
            _ => None,
        }
    }
}

fn nth_in_cycle(items: &[Value], index: usize) -> Result<Value> {
    match index.checked_rem(items.len()) {
        Some(index) => Ok(items[index].clone()),
        None => bail!("there are no items to cycle through"),
    }
}

pub struct Namespace(pub Held<Mutex<Map>>);

impl Namespace {
    pub fn set(&self, name: &Text, value: Value) {
        lock(&self.0).insert(name.clone(), value);
    }
}

impl Object for Namespace {
    fn type_name(&self) -> &'static str {
        "Namespace"
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        lock(&self.0).get(name).cloned()
    }
}

/// An imported template: the names that it set, and its text.
pub struct Module {
    pub exports: Held<Map>,
    pub text: String,
}

impl Object for Module {
    fn type_name(&self) -> &'static str {
        "TemplateModule"
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        self.exports.get(name).cloned()
    }

    fn text(&self) -> Option<String> {
        Some(self.text.clone())
    }
}

pub struct Cycler {
    pub items: Held<Vec<Value>>,
    pub index: AtomicUsize,
}

impl Object for Cycler {
    fn type_name(&self) -> &'static str {
        "Cycler"
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        (name == "current").then(|| nth_in_cycle(&self.items, self.index.load(Relaxed)).ok())?
    }

    fn call_method(&self, name: &str, _: &Args) -> Option<Result<Value>> {
        match name {
            "next" => Some(nth_in_cycle(&self.items, self.index.fetch_add(1, Relaxed))),
            "reset" => {
                self.index.store(0, Relaxed);
                Some(Ok(Value::None))
            }
            _ => None,
        }
    }
}

/// The callable values that hold little or nothing.
pub enum Function {
    Global(&'static str),
    /// A method as `dict` itself has it, which takes the dictionary as its first argument.
    OfDictionaries(Text),
    /// Gives nothing the first time that it is called, and its separator after that.
    Joiner {
        separator: Text,
        calls: AtomicUsize,
    },
    /// One definition of a block, counted from the most derived: `super`, or `self.name`.
    Block {
        name: Text,
        level: usize,
    },
}

impl Object for Function {
    fn type_name(&self) -> &'static str {
        "function"
    }

    fn attribute(&self, attribute: &str) -> Option<Value> {
        match self {
            Function::Block { name, level } if attribute == "super" => {
                Some(object(Function::Block { name: name.clone(), level: level + 1 }))
            }
            Function::Global("dict") if crate::jinja::methods::is_dictionary_method(attribute) => {
                Some(object(Function::OfDictionaries(attribute.into())))
            }
            _ => None,
        }
    }
}

/// `self`, whose attributes are the template's blocks.
pub struct Blocks;

impl Object for Blocks {
    fn type_name(&self) -> &'static str {
        "TemplateReference"
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        Some(object(Function::Block { name: name.into(), level: 0 }))
    }
}
