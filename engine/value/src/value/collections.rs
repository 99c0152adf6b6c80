//! Lists and ordered dictionaries, copied on write.
//!
//! Each caches a summary of what is inside it, so that rendering passes over plain data of any size
//! in constant time.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use indexmap::{Equivalent, IndexMap};

use super::Value;

/// The entries of a [`Map`], in insertion order.
pub type Entries = IndexMap<Value, Value, foldhash::fast::RandomState>;

/// What a value holds at any depth: flags in the low byte, then its depth, then its size.
#[derive(Clone, Copy)]
pub struct Summary(u64);

impl Summary {
    /// A template or a vault string.
    pub const PENDING: u64 = 1;
    pub const UNDEFINED: u64 = 2;
    pub const LAZY: u64 = 4;
    /// What cannot leave a template as it is: a tuple, `omit` or an object.
    pub const TRANSIENT: u64 = 8;
    /// A template that was read as a dictionary's key, and so not rendered.
    pub const FORMER_KEY: u64 = 16;

    fn new(flags: u64, depth: usize, size: usize) -> Summary {
        Summary(flags | (depth.min(0xffff) as u64) << 8 | (size as u64).min(0xff_ffff_ffff) << 24)
    }

    fn of<'a>(values: impl Iterator<Item = &'a Value>) -> Summary {
        let (mut flags, mut depth, mut size) = (0, 0, 1_usize);
        for summary in values.map(Value::summary) {
            flags |= summary.0 & 0xff;
            depth = depth.max(summary.depth());
            size = size.saturating_add(summary.size());
        }
        Summary::new(flags, depth + 1, size)
    }

    pub fn has(self, flags: u64) -> bool {
        self.0 & flags != 0
    }

    pub fn depth(self) -> usize {
        (self.0 >> 8 & 0xffff) as usize
    }

    pub fn size(self) -> usize {
        (self.0 >> 24) as usize
    }
}

impl Value {
    pub fn summary(&self) -> Summary {
        let flags = match self {
            Value::List(list) => return list.0.summary(|items| Summary::of(items.iter())),
            Value::Tuple(list) => {
                return Summary(list.0.summary(|items| Summary::of(items.iter())).0 | Summary::TRANSIENT);
            }
            Value::Map(map) => return map.0.summary(|entries| Summary::of(entries.values())),
            Value::Template(_) | Value::Vault(_) => Summary::PENDING,
            Value::Undefined(_) => Summary::UNDEFINED,
            Value::Lazy(_) => Summary::LAZY,
            Value::Omit | Value::Object(_) => Summary::TRANSIENT,
            // Long text counts as many parts, since copies of it are what fills memory.
            Value::Str(text) => {
                let flags = if text.was_written_as_template() { Summary::FORMER_KEY } else { 0 };
                let flags = if text.is_transient() { Summary::TRANSIENT } else { flags };
                return Summary::new(flags, 0, 1 + text.len() / 32);
            }
            Value::Big(number) => return Summary::new(0, 0, 1 + number.bits() as usize / 256),
            _ => 0,
        };
        Summary::new(flags, 0, 1)
    }

    /// One of the pairs that `groupby` gives.
    pub fn group(grouper: Value, items: Value) -> Value {
        let pair = List::from(vec![grouper, items]);
        pair.0.identity.store(GROUP, Relaxed);
        Value::Tuple(pair)
    }

    pub fn is_group(&self) -> bool {
        matches!(self, Value::Tuple(pair) if pair.0.identity.load(Relaxed) == GROUP)
    }

    /// Where a list, a dictionary or a template is in memory, which its clones share.
    pub fn address(&self) -> Option<usize> {
        match self {
            Value::List(list) => Some(Arc::as_ptr(&list.0).addr()),
            Value::Map(map) => Some(Arc::as_ptr(&map.0).addr()),
            Value::Template(text) => text.address(),
            _ => None,
        }
    }

    /// Which Python object a list or dictionary is, for templates that change one in place.
    /// It is zero until the first change, and a modified copy starts at zero again.
    pub fn identity(&self) -> Option<&AtomicU64> {
        match self {
            Value::List(list) => Some(&list.0.identity),
            Value::Map(map) => Some(&map.0.identity),
            _ => None,
        }
    }
}

/// A tuple is never changed in place, so its identity is free to say that it is a group.
const GROUP: u64 = u64::MAX;

#[derive(Default)]
struct Shared<T> {
    content: T,
    /// Zero until computed.
    summary: AtomicU64,
    identity: AtomicU64,
}

impl<T: Clone> Shared<T> {
    fn new(content: T) -> Arc<Self> {
        Arc::new(Shared { content, summary: AtomicU64::new(0), identity: AtomicU64::new(0) })
    }

