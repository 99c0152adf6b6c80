//! The lookups of ansible-core and a few of community.general, which also drive every `with_*` loop. They reach the controller only
//! through its trait, and what they read is plain data, never a template.

mod csv;
mod files;
mod ini;
mod lists;
mod options;
mod password;
mod sequence;
mod system;
mod tree;
mod url;

use crate::jinja::Library;
pub use options::Options;
pub use system::identifiers;

/// The keyword argument by which `with_first_found` asks for undefined names to be passed over.
pub const IN_LOOP: &str = "_in_loop";

pub(crate) fn register(library: &mut Library) {
    library.lookup("csvfile", csv::lookup);
    library.lookup("community.general.filetree", tree::lookup);
    library.lookup("ini", ini::lookup);
    library.lookup("password", password::lookup);
    library.lookup("community.general.random_string", password::random_string);
    library.lookup("sequence", sequence::lookup);
    library.lookup("url", url::lookup);
    files::register(library);
    lists::register(library);
    system::register(library);
}
