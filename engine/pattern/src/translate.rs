//! Reads Python's syntax and writes the same pattern for `fancy-regex`, with numbered groups only.

mod class;

pub(crate) use self::class::control_character;
use self::class::{Member, literal};
use crate::subject::Subject;
use crate::{Error, Flags, Result};

const DEEPEST_NESTING: usize = 50;

#[derive(Debug, Default)]
pub(crate) struct Translation {
    pub source: String,
    pub group_count: usize,
    pub names: Vec<(String, usize)>,
    /// Whether there is a `$` that a final newline matters to.
    pub has_dollar: bool,
    /// Whether there is a `\b` or `\B` that goes by Unicode.
    pub has_boundary: bool,
}

/// What about a subject calls for a slower translation.
#[derive(Clone, Copy, Default)]
pub(crate) struct Peculiarities {
    /// It ends with a newline, before which `$` also matches.
    pub final_newline: bool,
    /// It has a character, such as a combining mark, that only one of Python and the matcher takes for part of a word.
    pub disputed_letters: bool,
}

impl Translation {
    pub fn group_index(&self, name: &str) -> Option<usize> {
        self.names.iter().find(|(known, _)| known == name).map(|&(_, index)| index)
    }
}

pub(crate) fn translate(source: &str, mut flags: Flags, subject: Peculiarities) -> Result<Translation> {
    flags.ascii |= flags.bytes;
    let mut translator = Translator {
        characters: Subject::new(source.as_bytes(), flags.bytes).text.chars().collect(),
        position: 0,
        flags,
        subject,
        depth: 0,
        open_groups: Vec::new(),
        translation: Translation::default(),
    };
    let body = Piece::either(translator.branches()?).source;
    if translator.peek(0).is_some() {
        return translator.fail_at("')' closes nothing", translator.position);
    }
    let source = if translator.flags.ignore_case { format!("(?i){body}") } else { body };
    Ok(Translation { source, ..translator.translation })
}

#[derive(Default)]
struct Piece {
    source: String,
    /// Whether it can match any text at all.
    consumes: bool,
}

impl Piece {
    fn text(source: impl Into<String>) -> Self {
        Self { source: source.into(), consumes: true }
    }

    fn assertion(source: impl Into<String>) -> Self {
        Self { source: source.into(), consumes: false }
    }

    fn either(branches: Vec<Self>) -> Self {
        let consumes = branches.iter().any(|branch| branch.consumes);
        Self { source: branches.into_iter().map(|branch| branch.source).collect::<Vec<_>>().join("|"), consumes }
    }
}

pub(crate) struct Translator {
    characters: Vec<char>,
    pub position: usize,
    pub flags: Flags,
    subject: Peculiarities,
    depth: usize,
    open_groups: Vec<usize>,
    translation: Translation,
}

impl Translator {
    pub fn peek(&self, ahead: usize) -> Option<char> {
        self.characters.get(self.position + ahead).copied()
    }

    pub fn next(&mut self) -> Option<char> {
        self.peek(0).inspect(|_| self.position += 1)
    }

    pub fn eat(&mut self, expected: char) -> bool {
        let found = self.peek(0) == Some(expected);
        self.position += usize::from(found);
        found
    }

    pub fn digits(&mut self, radix: u32, most: usize) -> Option<u32> {
        let mut number = None;
        for _ in 0..most {
            let Some(digit) = self.peek(0).and_then(|character| character.to_digit(radix)) else { break };
            number = Some(number.unwrap_or(0_u32).saturating_mul(radix).saturating_add(digit));
            self.position += 1;
        }
        number
    }

    pub fn fail<T>(&self, reason: &str) -> Result<T> {
        self.fail_at(reason, self.position.saturating_sub(1))
    }

    pub fn fail_at<T>(&self, reason: &str, position: usize) -> Result<T> {
        Err(Error::Syntax { reason: reason.into(), position })
    }

    fn until(&mut self, end: char) -> Option<String> {
        let rest = &self.characters[self.position..];
        let length = rest.iter().position(|&character| character == end)?;
        self.position += length + 1;
        Some(rest[..length].iter().collect())
    }

    fn branches(&mut self) -> Result<Vec<Piece>> {
        let mut branches = vec![self.sequence(self.depth == 0)?];
        while self.eat('|') {
            branches.push(self.sequence(false)?);
        }
        Ok(branches)
    }

    fn sequence(&mut self, opens_pattern: bool) -> Result<Piece> {
        let mut pieces: Vec<Piece> = Vec::new();
        let mut repeatable = false;
        while let Some(character) = self.peek(0).filter(|character| !matches!(character, '|' | ')')) {
            self.position += 1;
            if self.flags.verbose && self.skip_filler(character) {
                continue;
            }
            if let Some((least, most)) = self.quantifier(character)? {
                let Some(piece) = pieces.last_mut().filter(|_| repeatable) else {
                    return self.fail("nothing to repeat");
                };
                self.repeat(piece, least, most);
                repeatable = false;
            } else if character != '(' {
                let piece = self.atom(character)?;
                repeatable = piece.consumes;
                pieces.push(piece);
            } else if let Some(group) = self.group(opens_pattern && pieces.is_empty())? {
                repeatable = true;
                pieces.push(group);
            }
        }
        let consumes = pieces.iter().any(|piece| piece.consumes);
        Ok(Piece { source: pieces.into_iter().map(|piece| piece.source).collect(), consumes })
    }

