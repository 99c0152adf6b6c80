//! The host's side of the WIT, as Rust.

use playbox_transport::protocol::Handle;

pub(crate) use self::playbox::module as wit;

wasmtime::component::bindgen!({
    path: "../../wit",
    world: "module",
    imports: { default: trappable },
    with: {
        "playbox:module/files.reader": crate::bindings::Open,
        "playbox:module/process.child": crate::bindings::Open,
        "playbox:module/net.response": crate::bindings::Open,
        "playbox:module/net.socket": crate::bindings::Open,
    },
});

/// Something that is open on the machine.
pub struct Open(pub(crate) Handle);
