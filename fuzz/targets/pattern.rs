//! Python's regular expressions. The input is a pattern, a replacement and a subject, a line each.
#![no_main]

use playbox_pattern::Flags;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.splitn(3, |byte| *byte == b'\n');
    let [source, replacement, subject] = [(); 3].map(|()| parts.next().unwrap_or_default());
    let source = String::from_utf8_lossy(source);
    playbox_pattern::glob_to_regex(&source);
    if let Ok(pattern) = playbox_pattern::compile(&source, Flags::default()) {
        drop(pattern.substitute_bytes(subject, replacement, 0));
    }
});
