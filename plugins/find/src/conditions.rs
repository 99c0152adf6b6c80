//! What a file must meet to be listed.

use playbox_sdk::files::{self, Encoding, Entry, Kind, Lines, Mode, Query, Reader, Window};
use playbox_sdk::pattern::Pattern;
use playbox_sdk::{Failure, Result, Value, clock, fail, json, path};

use crate::Search;
use crate::arguments::{Find, FindAgeStamp, FindFileType};

const SECONDS: [(char, i64); 5] = [('s', 1), ('m', 60), ('h', 3600), ('d', 86_400), ('w', 604_800)];
const BYTES: [(char, i64); 5] = [('b', 1), ('k', 1 << 10), ('m', 1 << 20), ('g', 1 << 30), ('t', 1 << 40)];

/// How much content is asked for in one round trip.
const BATCH: u64 = 32 << 20;

/// The largest file that can be read whole.
const LARGEST: u64 = 256 << 20;

pub struct Conditions<'a> {
    arguments: &'a Find,
    age: Option<i64>,
    size: Option<i64>,
    mode: Option<u32>,
}

impl<'a> Conditions<'a> {
    pub fn new(arguments: &'a Find) -> Result<Self> {
        let mode = match &arguments.mode {
            None | Some(Value::Bool(false)) => None,
            Some(empty) if [json!(""), json!([]), json!({})].contains(empty) => None,
            Some(Value::String(text)) => Some(Mode::parse("mode", text)?),
            // An unquoted 644 would find nothing, in silence.
            Some(other) => fail!(parameter: "mode", "argument 'mode' is not a string: quote it, got: {other}"),
        };
        Ok(Self {
            arguments,
            age: amount("age", arguments.age.as_deref(), &SECONDS)?,
            size: amount("size", arguments.size.as_deref(), &BYTES)?,
            mode: mode.map(|mode| mode.applied_to(0, false, files::umask)),
        })
    }

    pub fn select(&self, mut entries: Vec<Entry>, search: &mut Search) -> Result<Vec<Entry>> {
        let now = self.age.map_or(0, |_| clock::now().time.seconds);
        entries.retain(|entry| self.admits(entry, now));
        if !self.arguments.patterns.is_empty() {
            self.keep_by_name(&mut entries, "patterns", &self.arguments.patterns, true)?;
        }
        self.keep_by_name(&mut entries, "excludes", &self.arguments.excludes, false)?;
        match &self.arguments.contains {
            Some(contains) if self.arguments.file_type == FindFileType::File => {
                self.containing(entries, contains, search)
            }
            _ => Ok(entries),
        }
    }

    fn admits(&self, entry: &Entry, now: i64) -> bool {
        let Find { file_type, age_stamp, hidden, exact_mode, .. } = *self.arguments;
        let kind = match file_type {
            FindFileType::Any => entry.kind,
            FindFileType::Directory => Kind::Directory,
            FindFileType::File => Kind::File,
            FindFileType::Link => Kind::Symlink,
        };
        let stamp = match age_stamp {
            FindAgeStamp::Atime => entry.accessed,
            FindAgeStamp::Ctime => entry.status_changed,
            FindAgeStamp::Mtime => entry.modified,
        };
        let within = |bound: Option<i64>, value: i64| {
            bound.is_none_or(|bound| if bound < 0 { value <= -bound } else { value >= bound })
        };
        entry.kind == kind
            && (hidden || !path::name(&entry.path).starts_with('.'))
            && within(self.age, now - stamp.seconds)
            && (!entry.is_file() || within(self.size, entry.size as i64))
            && self.mode.is_none_or(|mode| if exact_mode { entry.mode == mode } else { entry.mode & mode != 0 })
    }

    /// Keeps the entries whose names match any of `patterns`, or else those that match none.
    fn keep_by_name(
        &self,
        entries: &mut Vec<Entry>,
        parameter: &'static str,
        patterns: &[String],
        wanted: bool,
    ) -> Result {
        if patterns.is_empty() {
            return Ok(());
        }
        let names: Vec<_> = entries.iter().map(|entry| path::name(&entry.path).to_owned()).collect();
        let mut matched = vec![false; names.len()];
        for text in patterns {
            let pattern =
                if self.arguments.use_regex { at_start(parameter, text)? } else { Pattern::wildcard(parameter, text) };
            matched.iter_mut().zip(pattern.matching(&names)?).for_each(|(any, this)| *any |= this);
        }
        let mut matched = matched.into_iter();
        entries.retain(|_| matched.next() == Some(wanted));
        Ok(())
    }

