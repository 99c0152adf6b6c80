//! Splits a template into text and the tokens inside its tags, applying the whitespace rules.

use playbox_value::Value;

use super::literal::{self, is_space};
use super::{Parse, Place, fault};
use crate::jinja::Options;

/// Where a template comes from, which decides how it is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flavour {
    /// A string in YAML. YAML has already had its turn at backslashes, so Ansible leaves alone
    /// those in strings inside `{{ }}`, though not inside `{% %}`.
    Inline,
    File,
    /// No text and no tags: a condition.
    Expression,
}

#[derive(Clone, PartialEq)]
pub enum Token<'a> {
    Text(&'a str),
    OutputStart,
    StatementStart,
    TagEnd,
    Name(&'a str),
    Number(Value),
    String(String),
    Symbol(&'static str),
    End,
}

const SYMBOLS: [&str; 26] = [
    "//", "**", "==", "!=", ">=", "<=", ".", "|", "(", ")", "[", "]", ",", "=", "{", "}", ":", "+", "-", "/", "*", "%",
    "~", ">", "<", ";",
];

#[derive(Clone, Copy, PartialEq)]
enum Tag {
    Output,
    Statement,
    Comment,
    LineStatement,
    LineComment,
    /// All of a bare expression.
    Bare,
}

struct Lexer<'a, 'o> {
    text: &'a str,
    start: usize,
    at: usize,
    options: &'o Options,
    flavour: Flavour,
    tokens: Vec<(Token<'a>, Place)>,
}

/// The tokens of `text[start..]`, the last of which is [`Token::End`].
pub fn tokenize<'a>(
    text: &'a str,
    start: usize,
    options: &Options,
    flavour: Flavour,
) -> Parse<Vec<(Token<'a>, Place)>> {
    let without_newline = text.strip_suffix("\r\n").or_else(|| text.strip_suffix(['\n', '\r']));
    let text = without_newline.filter(|_| !options.keep_trailing_newline).unwrap_or(text);
    let start = start.min(text.len());
    let mut lexer = Lexer { text, start, at: start, options, flavour, tokens: Vec::new() };
    if flavour == Flavour::Expression {
        lexer.inside(Tag::Bare, start..text.len())?;
    } else {
        lexer.template()?;
    }
    lexer.tokens.push((Token::End, text.len()..text.len()));
    Ok(lexer.tokens)
}

fn is_blank(character: char) -> bool {
    is_space(character) && character != '\n' && character != '\r'
}

impl<'a, 'o> Lexer<'a, 'o> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix);
        self.at += if found { prefix.len() } else { 0 };
        found
    }

    fn skip(&mut self, skipped: fn(char) -> bool) {
        self.at = self.text.len() - self.rest().trim_start_matches(skipped).len();
    }

    fn eat_newline(&mut self) -> bool {
        self.eat("\r\n") || self.eat("\n") || self.eat("\r")
    }

    /// Where the line of `at` starts, if only blanks are between the two.
    fn blank_line_start(&self, at: usize) -> Option<usize> {
        let before = self.text[self.start..at].trim_end_matches(is_blank);
        (before.is_empty() || before.ends_with(['\n', '\r'])).then_some(self.start + before.len())
    }

    /// The next opening delimiter. Where several match, the longest wins.
    fn next_tag(&self) -> Option<(Tag, Place)> {
        let options = self.options;
        let openers = [
            (Tag::Output, Some(&*options.variable_start_string)),
            (Tag::Statement, Some(&*options.block_start_string)),
            (Tag::Comment, Some(&*options.comment_start_string)),
            (Tag::LineStatement, options.line_statement_prefix.as_deref()),
            (Tag::LineComment, options.line_comment_prefix.as_deref()),
        ];
        let first_bytes = openers.map(|(_, opener)| opener.and_then(|opener| opener.bytes().next()));
        let bytes = self.text.as_bytes();
        (self.at..bytes.len()).filter(|at| first_bytes.contains(&Some(bytes[*at]))).find_map(|at| {
            let here = openers.iter().filter_map(|(tag, opener)| Some((*tag, (*opener)?)));
            here.filter(|(_, opener)| bytes[at..].starts_with(opener.as_bytes()))
                .filter(|(tag, _)| *tag != Tag::LineStatement || self.blank_line_start(at).is_some())
                .max_by_key(|(_, opener)| opener.len())
                .map(|(tag, opener)| (tag, at..at + opener.len()))
        })
    }

    fn template(&mut self) -> Parse<()> {
        while let Some((tag, opener)) = self.next_tag() {
            self.open(tag, &opener);
            match tag {
                Tag::Comment => self.comment(opener)?,
                Tag::LineComment => self.skip(|character| character != '\n' && character != '\r'),
                Tag::Statement if self.eat_raw_start() => self.raw(opener)?,
                _ => {
                    let token = if tag == Tag::Output { Token::OutputStart } else { Token::StatementStart };
                    self.tokens.push((token, opener.clone()));
                    self.inside(tag, opener)?;
                }
            }
        }
        self.push_text(self.rest());
        Ok(())
    }

    fn push_text(&mut self, text: &'a str) {
        if !text.is_empty() {
            self.tokens.push((Token::Text(text), self.at..self.at + text.len()));
        }
    }

    /// Emits the text before a tag, less what the tag strips, and moves inside the tag.
    fn open(&mut self, tag: Tag, opener: &Place) {
        let before = &self.text[self.at..opener.start];
        let sign = self.text[opener.end..].chars().next().filter(|sign| matches!(sign, '-' | '+'));
        let strips_indent = tag != Tag::Output && self.options.lstrip_blocks;
        self.push_text(match (tag, sign) {
            (Tag::LineStatement | Tag::LineComment, _) => before.trim_end_matches(is_blank),
            (_, Some('-')) => before.trim_end_matches(is_space),
            (_, None) if strips_indent && self.blank_line_start(opener.start).is_some() => {
                before.trim_end_matches(is_blank)
            }
            _ => before,
        });
        self.at = opener.end + usize::from(sign.is_some());
    }

    /// Moves past a closing delimiter, if one is here, and past the whitespace that it strips.
    fn eat_closer(&mut self, closer: &str, trims_newline: bool) -> bool {
        let rest = self.rest();
        let signed = |sign| rest.strip_prefix(sign).is_some_and(|rest| rest.starts_with(closer));
        if signed('-') {
            self.at += 1 + closer.len();
            self.skip(is_space);
        } else if signed('+') && closer != self.options.variable_end_string {
            self.at += 1 + closer.len();
        } else if !self.eat(closer) {
            return false;
        } else if trims_newline {
            self.eat_newline();
        }
        true
    }

    fn comment(&mut self, opener: Place) -> Parse<()> {
        let closer: &'o str = &self.options.comment_end_string;
        let length = self.rest().find(closer).ok_or_else(|| fault("this comment is never closed", opener))?;
        self.at += length - usize::from(self.rest()[..length].ends_with(['-', '+']));
        self.eat_closer(closer, self.options.trim_blocks);
        Ok(())
    }

    /// Moves past the rest of a statement, if that is just `word`.
    fn eat_lone_word(&mut self, word: &str, trims_newline: bool) -> bool {
        let before = self.at;
        self.skip(is_space);
        let mut found = self.eat(word);
        self.skip(is_space);
        found = found && self.eat_closer(&self.options.block_end_string, trims_newline);
        if !found {
            self.at = before;
        }
        found
    }

    fn eat_raw_start(&mut self) -> bool {
        self.eat_lone_word("raw", false)
    }

    fn raw(&mut self, opener: Place) -> Parse<()> {
        let (start, delimiter): (_, &'o str) = (self.at, &self.options.block_start_string);
        while let Some(distance) = self.rest().find(delimiter) {
            let candidate = self.at + distance..self.at + distance + delimiter.len();
            self.at = candidate.end + usize::from(self.text[candidate.end..].starts_with(['-', '+']));
            if self.eat_lone_word("endraw", self.options.trim_blocks) {
                let end = std::mem::replace(&mut self.at, start);
                self.open(Tag::Statement, &candidate);
                self.at = end;
                return Ok(());
            }
        }
        Err(fault("this `raw` has no `endraw`", opener))
    }

    fn eat_tag_end(&mut self, tag: Tag) -> bool {
        let options = self.options;
        match tag {
            Tag::Output => self.eat_closer(&options.variable_end_string, false),
            Tag::Statement => self.eat_closer(&options.block_end_string, options.trim_blocks),
            Tag::LineStatement if self.eat_newline() => {
                self.skip(is_space);
                self.at =
                    if self.rest().is_empty() { self.at } else { self.blank_line_start(self.at).unwrap_or(self.at) };
                true
            }
            _ => self.rest().is_empty(),
        }
    }

    /// Reads tokens up to the end of a tag. Inside brackets, a closing delimiter is not one.
    fn inside(&mut self, tag: Tag, opener: Place) -> Parse<()> {
        let mut brackets = 0_usize;
        loop {
            self.skip(if tag == Tag::LineStatement && brackets == 0 { is_blank } else { is_space });
            let start = self.at;
            if (brackets == 0 || tag == Tag::Bare) && self.eat_tag_end(tag) {
                self.tokens.push((Token::TagEnd, start..self.at));
                return Ok(());
            }
            let Some(first) = self.rest().chars().next() else {
                return Err(fault(
                    if brackets == 0 { "this tag is never closed" } else { "a bracket in this tag is never closed" },
                    opener,
                ));
            };
            let token = self.token(first, tag)?;
            match token {
                Token::Symbol("(" | "[" | "{") => brackets += 1,
                Token::Symbol(closer @ (")" | "]" | "}")) => {
                    brackets = brackets
                        .checked_sub(1)
                        .ok_or_else(|| fault(format!("unexpected `{closer}`"), start..self.at))?;
                }
                _ => {}
            }
            self.tokens.push((token, start..self.at));
        }
    }

    fn token(&mut self, first: char, tag: Tag) -> Parse<Token<'a>> {
        let (start, rest) = (self.at, self.rest());
        if first.is_ascii_digit() {
            let (number, length) = literal::number(rest, self.text[..start].ends_with('.'));
            self.at += length;
            let malformed =
                || fault("this number has a leading zero, or is malformed or too large", start..start + length);
            number.map(Token::Number).ok_or_else(malformed)
        } else if first.is_alphabetic() || first == '_' {
            self.skip(|character| character.is_alphanumeric() || character == '_');
            Ok(Token::Name(&self.text[start..self.at]))
        } else if first == '\'' || first == '"' {
            let length =
                literal::string_length(rest).ok_or_else(|| fault("this string is never closed", start..start + 1))?;
            self.at += length;
            let written = literal::convert_newlines(&rest[1..length - 1], self.options.newline_sequence);
            if tag == Tag::Output && self.flavour == Flavour::Inline {
                return Ok(Token::String(written.into_owned()));
            }
            literal::unescape(&written)
                .map(Token::String)
                .ok_or_else(|| fault("this string has a bad escape", start..self.at))
        } else {
            let symbol = SYMBOLS.into_iter().find(|symbol| self.eat(symbol));
            symbol
                .map(Token::Symbol)
                .ok_or_else(|| fault(format!("unexpected character {first:?}"), start..start + first.len_utf8()))
        }
    }
}