    fn skip_filler(&mut self, character: char) -> bool {
        if character == '#' && self.until('\n').is_none() {
            self.position = self.characters.len();
        }
        matches!(character, '#' | ' ' | '\t'..='\r')
    }

    /// A brace that does not open a well-formed count is an ordinary character.
    fn quantifier(&mut self, character: char) -> Result<Option<(u32, Option<u32>)>> {
        Ok(match character {
            '*' => Some((0, None)),
            '+' => Some((1, None)),
            '?' => Some((0, Some(1))),
            '{' if self.peek(0) != Some('}') => {
                let start = self.position;
                let least = self.digits(10, usize::MAX);
                let most = if self.eat(',') { self.digits(10, usize::MAX) } else { least };
                if !self.eat('}') {
                    self.position = start;
                    return Ok(None);
                }
                if most.is_some() && most < least {
                    return self.fail_at("the least count is above the greatest", start);
                }
                Some((least.unwrap_or(0), most))
            }
            _ => None,
        })
    }

    fn repeat(&mut self, piece: &mut Piece, least: u32, most: Option<u32>) {
        let lazy = self.eat('?');
        let possessive = !lazy && self.eat('+');
        let source = &piece.source;
        // `fancy-regex` refuses to repeat an assertion. Once is as good as many times.
        piece.source = match (piece.consumes, least, most) {
            (true, ..) => {
                let most = most.map(|most| most.to_string()).unwrap_or_default();
                format!("{source}{{{least},{most}}}{}", if lazy { "?" } else { "" })
            }
            (false, 1.., _) => return,
            (false, 0, Some(0)) => format!(r"(?:[^\s\S]{source}|)"),
            (false, 0, _) if lazy => format!("(?:|{source})"),
            (false, 0, _) => format!("(?:{source}|)"),
        };
        if possessive {
            piece.source = format!("(?>{})", piece.source);
        }
    }

    fn atom(&mut self, character: char) -> Result<Piece> {
        Ok(match character {
            '.' => Piece::text(if self.flags.dot_all { "(?s:.)" } else { "." }),
            '^' => Piece::assertion(if self.flags.multiline { "(?m:^)" } else { r"\A" }),
            '$' if self.flags.multiline => Piece::assertion("(?m:$)"),
            '$' => {
                self.translation.has_dollar = true;
                Piece::assertion(if self.subject.final_newline { r"(?=\n?\z)" } else { r"\z" })
            }
            '[' => Piece::text(self.class()?),
            '\\' => self.escape()?,
            _ => self.character(character),
        })
    }

    fn character(&self, character: char) -> Piece {
        if self.flags.ascii && self.flags.ignore_case && !character.is_ascii() {
            return Piece::text(format!("(?-i:{})", literal(character)));
        }
        Piece::text(literal(character))
    }

    fn escape(&mut self) -> Result<Piece> {
        // A bytes subject holds no letters beyond ASCII, so the matcher's own boundary is right for it.
        let narrow = self.flags.ascii && !self.flags.bytes;
        let is_octal = (0..3).all(|ahead| matches!(self.peek(ahead), Some('0'..='7')));
        let assertion = match self.peek(0) {
            Some('A') => r"\A",
            Some('Z' | 'z') => r"\z",
            Some('b') if narrow => "(?:(?<=[0-9A-Za-z_])(?![0-9A-Za-z_])|(?<![0-9A-Za-z_])(?=[0-9A-Za-z_]))",
            Some('B') if narrow => "(?:(?<=[0-9A-Za-z_])(?=[0-9A-Za-z_])|(?<![0-9A-Za-z_])(?![0-9A-Za-z_]))",
            Some(letter @ ('b' | 'B')) => {
                self.translation.has_boundary = true;
                match (letter, self.subject.disputed_letters) {
                    ('b', false) => r"\b",
                    (_, false) => r"\B",
                    ('b', true) => r"(?:(?<=[\p{L}\p{N}_])(?![\p{L}\p{N}_])|(?<![\p{L}\p{N}_])(?=[\p{L}\p{N}_]))",
                    (_, true) => r"(?:(?<=[\p{L}\p{N}_])(?=[\p{L}\p{N}_])|(?<![\p{L}\p{N}_])(?![\p{L}\p{N}_]))",
                }
            }
            Some('1'..='9') if !is_octal => {
                let index = self.digits(10, 2).map(|index| index as usize);
                return self.reference(index);
            }
            _ => {
                return Ok(match self.escaped_member()? {
                    Member::Character(character) => self.character(character),
                    Member::Class(class) => Piece::text(class),
                });
            }
        };
        self.position += 1;
        Ok(Piece::assertion(assertion))
    }

