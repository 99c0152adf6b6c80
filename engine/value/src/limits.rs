//! The bounds on input and on template work. `docs/limits.md` lists them for users.

/// Bytes in one YAML file, JSON file or template.
pub const FILE_SIZE: usize = 128 << 20;
/// Levels of lists and dictionaries inside one another.
pub const NESTING: usize = 128;
/// Nodes that the aliases of one YAML file may stand for.
pub const ALIAS_NODES: usize = 5_000_000;
/// Levels of brackets, operators and tags in one template.
pub const SYNTAX_DEPTH: usize = 1000;
/// Variables, macros and included templates that wait for one another.
pub const RECURSION: usize = 200;
/// Items in a `range()` or in a list that a template computes.
pub const ITEMS: usize = 5_000_000;
/// Values in one computed structure, counting a shared part each time that it appears.
pub const TOTAL_ITEMS: usize = 50_000_000;
/// Bytes in a string that a template computes.
pub const TEXT_SIZE: usize = 256 << 20;
/// Bits in an integer.
pub const INTEGER_BITS: u64 = 1 << 16;
/// Loop passes, macro calls and nested templates in one rendering.
pub const STEPS: usize = 20_000_000;
/// Levels of imports, includes, roles and blocks inside one another.
pub const INCLUDE_DEPTH: usize = 300;
/// Plays, roles and tasks in one playbook or dynamic include, with its imports expanded.
pub const TASKS: usize = 200_000;
