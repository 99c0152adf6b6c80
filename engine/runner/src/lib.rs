//! Runs playbooks: plays, batches, blocks, handlers and loops, reported as [`events`].
//!
//! `play` cuts a play into batches, `flow` takes a batch's hosts along the `walk` of its steps, and `task` runs one
//! task on one host, as one of the engine's own `actions` or as a `module` in the sandbox. Each of these uses only
//! those after it. The public modules other than `events` are for `playbox-analysis` and `playbox-callbacks`.

mod action;
pub mod actions;
pub mod arguments;
mod attempt;
pub mod batch;
pub mod connection;
mod debugger;
pub mod description;
pub mod events;
pub mod flow;
pub mod handlers;
pub mod host;
mod hosts;
mod jobs;
pub mod keyword;
mod known;
mod ledger;
mod module;
pub mod names;
pub mod plan;
pub mod play;
pub mod play_variables;
mod prompt;
mod result;
pub mod retries;
pub mod run;
mod runner;
pub mod slice;
pub mod steering;
pub mod task;
pub mod variables;
mod vars_files;
pub mod walk;
pub mod workers;

pub use action::Action;
pub use events::{Event, Observer, Outcome};
pub use known::{KnownModules, text_form, unknown};
pub use prompt::Prompter;
pub use run::{RunOptions, tag_filter};
pub use runner::{Environment, Runner, prepare_modules};
pub use slice::Assigned;
pub use variables::run_variables;
