//! Where a path leads, and whether a task may go there.

pub(crate) mod access;
pub(crate) mod extended;
pub(crate) mod place;
pub(crate) mod planted;
pub(crate) mod scope;
pub(crate) mod unfinished;
