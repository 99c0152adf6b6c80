//! `charsets`, by the C library's `iconv`, whose tables would otherwise have to be in every module.

#![cfg_attr(target_os = "macos", expect(deprecated, reason = "there, libc means to leave linking iconv to its users"))]

use std::ffi::CString;
use std::io;

use super::wit::charsets;
use super::wit::types::{Error, ErrorKind};
use super::{Answer, Gate};

impl charsets::Host for Gate {
    fn convert(&mut self, text: Vec<u8>, source: String, target: String) -> Answer<Vec<u8>> {
        // No character set needs more than four bytes for one of another's.
        self.admit_size(text.len().saturating_mul(4))?;
        Ok(convert(&text, &source, &target))
    }
}

fn convert(text: &[u8], source: &str, target: &str) -> Result<Vec<u8>, Error> {
    let invalid = |message| Error { kind: ErrorKind::Invalid, message, code: None };
    let open = |source: &str, target: &str| {
        spellings(source).find_map(|source| spellings(target).find_map(|target| Converter::open(&source, &target)))
    };
    let Some(mut converter) = open(source, target) else {
        let unknown = if open(source, "UTF-8").is_some() { target } else { source };
        return Err(invalid(format!("unknown encoding: {unknown}")));
    };
    converter
        .run(text)
        .map_err(|offset| invalid(format!("the text cannot be converted from {source} to {target} at byte {offset}")))
}

/// Python is lax about `-` and `_` in a name, as in `latin-1`, `utf_16_le` and `shift_jis`.
fn spellings(name: &str) -> impl Iterator<Item = CString> {
    // A slash would bring in options, such as dropping what cannot be converted.
    let plain = !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter));
    let spellings = [name.to_owned(), name.replace('_', "-"), name.replace(['-', '_'], "")];
    spellings.into_iter().filter(move |_| plain).filter_map(|spelling| CString::new(spelling).ok())
}

struct Converter(libc::iconv_t);

#[allow(unsafe_code)]
impl Converter {
    fn open(source: &CString, target: &CString) -> Option<Self> {
        // SAFETY: both names end in a NUL byte.
        let handle = unsafe { libc::iconv_open(target.as_ptr(), source.as_ptr()) };
        (handle as isize != -1).then(|| Self(handle))
    }

    /// The error is the offset at which it stopped.
    fn run(&mut self, text: &[u8]) -> Result<Vec<u8>, usize> {
        let (mut input, mut left) = (text.as_ptr().cast_mut().cast::<libc::c_char>(), text.len());
        let (mut converted, mut block) = (Vec::with_capacity(text.len()), vec![0_u8; 64 << 10]);
        loop {
            // With no input, a character set that has states returns to its first.
            let ending = left == 0;
            let source = if ending { std::ptr::null_mut() } else { &raw mut input };
            let (mut output, mut room) = (block.as_mut_ptr().cast::<libc::c_char>(), block.len());
            // SAFETY: `left` and `room` are what remains of the two buffers, and the input is only read.
            let replaced = unsafe { libc::iconv(self.0, source, &raw mut left, &raw mut output, &raw mut room) };
            let full = replaced == usize::MAX && io::Error::last_os_error().raw_os_error() == Some(libc::E2BIG);
            converted.extend_from_slice(&block[..block.len() - room]);
            match replaced {
                0 if ending => return Ok(converted),
                0 => {}
                _ if full => {}
                _ => return Err(text.len() - left),
            }
        }
    }
}

#[allow(unsafe_code)]
impl Drop for Converter {
    fn drop(&mut self) {
        // SAFETY: the handle is open, and is not used again.
        unsafe { libc::iconv_close(self.0) };
    }
}

#[cfg(test)]
mod tests {
    use super::convert;

    #[test]
    fn text_is_converted_whole_or_not_at_all() {
        assert_eq!(convert(&[0xe9; 100_000], "latin-1", "utf-8").unwrap(), "é".repeat(100_000).as_bytes());
        assert!(convert("a€".as_bytes(), "utf-8", "latin_1").unwrap_err().message.ends_with("at byte 1"));
        for name in ["", "nonsense", "ascii//IGNORE"] {
            assert!(convert(b"a", "utf-8", name).unwrap_err().message.contains("unknown encoding"), "{name}");
        }
    }
}
