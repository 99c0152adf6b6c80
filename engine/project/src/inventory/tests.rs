//! Seeded properties of the INI, literal, range and pattern parsers, and of changing an inventory.

use std::collections::BTreeSet;
use std::sync::Arc;

use fastrand::Rng;
use playbox_template::{Engine, Variables};
use playbox_value::{Map, Result, Source, Span, Value};

use super::{Inventory, address, ini, literal, pattern};
use crate::config::{InventorySources, Settings};

fn from_ini(text: &str) -> Result<Inventory> {
    let settings = Settings { inventory: InventorySources(vec![",".into()]), ..Settings::default() };
    let mut inventory = Inventory::load(Arc::new(Engine::default()), Arc::new(settings), &Map::new())?;
    inventory.read_ini(&Source::new("hosts", text), &Map::new())?;
    inventory.graph.settle();
    Ok(inventory)
}

fn selected(inventory: &Inventory, pattern: &str) -> Vec<String> {
    inventory.select(pattern).unwrap().iter().map(|host| host.name.to_string()).collect()
}

fn jumble(random: &mut Rng, pieces: &[&str], most: usize) -> String {
    (0..random.usize(..=most)).map(|_| pieces[random.usize(..pieces.len())]).collect()
}

fn any_value(random: &mut Rng, depth: usize) -> Value {
    let text =
        |random: &mut Rng| Value::from(jumble(random, &["a", "'", "\"", "\\", " ", "#", "\n", "é", "\x07", "="], 6));
    match random.usize(..if depth == 0 { 5 } else { 7 }) {
        0 => Value::None,
        1 => random.bool().into(),
        2 => random.i64(..).into(),
        3 => Value::Float((random.f64() - 0.5) * 10f64.powi(random.i32(-20..20))),
        4 => text(random),
        5 => (0..random.usize(..4)).map(|_| any_value(random, depth - 1)).collect(),
        _ => Value::Map((0..random.usize(..4)).map(|_| (text(random), any_value(random, depth - 1))).collect()),
    }
}

