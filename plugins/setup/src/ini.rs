//! INI as Ansible reads it in a local fact, which is as Python's `configparser` does.

use playbox_sdk::{Map, Value};

use crate::host::put;

/// How many references may lead to one another.
const DEPTH_LIMIT: u32 = 10;

/// Names are in lower case, and an indented line continues a value. Nothing may be given twice.
pub fn parse(text: &str) -> Option<Map> {
    let (mut sections, mut section) = (Map::new(), "");
    let (mut key, mut key_indent) = (String::new(), usize::MAX);
    for whole in text.lines() {
        let line = whole.trim();
        let indent = whole.len() - whole.trim_start().len();
        if line.is_empty() || line.starts_with(['#', ';']) {
            continue;
        }
        let earlier = if indent > key_indent {
            let Value::String(value) = sections.get_mut(section)?.get_mut(&key)? else { return None };
            value.extend(["\n", line]);
            None
        } else if let Some((name, _)) = line.strip_prefix('[').and_then(|rest| rest.rsplit_once(']')) {
            (section, key_indent) = (name, usize::MAX);
            sections.insert(name.to_owned(), Map::new().into())
        } else {
            let (name, value) = line.split_once(['=', ':'])?;
            (key, key_indent) = (name.trim().to_lowercase(), indent);
            sections.get_mut(section)?.as_object_mut()?.insert(key.clone(), value.trim().into())
        };
        if earlier.is_some() {
            return None;
        }
    }
    Some(sections)
}

/// Lets the `DEFAULT` section show through the others, and fills in each `%%` and `%(name)s`.
pub fn expand(mut sections: Map) -> Option<Value> {
    let defaults = sections.remove("DEFAULT").and_then(|section| section.as_object().cloned()).unwrap_or_default();
    for section in sections.values_mut() {
        let mut entries = defaults.clone();
        entries.append(section.as_object_mut()?);
        for (key, value) in &entries {
            put(section.as_object_mut()?, key, interpolate(value.as_str()?, &entries, 0)?.into());
        }
    }
    Some(sections.into())
}

fn interpolate(mut text: &str, entries: &Map, depth: u32) -> Option<String> {
    let mut filled = String::new();
    while let Some((before, after)) = text.split_once('%') {
        filled += before;
        if let Some(rest) = after.strip_prefix('%') {
            filled.push('%');
            text = rest;
        } else {
            let name;
            (name, text) = after.strip_prefix('(').filter(|_| depth < DEPTH_LIMIT)?.split_once(")s")?;
            filled += &interpolate(entries.get(&name.to_lowercase())?.as_str()?, entries, depth + 1)?;
        }
    }
    Some(filled + text)
}
