//! YAML, `key=value` arguments and the playbook loader.
#![no_main]

use std::sync::Arc;

use playbox_project::playbook::{LoadOptions, Loader, Modules};
use playbox_project::short_name;

struct AnyModule;

impl Modules for AnyModule {
    fn resolve(&self, name: &str) -> Option<String> {
        Some(short_name(name).to_owned())
    }

    fn names(&self) -> Vec<String> {
        Vec::new()
    }

    fn group(&self, _: &str) -> Vec<String> {
        Vec::new()
    }
}

libfuzzer_sys::fuzz_target!(|content: &[u8]| {
    let (engine, path) = playbox_fuzz::engine_with("site.yml", content);
    let loader = Loader::new(engine, Arc::default(), Arc::new(AnyModule), LoadOptions::default());
    if let Err(error) = loader.load(&path.to_string_lossy()) {
        drop(error.to_string());
    }
});
