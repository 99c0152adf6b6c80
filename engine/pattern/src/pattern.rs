//! A compiled pattern and the searches of Python's `re`.

mod template;

use std::ops::Range;
use std::sync::OnceLock;

use fancy_regex::{CompileError, Regex, RegexBuilder, RegexInput};

pub use self::template::Template;
use crate::subject::Subject;
use crate::translate::{Peculiarities, Translation, translate};
use crate::{Error, Flags, Result};

/// Backtracking steps allowed in one search, by the subject's greatest length. Moving on to the next
/// start counts as a step, so long subjects need more.
const BACKTRACK_LIMITS: [(usize, usize); 3] =
    [(64 << 10, 10_000_000), (4 << 20, 200_000_000), (usize::MAX, 2_000_000_000)];
const AUTOMATON_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Goal {
    Any,
    ToTheEnd,
    NotEmpty,
}

/// `None` is a matcher that can never match.
type Matcher = OnceLock<Result<Option<Box<Regex>>>>;

#[derive(Debug)]
pub struct Pattern {
    source: Box<str>,
    pub(crate) flags: Flags,
    translation: Translation,
    /// Built on first use: by goal, by the subject's peculiarities, and by limit.
    matchers: [[[Matcher; BACKTRACK_LIMITS.len()]; 4]; 3],
}

/// Where a pattern and its groups matched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Match {
    whole: Range<usize>,
    groups: Vec<Option<Range<usize>>>,
}

impl Match {
    pub fn span(&self) -> Range<usize> {
        self.whole.clone()
    }

    /// Group 0 is the whole match. A group that took no part, or does not exist, is `None`.
    pub fn group(&self, index: usize) -> Option<Range<usize>> {
        match index.checked_sub(1) {
            None => Some(self.span()),
            Some(index) => self.groups.get(index)?.clone(),
        }
    }

    /// The spans of group 0 and of every other group.
    pub fn spans(&self) -> impl Iterator<Item = Option<Range<usize>>> + '_ {
        (0..=self.groups.len()).map(|index| self.group(index))
    }

    /// The part of `subject` that a group matched.
    pub fn text<'a>(&self, index: usize, subject: &'a str) -> Option<&'a str> {
        subject.get(self.group(index)?)
    }

    fn in_bytes_of(mut self, subject: &Subject) -> Self {
        for span in self.groups.iter_mut().flatten().chain([&mut self.whole]) {
            *span = subject.byte_offset(span.start)..subject.byte_offset(span.end);
        }
        self
    }
}

