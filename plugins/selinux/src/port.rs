//! `seport`.

use playbox_sdk::process::Command;
use playbox_sdk::{Result, Task, fail, spelling};

use crate::arguments::{Seport, SeportState as State};
use crate::store::{Store, records, require_name};

/// The first port and the last.
type Range = (u16, u16);

/// The ranges of one protocol, each with its type.
type Table = Vec<(Range, String)>;

pub fn seport(task: &mut Task, arguments: Seport) -> Result {
    let (protocol, setype) = (arguments.proto.as_str(), arguments.setype.as_str());
    require_name("setype", setype)?;
    let mut wanted = Vec::new();
    for text in &arguments.ports {
        let Some(range) = range(text) else { fail!(parameter: "ports", "`{text}` is not a port or a range of ports") };
        wanted.extend((!wanted.contains(&range)).then_some(range));
    }
    task.set("ports", arguments.ports.clone());
    task.set("proto", protocol);
    task.set("setype", setype);
    task.set("state", arguments.state.as_str());

    let store = Store::open(arguments.ignore_selinux_state)?;
    let mut table = local(&store, protocol)?;
    // Listing the policy's own takes seconds.
    if !arguments.local && wanted.iter().any(|range| type_of(&table, *range).is_none()) {
        table.extend(listed(protocol)?);
    }
    let mut orders = String::new();
    for (first, last) in wanted {
        let covers = |((low, high), name): &(Range, String)| name == setype && *low <= first && last <= *high;
        let action = match (arguments.state, type_of(&table, (first, last))) {
            (State::Present, Some(current)) if current != setype => "-m",
            (State::Present, None) if !table.iter().any(covers) => "-a",
            (State::Absent, Some(current)) if current == setype => "-d",
            _ => continue,
        };
        let ports = if first == last { first.to_string() } else { format!("{first}-{last}") };
        orders += &format!("port {action} -t {setype} -p {protocol} {ports}\n");
    }
    if !orders.is_empty() {
        // All in one transaction, since each builds the policy anew.
        let import = Command::changing("semanage").argument("import");
        task.run(&import.flag("-N", !arguments.reload || !store.is_running).stdin(orders))?;
    }
    Ok(())
}

fn range(text: &str) -> Option<Range> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    Some((first.trim().parse().ok()?, last.trim().parse().ok()?)).filter(|(first, last)| 0 < *first && first <= last)
}

/// The first entry counts, and the host's own come first.
fn type_of(table: &Table, range: Range) -> Option<&str> {
    table.iter().find(|(known, _)| *known == range).map(|(_, name)| name.as_str())
}

/// Each line is `portcon tcp 80 CONTEXT`, or has `80 - 90`.
fn local(store: &Store, protocol: &str) -> Result<Table> {
    let text = spelling::into_text(store.local("ports.local")?);
    let entry = |words: Vec<&str>| match words.as_slice() {
        ["portcon", given, rest @ ..] if *given == protocol => {
            let context = rest.iter().position(|word| word.contains(':'))?;
            Some((range(&rest[..context].concat())?, rest[context].split(':').nth(2)?.to_owned()))
        }
        _ => None,
    };
    Ok(records(&text).filter_map(entry).collect())
}

/// Each line is `TYPE tcp 80, 8008-8009`.
fn listed(protocol: &str) -> Result<Table> {
    let text = Command::observing("semanage").untranslated().arguments(["port", "--list", "--noheading"]).text()?;
    let mut table = Table::new();
    for words in records(&text).filter(|words| words.get(1) == Some(&protocol)) {
        let ranges = words[2..].iter().filter_map(|word| range(word.trim_end_matches(',')));
        table.extend(ranges.map(|range| (range, words[0].to_owned())));
    }
    Ok(table)
}
