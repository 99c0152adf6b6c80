//! Shared strings, which remember whether they came from the project's own source or from a vault.

use std::any::Any;
use std::borrow::Borrow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use crate::Span;

/// Room for what a template engine makes of a trusted string.
type Compiled = OnceLock<Box<dyn Any + Send + Sync>>;

/// An immutable string with O(1) clone. It compares and hashes as its text alone.
#[derive(Clone, Default)]
pub struct Text {
    text: Arc<str>,
    origin: Option<Arc<Origin>>,
}

enum Origin {
    Source { span: Span, compiled: Compiled, is_template: bool },
    Vault { ciphertext: Arc<str> },
    Markup,
    Absent,
}

impl Text {
    pub fn trusted(text: &str, span: Span, is_template: bool) -> Text {
        let origin = Origin::Source { span, compiled: Compiled::default(), is_template };
        Text { text: text.into(), origin: Some(Arc::new(origin)) }
    }

    pub(super) fn was_written_as_template(&self) -> bool {
        matches!(self.origin.as_deref(), Some(Origin::Source { is_template: true, .. }))
    }

    /// Text that the `escape` filter leaves as it is.
    pub fn markup(text: String) -> Text {
        Text { text: text.into(), origin: Some(Arc::new(Origin::Markup)) }
    }

    pub fn is_markup(&self) -> bool {
        matches!(self.origin.as_deref(), Some(Origin::Markup))
    }

    /// What an `if` with no `else` gives when it does not hold: empty as text, but not defined.
    pub fn absent() -> Text {
        Text { text: "".into(), origin: Some(Arc::new(Origin::Absent)) }
    }

    pub fn is_absent(&self) -> bool {
        matches!(self.origin.as_deref(), Some(Origin::Absent))
    }

    /// Whether it has a meaning that it loses when it leaves its template.
    pub fn is_transient(&self) -> bool {
        matches!(self.origin.as_deref(), Some(Origin::Markup | Origin::Absent))
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Where the project's source has this string. Only trusted strings have a position.
    pub fn span(&self) -> Option<&Span> {
        match self.origin.as_deref()? {
            Origin::Source { span, .. } => Some(span),
            _ => None,
        }
    }

    /// Whether this may be evaluated as an expression.
    pub fn is_trusted(&self) -> bool {
        self.span().is_some()
    }

    pub fn untrusted(&self) -> Text {
        Text { text: self.text.clone(), origin: None }
    }

    /// A piece or a rewriting of this string, such as one value of `key=value` arguments, with the
    /// same trust and position.
    pub fn derive(&self, text: &str) -> crate::Value {
        self.span().map_or_else(|| text.into(), |span| crate::Value::trusted(text, span.clone()))
    }

    /// The vault text that this was decrypted from.
    pub fn ciphertext(&self) -> Option<&str> {
        match self.origin.as_deref()? {
            Origin::Vault { ciphertext } => Some(ciphertext),
            _ => None,
        }
    }

    /// The `T` that all clones of a trusted string share, so that it is compiled only once.
    pub fn compiled<T: Any + Default + Send + Sync>(&self) -> Option<&T> {
        match self.origin.as_deref()? {
            Origin::Source { compiled, .. } => compiled.get_or_init(|| Box::new(T::default())).downcast_ref(),
            _ => None,
        }
    }

    pub(super) fn address(&self) -> Option<usize> {
        self.origin.as_ref().map(|origin| Arc::as_ptr(origin).addr())
    }
}

/// Whether a string would be a template if it were trusted.
pub fn has_jinja(text: &str) -> bool {
    let opens_tag = |(at, _): (usize, &str)| matches!(text.as_bytes().get(at + 1), Some(b'{' | b'%' | b'#'));
    text.match_indices('{').any(opens_tag) || text.starts_with("#jinja2:")
}

/// A `!vault` string, decrypted at most once.
pub struct Vaulted {
    pub ciphertext: Arc<str>,
    pub span: Option<Span>,
    plain: OnceLock<Text>,
}

impl Vaulted {
    pub fn new(ciphertext: &str, span: Option<Span>) -> Arc<Vaulted> {
        Arc::new(Vaulted { ciphertext: ciphertext.into(), span, plain: OnceLock::new() })
    }

    /// The plain text, from `decrypt` the first time.
    pub fn open(&self, decrypt: impl FnOnce(&str) -> crate::Result<Vec<u8>>) -> crate::Result<Text> {
        if let Some(plain) = self.plain.get() {
            return Ok(plain.clone());
        }
        let bytes = decrypt(&self.ciphertext).map_err(|mut error| {
            error.ciphertext = Some(self.ciphertext.clone());
            error.context("Attempt to use undecryptable variable").at(self.span.as_ref())
        })?;
        let origin = Some(Arc::new(Origin::Vault { ciphertext: self.ciphertext.clone() }));
        Ok(self.plain.get_or_init(|| Text { text: playbox_spelling::into_text(bytes).into(), origin }).clone())
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        self
    }
}

impl Borrow<str> for Text {
    fn borrow(&self) -> &str {
        self
    }
}

macro_rules! plain_text_from {
    ($($source:ty),*) => {$(
        impl From<$source> for Text {
            fn from(text: $source) -> Text {
                Text { text: text.into(), origin: None }
            }
        }
    )*};
}
plain_text_from!(&str, String, Arc<str>, std::borrow::Cow<'_, str>);

impl From<&String> for Text {
    fn from(text: &String) -> Text {
        text.as_str().into()
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Text) -> bool {
        self.text == other.text
    }
}

impl Eq for Text {}

impl PartialEq<str> for Text {
    fn eq(&self, other: &str) -> bool {
        self.as_str() == other
    }
}

impl PartialEq<&str> for Text {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl PartialOrd for Text {
    fn partial_cmp(&self, other: &Text) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Text {
    fn cmp(&self, other: &Text) -> Ordering {
        self.text.cmp(&other.text)
    }
}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}
