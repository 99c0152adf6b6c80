//! Splits `key=value` and free-form argument text the way Ansible does.

/// The argument that holds free-form text.
pub const RAW_PARAMS: &str = "_raw_params";

/// The only keys that are taken out of a command line.
const COMMAND_OPTIONS: [&str; 8] =
    ["creates", "removes", "chdir", "executable", "warn", "stdin", "stdin_add_newline", "strip_empty_ends"];

const JINJA_DELIMITERS: [(&str, &str); 3] = [("{{", "}}"), ("{%", "%}"), ("{#", "#}")];

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SplitError {
    #[error("the arguments have a quote or a Jinja block that is never closed")]
    Unbalanced,
    #[error("the escape `\\{0}` is not supported in `key=value` arguments")]
    Escape(String),
}

/// The `key=value` pairs of `text` in order, and then any other words under [`RAW_PARAMS`].
///
/// In a command line (`command`, `shell`, `raw`, `script`) only a few keys, such as `chdir`, are
/// pairs, and `a=b` is part of the command.
pub fn split_key_values(text: &str, is_command_line: bool) -> Result<Vec<(String, String)>, SplitError> {
    let mut pairs = Vec::new();
    let mut free_form: Option<String> = None;
    for word in words(text)? {
        let (decoded, unsupported) = decode_escapes(&word);
        let equals = decoded.match_indices('=').map(|(at, _)| at).find(|&at| at > 0 && !decoded[..at].ends_with('\\'));
        let kept = match equals.map(|at| (&decoded[..at], &decoded[at + 1..])) {
            Some((key, value)) if !is_command_line || COMMAND_OPTIONS.contains(&key) => {
                if let Some(escape) = unsupported {
                    return Err(SplitError::Escape(escape));
                }
                pairs.push((key.trim().to_owned(), unquote(value.trim()).to_owned()));
                continue;
            }
            // Quirk: a word whose every `=` is escaped keeps its other escapes decoded too.
            None if decoded.contains('=') => decoded.replace("\\=", "="),
            _ => word,
        };
        let line = free_form.get_or_insert_default();
        if !line.is_empty() && !line.ends_with('\n') {
            line.push(' ');
        }
        line.push_str(&kept);
    }
    pairs.extend(free_form.map(|line| (RAW_PARAMS.to_owned(), line)));
    Ok(pairs)
}

/// The module and the arguments of `action: module arguments`.
pub fn split_action(text: &str) -> Result<(String, String), SplitError> {
    let words = words(text)?;
    let (module, arguments) = words.split_first().map_or(("", &[][..]), |(first, rest)| (first.trim(), rest));
    Ok((module.to_owned(), arguments.join(" ")))
}

/// What is open at a point of the text, and so keeps a space from ending a word.
#[derive(Default)]
struct Nesting {
    quote: Option<char>,
    jinja: [usize; 3],
}

impl Nesting {
    fn is_open(&self) -> bool {
        self.quote.is_some() || self.jinja != [0; 3]
    }

    fn pass(&mut self, piece: &str) {
        let mut previous = ' ';
        for character in piece.chars() {
            if matches!(character, '"' | '\'') && previous != '\\' {
                self.quote = match self.quote {
                    None => Some(character),
                    open => open.filter(|&open| open != character),
                };
            }
            previous = character;
        }
        // Jinja's delimiters count inside quotes as well.
        for (depth, (open, close)) in self.jinja.iter_mut().zip(JINJA_DELIMITERS) {
            *depth = (*depth + piece.matches(open).count()).saturating_sub(piece.matches(close).count());
        }
    }
}

/// Splits at spaces and line ends. Each word keeps the further spaces and the line ends after it,
/// so that free-form text can be put together again. One space at the start of a line is lost.
fn words(text: &str) -> Result<Vec<String>, SplitError> {
    fn append(words: &mut Vec<String>, text: &str) {
        match words.last_mut() {
            Some(word) => word.push_str(text),
            None => words.push(text.to_owned()),
        }
    }

    let mut words = Vec::new();
    let mut nesting = Nesting::default();
    let mut lines = text.split('\n').peekable();
    while let Some(line) = lines.next() {
        let mut is_continued = false;
        for (index, piece) in line.split(' ').enumerate() {
            if piece == "\\" && nesting.quote.is_none() {
                is_continued = true;
            } else if nesting.is_open() || piece.is_empty() {
                if index > 0 {
                    append(&mut words, " ");
                }
                if !piece.is_empty() {
                    append(&mut words, piece);
                }
            } else {
                words.push(piece.to_owned());
            }
            nesting.pass(piece);
        }
        if lines.peek().is_some() && !is_continued {
            append(&mut words, "\n");
        }
    }
    if nesting.is_open() { Err(SplitError::Unbalanced) } else { Ok(words) }
}

