//! What a module's author works with: a scaffold, the SDKs, each language's toolchain, and test cases.

mod build;
mod cases;
mod fixtures;
mod folder;
mod kit;
mod toolchain;
mod types;

pub use build::{build, prepare};
pub use cases::Cases;
pub use folder::{Folder, built, write};
pub use kit::{Language, interface, scaffold};