    fn reference(&self, index: Option<usize>) -> Result<Piece> {
        match index {
            Some(index) if self.open_groups.contains(&index) => self.fail("reference to a group that is still open"),
            Some(index) if index <= self.translation.group_count => Ok(Piece::text(format!(r"(?:\{index})"))),
            _ => self.fail("reference to an unknown group"),
        }
    }

    /// Reads a group after its `(`. Comments and global flags leave nothing behind.
    fn group(&mut self, opens_pattern: bool) -> Result<Option<Piece>> {
        let start = self.position - 1;
        if !self.eat('?') {
            return self.capture(start).map(Some);
        }
        let piece = match self.next() {
            Some(kind @ (':' | '>')) => self.enclosed(&format!("(?{kind}"), start)?,
            Some(kind @ ('=' | '!')) => Piece::assertion(self.enclosed(&format!("(?{kind}"), start)?.source),
            Some('<') if self.eat('=') => Piece::assertion(self.enclosed("(?<=", start)?.source),
            Some('<') if self.eat('!') => Piece::assertion(self.enclosed("(?<!", start)?.source),
            Some('P') if self.eat('<') => {
                let name = self.until('>').unwrap_or_default();
                if !is_identifier(&name) || self.translation.group_index(&name).is_some() {
                    return self.fail_at("a group's name must be a new identifier", start);
                }
                self.translation.names.push((name, self.translation.group_count + 1));
                self.capture(start)?
            }
            Some('P') if self.eat('=') => {
                let name = self.until(')').unwrap_or_default();
                self.reference(self.translation.group_index(&name))?
            }
            Some('#') if self.until(')').is_some() => return Ok(None),
            Some('(') => self.conditional(start)?,
            Some('a' | 'i' | 'm' | 's' | 'u' | 'x' | '-') => {
                self.position -= 1;
                return self.flag_group(opens_pattern, start);
            }
            _ => return self.fail("unknown kind of group"),
        };
        Ok(Some(piece))
    }

    fn capture(&mut self, start: usize) -> Result<Piece> {
        self.translation.group_count += 1;
        self.open_groups.push(self.translation.group_count);
        let piece = self.enclosed("(", start)?;
        self.open_groups.pop();
        Ok(piece)
    }

    fn enclosed(&mut self, opening: &str, start: usize) -> Result<Piece> {
        let body = Piece::either(self.closed_branches(start)?);
        Ok(Piece { source: format!("{opening}{})", body.source), ..body })
    }

    fn closed_branches(&mut self, start: usize) -> Result<Vec<Piece>> {
        if self.depth == DEEPEST_NESTING {
            return self.fail(&format!("groups are nested more than {DEEPEST_NESTING} deep"));
        }
        self.depth += 1;
        let branches = self.branches()?;
        self.depth -= 1;
        if self.eat(')') { Ok(branches) } else { self.fail_at("'(' is not closed", start) }
    }

    fn conditional(&mut self, start: usize) -> Result<Piece> {
        let name = self.until(')').unwrap_or_default();
        let Some(index @ 1..) = name.parse().ok().or_else(|| self.translation.group_index(&name)) else {
            return self.fail("the condition names an unknown group");
        };
        let mut branches = self.closed_branches(start)?;
        if branches.len() > 2 {
            return self.fail_at("a conditional has more than two branches", start);
        }
        branches.resize_with(2, Piece::default);
        let body = Piece::either(branches);
        // With both branches empty, `fancy-regex` would demand that the group matched.
        let source = if body.source == "|" { "(?:)".into() } else { format!("(?({index}){})", body.source) };
        Ok(Piece { source, ..body })
    }

    fn flag_group(&mut self, opens_pattern: bool, start: usize) -> Result<Option<Piece>> {
        let outer = self.flags;
        let mut on = true;
        loop {
            match self.next() {
                Some('i') => self.flags.ignore_case = on,
                Some('m') => self.flags.multiline = on,
                Some('s') => self.flags.dot_all = on,
                Some('x') => self.flags.verbose = on,
                Some('a') if on => self.flags.ascii = true,
                Some('u') if on && !self.flags.bytes => self.flags.ascii = false,
                Some('-') if on => on = false,
                Some(')') if on && opens_pattern => return Ok(None),
                Some(')') if on => return self.fail_at("global flags must open the pattern", start),
                Some(':') => break,
                _ => return self.fail("unknown flag"),
            }
        }
        let piece = self.enclosed(if self.flags.ignore_case { "(?i:" } else { "(?-i:" }, start)?;
        self.flags = outer;
        Ok(Some(piece))
    }
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_numeric())
        && name.chars().all(|character| character == '_' || character.is_alphanumeric())
}
