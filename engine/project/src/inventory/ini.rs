//! Reads INI inventories.

use std::sync::Arc;

use indexmap::IndexMap;
use playbox_value::{Error, Map, Result, Source, Span, Value};

use super::graph::UNGROUPED;
use super::{Inventory, address, literal};

#[derive(Clone, Copy)]
enum Section {
    Hosts,
    Vars,
    Children,
}

/// A group that is mentioned before any section declares it.
struct Awaited {
    mention: Span,
    parents: Vec<usize>,
}

struct Reader<'a> {
    inventory: &'a mut Inventory,
    origin: &'a Map,
    group: usize,
    section: Section,
    awaited: IndexMap<&'a str, Awaited>,
}

impl Inventory {
    pub(super) fn read_ini(&mut self, source: &Arc<Source>, origin: &Map) -> Result<()> {
        let awaited = IndexMap::new();
        let mut reader = Reader { inventory: self, origin, group: UNGROUPED, section: Section::Hosts, awaited };
        let mut offset = 0;
        for raw in source.text().split_inclusive(['\n', '\r']) {
            let start = offset + raw.len() - raw.trim_start().len();
            offset += raw.len();
            let line = raw.trim();
            if !line.is_empty() && !line.starts_with(['#', ';']) {
                let span = source.span(start..start + line.len());
                reader.line(line, &span).map_err(|error| error.at(&span))?;
            }
        }
        match reader.awaited.first() {
            Some((name, awaited)) => Err(Error::new(format!("the group `{name}` is not declared"))
                .at(&awaited.mention)
                .with_hint(format!("add a section [{name}], even an empty one"))),
            None => Ok(()),
        }
    }
}

impl<'a> Reader<'a> {
    fn line(&mut self, line: &'a str, span: &Span) -> Result<()> {
        if let Some(header) = header(line) {
            return self.start_section(header, span);
        }
        if line.starts_with('[') && line.ends_with(']') && !address::is_address(line) {
            return Err(Error::syntax("a section's name cannot be empty or have spaces"));
        }
        match self.section {
            Section::Hosts => self.hosts(line, span),
            Section::Children => self.child(line, span),
            Section::Vars => {
                let (key, value) = line.split_once('=').ok_or_else(|| Error::syntax("expected `name=value`"))?;
                let vars = Map::from([(Value::trusted(key.trim(), span.clone()), literal::read(value.trim(), span))]);
                self.inventory.graph.set_group_vars(self.group, vars)
            }
        }
    }

    fn start_section(&mut self, header: &'a str, span: &Span) -> Result<()> {
        let (name, kind) = header.split_once(':').unwrap_or((header, "hosts"));
        self.section = match kind {
            "hosts" => Section::Hosts,
            "vars" => Section::Vars,
            "children" => Section::Children,
            _ => {
                return Err(
                    Error::syntax(format!("`:{kind}` is not a kind of section")).suggest(kind, ["vars", "children"])
                );
            }
        };
        let graph = &mut self.inventory.graph;
        let count = graph.groups.len();
        self.group = graph.add_group(name)?;
        if !matches!(self.section, Section::Vars) {
            for parent in self.awaited.swap_remove(name).into_iter().flat_map(|awaited| awaited.parents) {
                graph.add_child(parent, self.group)?;
            }
        } else if self.group == count {
            self.wait_for(name, span);
        }
        Ok(())
    }

    fn wait_for(&mut self, name: &'a str, span: &Span) -> &mut Awaited {
        self.awaited.entry(name).or_insert_with(|| Awaited { mention: span.clone(), parents: Vec::new() })
    }

    fn child(&mut self, line: &'a str, span: &Span) -> Result<()> {
        let (name, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        if name.contains([':', ']']) || !is_blank(rest) {
            return Err(Error::syntax("expected the name of a group"));
        }
        let parent = self.group;
        match self.inventory.graph.find_group(name) {
            Some(child) => _ = self.inventory.graph.add_child(parent, child)?,
            None => self.wait_for(name, span).parents.push(parent),
        }
        Ok(())
    }

    fn hosts(&mut self, line: &str, span: &Span) -> Result<()> {
        let words = words(line).ok_or_else(|| Error::syntax("a quotation or an escape is not finished"))?;
        let Some((entry, assignments)) = words.split_first() else { return Ok(()) };
        if entry == "---" || entry.ends_with(':') && !address::is_address(entry) {
            let error = Error::syntax(format!("`{entry}` is not a host"));
            return Err(error.with_hint("if this file is YAML, end its name with .yml"));
        }
        let assignment = |word: &String| -> Result<(Value, Value)> {
            let missing =
                || Error::syntax("expected `name=value` after the host").with_hint("quote a value that has spaces");
            let (key, value) = word.split_once('=').ok_or_else(missing)?;
            Ok((Value::trusted(key, span.clone()), literal::read(value, span)))
        };
        let vars = assignments.iter().map(assignment).collect::<Result<Map>>()?;
        let (names, port) = address::expand(entry)?;
        self.inventory.add_hosts(&names, port, self.group, &vars, self.origin)
    }
}

fn is_blank(rest: &str) -> bool {
    rest.trim_start().chars().next().is_none_or(|c| c == '#')
}

/// What is between the brackets of a section's header. `[2001:db8::1]` and `[1:3]` would be hosts.
pub(super) fn header(line: &str) -> Option<&str> {
    let (header, rest) = line.strip_prefix('[')?.split_once(']')?;
    let (name, kind) = header.split_once(':').unwrap_or((header, "hosts"));
    let is_kind = !kind.is_empty() && kind.chars().all(|c| c.is_alphanumeric() || c == '_');
    (!name.is_empty() && !name.contains(char::is_whitespace) && is_kind && is_blank(rest)).then_some(header)
}

/// Splits as Python's `shlex` does, where unlike in a shell, `#` starts a comment even inside a word.
pub(super) fn words(line: &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut characters = line.chars();
    while let Some(c) = characters.next() {
        match c {
            '#' => break,
            c if c.is_whitespace() => words.extend(word.take()),
            '\\' => word.get_or_insert_default().push(characters.next()?),
            '\'' | '"' => quoted(c, &mut characters, word.get_or_insert_default())?,
            c => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    Some(words)
}

fn quoted(quote: char, characters: &mut impl Iterator<Item = char>, word: &mut String) -> Option<()> {
    loop {
        match characters.next()? {
            c if c == quote => return Some(()),
            '\\' if quote == '"' => match characters.next()? {
                escaped @ ('"' | '\\') => word.push(escaped),
                other => word.extend(['\\', other]),
            },
            c => word.push(c),
        }
    }
}
