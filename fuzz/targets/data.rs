//! JSON, YAML values, vaults and manifests. What is read must come back the same once it is written.
#![no_main]

use playbox_value::vault::Keyring;
use playbox_value::yaml::dump::{Style, dump};
use playbox_value::{Value, json, yaml};

libfuzzer_sys::fuzz_target!(|text: &str| {
    drop(Keyring::default().decrypt(text));
    drop(playbox_manifest::Manifest::parse(text));
    drop(yaml::load_all(text));

    let Ok(value) = json::load(text) else { return };
    let written = json::dump(&value, &json::Style::default()).expect("JSON can be written");
    assert_eq!(json::load(&written).expect("our JSON can be read").repr(), value.repr());
    let style = Style { keep_key_order: true, ..Style::default() };
    let written = dump(&value, &style).expect("YAML can be written");
    assert_eq!(yaml::load(&written).as_ref().map(Value::repr), Ok(value.repr()), "{written}");
});
