//! The parser's state and its steps over tokens. The grammar is in `expression` and `statement`.

use std::sync::Arc;

use playbox_value::{ErrorKind, Text, Value, limits};

use super::ast::{Block, Body, Expression, Kind, Statement};
use super::lexer::{Flavour, Token, tokenize};
use super::{Fault, Parse, Place, fault};
use crate::jinja::{Options, budget};

/// A template's tree, and what was noticed on the way.
#[derive(Default)]
pub struct Parsed {
    pub body: Body,
    /// Every block, at any depth.
    pub blocks: foldhash::HashMap<Text, Arc<Block>>,
    pub mentions: Vec<Mention>,
    /// It calls a method that changes a list or a dictionary in place.
    pub mutates: bool,
    /// It has a string constant that holds Jinja.
    pub embeds: bool,
}

pub struct Mention {
    pub role: Role,
    pub name: Text,
    pub place: Place,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Read,
    Assigned,
    Filter,
    Test,
    Lookup,
    /// The filter of a `map`, and the test of a `select` or the like.
    ItemFilter,
    ItemTest,
    /// The `ec2` of `outputs.ec2-id`: a key that a minus sign and an operand follow without a space.
    Hyphenated,
}

/// Parses `text[start..]`. A bare expression becomes a body of one output.
pub fn parse(text: &str, start: usize, options: &Options, flavour: Flavour) -> Parse<Parsed> {
    let tokens = tokenize(text, start, options, flavour)?;
    let newline = options.newline_sequence;
    let mut parser = Parser { tokens, next: 0, depth: 0, in_loop: false, newline, parsed: Parsed::default() };
    parser.parsed.body = if flavour == Flavour::Expression {
        let expression = parser.expression()?;
        if parser.peek() != &Token::TagEnd {
            return Err(parser.unexpected("the end of the expression"));
        }
        vec![Statement::Output(expression)]
    } else {
        parser.body(&[], &(0..0))?.0
    };
    Ok(parser.parsed)
}

pub struct Parser<'a> {
    tokens: Vec<(Token<'a>, Place)>,
    next: usize,
    /// An upper bound on the height of the tree at this point.
    pub(super) depth: usize,
    pub(super) in_loop: bool,
    pub(super) newline: &'static str,
    pub(super) parsed: Parsed,
}

impl<'a> Parser<'a> {
    fn ahead(&self, distance: usize) -> &(Token<'a>, Place) {
        &self.tokens[(self.next + distance).min(self.tokens.len() - 1)]
    }

    pub(super) fn peek(&self) -> &Token<'a> {
        &self.ahead(0).0
    }

    pub(super) fn peek_second(&self) -> &Token<'a> {
        &self.ahead(1).0
    }

    /// The place of the next token.
    pub(super) fn place(&self) -> Place {
        self.ahead(0).1.clone()
    }

    /// From `start` to the end of the last token taken.
    pub(super) fn since(&self, start: usize) -> Place {
        start..self.tokens[self.next.saturating_sub(1)].1.end.max(start)
    }

    pub(super) fn advance(&mut self) {
        self.next = (self.next + 1).min(self.tokens.len() - 1);
    }

    /// Whether the next token is this symbol or word.
    pub(super) fn at(&self, wanted: &str) -> bool {
        matches!(self.peek(), Token::Symbol(found) | Token::Name(found) if *found == wanted)
    }

    pub(super) fn eat(&mut self, wanted: &str) -> bool {
        let found = self.at(wanted);
        if found {
            self.advance();
        }
        found
    }

    pub(super) fn expect(&mut self, wanted: &str) -> Parse<()> {
        if self.eat(wanted) { Ok(()) } else { Err(self.unexpected(&format!("`{wanted}`"))) }
    }

    pub(super) fn expect_tag_end(&mut self) -> Parse<()> {
        if self.peek() != &Token::TagEnd {
            return Err(self.unexpected("the end of the tag"));
        }
        self.advance();
        Ok(())
    }

    pub(super) fn name(&mut self) -> Parse<&'a str> {
        let &Token::Name(name) = self.peek() else { return Err(self.unexpected("a name")) };
        self.advance();
        Ok(name)
    }

    /// A name that is being given a value.
    pub(super) fn new_name(&mut self) -> Parse<Text> {
        let (place, name) = (self.place(), self.name()?);
        if matches!(name, "true" | "false" | "none" | "True" | "False" | "None") {
            return Err(fault(format!("cannot assign to `{name}`"), place));
        }
        Ok(self.mention(Role::Assigned, name, place))
    }

    pub(super) fn mention(&mut self, role: Role, name: &str, place: Place) -> Text {
        let name = Text::from(name);
        self.parsed.mentions.push(Mention { role, name: name.clone(), place });
        name
    }

    /// Called after an operator has been taken.
    pub(super) fn notice_hyphen(&mut self) {
        use Token::{Name, Number, Symbol};
        if let Some([(Symbol("."), _), (Name(key), place), (Symbol("-"), minus), (Name(_) | Number(_), operand)]) =
            self.tokens.get(self.next.saturating_sub(3)..=self.next)
            && place.end == minus.start
            && minus.end == operand.start
        {
            let (key, place) = (*key, place.clone());
            self.mention(Role::Hyphenated, key, place);
        }
    }

    pub(super) fn unexpected(&self, wanted: &str) -> Box<Fault> {
        let found = match self.peek() {
            Token::Name(text) | Token::Symbol(text) => format!("`{text}`"),
            Token::Number(_) => "a number".to_owned(),
            Token::String(_) => "a string".to_owned(),
            _ => "nothing more".to_owned(),
        };
        let mut fault = fault(format!("expected {wanted}, but found {found}"), self.place());
        if self.tokens[..self.next].windows(2).any(|pair| pair.iter().all(|(token, _)| *token == Token::Symbol("{"))) {
            fault.error.hint = Some("this is already an expression: write the variable without `{{ }}`".to_owned());
        }
        fault
    }

    /// Accounts for one more level of the tree.
    pub(super) fn deepen(&mut self) -> Parse<()> {
        self.depth += 1;
        if self.depth > limits::SYNTAX_DEPTH {
            let mut fault = fault(
                format!("more than {} levels of tags, brackets and operators", limits::SYNTAX_DEPTH),
                self.place(),
            );
            fault.error.kind = ErrorKind::Limit;
            return Err(fault);
        }
        Ok(())
    }

    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        self.deepen()?;
        budget::with_stack(|| parse(self))
    }

    /// Comma-separated items up to and including `closer`, with a last comma allowed.
    pub(super) fn separated<T>(&mut self, closer: &str, mut item: impl FnMut(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        let (base, mut deepest, mut items) = (self.depth, self.depth, Vec::new());
        while !self.eat(closer) {
            self.depth = base;
            items.push(item(self)?);
            deepest = deepest.max(self.depth);
            if !self.eat(",") && !self.at(closer) {
                return Err(self.unexpected(&format!("`,` or `{closer}`")));
            }
        }
        self.depth = deepest;
        Ok(items)
    }
}

impl Parsed {
    /// The value of a bare expression that is a constant.
    pub fn constant(&self) -> Option<Value> {
        match self.body.first()? {
            Statement::Output(Expression { kind: Kind::Constant(value), .. }) => Some(value.clone()),
            Statement::Output(Expression { kind: Kind::Embedded(text, _), .. }) => Some(text.clone().into()),
            _ => None,
        }
    }
}
