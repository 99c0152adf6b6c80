//! Errors and warnings that point at the user's source.

use std::fmt;
use std::ops::{Deref, DerefMut, Range};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::limits;

/// A diagnostic that stops the work at hand.
pub type Error = Diagnostic;
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A file's text, kept so that diagnostics can quote it.
pub struct Source {
    path: PathBuf,
    text: String,
    secret: bool,
    had_byte_order_mark: bool,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    /// `path` may be a label such as `<extra vars>`. A byte-order mark is dropped.
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Arc<Source> {
        Source::build(path.into(), text.into(), false)
    }

    /// A decrypted file: diagnostics give positions in it but never quote it.
    pub fn secret(path: impl Into<PathBuf>, text: impl Into<String>) -> Arc<Source> {
        Source::build(path.into(), text.into(), true)
    }

    /// Checks the size of a file's content. Bytes that are not UTF-8 are spelled.
    pub fn from_bytes(path: impl Into<PathBuf>, bytes: Vec<u8>, secret: bool) -> Result<Arc<Source>> {
        let path = path.into();
        if bytes.len() > limits::FILE_SIZE {
            return Err(Error::limit(format!("{} is larger than {} MiB", path.display(), limits::FILE_SIZE >> 20)));
        }
        // Passed through as bytes, nothing in it would be recognised.
        if matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
            return Err(Error::syntax(format!("{} is not UTF-8 text: it is saved as UTF-16", path.display())));
        }
        Ok(Source::build(path, playbox_spelling::into_text(bytes), secret))
    }

    /// For the formats that are UTF-8 by definition.
    pub fn require_utf8(self: &Arc<Self>) -> Result<()> {
        let Err(error) = str::from_utf8(&playbox_spelling::bytes(&self.text)).map(drop) else { return Ok(()) };
        let place = self.span(error.valid_up_to()..error.valid_up_to() + 1);
        Err(Error::syntax(format!("{} is not UTF-8 text", self.path.display())).at(&place))
    }

    fn build(path: PathBuf, mut text: String, secret: bool) -> Arc<Source> {
        let had_byte_order_mark = text.starts_with('\u{feff}');
        if had_byte_order_mark {
            text.remove(0);
        }
        Arc::new(Source { path, text, secret, had_byte_order_mark, line_starts: OnceLock::new() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether this may not be quoted, as when it was decrypted from a vault.
    pub fn is_secret(&self) -> bool {
        self.secret
    }

    /// Other secret sources are labels such as `<prompt>`, or stand for a script's output and have no text.
    pub fn is_vault(&self) -> bool {
        self.secret && !self.text.is_empty() && !self.path.as_os_str().as_encoded_bytes().starts_with(b"<")
    }

    pub fn had_byte_order_mark(&self) -> bool {
        self.had_byte_order_mark
    }

    /// The span of a range of bytes, moved inside the text and onto character boundaries if need be.
    pub fn span(self: &Arc<Self>, range: Range<usize>) -> Span {
        let start = self.text.floor_char_boundary(range.start);
        let end = self.text.ceil_char_boundary(range.end.clamp(start, self.text.len()));
        Span { source: self.clone(), start: start as u32, end: end as u32 }
    }

    /// The number, from 1, and the first byte of the line that holds `offset`.
    fn line_at(&self, offset: usize) -> (usize, usize) {
        let starts = self
            .line_starts
            .get_or_init(|| std::iter::once(0).chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect());
        let line = starts.partition_point(|start| *start <= offset);
        (line, starts[line - 1])
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}

/// A stretch of a source file. Displays as `path:line:column`.
#[derive(Clone)]
pub struct Span {
    source: Arc<Source>,
    start: u32,
    end: u32,
}

impl Span {
    /// All of a text that comes from no file, such as a command-line argument.
    pub fn whole(label: impl Into<PathBuf>, text: &str) -> Span {
        Source::new(label, text).span(0..text.len())
    }

    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    pub fn path(&self) -> &Path {
        &self.source.path
    }

    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The text as it is written in the file.
    pub fn text(&self) -> &str {
        &self.source.text[self.range()]
    }

    /// Counted from 1.
    pub fn line(&self) -> usize {
        self.source.line_at(self.start as usize).0
    }

    /// Counted from 1, in characters.
    pub fn column(&self) -> usize {
        let (_, line_start) = self.source.line_at(self.start as usize);
        self.source.text[line_start..self.start as usize].chars().count() + 1
    }

    /// The same place. If its file is secret, the file's text cannot be reached from it.
    pub fn without_secret_text(&self) -> Span {
        if !self.source.secret || self.source.text.is_empty() {
            return self.clone();
        }
        let blank = "\n".repeat(self.line() - 1) + &" ".repeat(self.column());
        let end = blank.len();
        Source::secret(self.path(), blank).span(end - 1..end)
    }

    /// The whole first line of the span, unless the file is secret.
    pub fn source_line(&self) -> Option<&str> {
        let (_, line_start) = self.source.line_at(self.start as usize);
        (!self.source.secret).then(|| self.source.text[line_start..].lines().next().unwrap_or(""))
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Span) -> bool {
        self.range() == other.range() && self.path() == other.path()
    }
}

impl Eq for Span {}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.path().display(), self.line(), self.column())
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Note,
    Warning,
    Error,
}

/// What went wrong, for the callers that react differently to each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A variable, key or attribute does not exist.
    Undefined,
    /// Malformed YAML or Jinja.
    Syntax,
    /// One of [`limits`] was passed.
    Limit,
    /// The controller's policy refused.
    Denied,
    /// A file is missing.
    NotFound,
    /// A vault was met, and the run has no password at all.
    NoPassword,
    Other,
}

