//! The inventory formats, host ranges and patterns, and `ansible.cfg`.
#![no_main]

use playbox_project::config::{Configuration, Settings};
use playbox_project::inventory::Inventory;
use playbox_value::Map;

libfuzzer_sys::fuzz_target!(|content: &[u8]| {
    let (engine, path) = playbox_fuzz::engine_with("ansible.cfg", content);
    drop(Configuration::load(&*engine.controller, path.parent().expect("it is in a folder")));

    let (engine, path) = playbox_fuzz::engine_with("hosts", content);
    let mut settings = Settings::default();
    settings.inventory.0 = vec![path.to_string_lossy().into_owned()];
    match Inventory::load(engine, settings.into(), &Map::new()) {
        Ok(inventory) => drop(inventory.select(String::from_utf8_lossy(content).lines().last().unwrap_or_default())),
        Err(error) => drop(error.render(false)),
    }
});
