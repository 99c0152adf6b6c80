//! Bytes presented to the matcher as text, and the way back from its offsets.

use std::borrow::Cow;
use std::sync::{LazyLock, OnceLock};

use fancy_regex::Regex;

/// A byte that is not text stands as its spelling, so a pattern can name it as any other text does.
pub(crate) use playbox_spelling::escape as stand_in;

const STAND_IN_WIDTH: usize = 4;

/// Consecutive bytes that were replaced by stand-ins.
struct Run {
    text_start: usize,
    byte_start: usize,
    length: usize,
}

pub(crate) struct Subject<'a> {
    pub text: Cow<'a, str>,
    runs: Vec<Run>,
    has_disputed_letters: OnceLock<bool>,
}

impl<'a> Subject<'a> {
    pub fn new(bytes: &'a [u8], bytewise: bool) -> Self {
        if let Ok(text) = str::from_utf8(bytes)
            && (!bytewise || text.is_ascii())
        {
            return Self { text: Cow::Borrowed(text), runs: Vec::new(), has_disputed_letters: OnceLock::new() };
        }
        let mut text = String::with_capacity(bytes.len());
        let mut runs: Vec<Run> = Vec::new();
        let mut push = |text: &mut String, offset: usize| {
            match runs.last_mut() {
                Some(run) if run.byte_start + run.length == offset => run.length += 1,
                _ => runs.push(Run { text_start: text.len(), byte_start: offset, length: 1 }),
            }
            text.push(stand_in(bytes[offset]));
        };
        if bytewise {
            for (offset, &byte) in bytes.iter().enumerate() {
                if byte.is_ascii() { text.push(char::from(byte)) } else { push(&mut text, offset) }
            }
        } else {
            let mut offset = 0;
            for chunk in bytes.utf8_chunks() {
                text.push_str(chunk.valid());
                offset += chunk.valid().len();
                for _ in chunk.invalid() {
                    push(&mut text, offset);
                    offset += 1;
                }
            }
        }
        Self { text: Cow::Owned(text), runs, has_disputed_letters: OnceLock::new() }
    }

    /// Whether Python and the matcher would find words to end at different places.
    pub fn has_disputed_letters(&self) -> bool {
        static DISPUTED: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"[\w~~[\p{L}\p{N}_]]").ok());
        let is_found = |class: &Regex| class.is_match(&*self.text).unwrap_or(true);
        *self.has_disputed_letters.get_or_init(|| !self.text.is_ascii() && DISPUTED.as_ref().is_none_or(is_found))
    }

    pub fn byte_offset(&self, text_offset: usize) -> usize {
        let Some(run) = self.runs[..self.runs.partition_point(|run| run.text_start <= text_offset)].last() else {
            return text_offset;
        };
        let distance = text_offset - run.text_start;
        let passed = run.length.min(distance / STAND_IN_WIDTH);
        run.byte_start + distance - passed * (STAND_IN_WIDTH - 1)
    }
}