#[test]
fn a_python_literal_reads_back_from_a_host_line_and_from_a_vars_section() {
    let mut random = Rng::with_seed(1);
    for _ in 0..1000 {
        let written = any_value(&mut random, 3).repr();
        let quoted = format!("'{}'", written.replace('\'', r#"'"'"'"#));
        let end = if random.bool() { "\n" } else { "\r\n" };
        let inventory =
            from_ini(&format!("[g]{end}h own={quoted} # remark{end}[g:vars]{end}shared = {written}")).unwrap();
        let variables = inventory.variables(inventory.host("h").unwrap()).unwrap();
        for name in ["own", "shared"] {
            assert_eq!(variables.get(name).unwrap().repr(), written);
        }
    }
}

#[test]
fn text_that_is_no_literal_stays_as_it_is() {
    let span = Span::whole("test", "");
    for text in [
        "0644", "1.2.3", "yes", "true", "1_", "1__0", "0x", "--1", "1+2", "inf", "1e", "[a]", "{{ 1 }}", "'a", "",
        "1 2",
    ] {
        assert_eq!(literal::read(text, &span).as_str(), Some(text));
    }
    for (text, read) in
        [("0o17", "15"), ("1_000", "1000"), ("-0x1F", "-31"), ("00", "0"), ("1.", "1.0"), ("(1)", "1"), ("1,", "[1]")]
    {
        assert_eq!(literal::read(text, &span).repr(), read);
    }
    assert!(literal::read(&"[".repeat(100_000), &span).as_str().is_some());
}

#[test]
fn any_ini_text_loads_or_fails_with_a_position() {
    let mut random = Rng::with_seed(2);
    let pieces = [
        "[",
        "]",
        "[a]",
        "[b:vars]",
        "[a:children]",
        "[all:children]",
        "a",
        "b",
        "all",
        ":",
        "=",
        " x=",
        "\n",
        "\n",
        "\r",
        "'",
        "\"",
        "\\",
        "#",
        ";",
        "[1:3]",
        "é",
        "0",
        "(",
        "{",
        ",",
        " ",
        "r'",
        "\\x",
        "_",
    ];
    for _ in 0..20_000 {
        let text = jumble(&mut random, &pieces, 14);
        match from_ini(&text) {
            Ok(inventory) => assert_eq!(selected(&inventory, "*").len(), inventory.hosts().len(), "{text:?}"),
            Err(error) => assert!(error.span.is_some(), "{text:?}"),
        }
    }
}

#[test]
fn ranges_give_every_combination_in_order() {
    let mut random = Rng::with_seed(3);
    for _ in 0..500 {
        let (first, step, width) = (random.usize(..10), random.usize(1..4), random.usize(2..5));
        let (last, letter) = (first + random.usize(..20), random.char('a'..='e'));
        let entry = format!("web[{first:0width$}:{last:0width$}:{step}]-[a:{letter}].example:2222");
        let names = |number| ('a'..=letter).map(move |letter| format!("web{number:0width$}-{letter}.example"));
        let expected: Vec<_> = (first..=last).step_by(step).flat_map(names).collect();
        assert_eq!(address::expand(&entry), Ok((expected, Some(2222))));
    }
    for entry in
        ["h[0:18446744073709551615]", "h[1:1001][1:1000]", "h[2:1]", "h[01:100]", "h[1:2:0]", "h[1]", "h[a:9]", "h[1:2"]
    {
        assert!(address::expand(entry).is_err(), "{entry}");
    }
}

#[test]
fn addresses_keep_their_colons() {
    assert_eq!(address::split_port("[2001:db8::1]:22"), ("2001:db8::1", Some(22)));
    assert_eq!(address::split_port("2001:db8::1"), ("2001:db8::1", None));
    assert_eq!(pattern::split("2001:db8::1"), ["2001:db8::1"]);
    assert_eq!(pattern::split("web[0:2]:&live !db"), ["web[0:2]", "&live", "!db"]);
    assert_eq!(ini::words(r#"h a="x # y" b=1#c d=2"#).unwrap(), ["h", "a=x # y", "b=1"]);
}

#[test]
fn patterns_are_set_algebra_in_any_order() {
    let mut random = Rng::with_seed(4);
    for _ in 0..300 {
        let group = |_| (0..8).filter(|_| random.bool()).map(|number| format!("h{number}")).collect();
        let groups: Vec<BTreeSet<String>> = (0..4).map(group).collect();
        let section = |(index, hosts): (usize, &BTreeSet<String>)| {
            hosts.iter().fold(format!("[g{index}]\n"), |section, host| section + host + "\n")
        };
        let inventory = from_ini(&groups.iter().enumerate().map(section).collect::<String>()).unwrap();
        let mut terms = ["g0", "g1", "&g2", "!g3"];
        random.shuffle(&mut terms);
        let found = selected(&inventory, &terms.join(if random.bool() { ":" } else { ", " }));
        let expected = &(&(&groups[0] | &groups[1]) & &groups[2]) - &groups[3];
        assert_eq!(found.len(), expected.len());
        assert_eq!(BTreeSet::from_iter(found), expected, "{terms:?}");
    }
}

#[test]
fn any_pattern_selects_known_hosts_or_fails() {
    let inventory = from_ini("[web]\nw[1:3]\n[empty]").unwrap();
    let mut random = Rng::with_seed(5);
    let pieces =
        ["web", "w1", "empty", "[", "]", ":", ",", "!", "&", "~", "*", "-", "1", "99999999999999999999", "(", "é", " "];
    for _ in 0..3000 {
        let hosts = inventory.select(&jumble(&mut random, &pieces, 6)).unwrap_or_default();
        assert!(hosts.len() <= 3 && hosts.iter().all(|host| host.name.starts_with('w')));
    }
}

#[test]
fn a_host_that_joins_a_group_leaves_ungrouped_and_gets_its_variables() {
    let mut inventory = from_ini("lone\n[parent]\n[parent:vars]\ncolour=red").unwrap();
    let colour = |inventory: &Inventory| inventory.variables(inventory.host("lone").unwrap()).unwrap().get("colour");
    assert_eq!(colour(&inventory), None);
    assert!(inventory.add_to_group("lone", "child", &["parent".into()]).unwrap());
    assert!(!inventory.add_to_group("lone", "child", &["parent".into()]).unwrap());
    assert_eq!(colour(&inventory), Some("red".into()));
    assert!(selected(&inventory, "ungrouped").is_empty());
    assert!(inventory.add_to_group("lone", "parent", &["child".into()]).is_err());
}
