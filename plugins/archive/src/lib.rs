//! `unarchive` and `archive`.

mod extract;
mod options;
mod pack;
mod program;
mod unarchive;

playbox_sdk::modules! { unarchive => unarchive::unarchive, archive => pack::archive }
