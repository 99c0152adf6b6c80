//! Jinja, with its filters and tests.
#![no_main]

use playbox_value::{Map, Span, Value};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let template = Value::trusted(text, Span::whole("fuzz", text));
    if let Err(error) = playbox_fuzz::engine().scope(&Map::new()).render(&template) {
        error.render(false);
    }
});