    /// A file that is not in the character set that the task named is skipped. With none named, any bytes will do.
    /// As in Ansible, it is noted under the folder that the task named.
    fn decode(&self, file: &str, content: Vec<u8>, search: &mut Search) -> Option<Vec<u8>> {
        let Some(name) = &self.arguments.encoding else { return Some(content) };
        let encoding = Encoding::of(name, &content);
        let reason = match encoding.decode(content) {
            Ok(text) if str::from_utf8(&text).is_ok() => return Some(text),
            // Only a character set that is not known fails on nothing.
            Err(failure) if encoding.decode(Vec::new()).is_err() => failure.message,
            _ => format!("Failed to decode the file '{file}' with encoding: {name}"),
        };
        let holds_it = |folder: &&String| match path::normalize(folder).as_str() {
            "." => !file.starts_with('/'),
            folder => path::below(folder, file).is_some(),
        };
        let folder = self.arguments.paths.iter().find(holds_it);
        search.skip(folder.map_or(file, String::as_str), reason);
        None
    }

    fn containing(&self, entries: Vec<Entry>, contains: &str, search: &mut Search) -> Result<Vec<Entry>> {
        let whole = self.arguments.read_whole_file;
        let pattern = if whole { Pattern::of("contains", contains) } else { at_start("contains", contains)? };
        let (mut found, mut rest) = (Vec::new(), entries.into_iter().peekable());
        while let Some(first) = rest.next() {
            if first.size > BATCH && self.arguments.encoding.is_none() {
                match holds(&first, &pattern, whole) {
                    Ok(true) => found.push(first),
                    Ok(false) => {}
                    Err(failure) if failure.parameter.is_some() => return Err(failure),
                    Err(failure) => search.skip(&first.path, failure.message),
                }
                continue;
            }
            let (mut size, mut batch) = (first.size, vec![first]);
            while let Some(entry) = rest.next_if(|entry| size + entry.size <= BATCH) {
                size += entry.size;
                batch.push(entry);
            }
            let queries: Vec<_> = batch.iter().map(|entry| Query::new(&entry.path).content()).collect();
            for (entry, answer) in batch.into_iter().zip(files::inspect_all(&queries)) {
                match answer.map(|entry| entry.and_then(|entry| entry.content).unwrap_or_default()) {
                    Ok(content) => {
                        let Some(content) = self.decode(&entry.path, content, search) else { continue };
                        if is_in(&content, &pattern, whole)? {
                            found.push(entry);
                        }
                    }
                    Err(failure) => search.skip(&entry.path, failure.message),
                }
            }
        }
        Ok(found)
    }
}

/// Whether the text, or unless `whole` one of its lines, holds a match.
fn is_in(content: &[u8], pattern: &Pattern, whole: bool) -> Result<bool> {
    let text = Lines::new(content).plain();
    if whole { pattern.is_found(&text) } else { Ok(!pattern.matching_lines(&text)?.is_empty()) }
}

/// The same of a large file. It is read whole only if a match may be longer than a window.
fn holds(entry: &Entry, pattern: &Pattern, whole: bool) -> Result<bool> {
    let (file, mut offset) = (Reader::open(&entry.path)?, 0);
    let (mut is_sure, mut starts_a_line) = (!whole, true);
    loop {
        let window = Window::read(&file, offset)?;
        let own = window.own();
        let ends_a_line = window.is_last || own.ends_with(b"\n");
        let after = |newline: Option<usize>| newline.map(|index| index + 1);
        let first = if starts_a_line { Some(0) } else { after(own.iter().position(|byte| *byte == b'\n')) };
        let end = if ends_a_line { Some(own.len()) } else { after(own.iter().rposition(|byte| *byte == b'\n')) };
        let found = match first.zip(end) {
            _ if whole => window.find(pattern)?.is_some(),
            Some((first, end)) => is_in(&own[first..end], pattern, false)?,
            None => false,
        };
        (is_sure, starts_a_line) = (is_sure && ends_a_line, ends_a_line);
        if found || window.is_last && is_sure {
            return Ok(found);
        } else if window.is_last {
            break;
        }
        offset = window.next_offset();
    }
    if entry.size > LARGEST {
        return Err("it has no match of up to 1 MiB, and a file past 256 MiB is not searched for a longer one".into());
    }
    is_in(&files::read(&entry.path)?.unwrap_or_default(), pattern, whole)
}

/// Reads a whole number that may end in one of `units`.
fn amount(parameter: &str, text: Option<&str>, units: &[(char, i64)]) -> Result<Option<i64>> {
    let Some(text) = text.map(str::to_ascii_lowercase) else { return Ok(None) };
    let united = units.iter().find_map(|&(unit, factor)| Some((text.strip_suffix(unit)?, factor)));
    let (digits, factor) = united.unwrap_or((&text, 1));
    let amount =
        digits.parse::<i64>().ok().and_then(|number| number.checked_mul(factor)).filter(|&amount| amount != i64::MIN);
    let units = String::from_iter(units.iter().map(|(unit, _)| unit));
    amount.map(Some).ok_or_else(|| {
        Failure::of(
            parameter,
            format!("{parameter} must be a whole number with one of the units `{units}` or none, got: {text}"),
        )
    })
}

/// The pattern is first tried as written, so that an error's position counts in the user's own text.
fn at_start(parameter: &'static str, source: &str) -> Result<Pattern> {
    Pattern::of(parameter, source).is_found(b"")?;
    Ok(Pattern::at_start(parameter, source))
}
