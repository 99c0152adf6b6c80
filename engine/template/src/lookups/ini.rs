//! The `ini` lookup, which reads files as Python's `configparser` does.

use indexmap::IndexMap;
use playbox_value::{Args, Error, Result, Value, bail};

use super::files::read_table;
use super::options::{Options, all_terms};
use crate::jinja::Scope;
use crate::jinja::support::{bounded_text, compile, not_one_of};

const OPTIONS: [&str; 10] = [
    "allow_no_value",
    "allow_none",
    "case_sensitive",
    "default",
    "encoding",
    "file",
    "interpolation",
    "re",
    "section",
    "type",
];
const DEEPEST_INTERPOLATION: usize = 10;

type Section = IndexMap<String, Option<String>>;

pub fn lookup(scope: &Scope, args: &Args) -> Result<Vec<Value>> {
    // A term's options stay in force for the terms after it.
    let mut options = Options::new(args);
    all_terms(args, |term| {
        let key;
        (key, options) = read_term(term, options.clone())?;
        let reader = Reader {
            case_sensitive: options.flag("case_sensitive", false),
            bare_keys: options.flag("allow_no_value", options.flag("allow_none", false)),
        };
        let text = read_table(scope, &options, "ansible.ini")?;
        let section = match options.text("type", "ini").as_str() {
            "ini" => reader.section(&text, &options.text("section", "global"), false),
            "properties" => reader.section(&text, "properties", true),
            other => Err(not_one_of("type", other, &["ini", "properties"])),
        };
        let section = section.map_err(|error| error.context(options.text("file", "ansible.ini")))?;
        let value = |raw: &Option<String>| match raw {
            Some(raw) if options.flag("interpolation", true) => reader.interpolate(raw, &section, 0).map(Value::from),
            _ => Ok(raw.as_ref().into()),
        };
        if options.flag("re", false) {
            let pattern = compile(&key, None, None)?;
            return section
                .iter()
                .filter_map(|(name, raw)| {
                    pattern
                        .match_start(name)
                        .transpose()
                        .map(|found| found.map_err(Error::from).and_then(|_| value(raw)))
                })
                .collect();
        }
        let default = || Ok(options.get("default").cloned().unwrap_or_else(|| "".into()));
        Ok(Vec::from_iter(
            Some(section.get(&reader.key(&key)).map_or_else(default, value)?).filter(|found| !found.is_none()),
        ))
    })
}

/// Neither the key nor an option's value is quoted here: each runs on to the next option's name.
fn read_term(term: &str, mut options: Options) -> Result<(String, Options)> {
    if !term.contains('=') && !term.trim().contains(' ') {
        return Ok((term.trim().to_owned(), options));
    }
    let (mut key, mut current) = (Vec::new(), None);
    for word in term.split_whitespace() {
        match (word.split_once('='), current) {
            (Some((name, value)), _) if OPTIONS.contains(&name) => {
                options.set(name, value);
                current = Some(name);
            }
            (Some((name, _)), None) => {
                return Err(Error::new(format!("there is no option '{name}'")).suggest(name, OPTIONS));
            }
            (_, Some(name)) => options.set(name, format!("{} {word}", options.text(name, ""))),
            (None, None) => key.push(word),
        }
    }
    if key.is_empty() {
        bail!("needs a key to look for");
    }
    Ok((key.join(" "), options))
}

struct Reader {
    case_sensitive: bool,
    bare_keys: bool,
}

impl Reader {
    fn key(&self, name: &str) -> String {
        if self.case_sensitive { name.to_owned() } else { name.to_lowercase() }
    }

    /// A section's entries, laid over those of `[DEFAULT]`. A headless file starts inside the section.
    fn section(&self, text: &str, wanted: &str, headless: bool) -> Result<Section> {
        let mut sections: IndexMap<&str, Section> = IndexMap::new();
        let mut current = headless.then(|| sections.insert_full(wanted, Section::new()).0);
        let mut entry_indent = None;
        for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.trim_start().starts_with(['#', ';'])) {
            let fault = |what: &str| Err(Error::new(format!("line {}: {what}", index + 1)));
            let (content, indent) = (line.trim(), line.len() - line.trim_start().len());
            if content.is_empty() || entry_indent.is_some_and(|entry| indent > entry) {
                match current.filter(|_| entry_indent.is_some()).and_then(|section| sections[section].last_mut()) {
                    Some((_, Some(value))) => value.extend(["\n", content]),
                    _ if content.is_empty() => {}
                    _ => return fault("a key without a value is continued"),
                }
            } else if let Some((name, _)) = content.strip_prefix('[').and_then(|header| header.rsplit_once(']')) {
                if sections.contains_key(name) && name != "DEFAULT" {
                    return fault("this section is repeated");
                }
                sections.entry(name).or_default();
                (current, entry_indent) = (sections.get_index_of(name), None);
            } else {
                let (name, value) = content
                    .split_once(['=', ':'])
                    .map_or((content, None), |(name, value)| (name, Some(value.trim().to_owned())));
                let Some(section) = current else { return fault("expected a [section]") };
                if value.is_none() && !self.bare_keys {
                    return fault("expected key = value");
                }
                if sections[section].insert(self.key(name.trim()), value).is_some() {
                    return fault("this key is repeated");
                }
                entry_indent = Some(indent);
            }
        }
        let Some(own) = sections.get(wanted) else { bail!("there is no section '{wanted}'") };
        let entries = sections.get("DEFAULT").into_iter().flatten().chain(own);
        Ok(entries
            .map(|(name, value)| (name.clone(), value.as_ref().map(|value| value.trim_end().to_owned())))
            .collect())
    }

    /// Replaces `%(key)s` and `%%`.
    fn interpolate(&self, mut raw: &str, section: &Section, depth: usize) -> Result<String> {
        let mut value = String::new();
        while let Some((before, after)) = raw.split_once('%') {
            value += before;
            if let Some(rest) = after.strip_prefix('%') {
                value.push('%');
                raw = rest;
                continue;
            }
            let Some((name, rest)) = after.strip_prefix('(').and_then(|reference| reference.split_once(")s")) else {
                return Err(Error::new("a value has a % that starts neither %% nor %(key)s")
                    .with_hint("set interpolation=false"));
            };
            let Some(Some(other)) = section.get(&self.key(name)).filter(|_| depth < DEEPEST_INTERPOLATION) else {
                bail!("%({name})s refers to a key that is missing, or to itself");
            };
            value += &self.interpolate(other, section, depth + 1)?;
            bounded_text(value.len())?;
            raw = rest;
        }
        Ok(value + raw)
    }
}
