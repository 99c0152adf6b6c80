//! The grammar of expressions, from the loosest binding to the tightest.
//!
//! Jinja differs from Python here: `**` groups to the left and binds looser than a sign, and `~`
//! binds between `+` and `*`.

use playbox_value::{Value, has_jinja};

use super::ast::{Application, Arguments, Comparison, Expression, Kind, Step};
use super::lexer::Token;
use super::parser::{Parser, Role};
use super::{Parse, fault};
use crate::jinja::methods;
use crate::jinja::operators::Operator;

type Rule<'a> = fn(&mut Parser<'a>) -> Parse<Expression>;

const COMPARISONS: [(&str, Comparison); 7] = [
    ("==", Comparison::Equal),
    ("!=", Comparison::NotEqual),
    ("<", Comparison::Less),
    ("<=", Comparison::LessOrEqual),
    (">", Comparison::Greater),
    (">=", Comparison::GreaterOrEqual),
    ("in", Comparison::In),
];

impl<'a> Parser<'a> {
    fn node(&self, start: usize, kind: Kind) -> Expression {
        Expression { kind, place: self.since(start) }
    }

    /// One item, or several with commas and no brackets.
    pub(super) fn tuple(&mut self, item: Rule<'a>) -> Parse<Expression> {
        let first = item(self)?;
        if !self.at(",") {
            return Ok(first);
        }
        let (start, mut items) = (first.place.start, vec![first]);
        while self.eat(",") && self.peek() != &Token::TagEnd {
            items.push(item(self)?);
        }
        Ok(self.node(start, Kind::Tuple(items)))
    }

    pub(super) fn expression(&mut self) -> Parse<Expression> {
        self.nested(|parser| {
            let mut then = parser.or()?;
            while parser.eat("if") {
                parser.deepen()?;
                let condition = Box::new(parser.or()?);
                let otherwise = parser.eat("else").then(|| parser.expression()).transpose()?.map(Box::new);
                then = parser.node(then.place.start, Kind::If { condition, then: Box::new(then), otherwise });
            }
            Ok(then)
        })
    }

    /// An expression that stops before `if`.
    pub(super) fn or(&mut self) -> Parse<Expression> {
        self.logical("or", Self::and, Kind::Or)
    }

    fn and(&mut self) -> Parse<Expression> {
        self.logical("and", Self::not, Kind::And)
    }

    fn logical(
        &mut self,
        word: &str,
        operand: Rule<'a>,
        kind: fn(Box<Expression>, Box<Expression>) -> Kind,
    ) -> Parse<Expression> {
        let mut left = operand(self)?;
        while self.eat(word) {
            self.deepen()?;
            let right = Box::new(operand(self)?);
            left = self.node(left.place.start, kind(Box::new(left), right));
        }
        Ok(left)
    }

    fn not(&mut self) -> Parse<Expression> {
        let start = self.place().start;
        if !self.eat("not") {
            return self.comparison();
        }
        let operand = Box::new(self.nested(Self::not)?);
        Ok(self.node(start, Kind::Not(operand)))
    }

    fn comparison(&mut self) -> Parse<Expression> {
        let (first, mut rest) = (self.sum()?, Vec::new());
        loop {
            let comparison = match COMPARISONS.into_iter().find(|(symbol, _)| self.eat(symbol)) {
                Some((_, comparison)) => comparison,
                None if self.peek_second() == &Token::Name("in") && self.eat("not") && self.eat("in") => {
                    Comparison::NotIn
                }
                None if rest.is_empty() => return Ok(first),
                None => return Ok(self.node(first.place.start, Kind::Compare(Box::new(first), rest))),
            };
            rest.push((comparison, self.sum()?));
        }
    }

