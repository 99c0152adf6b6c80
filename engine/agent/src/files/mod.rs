//! The WIT's `files`. Every path goes through `scope`, and is then acted on relative to an open folder.

mod attributes;
mod change;
mod extended;
mod inspect;
mod links;
mod place;
mod scope;
mod scratch;
mod walk;
mod write;

pub(crate) use change::apply;
pub(crate) use inspect::{inspect, measure, open, read};
pub(crate) use scope::Scopes;
pub(crate) use scratch::{Scratch, scratch, scratch_file};
pub(crate) use walk::{glob, walk};
pub(crate) use write::Incoming;
