//! Playbooks: the model that the runner executes, and the [`Loader`] that reads it.
//!
//! Loading expands imports and roles and settles inheritance, so a [`Task`] holds all that applies
//! to it. Templates are left for the runner, except where loading needs their values.

mod keywords;
mod load;
mod loader;
mod play;
mod role;
mod scope;
mod tags;
mod task;

pub use keywords::{Keywords, Setting};
pub use loader::{IncludeTarget, Included, LoadError, LoadOptions, Loader, Modules, Salvaged, TextForm};
pub use play::{Play, Playbook, Prompt};
pub use role::{Role, RoleKey};
pub use tags::TagFilter;
pub use task::{Action, ActionKind, Block, Include, Loop, LoopControl, Meta, Register, RoleSteps, Step, Task};
