//! A text as lines. Those that are not edited keep their bytes, and new ones end as the text's do.

use std::borrow::Cow;
use std::ops::Range;

use crate::Result;
use crate::pattern::Pattern;

pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Debug, Clone)]
pub struct Lines<'a> {
    /// A byte order mark stays at the start, and is no part of the first line.
    mark: &'static [u8],
    /// Each with its ending. Only the last may have none.
    lines: Vec<Cow<'a, [u8]>>,
    ending: &'static [u8],
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self::after(if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { b"" }, text)
    }

    /// Takes a byte order mark for a part of the first line, so that it can be edited.
    pub fn with_mark(text: &'a [u8]) -> Self {
        Self::after(b"", text)
    }

    fn after(mark: &'static [u8], text: &'a [u8]) -> Self {
        let (mut lines, mut rest) = (Vec::new(), &text[mark.len()..]);
        while !rest.is_empty() {
            let line;
            (line, rest) = rest.split_at(memchr::memchr(b'\n', rest).map_or(rest.len(), |end| end + 1));
            lines.push(Cow::Borrowed(line));
        }
        let crlf = lines.iter().filter(|line| line.ends_with(b"\r\n")).count();
        let ended = lines.len() - usize::from(lines.last().is_some_and(|line| !line.ends_with(b"\n")));
        Self { mark, ending: if crlf * 2 > ended { b"\r\n" } else { b"\n" }, lines }
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// A line, without its ending.
    pub fn get(&self, index: usize) -> Option<&[u8]> {
        self.lines.get(index).map(|line| bare(line))
    }

    /// Each line, without its ending.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &[u8]> + ExactSizeIterator {
        self.lines.iter().map(|line| bare(line))
    }

    /// The text as patterns should see it: with `\n` for every ending, and no byte order mark.
    pub fn plain(&self) -> Vec<u8> {
        let mut text = Vec::with_capacity(self.size());
        for line in &self.lines {
            text.extend_from_slice(bare(line));
            text.extend(line.ends_with(b"\n").then_some(b'\n'));
        }
        text
    }

    /// The numbers of the lines that hold a match.
    pub fn matching(&self, pattern: &Pattern) -> Result<Vec<usize>> {
        pattern.matching_lines(&self.plain())
    }

    /// Adds a line at the end.
    pub fn push(&mut self, line: &[u8]) {
        self.insert(self.len(), line);
    }

    pub fn insert(&mut self, index: usize, line: &[u8]) {
        self.splice(index..index, &[line]);
    }

    /// Replaces a line, but not its ending. A last line that has none gets one.
    pub fn set(&mut self, index: usize, line: &[u8]) {
        self.splice(index..index + 1, &[line]);
    }

    /// Puts `lines`, which have no endings, in the place of `range`. One that ends in `\r` gets CRLF.
    pub fn splice(&mut self, range: Range<usize>, lines: &[&[u8]]) {
        let replaced = self.lines[range.clone()].first().map(|line| &line[bare(line).len()..]);
        let ending = replaced.filter(|ending| !ending.is_empty()).unwrap_or(self.ending).to_vec();
        if !lines.is_empty()
            && let Some(previous) = self.lines[..range.start].last_mut()
            && !previous.ends_with(b"\n")
        {
            previous.to_mut().extend(&ending);
        }
        let ended = |line: &&[u8]| {
            let parts = line.split(|&byte| byte == b'\n');
            let ended = parts.flat_map(|part| [part, if part.ends_with(b"\r") { b"\n" } else { &ending[..] }]);
            Cow::Owned(ended.collect::<Vec<_>>().concat())
        };
        self.lines.splice(range, lines.iter().map(ended));
    }

    /// Removes the lines with these numbers, which are in ascending order.
    pub fn remove(&mut self, numbers: &[usize]) {
        let (mut doomed, mut index) = (numbers.iter().peekable(), 0);
        self.lines.retain(|_| {
            index += 1;
            doomed.next_if(|&&number| number + 1 == index).is_none()
        });
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut text = Vec::with_capacity(self.size());
        text.extend_from_slice(self.mark);
        self.lines.iter().for_each(|line| text.extend_from_slice(line));
        text
    }

    fn size(&self) -> usize {
        self.mark.len() + self.lines.iter().map(|line| line.len()).sum::<usize>()
    }
}

fn bare(line: &[u8]) -> &[u8] {
    match line {
        [text @ .., b'\r', b'\n'] | [text @ .., b'\n'] | text => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_lines_keep_their_bytes() {
        let mut lines = Lines::new(b"\xef\xbb\xbfa\r\n\xe9\r\nmixed\nlast");
        assert_eq!(lines.plain(), b"a\n\xe9\nmixed\nlast");
        lines.set(2, b"new");
        lines.push(b"one\ntwo");
        lines.insert(0, b"");
        lines.remove(&[1]);
        assert_eq!(lines.to_bytes(), b"\xef\xbb\xbf\r\n\xe9\r\nnew\nlast\r\none\r\ntwo\r\n");
    }
}
