//! `documents.txt` is a table of `document ⇒ value` as ansible-core 2.21 reads it, with `⏎` for a newline.

use super::{Trust, load, load_all, parse};
use crate::{ErrorKind, Result, Source, Value};

fn read(text: &str) -> Result<Value> {
    parse(&Source::new("test.yml", text), Trust::Trusted, &mut Vec::new()).map(|node| node.to_value())
}

fn documents() -> impl Iterator<Item = (String, &'static str)> {
    let rows = include_str!("documents.txt").lines().map(|line| line.split_once(" ⇒ ").unwrap());
    rows.map(|(document, value)| (document.replace('⏎', "\n"), value))
}

fn shown(text: &str) -> String {
    read(text).map_or("ERROR".to_owned(), |value| value.repr())
}

#[test]
fn documents_are_read_as_ansible_reads_them() {
    let wrong = documents().filter(|(document, expected)| shown(document) != *expected);
    let wrong: Vec<_> = wrong
        .map(|(document, expected)| format!("{document}\n  expected {expected}\n  but got  {:?}", read(&document)))
        .collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn damaged_documents_never_panic_and_read_the_same_from_windows() {
    let samples: Vec<Vec<char>> = documents().map(|(document, _)| document.chars().collect()).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..10_000 {
        let mut characters = samples[random.usize(..samples.len())].clone();
        for _ in 0..random.usize(..3) {
            let start = random.usize(..=characters.len());
            let replacement = random.choice("\n\n  \t-:[]{},&*!|>'\"#?%é0.x".chars().collect::<Vec<_>>());
            characters.splice(start..characters.len().min(start + random.usize(..3)), replacement);
        }
        let text: String = characters.into_iter().collect();
        if let Err(error) = read(&text) {
            assert!(error.render(false).contains("test.yml:"), "{text:?}");
        }
        assert_eq!(shown(&text), shown(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), "{text:?}");
    }
}

#[test]
fn where_ansible_is_wrong_or_needlessly_strict_we_differ() {
    assert_eq!(shown("!unsafe '0123'"), "'0123'");
    assert_eq!(shown("[&x 1, &x 2, *x]"), "[1, 2, 2]");
    assert_eq!(shown("&x [*x]"), "ERROR");
    assert_eq!(shown("# only a comment"), "None");
    assert_eq!(shown("!!omap [a: 1]"), "[['a', 1]]");
}

#[test]
fn a_repeated_key_warns_with_both_lines() {
    let mut warnings = Vec::new();
    parse(&Source::new("test.yml", "a: 1\n<<: {b: 1}\nb: 2\na: 3\n"), Trust::Trusted, &mut warnings).unwrap();
    let [warning] = warnings.as_slice() else { panic!("{warnings:?}") };
    assert_eq!((warning.span.as_ref().unwrap().line(), warning.hint.as_deref()), (4, Some("it is also on line 1")));
}

#[test]
fn errors_point_at_the_fault_and_say_what_to_do() {
    for (text, position, hint) in [
        ("- a\n---\n- b\n", "test.yml:2:1", "remove this `---`"),
        ("é: 1\nb: {{ x }}\n", "test.yml:2:5", "quote a value that starts with a template"),
        ("b: {{ x }}/y\n", "test.yml:1:5", "quote a value that starts with a template"),
    ] {
        let report = read(text).unwrap_err().render(false);
        assert!(report.contains(position) && report.contains(hint), "{report}");
    }
}

#[test]
fn only_the_projects_own_strings_are_templates() {
    let is_template = |value: Result<Value>| value.unwrap().get("b").unwrap().needs_rendering();
    assert!(is_template(read("b: ['{{ x }}']")));
    assert!(!is_template(load("b: ['{{ x }}']")));
    assert!(!is_template(read("b: !unsafe ['{{ x }}']")));
    assert!(!is_template(read("a: &a '{{ x }}'\nb: !unsafe [*a]")));
    assert!(!is_template(read(r#"{"b": {"__ansible_unsafe": "{{ x }}"}}"#)));
}

#[test]
fn data_may_hold_several_documents() {
    assert_eq!(Value::from(load_all("1\n---\n---\na: b\n").unwrap()).repr(), "[1, None, {'a': 'b'}]");
}

#[test]
fn nesting_and_aliases_are_limited() {
    let layers = |body: fn(usize) -> String| {
        (1..200)
            .fold("a0: &a0 1\n".to_owned(), |text, index| format!("{text}a{index}: &a{index} {}\n", body(index - 1)))
    };
    let doubling = layers(|below| format!("[*a{below}, *a{below}]"));
    let deepening = layers(|below| format!("[*a{below}]"));
    for text in [doubling, deepening, format!("{}{}", "[".repeat(200), "]".repeat(200)), "- ".repeat(100_000)] {
        assert_eq!(read(&text).unwrap_err().kind, ErrorKind::Limit, "{text:.40}");
    }
    assert!(read(&"[".repeat(1_000_000)).is_err());
}

#[test]
fn json_is_read_even_where_libyaml_refuses_it() {
    let key = "k".repeat(2000);
    let value = read(&format!("{{\"{key}\"\n: [\"\\ud83d\\ude00\", 1e3, {}]}}", "9".repeat(50))).unwrap();
    assert_eq!(value.get(&key).unwrap().repr(), format!("['😀', 1000.0, {}]", "9".repeat(50)));
}

#[test]
fn a_file_that_is_not_utf8_is_refused_at_the_byte() {
    let source = Source::from_bytes("test.yml", b"a: 1\nb: caf\xe9\n".to_vec(), false).unwrap();
    let report = parse(&source, Trust::Trusted, &mut Vec::new()).unwrap_err().render(false);
    assert!(report.contains("test.yml:2:7") && report.contains("not UTF-8"), "{report}");
}