impl Pattern {
    pub(crate) fn new(source: &str, flags: Flags) -> Result<Self> {
        let translation = translate(source, flags, Peculiarities::default())?;
        let pattern = Self { source: source.into(), flags, translation, matchers: Default::default() };
        pattern.matcher(Goal::Any, &Subject::new(b"", false))?;
        Ok(pattern)
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// The number of groups, not counting the whole match.
    pub fn group_count(&self) -> usize {
        self.translation.group_count
    }

    /// The named groups with their numbers, in order.
    pub fn group_names(&self) -> &[(String, usize)] {
        &self.translation.names
    }

    pub fn group_index(&self, name: &str) -> Option<usize> {
        self.translation.group_index(name)
    }

    /// Whether `search` would find something; faster than it.
    pub fn is_found(&self, subject: impl AsRef<[u8]>) -> Result<bool> {
        let subject = Subject::new(subject.as_ref(), self.flags.bytes);
        let Some(matcher) = self.matcher(Goal::Any, &subject)? else { return Ok(false) };
        matcher.is_match(&*subject.text).map_err(|_| Error::TooMuchBacktracking)
    }

    /// `re.search`.
    pub fn search(&self, subject: impl AsRef<[u8]>) -> Result<Option<Match>> {
        self.first(subject.as_ref(), Goal::Any, false)
    }

    /// `re.match`.
    pub fn match_start(&self, subject: impl AsRef<[u8]>) -> Result<Option<Match>> {
        self.first(subject.as_ref(), Goal::Any, true)
    }

    /// `re.fullmatch`.
    pub fn match_whole(&self, subject: impl AsRef<[u8]>) -> Result<Option<Match>> {
        self.first(subject.as_ref(), Goal::ToTheEnd, true)
    }

    /// `re.finditer`.
    pub fn matches<'a>(&'a self, subject: &'a (impl AsRef<[u8]> + ?Sized)) -> Matches<'a> {
        let subject = Subject::new(subject.as_ref(), self.flags.bytes);
        Matches { pattern: self, subject, position: Some(0), after_empty: false }
    }

    /// Reads a replacement with `\1` and `\g<name>` in it.
    pub fn template(&self, replacement: impl AsRef<[u8]>) -> Result<Template> {
        Template::parse(replacement.as_ref(), self)
    }

    /// `re.subn`: the new text and the number of replacements. A `count` of 0 replaces every match.
    pub fn substitute(&self, subject: &str, replacement: &str, count: usize) -> Result<(String, usize)> {
        let (bytes, replaced) = self.substitute_bytes(subject.as_bytes(), replacement.as_bytes(), count)?;
        let text = String::from_utf8(bytes).map_err(|_| Error::Replacement("the result is not UTF-8".into()))?;
        Ok((text, replaced))
    }

    pub fn substitute_bytes(&self, subject: &[u8], replacement: &[u8], count: usize) -> Result<(Vec<u8>, usize)> {
        let template = self.template(replacement)?;
        let mut output = Vec::with_capacity(subject.len());
        let (mut copied, mut replaced) = (0, 0);
        for found in self.matches(subject).take(at_most(count)) {
            let found = found?;
            output.extend_from_slice(&subject[copied..found.whole.start]);
            template.expand_into(&found, subject, &mut output);
            copied = found.whole.end;
            replaced += 1;
        }
        output.extend_from_slice(&subject[copied..]);
        Ok((output, replaced))
    }

    /// `re.split`: the pieces, with the groups of each separator between them. A `count` of 0 is no limit.
    pub fn split(&self, subject: impl AsRef<[u8]>, count: usize) -> Result<Vec<Option<Range<usize>>>> {
        let subject = subject.as_ref();
        let mut pieces = Vec::new();
        let mut start = 0;
        for found in self.matches(subject).take(at_most(count)) {
            let found = found?;
            pieces.push(Some(start..found.whole.start));
            pieces.extend(found.groups);
            start = found.whole.end;
        }
        pieces.push(Some(start..subject.len()));
        Ok(pieces)
    }

    fn first(&self, bytes: &[u8], goal: Goal, anchored: bool) -> Result<Option<Match>> {
        let subject = Subject::new(bytes, self.flags.bytes);
        Ok(self.run(&subject, 0, goal, anchored)?.map(|found| found.in_bytes_of(&subject)))
    }

    fn run(&self, subject: &Subject, start: usize, goal: Goal, anchored: bool) -> Result<Option<Match>> {
        let Some(matcher) = self.matcher(goal, subject)? else { return Ok(None) };
        let input = RegexInput::new(&*subject.text).from_pos(start).anchored(anchored);
        if self.group_count() == 0 {
            let found = matcher.find_input(input).map_err(|_| Error::TooMuchBacktracking)?;
            return Ok(found.map(|found| Match { whole: found.range(), groups: Vec::new() }));
        }
        let captures = matcher.captures_input(input).map_err(|_| Error::TooMuchBacktracking)?;
        Ok(captures.and_then(|captures| {
            let span = |index| captures.get(index).map(|group| group.range());
            Some(Match { whole: span(0)?, groups: (1..=self.group_count()).map(span).collect() })
        }))
    }

    fn matcher(&self, goal: Goal, subject: &Subject) -> Result<Option<&Regex>> {
        let text = &*subject.text;
        // Without a final newline `$` is the plain end of text, which needs no backtracking.
        let final_newline = self.translation.has_dollar && text.ends_with('\n');
        let disputed_letters = self.translation.has_boundary && subject.has_disputed_letters();
        let peculiarities = Peculiarities { final_newline, disputed_letters };
        let size = BACKTRACK_LIMITS.partition_point(|&(length, _)| length < text.len());
        let slot = &self.matchers[goal as usize][usize::from(final_newline) + 2 * usize::from(disputed_letters)][size];
        let built = slot.get_or_init(|| self.build(goal, peculiarities, BACKTRACK_LIMITS[size].1));
        built.as_ref().map(Option::as_deref).map_err(Clone::clone)
    }

    fn build(&self, goal: Goal, subject: Peculiarities, backtrack_limit: usize) -> Result<Option<Box<Regex>>> {
        let mut source = translate(&self.source, self.flags, subject)?.source;
        if goal == Goal::ToTheEnd {
            source = format!(r"(?:{source})\z");
        }
        let built = RegexBuilder::new(&source)
            .backtrack_limit(backtrack_limit)
            .delegate_size_limit(AUTOMATON_BYTES)
            .find_not_empty(goal == Goal::NotEmpty)
            .backref_fold(Some(|character| character.to_lowercase().next().unwrap_or(character)))
            .build();
        match built {
            Ok(regex) => Ok(Some(Box::new(regex))),
            Err(fancy_regex::Error::CompileError(error)) if matches!(*error, CompileError::PatternCanNeverMatch) => {
                Ok(None)
            }
            Err(error) => Err(Error::Unsupported(error.to_string())),
        }
    }
}

fn at_most(count: usize) -> usize {
    if count == 0 { usize::MAX } else { count }
}

/// Successive matches. As in Python, an empty match may touch the previous match, and a match that is
/// not empty may start where an empty one was found.
pub struct Matches<'a> {
    pattern: &'a Pattern,
    subject: Subject<'a>,
    position: Option<usize>,
    after_empty: bool,
}

impl Matches<'_> {
    fn find_from(&self, mut position: usize) -> Result<Option<Match>> {
        let text = &*self.subject.text;
        if self.after_empty {
            let Some(next) = text[position..].chars().next() else { return Ok(None) };
            if let Some(found) = self.pattern.run(&self.subject, position, Goal::NotEmpty, true)? {
                return Ok(Some(found));
            }
            position += next.len_utf8();
        }
        self.pattern.run(&self.subject, position, Goal::Any, false)
    }
}

impl Iterator for Matches<'_> {
    type Item = Result<Match>;

    fn next(&mut self) -> Option<Self::Item> {
        let position = self.position.take()?;
        Some(self.find_from(position).transpose()?.map(|found| {
            self.position = Some(found.whole.end);
            self.after_empty = found.whole.is_empty();
            found.in_bytes_of(&self.subject)
        }))
    }
}
