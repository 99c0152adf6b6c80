//! Seeded random input: nothing panics, and line endings change nothing.

use super::{TABLES, render_file, rows, run, variables};
use crate::template::Engine;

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
