//! What the broker needs from the rest of playbox.

pub struct Services<'a> {
    /// The job's command line, after the program's name.
    pub arguments: &'a [std::ffi::OsString],
    pub audit: Option<&'a std::path::Path>,
    /// The operator's vault passwords.
    pub keyring: playbox_value::vault::Keyring,
    /// The folder of compiled modules.
    pub cache: Option<std::path::PathBuf>,
    /// Puts the built-in component with this digest into the cache.
    pub compile: Box<dyn Fn(&str) + Send + Sync>,
    /// Whether the job should colour its output, which it cannot tell for itself.
    pub colour: bool,
}
