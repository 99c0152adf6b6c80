//! Rendering ahead of time, only to see what a task would ask for. It must leave no trace.

use std::cell::Cell;

use playbox_value::{Error, Result};

/// The lookups that only rearrange their terms or the variables, as most `with_*` loops do.
const PURE_LOOKUPS: [&str; 11] = [
    "dict",
    "flattened",
    "indexed_items",
    "items",
    "list",
    "nested",
    "sequence",
    "subelements",
    "together",
    "varnames",
    "vars",
];

thread_local! {
    static UNDER_WAY: Cell<bool> = const { Cell::new(false) };
}

/// Does `work` with warnings dropped, and with lookups, the clock and chance failing.
pub fn run<T>(work: impl FnOnce() -> T) -> T {
    let before = UNDER_WAY.replace(true);
    let result = work();
    UNDER_WAY.set(before);
    result
}

pub(super) fn is_under_way() -> bool {
    UNDER_WAY.get()
}

/// Fails in a trial.
pub(super) fn refuse() -> Result<()> {
    if is_under_way() { Err(Error::new("a trial stops here")) } else { Ok(()) }
}

pub(super) fn is_pure_lookup(name: &str) -> bool {
    PURE_LOOKUPS.contains(&name.strip_prefix("ansible.builtin.").unwrap_or(name))
}
