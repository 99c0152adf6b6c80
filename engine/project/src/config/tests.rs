//! Properties of the `ansible.cfg` parser and of the table of settings.

use std::collections::HashSet;

use super::*;

#[test]
fn every_name_key_and_variable_has_one_row() {
    let mut seen = HashSet::new();
    for (names, _) in table() {
        assert!(seen.insert(format!("name {}", names.name)), "{}", names.name);
        for word in names.keys.split_whitespace().chain(names.variables.split_whitespace()) {
            assert!(seen.insert(word.to_owned()), "{word}");
        }
    }
}

#[test]
fn layout_does_not_change_what_a_file_says() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
        let ending = pick(&["\n", "\r\n"]);
        let (mut text, mut expected) = (String::new(), Vec::new());
        for section in ["defaults", "galaxy_server.é"] {
            text += &format!("[{section}]{}{ending}", pick(&["", " ; remark", " # remark"]));
            let indent = pick(&["", "  ", "\t"]);
            for key in ["forks", "Mixed_Case", "x"] {
                let value = pick(&["", "1", "a = b: c", "a;b", "a # kept", "%(h)s", "[x]", "日本"]);
                let (before, separator) = (pick(&["", "\n", "# a = b\n", "  ; c\n"]), pick(&["=", " = ", ": "]));
                text += &format!("{before}{indent}{key}{separator}{value}{}{ending}", pick(&["", "  ", " ; remark"]));
                expected.push((section, key.to_lowercase(), value));
            }
        }
        let file = File::parse(&text).unwrap();
        for (section, key, value) in expected {
            assert_eq!(file.get(section, &key).unwrap().text, value, "{text}");
        }
    }
}

#[test]
fn any_text_parses_or_names_one_of_its_lines() {
    let mut random = fastrand::Rng::with_seed(2);
    let pieces = ["[", "]", "[a]", "k", "=", ":", " ", "\n", "\n", "\r", ";", "#", "é", "\u{a0}"];
    for _ in 0..5000 {
        let text: String = (0..random.usize(..24)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        if let Err((line, _)) = File::parse(&text) {
            assert!(!line_span(&Source::new("ansible.cfg", &*text), line).text().trim().is_empty(), "{text:?}");
        }
    }
}

#[test]
fn values_continue_on_indented_lines_and_sections_inherit_defaults() {
    let file = File::parse("[DEFAULT]\nforks = 3\n[defaults]\ninventory = a,\n  # not this\n  b\n").unwrap();
    assert_eq!(file.get("defaults", "inventory").unwrap().text, "a,\nb");
    assert_eq!(file.get("defaults", "forks").unwrap().text, "3");
    assert_eq!(file.get("tags", "forks"), None);
}
