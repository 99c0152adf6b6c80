//! What the end-to-end tests share: the binary, scratch projects, recorded cases and disposable SSH hosts.

mod binary;
pub mod cases;
mod fleet;
pub mod galaxy;
mod project;
mod proxy;
mod server;
mod services;
mod terminal;

use std::path::Path;

pub use binary::{guest, playbox};
pub use fleet::Fleet;
pub use project::{Project, Run};
pub use proxy::{Fault, Proxy};
pub use server::{Request, Response, Server};
pub use services::Service;
pub use terminal::Terminal;

/// The root of the checkout.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the tests crate is inside the workspace")
}
