//! The lines of `fstab`, and of the kernel's table of mounts.

use playbox_sdk::files::Lines;
use playbox_sdk::spelling;

/// The source, mount point, type, options, dump and pass.
pub type Fields = [String; 6];

fn escape(field: &str) -> String {
    let spell = |character: char| match character {
        '\\' | ' ' | '\t' | '\n' | '&' => format!("\\{:03o}", u32::from(character)),
        _ => character.to_string(),
    };
    field.chars().map(spell).collect()
}

pub fn unescape(field: &str) -> String {
    let mut pieces = field.split('\\');
    let mut bytes = spelling::bytes(pieces.next().unwrap_or_default()).into_owned();
    for piece in pieces {
        let code = piece.get(..3).and_then(|digits| u8::from_str_radix(digits, 8).ok());
        bytes.push(code.unwrap_or(b'\\'));
        bytes.extend(&*spelling::bytes(if code.is_some() { &piece[3..] } else { piece }));
    }
    spelling::into_text(bytes)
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
            let line = spelling::text(line);
            let mut words = line.split_ascii_whitespace().take_while(|word| !word.starts_with('#')).map(unescape);
            let fields =
                ["", "", "", "defaults", "0", "0"].map(|default| words.next().unwrap_or_else(|| default.to_owned()));
            let same_source = self.source.as_ref().is_none_or(|source| *source == fields[0]);
            (fields[1] == self.path && same_source).then_some((number, fields))
        };
        lines.iter().enumerate().filter_map(parse).collect()
    }

    pub fn options(&self, lines: &Lines) -> Option<String> {
        self.find(lines).pop().map(|(_, [_, _, _, options, ..])| options)
    }

    pub fn set(&self, lines: &mut Lines, wanted: &Fields) {
        let text = wanted.each_ref().map(|field| escape(field)).join(" ");
        let found = self.find(lines);
        if found.is_empty() {
            lines.push(&spelling::bytes(&text));
        }
        for (number, _) in found.iter().filter(|(_, fields)| fields != wanted) {
            let old = lines.get(*number).unwrap_or_default();
            let comment = old.windows(2).position(|pair| pair[0].is_ascii_whitespace() && pair[1] == b'#');
            let line = [&spelling::bytes(&text), &old[comment.unwrap_or(old.len())..]].concat();
            lines.set(*number, &line);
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
