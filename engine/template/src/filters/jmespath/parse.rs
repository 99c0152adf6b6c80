//! The JMESPath grammar, read by precedence climbing.

use playbox_value::{Error, Result, Value, json, limits};

pub enum Node {
    Current,
    Literal(Value),
    Field(String),
    Index(i128),
    Slice([Option<i128>; 3]),
    /// The values of an object, as a list.
    Values,
    Flatten,
    /// The second applied to the result of the first.
    Chain(Box<Node>, Box<Node>),
    /// Applied to each item of a list, dropping nulls.
    Project(Box<Node>),
    Filter(Box<Node>),
    Not(Box<Node>),
    Binary(&'static str, Box<Node>, Box<Node>),
    List(Vec<Node>),
    Object(Vec<(String, Node)>),
    Call(String, Vec<Node>),
    /// `&expression`, an argument that the function evaluates itself.
    Reference(Box<Node>),
}

impl Node {
    fn then(self, next: Node) -> Node {
        Node::Chain(self.into(), next.into())
    }
}

/// Longer spellings come before their prefixes.
const BINDING: [(&str, u8); 13] = [
    ("||", 2),
    ("|", 1),
    ("&&", 3),
    ("==", 5),
    ("!=", 5),
    ("<=", 5),
    (">=", 5),
    ("<", 5),
    (">", 5),
    ("[]", 9),
    ("[?", 21),
    (".", 40),
    ("[", 55),
];
const STOPS_PROJECTION: u8 = 10;
const STAR: u8 = 20;
const NOT: u8 = 45;

pub fn parse(query: &str) -> Result<Node> {
    let mut parser = Parser { query, rest: query, depth: 0 };
    let node = parser.expression(0)?;
    if parser.rest.trim().is_empty() { Ok(node) } else { Err(parser.expected("the end")) }
}

#[derive(Clone, Copy)]
struct Parser<'a> {
    query: &'a str,
    rest: &'a str,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn expected(&self, what: &str) -> Error {
        let column = self.query[..self.query.len() - self.rest.len()].chars().count() + 1;
        Error::new(format!("invalid JMESPath query: expected {what} at character {column}"))
    }

    fn sees(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.starts_with(token)
    }

    fn eat(&mut self, token: &str) -> bool {
        self.sees(token).then(|| self.rest = &self.rest[token.len()..]).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("'{token}'"))) }
    }

    fn operator(&mut self) -> Option<(&'static str, u8)> {
        BINDING.into_iter().find(|(token, _)| self.sees(token))
    }

    /// Counts a level of the tree, which is later walked by recursion.
    fn deepen(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > limits::NESTING {
            return Err(Error::limit(format!("the query is nested more than {} deep", limits::NESTING)));
        }
        Ok(())
    }

    fn expression(&mut self, binding: u8) -> Result<Node> {
        let depth = self.depth;
        self.deepen()?;
        let mut left = self.operand()?;
        while let Some((token, power)) = self.operator().filter(|&(_, power)| power > binding) {
            self.deepen()?;
            self.expect(token)?;
            left = match token {
                "|" => left.then(self.expression(power)?),
                "." if self.eat("*") => left.then(Node::Values.then(self.projection(power)?)),
                "." => left.then(self.after_dot(power)?),
                "[]" | "[?" | "[" => left.then(self.bracket(token, power)?),
                _ => Node::Binary(token, left.into(), self.expression(power)?.into()),
            };
        }
        self.depth = depth;
        Ok(left)
    }

    fn operand(&mut self) -> Result<Node> {
        if let Some((token, power)) = self.operator().filter(|(token, _)| token.starts_with('[')) {
            self.expect(token)?;
            let mut ahead = *self;
            let is_index = ahead.integer().is_some() || ahead.eat(":") || ahead.eat("*") && ahead.eat("]");
            return if token != "[" || is_index { self.bracket(token, power) } else { self.list() };
        }
        Ok(match () {
            () if self.eat("@") => Node::Current,
            () if self.eat("*") => Node::Values.then(self.projection(STAR)?),
            () if self.eat("!") => Node::Not(self.expression(NOT)?.into()),
            () if self.eat("&") => Node::Reference(self.expression(0)?.into()),
            () if self.eat("{") => self.object()?,
            () if self.eat("(") => self.expression(0).and_then(|inner| self.expect(")").map(|()| inner))?,
            () if self.sees("'") => Node::Literal(self.quoted('\'')?.replace(r"\'", "'").into()),
            () if self.sees("`") => {
                // An old spelling leaves the quotes off a string.
                let text = self.quoted('`')?.replace(r"\`", "`");
                Node::Literal(json::load(&text).or_else(|_| json::load(&format!("\"{}\"", text.trim_start())))?)
            }
            () => match self.name()? {
                name if self.eat("(") => {
                    Node::Call(name, if self.eat(")") { Vec::new() } else { self.expressions(")")? })
                }
                name => Node::Field(name),
            },
        })
    }

    fn quoted(&mut self, mark: char) -> Result<&'a str> {
        let mut escaped = false;
        let closes = |next: char| {
            let closes = next == mark && !escaped;
            escaped = next == '\\' && !escaped;
            closes
        };
        let (text, rest) = self.rest[1..].split_once(closes).ok_or_else(|| self.expected("a closed quotation"))?;
        self.rest = rest;
        Ok(text)
    }

    fn name(&mut self) -> Result<String> {
        if self.sees("\"") {
            return Ok(json::load(&format!("\"{}\"", self.quoted('"')?))?.to_string());
        }
        let rest = self.rest.trim_start_matches(|next: char| next.is_ascii_alphanumeric() || next == '_');
        let name = &self.rest[..self.rest.len() - rest.len()];
        if !name.starts_with(|first: char| !first.is_ascii_digit()) {
            return Err(self.expected("a name"));
        }
        self.rest = rest;
        Ok(name.into())
    }

    fn integer(&mut self) -> Option<i128> {
        let text = self.rest.trim_start();
        let rest = text.strip_prefix('-').unwrap_or(text).trim_start_matches(|next: char| next.is_ascii_digit());
        let number: i64 = text[..text.len() - rest.len()].parse().ok()?;
        self.rest = rest;
        Some(number.into())
    }

    fn bracket(&mut self, token: &str, power: u8) -> Result<Node> {
        let (source, power) = match token {
            "[]" => return Ok(Node::Flatten.then(self.projection(power)?)),
            "[?" => (Node::Filter(self.expression(0)?.into()), power),
            _ if self.eat("*") => (Node::Current, STAR),
            _ => match self.integer() {
                Some(index) if self.eat("]") => return Ok(Node::Index(index)),
                start => {
                    self.expect(":")?;
                    (Node::Slice([start, self.integer(), self.eat(":").then(|| self.integer()).flatten()]), STAR)
                }
            },
        };
        self.expect("]")?;
        Ok(source.then(self.projection(power)?))
    }

    fn projection(&mut self, binding: u8) -> Result<Node> {
        let each = match self.operator().filter(|&(_, power)| power >= STOPS_PROJECTION) {
            None => Node::Current,
            Some(_) if self.eat(".") => self.after_dot(binding)?,
            Some(_) => self.expression(binding)?,
        };
        Ok(Node::Project(each.into()))
    }

    fn after_dot(&mut self, binding: u8) -> Result<Node> {
        match () {
            () if self.eat("[") => self.list(),
            () if self.eat("{") => self.object(),
            () if self.sees("*") || { *self }.name().is_ok() => self.expression(binding),
            () => Err(self.expected("a name")),
        }
    }

    fn expressions(&mut self, close: &str) -> Result<Vec<Node>> {
        let mut nodes = vec![self.expression(0)?];
        while self.eat(",") {
            nodes.push(self.expression(0)?);
        }
        self.expect(close).map(|()| nodes)
    }

    fn list(&mut self) -> Result<Node> {
        self.expressions("]").map(Node::List)
    }

    fn object(&mut self) -> Result<Node> {
        let mut entries = Vec::new();
        while entries.is_empty() || self.eat(",") {
            let key = self.name()?;
            self.expect(":")?;
            entries.push((key, self.expression(0)?));
        }
        self.expect("}").map(|()| Node::Object(entries))
    }
}
