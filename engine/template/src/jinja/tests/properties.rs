//! Seeded random input: nothing panics, line endings change nothing, and no byte or digit is lost.

use playbox_value::{Map, Value};

use super::{TABLES, render_file, rows, run, trusted, variables};
use crate::jinja::Engine;

/// Rows of the tables with a few characters dropped, repeated or replaced by pieces of other rows.
fn damaged_rows(seed: u64, count: usize) -> impl Iterator<Item = String> {
    let samples: Vec<Vec<char>> =
        TABLES.iter().flat_map(|table| rows(table)).map(|(row, _)| row.chars().collect()).collect();
    let mut random = fastrand::Rng::with_seed(seed);
    let damaged = move || {
        let mut row = samples[random.usize(..samples.len())].clone();
        for _ in 0..random.usize(1..3) {
            let other = &samples[random.usize(..samples.len())];
            let piece = other.iter().copied().skip(random.usize(..other.len())).take(random.usize(..6));
            let start = random.usize(1..=row.len());
            let wide = random.choice([None, None, None, Some('é'), Some('\u{a0}'), Some('⏎')]).flatten();
            row.splice(start..row.len().min(start + random.usize(..4)), piece.chain(wide));
        }
        row.into_iter().collect::<String>()
    };
    // Lookups reach the machine, so damaged ones are not run.
    std::iter::repeat_with(damaged).filter(|row| !row.contains("lookup(") && !row.contains("query(")).take(count)
}

#[test]
fn any_template_gives_a_value_or_an_error_with_a_position() {
    let (engine, variables) = (Engine::default(), variables());
    for row in damaged_rows(1, 20_000) {
        if let Err(error) = run(&engine.scope(&variables), &row) {
            assert!(error.render(false).contains("-->"), "{row}: {error}");
        }
    }
}

#[test]
fn a_file_saved_on_windows_renders_the_same() {
    let (engine, variables) = (Engine::default(), variables());
    let scope = engine.scope(&variables);
    for row in
        damaged_rows(2, 1500).filter(|row| row.contains("{{") && !row.contains("now(") && !row.contains("template_"))
    {
        let clean = row.trim_start_matches('@').replace('␍', "").replace('⏎', "\n");
        let saved = clean.replace('\n', "\r\n");
        let [clean, saved] =
            [clean, saved].map(|content| render_file(&scope, &content).map_err(|error| error.message.clone()));
        assert_eq!(clean, saved, "{row}");
    }
}

fn evaluate(expression: &str, variables: &Map) -> Value {
    Engine::default().scope(variables).evaluate(&trusted(expression)).unwrap()
}

#[test]
fn any_bytes_survive_strings_json_and_yaml() {
    let mut random = fastrand::Rng::with_seed(14);
    let pieces: [&[u8]; 8] =
        [b"a", b"\xe9", b"\xc3", b"\xa9", b"\0", b"\xed\xb3\xa9", "\u{10ffe9}".as_bytes(), b"\"\\\n"];
    for _ in 0..200 {
        let bytes: Vec<u8> = (0..random.usize(1..8)).flat_map(|_| pieces[random.usize(..8)]).copied().collect();
        let variables = Map::from([("bytes", Value::Bytes(bytes.into()))]);
        for route in
            ["", "| to_json | from_json", "| to_yaml | from_yaml", "| list | join", "| regex_replace('(.)', '\\\\1')"]
        {
            let expression = format!("bytes | b64encode | b64decode {route} | b64encode == bytes | b64encode");
            assert_eq!(evaluate(&expression, &variables), Value::Bool(true), "{route} of {variables:?}");
        }
    }
}

#[test]
fn long_integers_obey_arithmetic_up_to_their_limit() {
    let mut random = fastrand::Rng::with_seed(14);
    for _ in 0..300 {
        let mut number =
            || format!("({}(2 ** {} + {}))", ["", "-"][random.usize(..2)], random.u32(..300), random.u32(..3));
        let (a, b) = (number(), number());
        let laws = format!(
            "[{a} // {b} * {b} + {a} % {b} == {a}, {a} + {b} - {b} == {a}, ({a} < {b}) == ({a} - {b} < 0), \
             {a} | string | int == {a}, {{{a} * {b}: 1}}[{b} * {a}] == 1] is all"
        );
        assert_eq!(evaluate(&laws, &Map::new()), Value::Bool(true), "{a} and {b}");
    }
    for expression in ["2 ** 65536", "9 ** (9 ** 9)", "('9' * 10000000) | int", "2 ** 65535 * 2"] {
        let error = Engine::default().scope(&Map::new()).evaluate(&trusted(expression)).unwrap_err();
        assert!(error.message.contains("65536 bits"), "{expression}: {error}");
    }
}
