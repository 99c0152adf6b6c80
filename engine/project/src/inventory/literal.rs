//! Values in INI inventories: a Python literal where the text is one, and otherwise the text itself.

use playbox_value::{Map, Span, Value, limits};

pub(super) fn read(text: &str, span: &Span) -> Value {
    Parser { rest: text, span, depth: 0 }.whole().unwrap_or_else(|| Value::trusted(text, span.clone()))
}

struct Parser<'a> {
    rest: &'a str,
    span: &'a Span,
    depth: usize,
}

impl Parser<'_> {
    /// A literal, or a tuple without brackets, and perhaps a comment.
    fn whole(&mut self) -> Option<Value> {
        let mut items = vec![self.value()?];
        let mut is_tuple = false;
        while self.eat(",") {
            is_tuple = true;
            if !self.is_at_end() {
                items.push(self.value()?);
            }
        }
        self.is_at_end().then(|| if is_tuple { items.into_iter().collect() } else { items.swap_remove(0) })
    }

    fn is_at_end(&self) -> bool {
        self.rest.trim_start().chars().next().is_none_or(|c| c == '#')
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn value(&mut self) -> Option<Value> {
        self.rest = self.rest.trim_start();
        if self.rest.starts_with(['[', '(', '{']) {
            self.depth += 1;
            let value = (self.depth < limits::NESTING).then(|| self.collection())?;
            self.depth -= 1;
            return value;
        }
        if self.eat("set()") {
            return Some(Vec::new().into());
        }
        if self.string_prefix().is_some() {
            let mut text = String::new();
            while let Some(prefix) = self.string_prefix() {
                self.string(prefix, &mut text)?;
                self.rest = self.rest.trim_start();
            }
            return Some(Value::trusted(&text, self.span.clone()));
        }
        let sign = if self.eat("-") { Some(-1) } else { self.eat("+").then_some(1) };
        let rest = self.rest.trim_start();
        let (word, rest) = rest.split_at(rest.find([' ', '\t', ',', ':', ']', ')', '}', '#']).unwrap_or(rest.len()));
        self.rest = rest;
        match (word, sign) {
            ("True", None) => Some(Value::Bool(true)),
            ("False", None) => Some(Value::Bool(false)),
            ("None", None) => Some(Value::None),
            _ => number(word, sign.unwrap_or(1)),
        }
    }

    /// Tuples and sets become lists.
    fn collection(&mut self) -> Option<Value> {
        let (open, rest) = self.rest.split_at(1);
        self.rest = rest;
        let close = if open == "[" {
            "]"
        } else if open == "(" {
            ")"
        } else {
            "}"
        };
        let (mut items, mut entries, mut has_comma) = (Vec::new(), Map::new(), false);
        while !self.eat(close) {
            let item = self.value()?;
            // Python cannot hash these, which is also what keeps `{{ 1 }}` a template.
            if open == "{" && (item.as_list().is_some() || item.is_mapping()) {
                return None;
            }
            if open == "{" && self.eat(":") {
                entries.insert(item.as_key(), self.value()?);
            } else if open != "{" || !items.contains(&item) {
                items.push(item);
            }
            if self.eat(",") {
                has_comma = true;
            } else if !self.rest.trim_start().starts_with(close) {
                return None;
            }
        }
        match open {
            "(" if items.len() == 1 && !has_comma => items.pop(),
            "{" if items.is_empty() => Some(Value::Map(entries)),
            _ => entries.is_empty().then(|| items.into_iter().collect()),
        }
    }

    /// The length of the letters before a string's opening quote, if a string starts here.
    fn string_prefix(&self) -> Option<usize> {
        let length = self.rest.bytes().take(3).position(|byte| matches!(byte, b'"' | b'\''))?;
        ["", "r", "u", "b", "br", "rb"]
            .iter()
            .any(|prefix| self.rest[..length].eq_ignore_ascii_case(prefix))
            .then_some(length)
    }

    fn string(&mut self, prefix: usize, text: &mut String) -> Option<()> {
        let (prefix, rest) = self.rest.split_at(prefix);
        let quote = &rest[..if rest.starts_with("'''") || rest.starts_with(r#"""""#) { 3 } else { 1 }];
        self.rest = &rest[quote.len()..];
        while !self.rest.starts_with(quote) {
            match self.next()? {
                '\\' if prefix.contains(['r', 'R']) => text.extend(['\\', self.next()?]),
                '\\' => self.escape(text)?,
                c => text.push(c),
            }
        }
        self.rest = &self.rest[quote.len()..];
        Some(())
    }

    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn escape(&mut self, text: &mut String) -> Option<()> {
        let octal = self.rest.bytes().take(3).take_while(|byte| (b'0'..=b'7').contains(byte)).count();
        if octal > 0 {
            text.push(self.code_point(octal, 8)?);
            return Some(());
        }
        let c = self.next()?;
        text.push(match c {
            '\\' | '\'' | '"' => c,
            'a' => '\x07',
            'b' => '\x08',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\x0b',
            'x' => self.code_point(2, 16)?,
            'u' => self.code_point(4, 16)?,
            'U' => self.code_point(8, 16)?,
            'N' => return None,
            _ => {
                text.extend(['\\', c]);
                return Some(());
            }
        });
        Some(())
    }

    fn code_point(&mut self, length: usize, radix: u32) -> Option<char> {
        let (digits, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        char::from_u32(u32::from_str_radix(digits, radix).ok()?)
    }
}

/// `0644` is not a number in Python, so it stays text.
fn number(word: &str, sign: i8) -> Option<Value> {
    let word = word.to_ascii_lowercase();
    let (radix, digits) = [("0x", 16), ("0o", 8), ("0b", 2)]
        .iter()
        .find_map(|(prefix, radix)| Some((*radix, word.strip_prefix(prefix)?)))
        .map_or((10, &*word), |(radix, digits)| (radix, digits.strip_prefix('_').unwrap_or(digits)));
    let is_digit = |c: char| c.is_digit(radix);
    let joins_digits = |(at, _)| digits[..at].ends_with(is_digit) && digits[at + 1..].starts_with(is_digit);
    if !digits.match_indices('_').all(joins_digits) {
        return None;
    }
    let digits = digits.replace('_', "");
    if digits.chars().all(is_digit) {
        let value = Value::parse_integer(&format!("{}{digits}", if sign < 0 { "-" } else { "" }), radix).ok()??;
        return (radix != 10 || !value.is_truthy() || !digits.starts_with('0')).then_some(value);
    }
    let is_decimal = radix == 10 && digits.starts_with(|c: char| c.is_ascii_digit() || c == '.');
    digits.parse::<f64>().ok().filter(|_| is_decimal).map(|value| Value::Float(value * f64::from(sign)))
}
