//! What a project takes from others: roles and collections from Galaxy, and components from files and registries.

mod components;
mod fetch;
mod install;
mod outside;

pub use components::lockfile::{LockFile, changed};
pub use components::source::Source;
pub use components::{package, read_package};
pub use fetch::fetcher;
pub use install::{Installed, Kind, Order, Start, build_collection, install, installed_collections, installed_roles};
pub use outside::{Outside, cache_folder};