    fn summary(&self, compute: impl FnOnce(&T) -> Summary) -> Summary {
        match self.summary.load(Relaxed) {
            0 => {
                let summary = compute(&self.content);
                self.summary.store(summary.0, Relaxed);
                summary
            }
            known => Summary(known),
        }
    }

    fn make_mut(this: &mut Arc<Self>) -> &mut T {
        let shared = Arc::make_mut(this);
        *shared.summary.get_mut() = 0;
        *shared.identity.get_mut() = 0;
        &mut shared.content
    }
}

impl<T: Clone> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Shared { content: self.content.clone(), summary: AtomicU64::new(0), identity: AtomicU64::new(0) }
    }
}

/// A list. It dereferences to a slice.
#[derive(Clone, Default)]
pub struct List(Arc<Shared<Vec<Value>>>);

impl List {
    pub fn new() -> List {
        List::default()
    }

    /// The items for changing, copied first if they are shared.
    pub fn make_mut(&mut self) -> &mut Vec<Value> {
        Shared::make_mut(&mut self.0)
    }

    pub fn push(&mut self, item: impl Into<Value>) {
        self.make_mut().push(item.into());
    }

    pub fn into_vec(self) -> Vec<Value> {
        Arc::unwrap_or_clone(self.0).content
    }
}

impl Deref for List {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.0.content
    }
}

impl From<Vec<Value>> for List {
    fn from(items: Vec<Value>) -> List {
        List(Shared::new(items))
    }
}

impl<V: Into<Value>> FromIterator<V> for List {
    fn from_iter<I: IntoIterator<Item = V>>(items: I) -> List {
        List(Shared::new(items.into_iter().map(Into::into).collect()))
    }
}

impl IntoIterator for List {
    type Item = Value;
    type IntoIter = std::vec::IntoIter<Value>;

    fn into_iter(self) -> Self::IntoIter {
        self.into_vec().into_iter()
    }
}

impl<'a> IntoIterator for &'a List {
    type Item = &'a Value;
    type IntoIter = std::slice::Iter<'a, Value>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl PartialEq for List {
    fn eq(&self, other: &List) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || **self == **other
    }
}

impl fmt::Debug for List {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

/// A dictionary that keeps its order. It dereferences to its [`Entries`].
#[derive(Clone, Default)]
pub struct Map(Arc<Shared<Entries>>);

impl Equivalent<Value> for str {
    fn equivalent(&self, key: &Value) -> bool {
        key.as_str() == Some(self)
    }
}

impl Map {
    pub fn new() -> Map {
        Map::default()
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0.content.get(key)
    }

    /// Looks up a key of any type.
    pub fn get_value(&self, key: &Value) -> Option<&Value> {
        self.0.content.get(key)
    }

    /// The entries for changing, copied first if they are shared.
    pub fn make_mut(&mut self) -> &mut Entries {
        Shared::make_mut(&mut self.0)
    }

    /// A key that is already there keeps its place.
    pub fn insert(&mut self, key: impl Into<Value>, value: impl Into<Value>) -> Option<Value> {
        self.make_mut().insert(key.into(), value.into())
    }

    /// Keeps the order of the other entries.
    pub fn remove(&mut self, key: &str) -> Option<Value> {
        if self.contains_key(key) { self.make_mut().shift_remove(key) } else { None }
    }

    pub fn into_entries(self) -> Entries {
        Arc::unwrap_or_clone(self.0).content
    }
}

impl Deref for Map {
    type Target = Entries;

    fn deref(&self) -> &Entries {
        &self.0.content
    }
}

impl From<Entries> for Map {
    fn from(entries: Entries) -> Map {
        Map(Shared::new(entries))
    }
}

impl<K: Into<Value>, V: Into<Value>, const N: usize> From<[(K, V); N]> for Map {
    fn from(entries: [(K, V); N]) -> Map {
        entries.into_iter().collect()
    }
}

impl<K: Into<Value>, V: Into<Value>> FromIterator<(K, V)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Map {
        Map(Shared::new(entries.into_iter().map(|(key, value)| (key.into(), value.into())).collect()))
    }
}

impl<K: Into<Value>, V: Into<Value>> Extend<(K, V)> for Map {
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, entries: I) {
        self.make_mut().extend(entries.into_iter().map(|(key, value)| (key.into(), value.into())));
    }
}

impl IntoIterator for Map {
    type Item = (Value, Value);
    type IntoIter = indexmap::map::IntoIter<Value, Value>;

    fn into_iter(self) -> Self::IntoIter {
        self.into_entries().into_iter()
    }
}

impl<'a> IntoIterator for &'a Map {
    type Item = (&'a Value, &'a Value);
    type IntoIter = indexmap::map::Iter<'a, Value, Value>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl PartialEq for Map {
    fn eq(&self, other: &Map) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || **self == **other
    }
}

impl fmt::Debug for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
