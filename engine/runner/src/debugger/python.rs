//! Evaluates the Python that is typed at the prompt, as it reads it.
//!
//! Only the structure is read here. Literals, operators and methods are Jinja's, which has Python's semantics.

use playbox_template::{Engine, operators};
use playbox_value::{Error, Map, Result, Span, Text, Value};

use super::tokens::{Token, invalid, raised, refusal};

const DEEPEST: usize = 50;

const OPERATORS: [&str; 13] = ["+", "-", "*", "/", "//", "%", "==", "!=", "<", "<=", ">", ">=", "in"];

/// Jinja would make these changes to a copy.
const MUTATORS: &str = "append clear extend insert pop popitem remove reverse setdefault sort update";

/// Python's functions of one argument, each in Jinja.
const FUNCTIONS: [(&str, &str); 4] = [
    ("len", "v0 | length"),
    ("list", "v0 | list"),
    ("sorted", "v0 | list | sort(case_sensitive=true)"),
    ("sum", "v0 | sum"),
];

pub struct Reader<'a> {
    tokens: &'a [Token<'a>],
    engine: &'a Engine,
    names: &'a dyn Fn(&str) -> Option<Value>,
    depth: usize,
}

/// What is assigned to or deleted: a name with its attributes, such as `task.args`, and then keys.
pub struct Target {
    pub root: String,
    pub keys: Vec<Value>,
}

impl<'a> Reader<'a> {
    pub fn new(tokens: &'a [Token<'a>], engine: &'a Engine, names: &'a dyn Fn(&str) -> Option<Value>) -> Self {
        Self { tokens, engine, names, depth: 0 }
    }

    /// All the tokens, as one value.
    pub fn value(mut self) -> Result<Value> {
        let first = self.expression()?;
        let value = match self.eat(",") {
            true => Value::tuple([first].into_iter().chain(self.items(None)?)),
            false => first,
        };
        self.expect(None).map(|()| value)
    }

    /// All the tokens, as a place.
    pub fn target(mut self) -> Result<Target> {
        let closer = self.eat("(").then_some(")");
        let (mut root, mut keys) = (self.name()?.to_owned(), Vec::new());
        while self.eat(".") {
            root = format!("{root}.{}", self.name()?);
        }
        while self.eat("[") {
            keys.push(self.expression()?.hashable()?.clone());
            self.expect(Some("]"))?;
        }
        self.expect(closer).and_then(|()| self.expect(None)).map(|()| Target { root, keys })
    }

    fn peek(&self) -> Option<&'a str> {
        self.tokens.first().map(|token| token.text())
    }

    fn next(&mut self) -> Result<Token<'a>> {
        self.tokens.split_off_first().copied().ok_or_else(invalid)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.peek() == Some(text) && self.next().is_ok()
    }

    /// `None` is the end of the line.
    fn expect(&mut self, text: Option<&str>) -> Result<()> {
        if self.peek() != text {
            return Err(invalid());
        }
        self.tokens.split_off_first();
        Ok(())
    }

    fn name(&mut self) -> Result<&'a str> {
        if let Token::Name(name) = self.next()? { Ok(name) } else { Err(invalid()) }
    }

    /// `text` knows the operands as `v0`, `v1` and so on.
    fn jinja(&self, text: &str, operands: &[Value]) -> Result<Value> {
        let variables: Map =
            operands.iter().enumerate().map(|(index, value)| (format!("v{index}"), value.untrusted())).collect();
        let expression = Value::Str(Text::trusted(text, Span::whole("<debugger>", text), false));
        self.engine.scope(&variables).evaluate(&expression).map_err(|error| Error::new(&error.message))
    }

    fn expression(&mut self) -> Result<Value> {
        self.depth += 1;
        if self.depth > DEEPEST {
            return Err(refusal(format_args!("more than {DEEPEST} levels of brackets")));
        }
        let (mut words, mut operands) = (Vec::new(), Vec::new());
        loop {
            while matches!(self.peek(), Some("-" | "not")) {
                words.push(self.next()?.text().to_owned());
            }
            words.push(format!("v{}", operands.len()));
            operands.push(self.operand()?);
            words.extend(self.eat("not").then(|| "not".to_owned()));
            match self.peek().filter(|next| OPERATORS.contains(next)) {
                Some(_) => words.push(self.next()?.text().to_owned()),
                None => break,
            }
        }
        self.depth -= 1;
        if words.len() == 1 { Ok(operands.remove(0)) } else { self.jinja(&words.join(" "), &operands) }
    }

    fn items(&mut self, closer: Option<&str>) -> Result<Vec<Value>> {
        let mut items = Vec::new();
        while self.peek() != closer {
            items.push(self.expression()?);
            if !self.eat(",") {
                break;
            }
        }
        self.expect(closer).map(|()| items)
    }

    fn operand(&mut self) -> Result<Value> {
        let mut value = self.atom()?;
        loop {
            if self.eat("[") {
                value = self.subscript(&value)?;
            } else if self.eat(".") {
                let name = self.name()?;
                value = if self.eat("(") { self.method(value, name)? } else { attribute(&value, name)? };
            } else {
                return Ok(value);
            }
        }
    }

    fn atom(&mut self) -> Result<Value> {
        match self.next()? {
            Token::Literal(text) | Token::Name(text @ ("True" | "False" | "None")) => self.jinja(text, &[]),
            Token::Name(name) if self.eat("(") => self.function(name),
            Token::Name("play_context") => {
                Err(refusal("`play_context`").with_hint("`task_vars` has the connection's settings, as `ansible_user`"))
            }
            Token::Name(name) => {
                (self.names)(name).ok_or_else(|| raised("NameError", format!("name '{name}' is not defined")))
            }
            Token::Symbol("[") => self.items(Some("]")).map(Value::from),
            Token::Symbol("{") => self.dictionary(),
            Token::Symbol("(") if self.eat(")") => Ok(Value::tuple([])),
            Token::Symbol("(") => {
                let first = self.expression()?;
                match self.eat(",") {
                    true => Ok(Value::tuple([first].into_iter().chain(self.items(Some(")"))?))),
                    false => self.expect(Some(")")).map(|()| first),
                }
            }
            Token::Symbol(_) => Err(invalid()),
        }
    }

    fn dictionary(&mut self) -> Result<Value> {
        let mut map = Map::new();
        while self.peek() != Some("}") {
            let key = self.expression()?.hashable()?.clone();
            if !self.eat(":") {
                return Err(refusal("sets"));
            }
            map.insert(key, self.expression()?);
            if !self.eat(",") {
                break;
            }
        }
        self.expect(Some("}")).map(|()| map.into())
    }

    fn subscript(&mut self, value: &Value) -> Result<Value> {
        let (mut bounds, mut colons) = (<[Value; 3]>::default(), 0);
        loop {
            if self.peek() != Some(":") && (colons == 0 || self.peek() != Some("]")) {
                bounds[colons] = self.expression()?;
            }
            if colons == 2 || !self.eat(":") {
                break;
            }
            colons += 1;
        }
        self.expect(Some("]"))?;
        if colons == 0 { item(value, &bounds[0]) } else { operators::slice(&value.untrusted(), &bounds) }
    }

    fn function(&mut self, name: &str) -> Result<Value> {
        let known = FUNCTIONS.iter().find(|(known, _)| *known == name).map(|(_, jinja)| *jinja);
        if known.is_none() && !["str", "repr", "type"].contains(&name) {
            return Err(refusal(format_args!("the function `{name}`")));
        }
        let [argument] = &self.items(Some(")"))?[..] else {
            return Err(refusal(format_args!("`{name}` with other than one argument")));
        };
        match (name, known) {
            // Its entries need not be worked out.
            ("list" | "sorted" | "len", Some(jinja)) if argument.is_mapping() => {
                self.jinja(jinja, &[argument.iterate()?.into()])
            }
            (_, Some(jinja)) => self.jinja(jinja, std::slice::from_ref(argument)),
            ("type", _) => Ok(format!("<class '{}'>", argument.type_name()).into()),
            ("repr", _) => Ok(super::pretty::line(argument).into()),
            _ => Ok(super::pretty::text(argument).into()),
        }
    }

    fn method(&mut self, value: Value, name: &str) -> Result<Value> {
        if MUTATORS.split(' ').any(|mutator| mutator == name) || matches!(value, Value::Object(_)) {
            let refusal = refusal(format_args!("the method `{name}`"));
            return Err(refusal.with_hint("to change an item, assign to it or use `del`"));
        }
        let arguments = self.items(Some(")"))?;
        match (name, &arguments[..]) {
            ("keys", []) if value.is_mapping() => Ok(value.iterate()?.into()),
            ("get", [key] | [key, _]) if value.is_mapping() => {
                Ok(value.get_item(key).or_else(|| arguments.get(1).cloned()).unwrap_or_default())
            }
            _ => self.jinja(&format!("v0.{name}(*v1)"), &[value, arguments.into()]),
        }
    }
}

