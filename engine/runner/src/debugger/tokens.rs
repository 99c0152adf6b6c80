//! Cuts a line of Python into tokens, and refuses what the debugger does not evaluate.

use playbox_value::{Error, Result, Value};

const KEYWORDS: &str = "and as assert async await break class def elif else except finally for from global if import \
    is lambda nonlocal or pass raise return try while with yield";

/// Each comes before those that it begins with.
const SYMBOLS: &str = "== != <= >= //= // ** << >> += -= *= /= %= |= := ( ) [ ] { } , : . = < > + - * / % | & ^ ~ @ ;";
const EVALUATED: &str = "== != <= >= // ( ) [ ] { } , : . = < > + - * / %";

#[derive(Clone, Copy, PartialEq)]
pub enum Token<'a> {
    Name(&'a str),
    /// A string or a number, as it was typed.
    Literal(&'a str),
    Symbol(&'a str),
}

impl<'a> Token<'a> {
    pub fn text(self) -> &'a str {
        let (Self::Name(text) | Self::Literal(text) | Self::Symbol(text)) = self;
        text
    }

    fn is_operand(self) -> bool {
        !matches!(self, Self::Symbol(_) | Self::Name("del" | "in" | "not"))
    }
}

pub fn refusal(what: impl std::fmt::Display) -> Error {
    Error::new(format!("playbox's debugger does not evaluate {what}"))
}

/// One of Python's exceptions, as Ansible's debugger shows it.
pub fn raised(kind: &str, detail: impl Into<Value>) -> Error {
    Error::new(format!("{kind}:{kind}({})", detail.into().repr()))
}

pub fn read(line: &str) -> Result<Vec<Token<'_>>> {
    let (mut tokens, mut rest) = (Vec::new(), line.trim());
    while !rest.is_empty() && !rest.starts_with('#') {
        let token = first(rest)?;
        rest = &rest[token.text().len()..];
        match token {
            Token::Name(word) if KEYWORDS.split(' ').any(|keyword| keyword == word) => {
                return Err(refusal(format_args!("`{word}`")));
            }
            Token::Name(prefix @ ("f" | "b" | "r" | "u" | "rb" | "br" | "fr" | "rf"))
                if rest.starts_with(['"', '\'']) =>
            {
                return Err(refusal(format_args!("strings with the prefix `{prefix}`")));
            }
            Token::Symbol(symbol) if !EVALUATED.split(' ').any(|known| known == symbol) => {
                return Err(refusal(format_args!("`{symbol}`")));
            }
            Token::Symbol("=") if is_in_brackets(&tokens) => return Err(refusal("keyword arguments")),
            token => tokens.push(token),
        }
        rest = rest.trim_start();
    }
    // Otherwise a mistyped command would be looked up as a name.
    match tokens.windows(2).find(|pair| pair.iter().all(|token| token.is_operand())) {
        Some([Token::Literal(_), Token::Literal(_)]) => Err(refusal("literals side by side, or triple quotes")),
        Some(_) => Err(invalid()),
        None => Ok(tokens),
    }
}

fn is_in_brackets(before: &[Token]) -> bool {
    let count = |brackets: [&str; 3]| before.iter().filter(|token| brackets.contains(&token.text())).count();
    count(["(", "[", "{"]) > count([")", "]", "}"])
}

fn first(text: &str) -> Result<Token<'_>> {
    let run = |belongs: fn(char) -> bool| &text[..text.find(|letter| !belongs(letter)).unwrap_or(text.len())];
    match text.chars().next() {
        Some(quote @ ('"' | '\'')) => {
            let mut is_escaped = false;
            let end = text[1..].find(|letter| {
                let closes = letter == quote && !is_escaped;
                is_escaped = letter == '\\' && !is_escaped;
                closes
            });
            let end = end.ok_or_else(|| raised("SyntaxError", "unterminated string literal"))?;
            Ok(Token::Literal(&text[..end + 2]))
        }
        Some('0'..='9') => Ok(Token::Literal(run(|letter| letter.is_ascii_alphanumeric() || "._".contains(letter)))),
        Some(letter) if letter.is_alphabetic() || letter == '_' => {
            Ok(Token::Name(run(|letter| letter.is_alphanumeric() || letter == '_')))
        }
        _ => SYMBOLS.split(' ').find(|symbol| text.starts_with(symbol)).map(Token::Symbol).ok_or_else(invalid),
    }
}

pub fn invalid() -> Error {
    raised("SyntaxError", "invalid syntax")
}
