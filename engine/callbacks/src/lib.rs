//! Ansible's callback plugins: the built-in ones, and those in Python.
//!
//! A [`Translator`] turns a run's events into the [`Call`]s that Ansible would make. A [`Dispatcher`] hands those to
//! the callbacks that were [`Chosen`]. What they print goes to the run's observer, as `Event::Printed`.

mod built_in;
mod call;
mod callback;
mod choice;
mod dispatch;
mod invocation;
mod python;
mod results;
pub mod text;
mod translation;
mod written;

pub use call::{Call, PlayRecord, ResultKind, ResultRecord, TaskRecord, new_id};
pub use choice::Chosen;
pub use dispatch::Dispatcher;
pub use invocation::Invocation;
pub use translation::Translator;
