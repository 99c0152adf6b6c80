//! What can be seen of a project without running it: `check`, `plan`, `vars` and the listings.
//!
//! It goes through a play by the runner's own walk, and reads keywords and arguments with the runner's own readers.

mod forecast;
mod inventory;
mod listing;
mod origins;
pub mod outline;
pub mod preflight;

pub use inventory::InventoryView;
pub use listing::Listing;
pub use origins::{Definition, View, explain};
