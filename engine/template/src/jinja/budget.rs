//! Bounds the work of one rendering, and finds variables that depend on themselves.
//!
//! The state is the thread's, because a rendering passes through `hostvars` and lookups into other
//! scopes, and a cycle can close through any of them.

use std::cell::{Cell, RefCell};

use playbox_value::{Error, Result, Text, Value, limits};

/// Whose variables a template is being rendered against.
#[derive(Clone, PartialEq)]
pub enum Owner {
    /// The address of a scope.
    Scope(usize),
    /// A host reached through `hostvars`, which makes a new scope each time.
    Host(Text),
}

#[derive(Default)]
struct State {
    depth: Cell<usize>,
    steps: Cell<usize>,
    volatile_calls: Cell<usize>,
    cycles: Cell<usize>,
    /// The templates being rendered, by address.
    active: RefCell<Vec<(usize, Owner)>>,
}

thread_local! {
    static STATE: State = State::default();
}

/// Runs a recursive step, on a new stack if this one is nearly used up. What is left is enough to
/// walk the deepest value that the limits allow.
pub fn with_stack<T>(step: impl FnOnce() -> T) -> T {
    const SPARE: usize = if cfg!(debug_assertions) { 640 << 10 } else { 160 << 10 };
    stacker::maybe_grow(SPARE, 4 << 20, step)
}

pub fn spend(steps: usize) -> Result<()> {
    let spent = STATE.with(|state| {
        state.steps.update(|spent| spent.saturating_add(steps));
        state.steps.get()
    });
    if spent > limits::STEPS {
        return Err(Error::limit(format!("the template takes more than {} steps", limits::STEPS)));
    }
    Ok(())
}

/// Runs a template, a macro or an include one level down. The outermost gets a fresh budget.
pub fn descend<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let depth = STATE.with(|state| {
        if state.depth.get() == 0 {
            state.steps.set(0);
        }
        state.depth.get()
    });
    if depth >= limits::RECURSION {
        STATE.with(|state| state.cycles.update(|cycles| cycles + 1));
        return Err(Error::limit(format!(
            "templates, macros or includes recurse more than {} deep",
            limits::RECURSION
        )));
    }
    spend(1)?;
    STATE.with(|state| state.depth.set(depth + 1));
    let result = with_stack(work);
    STATE.with(|state| state.depth.set(depth));
    result
}

/// Runs `work` unless the same template is already being rendered for the same owner.
pub fn exclusively<T>(template: usize, owner: Owner, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let entry = (template, owner);
    if STATE.with(|state| state.active.borrow().contains(&entry)) {
        STATE.with(|state| state.cycles.update(|cycles| cycles + 1));
        return Err(Error::new("Recursive loop detected in template: this value depends on itself"));
    }
    STATE.with(|state| state.active.borrow_mut().push(entry));
    let result = work();
    STATE.with(|state| state.active.borrow_mut().pop());
    result
}

/// Records a call whose result may differ the next time.
pub fn note_volatile() {
    STATE.with(|state| state.volatile_calls.update(|calls| calls.wrapping_add(1)));
}

/// What happened during a piece of work that limits where its result can be reused.
pub struct Taint {
    pub volatile: bool,
    pub met_cycle: bool,
}

pub fn watch<T>(work: impl FnOnce() -> T) -> (T, Taint) {
    let counts = || STATE.with(|state| (state.volatile_calls.get(), state.cycles.get()));
    let (before, result, after) = (counts(), work(), counts());
    (result, Taint { volatile: before.0 != after.0, met_cycle: before.1 != after.1 })
}

/// Refuses a structure too deep or too large to walk.
pub fn bounded(value: Value) -> Result<Value> {
    let summary = value.summary();
    if summary.depth() > limits::NESTING {
        return Err(too_deep());
    }
    if summary.size() > limits::TOTAL_ITEMS {
        return Err(Error::limit(format!("the value would have more than {} parts", limits::TOTAL_ITEMS)));
    }
    Ok(value)
}

pub fn too_deep() -> Error {
    Error::limit(format!("values are nested more than {} deep", limits::NESTING))
}
