//! The lines of `fstab`, and of the kernel's table of mounts.

use playbox_sdk::files::Lines;

/// The source, mount point, type, options, dump and pass.
pub type Fields = [String; 6];

fn escape(field: &str) -> String {
    let spell = |character: char| match character {
        '\\' | ' ' | '\t' | '\n' | '&' => format!("\\{:03o}", u32::from(character)),
        _ => character.to_string(),
    };
    field.chars().map(spell).collect()
}

fn unescape(field: &str) -> String {
    let mut pieces = field.split('\\');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.get(..3).and_then(|digits| u8::from_str_radix(digits, 8).ok()).filter(u8::is_ascii) {
            Some(code) => text.extend([char::from(code).encode_utf8(&mut [0; 4]), &piece[3..]]),
            None => text.extend(["\\", piece]),
        }
    }
    text
}

/// What `fstab` should say of one mount point.
pub struct Line {
    pub path: String,
    /// Lines for swap all have `none` for a mount point, so there this tells them apart.
    pub source: Option<String>,
}

impl Line {
    fn find(&self, lines: &Lines) -> Vec<(usize, Fields)> {
        let parse = |(number, line): (usize, &[u8])| {
            let line = String::from_utf8_lossy(line);
            let mut words = line.split_whitespace().take_while(|word| !word.starts_with('#')).map(unescape);
            let fields =
                ["", "", "", "defaults", "0", "0"].map(|default| words.next().unwrap_or_else(|| default.to_owned()));
            let same_source = self.source.as_ref().is_none_or(|source| *source == fields[0]);
            (fields[1] == self.path && same_source).then_some((number, fields))
        };
        lines.iter().enumerate().filter_map(parse).collect()
    }

    pub fn set(&self, lines: &mut Lines, wanted: &Fields) {
        let text = wanted.each_ref().map(|field| escape(field)).join(" ");
        let found = self.find(lines);
        if found.is_empty() {
            lines.push(text.as_bytes());
        }
        for (number, _) in found.iter().filter(|(_, fields)| fields != wanted) {
            lines.set(*number, text.as_bytes());
        }
    }

    pub fn remove(&self, lines: &mut Lines) {
        let numbers: Vec<_> = self.find(lines).into_iter().map(|(number, _)| number).collect();
        lines.remove(&numbers);
    }
}

/// The source of what is mounted uppermost at `path`, by the text of `mountinfo`.
pub fn mounted_source(mounts: &str, path: &str) -> Option<String> {
    mounts.lines().rev().find_map(|line| {
        let (mount, system) = line.split_once(" - ")?;
        (unescape(mount.split(' ').nth(4)?) == path).then(|| unescape(system.split(' ').nth(1).unwrap_or_default()))
    })
}