/// Decodes Python's string escapes, but not the octal ones. Also returns the first one that
/// Python would decode and we cannot: a character by its name, or a lone surrogate.
fn decode_escapes(word: &str) -> (String, Option<String>) {
    let mut decoded = String::with_capacity(word.len());
    let mut unsupported = None;
    let mut rest = word;
    while let Some((before, escape)) = rest.split_once('\\') {
        decoded.push_str(before);
        let (character, length) = match escape.chars().next() {
            Some(same @ ('\\' | '\'' | '"')) => (Some(same), 1),
            Some('a') => (Some('\x07'), 1),
            Some('b') => (Some('\x08'), 1),
            Some('f') => (Some('\x0c'), 1),
            Some('n') => (Some('\n'), 1),
            Some('r') => (Some('\r'), 1),
            Some('t') => (Some('\t'), 1),
            Some('v') => (Some('\x0b'), 1),
            Some('x') => by_number(escape, 2),
            Some('u') => by_number(escape, 4),
            Some('U') => by_number(escape, 8),
            Some('N') if escape.starts_with("N{") => (None, 2),
            _ => (None, 0),
        };
        match character {
            Some(character) => decoded.push(character),
            None => {
                decoded.extend(["\\", &escape[..length]]);
                unsupported = unsupported.or((length > 0).then(|| escape[..length].to_owned()));
            }
        }
        rest = &escape[length..];
    }
    decoded.push_str(rest);
    (decoded, unsupported)
}

/// The character that the hexadecimal digits after an escape's letter name, and the escape's length.
fn by_number(escape: &str, digits: usize) -> (Option<char>, usize) {
    match escape.get(1..=digits).filter(|number| number.bytes().all(|digit| digit.is_ascii_hexdigit())) {
        Some(number) => (u32::from_str_radix(number, 16).ok().and_then(char::from_u32), digits + 1),
        None => (None, 0),
    }
}

fn unquote(value: &str) -> &str {
    let within = |quote| value.strip_prefix(quote)?.strip_suffix(quote).filter(|inner| !inner.ends_with('\\'));
    within('"').or_else(|| within('\'')).unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str, is_command_line: bool) -> String {
        let pairs = split_key_values(text, is_command_line).unwrap();
        pairs.iter().map(|(key, value)| format!("{key}<{value}>")).collect()
    }

    fn random_text(random: &mut fastrand::Rng, pieces: &[&str]) -> String {
        (0..random.usize(1..12)).map(|_| pieces[random.usize(..pieces.len())]).collect()
    }

    #[test]
    fn pairs_are_split_as_ansible_splits_them() {
        for (text, expected) in [
            (r#"a=b c="d e" f"#, "a<b>c<d e>_raw_params<f>"),
            (r#"a="b\"c" d=x"y z"w"#, r#"a<b"c>d<x"y z"w>"#),
            (r#"a={{ x | f("a b") }} b={# c d #}"#, r#"a<{{ x | f("a b") }}>b<{# c d #}>"#),
            ("b={% if x %} y {% endif %}", "b<{% if x %}>_raw_params<y {% endif %}>"),
            (r"a=b\nc\x41\u00e9\q x\ny", "a<b\ncAé\\q>_raw_params<x\\ny>"),
            (r"a\=b =c d=", "d<>_raw_params<a=b =c>"),
            ("a=b\tc=d", "a<b\tc=d>"),
            ("a=1\nb=\"x\n y\"\n", "a<1>b<x\n y>"),
        ] {
            assert_eq!(shown(text, false), expected, "{text:?}");
        }
    }

    #[test]
    fn a_command_line_gives_up_only_its_options() {
        for (text, expected) in [
            ("make  A=1 chdir=/src creates='a b'", "chdir</src>creates<a b>_raw_params<make  A=1>"),
            ("echo a \\\n b", "_raw_params<echo a b>"),
            ("if a\n  then b\n c\n", "_raw_params<if a\n  then b\nc\n>"),
            (r"printf 'a=\n\N{x}'", r"_raw_params<printf 'a=\n\N{x}'>"),
        ] {
            assert_eq!(shown(text, true), expected, "{text:?}");
        }
    }

    #[test]
    fn what_is_left_open_is_refused() {
        for text in ["a=\"b", "echo it's", "a={{ b", r#"a="b\\" c"#, "a='{%'"] {
            assert_eq!(split_key_values(text, false), Err(SplitError::Unbalanced), "{text:?}");
        }
    }

    #[test]
    fn quoted_values_come_back_whole() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let value = random_text(&mut random, &["a", " ", "  ", "=", "'", "\n", "é", "{{ x }}", "b=c"]);
            assert_eq!(shown(&format!("k=\"{value}\" next=1"), false), format!("k<{value}>next<1>"));
        }
    }

    #[test]
    fn a_one_line_command_is_unchanged() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..2000 {
            let line = format!("x{}", random_text(&mut random, &["a", " ", "b=c", "'d  e'", "{{ f }}", "é", "|"]));
            assert_eq!(shown(&line, true), format!("_raw_params<{line}>"));
        }
    }

    #[test]
    fn any_text_is_split_or_refused() {
        let mut random = fastrand::Rng::with_seed(3);
        let pieces = ["a", " ", "=", "\\", "\"", "'", "\n", "{{", "}}", "{%", "x", "u", "N{", "é", "d800"];
        for _ in 0..5000 {
            let text = random_text(&mut random, &pieces);
            for (key, value) in split_key_values(&text, random.bool()).unwrap_or_default() {
                assert!(value.len() <= text.len(), "{text:?} gave {key}={value:?}");
            }
        }
    }
}
