//! Finds the string that a Python file assigns to a name.

/// The value of the first `NAME = "..."` that starts a line, at any indentation.
pub fn assigned(code: &str, name: &str) -> Option<String> {
    let code = code.replace("\r\n", "\n");
    code.match_indices(name).find_map(|(at, _)| {
        let before = code[..at].rsplit('\n').next()?;
        let value = code[at + name.len()..].trim_start_matches(' ').strip_prefix('=')?;
        string(value.trim_start_matches([' ', '(', '\n', '\\'])).filter(|_| before.trim().is_empty())
    })
}

/// The string literal that `code` starts with.
fn string(code: &str) -> Option<String> {
    let is_raw = code.starts_with(['r', 'R']);
    let code = code.strip_prefix(['r', 'R', 'u', 'U']).unwrap_or(code);
    let quote = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| code.starts_with(quote))?;
    let (mut rest, mut text) = (code[quote.len()..].chars(), String::new());
    while !rest.as_str().starts_with(quote) {
        match rest.next()? {
            '\\' => match rest.next()? {
                kept if is_raw => text.extend(['\\', kept]),
                '\n' => {}
                'n' => text.push('\n'),
                'r' => text.push('\r'),
                't' => text.push('\t'),
                itself @ ('\\' | '"' | '\'') => text.push(itself),
                letter @ ('x' | 'u' | 'U') => {
                    let digits = [('x', 2), ('u', 4)].iter().find(|(it, _)| *it == letter).map_or(8, |(_, n)| *n);
                    let number: String = rest.by_ref().take(digits).collect();
                    text.push(char::from_u32(u32::from_str_radix(&number, 16).ok()?)?);
                }
                kept => text.extend(['\\', kept]),
            },
            other => text.push(other),
        }
    }
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::assigned;

    #[test]
    fn a_string_is_read_as_python_reads_it() {
        for (code, expected) in [
            ("A = r'''\r\na: \\n'b'\r\n'''", Some("\na: \\n'b'\n")),
            ("class F:\n    A = \"\"\"a\\\nb\\t\\u00e9\\\"\\d\"\"\"", Some("ab\té\"\\d")),
            ("# A = 'no'\nAB = 'no'\nB_A = 'no'\nA='#'", Some("#")),
            ("A = '''never closed", None),
            ("A = other()", None),
        ] {
            assert_eq!(assigned(code, "A").as_deref(), expected, "{code}");
        }
    }
}
