//! Which calls may be made while an image is being prepared.

/// Whether a call only looks, and leaves nothing open. Such a call can be made again, to see if it gets the same answer.
pub(super) fn is_observation(call: &str) -> bool {
    match call.split_once('.').unwrap_or_default() {
        ("files", verb) => {
            ["kind", "stat", "access", "readlink", "read", "list", "resolve", "context", "has_selinux"].contains(&verb)
        }
        ("process", verb) => verb == "find",
        ("system", verb) => verb != "all_accounts",
        _ => false,
    }
}
