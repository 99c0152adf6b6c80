//! Editing one option in one section.

use std::ops::Range;

use playbox_sdk::files::Lines;
use playbox_sdk::spelling;

use crate::arguments::IniFile;

/// A line that sets an option, or would if it were not commented out.
pub struct Setting {
    active: bool,
    /// There is no `=`.
    bare: bool,
    pub value: String,
}

impl Setting {
    pub fn read(line: &[u8], option: &str) -> Option<Self> {
        let line = line.trim_ascii_start();
        let active = !matches!(line, [b'#' | b';', ..]);
        let rest =
            line[usize::from(!active)..].trim_ascii_start().strip_prefix(&*spelling::bytes(option))?.trim_ascii_start();
        let value = if rest.is_empty() { rest } else { rest.strip_prefix(b"=")?.trim_ascii_start() };
        Some(Self { active, bare: rest.is_empty(), value: spelling::text(value).into_owned() })
    }
}

pub struct Section<'a, 'text> {
    pub lines: &'a mut Lines<'text>,
    pub range: Range<usize>,
    pub arguments: &'a IniFile,
    pub option: &'a str,
}

impl Section<'_, '_> {
    /// Gives each value a line: the one that has it, or else one with another value, or else a new one.
    pub fn ensure(mut self, mut values: Vec<&str>) -> &'static str {
        let IniFile { allow_no_value, exclusive, modify_inactive_option, .. } = *self.arguments;
        let is_bare = values.is_empty();
        let mut needs_bare = is_bare;
        let mut others = Vec::new();
        for (index, setting) in self.settings(modify_inactive_option) {
            if let Some(position) = values.iter().position(|value| *value == setting.value) {
                let value = values.remove(position);
                self.rewrite(index, &setting, Some(value).filter(|value| !(value.is_empty() && allow_no_value)));
            } else if std::mem::take(&mut needs_bare) {
                self.rewrite(index, &setting, None);
            } else if setting.active || !(setting.bare || allow_no_value) {
                // A comment that only names the option is a heading, and not one of its values.
                others.push((index, setting));
            }
        }
        if exclusive && !is_bare {
            let reused = others.len().min(values.len());
            for ((index, setting), value) in others.drain(..reused).zip(values.drain(..reused)) {
                self.rewrite(index, &setting, Some(value));
            }
            self.lines.remove(&Vec::from_iter(others.iter().map(|(index, _)| *index)));
            self.range.end -= others.len();
        }

        let mut added: Vec<_> = values.iter().map(|value| self.arguments.assignment(self.option, value)).collect();
        added.extend(needs_bare.then(|| self.option.to_owned()));
        let is_content = |index: &usize| {
            !matches!(self.lines.get(*index).map(<[u8]>::trim_ascii_start), Some([] | [b'#' | b';', ..]))
        };
        let place = self.range.clone().rfind(is_content).map_or(self.range.start, |index| index + 1);
        let added: Vec<_> = added.into_iter().map(spelling::into_bytes).collect();
        self.lines.splice(place..place, &Vec::from_iter(added.iter().map(Vec::as_slice)));
        if added.is_empty() { "option changed" } else { "option added" }
    }

    pub fn remove(self, values: &[&str]) -> &'static str {
        let doomed = |setting: &Setting| self.arguments.exclusive || values.iter().any(|value| *value == setting.value);
        let numbers: Vec<_> =
            self.settings(false).into_iter().filter(|(_, setting)| doomed(setting)).map(|(index, _)| index).collect();
        self.lines.remove(&numbers);
        "option changed"
    }

    fn settings(&self, inactive: bool) -> Vec<(usize, Setting)> {
        let settings =
            self.range.clone().filter_map(|index| Some((index, Setting::read(self.lines.get(index)?, self.option)?)));
        settings.filter(|(_, setting)| setting.active || inactive).collect()
    }

    fn rewrite(&mut self, index: usize, old: &Setting, value: Option<&str>) {
        // The further lines of a value are in the file as lines of their own.
        let first = value.and_then(|value| value.lines().next()).unwrap_or_default();
        if !(self.arguments.ignore_spaces && old.active && old.value == first) {
            let line =
                value.map_or_else(|| self.option.to_owned(), |value| self.arguments.assignment(self.option, value));
            self.lines.set(index, &spelling::bytes(&line));
        }
    }
}
