//! Breaking text into lines: `wordwrap`, by the rules of Python's `textwrap`, and `pprint`.

use playbox_value::{Args, Result, Value, bail};

use crate::jinja::support::{bounded_text, count_or, flag, simple, string, string_or};
use crate::jinja::{Library, Scope, splitlines};

pub fn register(library: &mut Library) {
    library.filter("wordwrap", wordwrap);
    // Ansible's own list and dictionary types are unknown to `pprint`, which leaves them on one line.
    simple(library, "pprint", |input| Ok(input.as_str().map_or_else(|| input.repr(), pretty_string)));
}

struct Wrapper {
    width: usize,
    break_long_words: bool,
    break_on_hyphens: bool,
}

fn wordwrap(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [width, long_words, separator, hyphens] =
        args.bind(["width", "break_long_words", "wrapstring", "break_on_hyphens"])?;
    let wrapper = Wrapper {
        width: count_or(width, 79)?,
        break_long_words: flag(long_words, true),
        break_on_hyphens: flag(hyphens, true),
    };
    if wrapper.width == 0 {
        bail!("the width must be positive");
    }
    let (text, separator) = (string(input)?, string_or(separator, "\n")?);
    bounded_text(separator.len().saturating_mul(text.len() / wrapper.width))?;
    let wrap = |line: &str| wrapper.wrap(&line.chars().collect::<Vec<_>>()).join(separator);
    Ok(splitlines(text).into_iter().map(wrap).collect::<Vec<_>>().join(separator).into())
}

impl Wrapper {
    fn wrap(&self, text: &[char]) -> Vec<String> {
        let is_blank = |chunk: &&[char]| chunk.iter().all(|character| character.is_whitespace());
        let mut chunks = self.chunks(text);
        chunks.reverse();
        let mut lines = Vec::new();
        while !chunks.is_empty() {
            chunks.pop_if(|chunk| !lines.is_empty() && is_blank(chunk));
            let (mut line, mut room) = (Vec::new(), self.width);
            while let Some(chunk) = chunks.pop_if(|chunk| chunk.len() <= room) {
                room -= chunk.len();
                line.push(chunk);
            }
            match chunks.last_mut().filter(|chunk| chunk.len() > self.width) {
                Some(_) if room == 0 => {}
                Some(chunk) if self.break_long_words => {
                    let (head, tail) = chunk.split_at(self.cut(&chunk[..room]));
                    line.push(head);
                    *chunk = tail;
                }
                Some(_) if line.is_empty() => line.extend(chunks.pop()),
                _ => {}
            }
            line.pop_if(|chunk| is_blank(chunk));
            if !line.is_empty() {
                lines.push(line.concat().into_iter().collect());
            }
        }
        lines
    }

    /// How much to keep of the part of a long word that fits.
    fn cut(&self, fitting: &[char]) -> usize {
        let hyphen = fitting.iter().rposition(|&character| character == '-').filter(|_| self.break_on_hyphens);
        hyphen.filter(|&at| fitting[..at].iter().any(|&character| character != '-')).map_or(fitting.len(), |at| at + 1)
    }

    /// Runs of spaces, and words split after their hyphens and around their dashes.
    fn chunks<'a>(&self, text: &'a [char]) -> Vec<&'a [char]> {
        let at = |index: usize, back: usize| {
            index.checked_sub(back).and_then(|index| text.get(index)).copied().unwrap_or(' ')
        };
        let is_word = |character: char| character.is_alphanumeric() || character == '_';
        let is_letter = |character: char| is_word(character) && !character.is_ascii_digit();
        let dash_end = |start: usize| {
            let follows_word = is_word(at(start, 1)) || "!\"'&.,?".contains(at(start, 1));
            let length = text[start..].iter().take_while(|&&character| follows_word && character == '-').count();
            (length >= 2 && is_word(at(start + length, 0))).then_some(start + length)
        };
        let follows_hyphen = |end: usize| {
            at(end, 1) == '-'
                && is_letter(at(end, 2))
                && (is_letter(at(end, 3)) || at(end, 3) == '-' && is_letter(at(end, 4)))
                && is_letter(at(end, 0))
                && is_letter(at(end + 1 + usize::from(at(end + 1, 0) == '-'), 0))
        };
        let (mut chunks, mut start) = (Vec::new(), 0);
        while start < text.len() {
            let is_space = |index: usize| matches!(text[index], ' ' | '\t');
            let splits = |&end: &usize| {
                is_space(end) != is_space(start)
                    || self.break_on_hyphens && (end > start + 1 && follows_hyphen(end) || dash_end(end).is_some())
            };
            let dash = dash_end(start).filter(|_| self.break_on_hyphens);
            let end = dash.or_else(|| (start + 1..text.len()).find(splits)).unwrap_or(text.len());
            chunks.push(&text[start..end]);
            start = end;
        }
        chunks
    }
}

/// A long string as adjacent literals in brackets, broken at line ends and then after spaces.
fn pretty_string(text: &str) -> String {
    const WIDTH: usize = 80;
    let literal = |text: &str| Value::from(text).repr();
    let width = |text: &str| literal(text).chars().count();
    if width(text) <= WIDTH {
        return literal(text);
    }
    let (mut pieces, mut start, mut end) = (Vec::new(), 0, 0);
    for line in text.split_inclusive('\n') {
        let mut rest = line;
        while !rest.is_empty() {
            let next = rest.trim_start_matches(|character: char| !character.is_whitespace()).trim_start();
            let word_end = end + rest.len() - next.len();
            // The brackets take a column before each piece and one after the last.
            if end > start && width(&text[start..word_end]) > WIDTH - 1 - usize::from(word_end == text.len()) {
                pieces.push(literal(&text[start..end]));
                start = end;
            }
            (rest, end) = (next, word_end);
        }
        pieces.push(literal(&text[start..end]));
        start = end;
    }
    if pieces.len() == 1 { literal(text) } else { format!("({})", pieces.join("\n ")) }
}
