//! Making, opening and editing encrypted files, as `ansible-vault` does.

mod editor;
mod files;
mod keys;

pub use editor::Editor;
pub use files::{Mode, STANDARD_STREAM, convert, read, write};
pub use keys::{Keys, Sealer};
