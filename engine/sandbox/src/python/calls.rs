//! Which calls may be made while an image is being prepared.

/// Whether a call only looks, and leaves nothing open. Such a call can be made again, to see if it gets the same answer.
pub(super) fn is_observation(call: &str) -> bool {
    ["system.variable"].contains(&call)
}