fn attribute(value: &Value, name: &str) -> Result<Value> {
    let kind = value.type_name();
    match value {
        Value::Object(object) => object.attribute(name).ok_or_else(|| {
            let mut refusal = refusal(format_args!("the attribute `{name}` of a {kind}"));
            refusal.hint = object.hint();
            refusal
        }),
        _ => Err(raised("AttributeError", format!("'{kind}' object has no attribute '{name}'"))),
    }
}

pub fn item(value: &Value, key: &Value) -> Result<Value> {
    value.as_key().get_item(key).ok_or_else(|| match value {
        _ if value.is_mapping() => raised("KeyError", key.clone()),
        _ if value.length().is_some() && key.as_int().is_some() => raised("IndexError", "index out of range"),
        _ => raised("TypeError", format!("'{}' object has no item {}", value.type_name(), key.repr())),
    })
}

/// `container`, with what lies under `keys` replaced by `new`, or else deleted.
pub fn edited(container: &Value, keys: &[Value], new: Option<Value>) -> Result<Option<Value>> {
    let Some((key, deeper)) = keys.split_first() else { return Ok(new) };
    let is_addition = deeper.is_empty() && new.is_some() && container.is_mapping();
    let old = if is_addition { Value::None } else { item(container, key)? };
    let (mut container, new) = (container.clone(), edited(&old, deeper, new)?);
    match (&mut container, new, key.as_i64()) {
        (Value::Map(map), Some(new), _) => drop(map.insert(key.clone(), new)),
        (Value::Map(map), None, _) => drop(map.make_mut().shift_remove(key)),
        (Value::List(items), new, Some(index)) => {
            let index = index.rem_euclid(items.len() as i64) as usize;
            items.make_mut().splice(index..=index, new);
        }
        (other, ..) => {
            return Err(raised("TypeError", format!("this '{}' object cannot be changed", other.type_name())));
        }
    }
    Ok(Some(container))
}