    fn binary(&mut self, operators: &[Operator], operand: Rule<'a>) -> Parse<Expression> {
        let mut left = operand(self)?;
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator.symbol())) {
            self.notice_hyphen();
            self.deepen()?;
            let right = Box::new(operand(self)?);
            left = self.node(left.place.start, Kind::Binary(Box::new(left), *operator, right));
        }
        Ok(left)
    }

    fn sum(&mut self) -> Parse<Expression> {
        self.binary(&[Operator::Add, Operator::Subtract], Self::concatenation)
    }

    fn concatenation(&mut self) -> Parse<Expression> {
        let first = self.product()?;
        if !self.at("~") {
            return Ok(first);
        }
        let (start, mut parts) = (first.place.start, vec![first]);
        while self.eat("~") {
            parts.push(self.product()?);
        }
        Ok(self.node(start, Kind::Concatenate(parts)))
    }

    fn product(&mut self) -> Parse<Expression> {
        self.binary(&[Operator::Multiply, Operator::Divide, Operator::FloorDivide, Operator::Modulo], Self::power)
    }

    fn power(&mut self) -> Parse<Expression> {
        self.binary(&[Operator::Power], Self::filtered)
    }

    fn filtered(&mut self) -> Parse<Expression> {
        let mut input = self.signed()?;
        let start = input.place.start;
        loop {
            input = if self.eat("|") {
                let filter = self.filter()?;
                self.node(start, Kind::Filter(Box::new(input), filter))
            } else if self.eat("is") {
                let negated = self.eat("not");
                let test = self.test()?;
                let test = self.node(start, Kind::Test(Box::new(input), test));
                if negated { self.node(start, Kind::Not(Box::new(test))) } else { test }
            } else if self.at("(") {
                self.call(input)?
            } else {
                return Ok(input);
            };
            self.deepen()?;
        }
    }

    fn signed(&mut self) -> Parse<Expression> {
        let start = self.place().start;
        let kind = match self.peek() {
            Token::Symbol("-") => Kind::Negative,
            Token::Symbol("+") => Kind::Positive,
            _ => return self.postfix(),
        };
        self.advance();
        let operand = Box::new(self.nested(Self::signed)?);
        Ok(self.node(start, kind(operand)))
    }

    fn plugin(&mut self, role: Role) -> Parse<Application> {
        let start = self.place().start;
        let mut name = self.name()?.to_owned();
        while self.eat(".") {
            name.extend([".", self.name()?]);
        }
        let place = self.since(start);
        Ok(Application { name: self.mention(role, &name, place.clone()), arguments: Arguments::default(), place })
    }

    pub(super) fn filter(&mut self) -> Parse<Application> {
        let mut filter = self.plugin(Role::Filter)?;
        if self.at("(") {
            filter.arguments = self.arguments()?;
        }
        let (role, position) = match filter.name.as_str() {
            "map" => (Role::ItemFilter, 0),
            "select" | "reject" => (Role::ItemTest, 0),
            "selectattr" | "rejectattr" => (Role::ItemTest, 1),
            _ => return Ok(filter),
        };
        if let Some(Expression { kind: Kind::Constant(Value::Str(name)), place }) =
            filter.arguments.positional.get(position)
        {
            self.mention(role, name, place.clone());
        }
        Ok(filter)
    }

    /// A test may take one argument without brackets: `is divisibleby 3`.
    fn test(&mut self) -> Parse<Application> {
        let mut test = self.plugin(Role::Test)?;
        match self.peek() {
            Token::Symbol("(") => test.arguments = self.arguments()?,
            Token::Name("else" | "or" | "and") => {}
            Token::Name("is") => return Err(fault("tests cannot be chained with `is`", self.place())),
            Token::Name(_) | Token::String(_) | Token::Number(_) | Token::Symbol("[" | "{") => {
                test.arguments.positional.push(self.postfix()?);
            }
            _ => {}
        }
        Ok(test)
    }

    fn postfix(&mut self) -> Parse<Expression> {
        let mut base = self.primary()?;
        loop {
            let start = self.place().start;
            base = if self.eat(".") {
                let (key, dotted) = match self.peek() {
                    Token::Name(name) => (Value::from(*name), true),
                    Token::Number(number) => (number.clone(), false),
                    _ => return Err(self.unexpected("a name")),
                };
                let place = self.place();
                self.advance();
                self.step(base, Expression { kind: Kind::Constant(key), place }, dotted, start)
            } else if self.eat("[") {
                self.subscript(base, start)?
            } else if self.at("(") {
                self.deepen()?;
                self.call(base)?
            } else {
                return Ok(base);
            };
        }
    }

    fn step(&self, base: Expression, key: Expression, dotted: bool, start: usize) -> Expression {
        let step = Step { key, dotted, place: self.since(start) };
        let path_start = base.place.start;
        let kind = match base.kind {
            Kind::Path(root, mut steps) => {
                steps.push(step);
                Kind::Path(root, steps)
            }
            _ => Kind::Path(Box::new(base), vec![step]),
        };
        self.node(path_start, kind)
    }

    fn subscript(&mut self, base: Expression, start: usize) -> Parse<Expression> {
        let bound = |parser: &mut Self| {
            (!parser.at(":") && !parser.at("]")).then(|| parser.tuple(Self::expression)).transpose()
        };
        let first = bound(self)?;
        if !self.eat(":") {
            let key = first.ok_or_else(|| self.unexpected("a key or an index"))?;
            self.expect("]")?;
            return Ok(self.step(base, key, false, start));
        }
        let bounds = [first, bound(self)?, if self.eat(":") { bound(self)? } else { None }];
        self.expect("]")?;
        self.deepen()?;
        Ok(self.node(base.place.start, Kind::Slice(Box::new(base), Box::new(bounds))))
    }

    fn call(&mut self, mut callee: Expression) -> Parse<Expression> {
        let (start, arguments) = (callee.place.start, self.arguments()?);
        if let (Kind::Name(function), Some(first)) = (&callee.kind, arguments.positional.first())
            && let ("lookup" | "query" | "q", Kind::Constant(Value::Str(name))) = (function.as_str(), &first.kind)
        {
            self.mention(Role::Lookup, name, first.place.clone());
        }
        if let Kind::Path(_, steps) = &mut callee.kind
            && let Some(Step { key: Expression { kind: Kind::Constant(Value::Str(name)), .. }, dotted: true, place }) =
                steps.last()
        {
            let name = name.clone();
            callee.place.end = place.start;
            steps.pop();
            self.parsed.mutates |= methods::mutates(&name);
            let receiver = match callee.kind {
                Kind::Path(root, steps) if steps.is_empty() => root,
                _ => Box::new(callee),
            };
            return Ok(self.node(start, Kind::Method(receiver, name, arguments)));
        }
        Ok(self.node(start, Kind::Call(Box::new(callee), arguments)))
    }

    fn arguments(&mut self) -> Parse<Arguments> {
        self.expect("(")?;
        let mut arguments = Arguments::default();
        self.separated(")", |parser| {
            let place = parser.place();
            if parser.at("*") || parser.at("**") {
                let slot = if parser.at("*") { &mut arguments.more_positional } else { &mut arguments.more_keywords };
                parser.advance();
                if slot.replace(Box::new(parser.expression()?)).is_some() {
                    return Err(fault("a call can unpack only one list and one dictionary", place));
                }
            } else if parser.peek_second() == &Token::Symbol("=") {
                let name: playbox_value::Text = parser.name()?.into();
                if arguments.keywords.iter().any(|(earlier, _)| *earlier == name) {
                    return Err(fault(format!("keyword argument repeated: {name}"), place));
                }
                parser.advance();
                arguments.keywords.push((name, parser.expression()?));
            } else if arguments.keywords.is_empty() && arguments.more_positional.is_none() {
                arguments.positional.push(parser.expression()?);
            } else {
                return Err(fault("a positional argument follows a named or unpacked one", place));
            }
            Ok(())
        })?;
        Ok(arguments)
    }

    fn primary(&mut self) -> Parse<Expression> {
        let (token, place) = (self.peek().clone(), self.place());
        if !matches!(token, Token::Name(_) | Token::Number(_) | Token::String(_) | Token::Symbol("(" | "[" | "{")) {
            return Err(self.unexpected("an expression"));
        }
        self.advance();
        let kind = match token {
            Token::Name("true" | "True") => Kind::Constant(Value::Bool(true)),
            Token::Name("false" | "False") => Kind::Constant(Value::Bool(false)),
            Token::Name("none" | "None") => Kind::Constant(Value::None),
            Token::Name(name) => Kind::Name(self.mention(Role::Read, name, place.clone())),
            Token::Number(number) => Kind::Constant(number),
            Token::String(text) => self.string(text),
            Token::Symbol("[") => Kind::List(self.separated("]", Self::expression)?),
            Token::Symbol("{") => Kind::Dictionary(self.separated("}", Self::entry)?),
            _ => {
                let mut has_comma = false;
                let mut items =
                    self.separated(")", |parser| parser.expression().inspect(|_| has_comma |= parser.at(",")))?;
                items.pop_if(|_| !has_comma).map_or(Kind::Tuple(items), |only| only.kind)
            }
        };
        Ok(self.node(place.start, kind))
    }

    /// Strings side by side are one string.
    fn string(&mut self, mut text: String) -> Kind {
        while let Token::String(more) = self.peek() {
            text.push_str(more);
            self.advance();
        }
        let is_embedded = has_jinja(&text);
        self.parsed.embeds |= is_embedded;
        if is_embedded { Kind::Embedded(text.into(), Default::default()) } else { Kind::Constant(text.into()) }
    }

    fn entry(&mut self) -> Parse<(Expression, Expression)> {
        let key = self.expression()?;
        self.expect(":")?;
        Ok((key, self.expression()?))
    }
}
