//! Jinja filters and tests, which [`jinja!`](crate::jinja!) exports.

use crate::{Map, Result, Value};

/// One use of a filter or a test.
pub struct Call {
    /// What is before the `|` or the `is`.
    pub value: Value,
    pub arguments: Vec<Value>,
    pub keywords: Map,
}

#[doc(hidden)]
pub fn serve<T>(arguments: &str, keywords: &str, function: impl FnOnce(Call) -> Result<T>) -> Result<T> {
    crate::task::log_panics();
    let all: Vec<Value> = serde_json::from_str(arguments).map_err(|error| error.to_string())?;
    let keywords = serde_json::from_str(keywords).map_err(|error| error.to_string())?;
    let mut all = all.into_iter();
    function(Call { value: all.next().unwrap_or_default(), arguments: all.collect(), keywords })
}

/// Makes a crate that `playbox module build` builds export the filters and tests in its `module.yml`.
/// A filter is a `fn(Call) -> Result<impl Into<Value>>`, and a test a `fn(Call) -> Result<bool>`.
///
/// ```ignore
/// playbox_sdk::jinja! { filters: { shout => shout }, tests: { loud => is_loud } }
/// ```
#[macro_export]
macro_rules! jinja {
    (filters: { $($filter:ident => $apply:path),* $(,)? }, tests: { $($test:ident => $decide:path),* $(,)? } $(,)?) => {
        mod playbox_jinja {
            $crate::glue::wit_bindgen::generate!({
                path: ".playbox/wit",
                world: "jinja",
                runtime_path: "playbox_sdk::glue::wit_bindgen::rt",
            });
        }

        struct PlayboxJinja;

        #[allow(unused_variables)]
        impl playbox_jinja::Guest for PlayboxJinja {
            fn filter(name: String, arguments: String, keywords: String) -> ::std::result::Result<String, String> {
                $crate::jinja::serve(&arguments, &keywords, |call| match name.as_str() {
                    $(stringify!($filter) => Ok($crate::Value::from($apply(call)?).to_string()),)*
                    other => $crate::fail!("`{other}` is in module.yml, but not in `jinja!`"),
                })
                .map_err(|failure| failure.message)
            }

            fn test(name: String, arguments: String, keywords: String) -> ::std::result::Result<bool, String> {
                $crate::jinja::serve(&arguments, &keywords, |call| match name.as_str() {
                    $(stringify!($test) => $decide(call),)*
                    other => $crate::fail!("`{other}` is in module.yml, but not in `jinja!`"),
                })
                .map_err(|failure| failure.message)
            }
        }

        #[cfg(target_family = "wasm")]
        playbox_jinja::export!(PlayboxJinja with_types_in playbox_jinja);
    };
}
