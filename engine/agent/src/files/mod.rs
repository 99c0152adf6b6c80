//! The WIT's `files`. Every path goes through `scope`, and is then acted on relative to an open folder.

mod attributes;
mod change;
mod flush;
mod inspect;
mod labels;
mod links;
mod turns;
mod walk;
mod write;

pub(crate) use attributes::{SETUID_BITS, require_setuid};
pub(crate) use change::{apply, unpack};
pub(crate) use inspect::{inspect, kind_of, measure, open, plain_entry, read};
pub(crate) use labels::{default_context, label_new};
pub(crate) use links::check_target;
pub(crate) use turns::{Held, take_turn, verify};
pub(crate) use walk::{glob, walk};
pub(crate) use write::Incoming;
