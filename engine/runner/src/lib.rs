//! Runs playbooks: plays, batches, blocks, handlers and loops, reported as [`events`].
//!
//! `play` cuts a play into batches, `flow` walks a batch's hosts through its steps, and `task`
//! runs one task on one host, as one of the engine's own `actions` or as a module in the sandbox.

mod actions;
mod batch;
mod connection;
mod container;
mod environment;
pub mod events;
mod flow;
mod forecast;
mod host;
mod hosts;
mod jobs;
mod keyword;
mod module;
pub mod outline;
mod play;
pub mod preflight;
mod prompt;
mod python;
mod result;
mod retries;
mod run;
mod slice;
mod task;
mod variables;
mod workers;

pub use actions::{Action, KnownModules};
pub use events::{Event, Observer};
pub use prompt::Prompter;
pub use run::{Environment, Outcome, RunOptions, Runner, prepare_modules, tag_filter};
pub use slice::Assigned;
pub use variables::{ANSIBLE_VERSION, Definition, View, run_variables};
