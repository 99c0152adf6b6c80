//! What a playbox module in Rust is written with.
//!
//! A module is a function that reads top to bottom: observe the machine, decide, and hand the
//! changes to its [`Task`], which takes care of check mode and of reporting `changed`.
//!
//! ```ignore
//! use playbox_sdk::{Result, Task};
//!
//! playbox_sdk::modules! { ping => ping }
//!
//! fn ping(task: &mut Task, arguments: arguments::Ping) -> Result {
//!     task.set("ping", arguments.data);
//!     Ok(())
//! }
//! ```

pub mod arguments;
mod change;
mod failure;
pub mod files;
pub mod http;
pub mod jinja;
pub mod managers;
pub mod path;
pub mod pattern;
pub mod process;
pub mod python;
pub mod sources;
mod task;
pub mod time;
mod usage;
pub mod yaml;

pub use bindings::playbox::module::{
    archives, clock, connection, controller, credentials, env, hashing, log, relay, system, types,
};
pub use failure::{Failure, Result};
pub use playbox_spelling as spelling;
pub use serde_json::{self, Value, json};
pub use task::Task;

/// The standard library's older copy of this allocator ignores the heap that the linker sets aside.
#[cfg(feature = "first-heap")]
#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

/// A JSON object.
pub type Map = serde_json::Map<String, Value>;

/// The WIT, as generated. The rest of the SDK is more convenient.
#[allow(unsafe_code, clippy::too_many_arguments)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "module",
        pub_export_macro: true,
        default_bindings_module: "playbox_sdk::bindings",
        additional_derives: [PartialEq],
    });
}

#[doc(hidden)]
pub mod glue {
    pub use playbox_sdk_macros::derive_arguments;

    pub use wit_bindgen;

    pub use crate::task::serve;
}

/// Makes the crate a component that serves the modules in its `module.yml`, each by a function.
///
/// It also declares `mod arguments`, with a struct for each module and each `shared` set, named in
/// camel case. A parameter that is neither required nor has a default is an `Option`. One with
/// `choices` is an enum, and one with `options` a struct, named after the module and the parameter.
/// An included set is a field of that name, and an `open` module's undeclared arguments are `others`.
#[macro_export]
macro_rules! modules {
    ($($name:ident => $function:path),+ $(,)?) => {
        $crate::glue::derive_arguments!($($name)+);

        #[doc(hidden)]
        pub struct PlayboxComponent;

        impl $crate::bindings::Guest for PlayboxComponent {
            fn run(arguments: String, context: $crate::bindings::Context) -> $crate::bindings::Outcome {
                $crate::glue::serve(arguments, context, |task, values| match task.module.as_str() {
                    $(stringify!($name) => $function(task, $crate::arguments::FromArguments::take(values)?),)+
                    other => $crate::fail!("`{other}` is in module.yml, but not in `modules!`"),
                })
            }
        }

        #[cfg(target_family = "wasm")]
        $crate::bindings::export!(PlayboxComponent);
    };
}

/// Adds a line to the task's log. Imported, it takes the place of the standard macro, whose output goes nowhere in Wasm.
#[macro_export]
macro_rules! println {
    ($($message:tt)+) => {
        $crate::log::write(&format!($($message)+))
    };
}