/// The parts of a [`Diagnostic`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Details {
    pub severity: Severity,
    pub kind: ErrorKind,
    pub message: String,
    pub span: Option<Span>,
    pub hint: Option<String>,
    /// The vault value that could not be decrypted. A few filters can use it as it is.
    pub ciphertext: Option<Arc<str>>,
}

/// An error, warning or note. `Display` gives the message alone; [`Diagnostic::render`] adds the
/// position, the source line and the hint.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Details>);

impl Diagnostic {
    /// An error of no particular kind.
    pub fn new(message: impl Into<String>) -> Self {
        let message = message.into();
        Diagnostic(Box::new(Details {
            severity: Severity::Error,
            kind: ErrorKind::Other,
            message,
            span: None,
            hint: None,
            ciphertext: None,
        }))
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self::new(message).with_severity(Severity::Warning)
    }

    pub fn undefined(message: impl Into<String>) -> Self {
        Self::new(message).with_kind(ErrorKind::Undefined)
    }

    pub fn syntax(message: impl Into<String>) -> Self {
        Self::new(message).with_kind(ErrorKind::Syntax)
    }

    pub fn limit(message: impl Into<String>) -> Self {
        Self::new(message).with_kind(ErrorKind::Limit)
    }

    /// A failed call on the controller, as in `Error::io("cannot read", path.display(), &error)`.
    pub fn io(action: &str, subject: impl fmt::Display, error: &std::io::Error) -> Self {
        let kind = match error.kind() {
            _ if Denial::is(error) => ErrorKind::Denied,
            std::io::ErrorKind::NotFound => ErrorKind::NotFound,
            _ => ErrorKind::Other,
        };
        Self::new(format!("{action} {subject}: {error}")).with_kind(kind)
    }

    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.kind = kind;
        self
    }

    pub fn with_severity(mut self, severity: Severity) -> Self {
        self.severity = severity;
        self
    }

    /// Sets the position, unless a more precise one is already known.
    pub fn at<'a>(mut self, span: impl Into<Option<&'a Span>>) -> Self {
        if self.span.is_none() {
            self.span = span.into().cloned();
        }
        self
    }

    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Adds the hint "did you mean ...?" if one of the candidates is close to `name`.
    pub fn suggest<S: AsRef<str>>(self, name: &str, candidates: impl IntoIterator<Item = S>) -> Self {
        match closest(name, candidates) {
            Some(found) => self.with_hint(format!("did you mean `{}`?", found.as_ref())),
            None => self,
        }
    }

    /// Puts `context: ` before the message.
    pub fn context(mut self, context: impl fmt::Display) -> Self {
        self.message = format!("{context}: {}", self.message);
        self
    }

    pub fn is_undefined(&self) -> bool {
        self.kind == ErrorKind::Undefined
    }

    /// The full report, with no newline at its end.
    pub fn render(&self, colour: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let mut group = Group::with_title(level.primary_title(&self.message));
        if let Some(span) = &self.span {
            let path = span.path().to_string_lossy();
            group = match span.source_line() {
                Some(line) => {
                    let (number, line_start) = span.source.line_at(span.start as usize);
                    let within = |offset: u32| (offset as usize - line_start).min(line.len());
                    let mark = AnnotationKind::Primary.span(within(span.start)..within(span.end));
                    group.element(Snippet::source(line).line_start(number).path(path).annotation(mark))
                }
                None => group.element(Origin::path(path).line(span.line()).char_column(span.column())),
            };
        }
        if let Some(hint) = &self.hint {
            group = group.element(Level::HELP.message(hint));
        }
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}

impl Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl DerefMut for Diagnostic {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}

/// The candidate that `name` is most likely a slip for.
pub fn closest<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    const LONGEST_NAME: usize = 200;
    let allowed = (name.len() / 3).clamp(1, 3);
    candidates
        .into_iter()
        .filter(|candidate| name.len() <= LONGEST_NAME && candidate.as_ref().len().abs_diff(name.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(name, candidate.as_ref()), candidate))
        .filter(|(distance, _)| (1..=allowed).contains(distance) && *distance < name.len())
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// Returns an [`Error`] with a formatted message.
#[macro_export]
macro_rules! bail {
    ($($argument:tt)*) => {
        return Err($crate::Error::new(format!($($argument)*)))
    };
}

/// A policy's refusal, carried inside an [`std::io::Error`].
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Denial(pub String);

impl Denial {
    /// Whether an error is a refusal by policy rather than by the system.
    pub fn is(error: &std::io::Error) -> bool {
        error.get_ref().is_some_and(|inner| inner.is::<Denial>())
    }
}

impl From<Denial> for std::io::Error {
    fn from(denial: Denial) -> std::io::Error {
        std::io::Error::new(std::io::ErrorKind::PermissionDenied, denial)
    }
}

impl From<playbox_pattern::Error> for Error {
    fn from(error: playbox_pattern::Error) -> Error {
        Error::new(error.to_string())
    }
}
