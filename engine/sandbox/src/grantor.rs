//! Where the user has a say over what sandboxed Python asks for beyond its grant.

use playbox_context::Context;
use playbox_manifest::Needs;

use crate::{Entry, Module};

/// Something that a module or a plugin has been denied.
pub struct Petition<'a> {
    pub module: &'a Module,
    /// In words, to follow "may".
    pub attempt: &'a str,
    /// The least that would allow it.
    pub entry: &'a Entry,
    /// Whether a link leads elsewhere than the entry says, so that an answer to another petition is not for this one.
    pub is_detour: bool,
    /// Whether the entry may hold a secret, or is one that a grant cannot say.
    pub is_unrecordable: bool,
    pub context: &'a Context,
}

pub trait Grantor: Send + Sync {
    /// What has been recorded for this name since the run began.
    fn recorded(&self, name: &str) -> Option<Needs>;

    /// Whether the module's code has this run of letters and digits.
    fn is_in_code(&self, module: &Module, word: &str) -> bool;

    /// It may wait for the user. A refusal says what to do about it.
    fn decide(&self, petition: &Petition) -> Result<(), String>;
}
