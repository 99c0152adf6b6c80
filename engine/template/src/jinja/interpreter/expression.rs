//! Evaluates expressions.
//!
//! Something undefined passes through attributes, items, calls, filters and tests, where `default`
//! may still catch it. So does their own failure, which nothing catches. An operator or a condition that
//! meets either fails the template.

use playbox_value::{LazyMap, Map, Result, Summary, Text, Value, limits};

use super::super::operators::{self, Operator};
use super::super::syntax::ast::{Application, Comparison, Expression, Kind, Step};
use super::super::{budget, methods, output};
use super::objects::Loop;
use super::{Interpreter, mutation};

impl Interpreter<'_> {
    /// An expression's value, with every template in it rendered.
    pub(super) fn evaluate(&mut self, expression: &Expression) -> Result<Value> {
        let value = self.surface(expression)?;
        self.settle(value)
    }

    pub(super) fn settle(&mut self, value: Value) -> Result<Value> {
        let value = if value.needs_rendering() { self.scope.resolve_once(&value) } else { value };
        self.changes.apply(value)
    }

    /// As [`Self::evaluate`], failing if the value is undefined.
    pub(super) fn require(&mut self, expression: &Expression) -> Result<Value> {
        let value = self.evaluate(expression)?;
        self.checked(value, expression)
    }

    /// An expression's value with its own items rendered, but not the items of those.
    pub(super) fn shallow(&mut self, expression: &Expression) -> Result<Value> {
        let value = self.surface(expression)?;
        self.open_items(value)
    }

    pub(super) fn open_items(&mut self, value: Value) -> Result<Value> {
        match value.needs_rendering() && !self.changes.expected {
            true => value.try_map_items(|item| Ok(self.open(item.clone()))),
            false => self.settle(value),
        }
    }

    /// As [`Self::surface`], for a value that is kept or passed on. What may be changed in place is rendered first.
    pub(super) fn unread(&mut self, expression: &Expression) -> Result<Value> {
        if self.changes.expected { self.evaluate(expression) } else { self.surface(expression) }
    }

    /// Fails if the value of `expression` is undefined.
    pub(super) fn checked(&mut self, value: Value, expression: &Expression) -> Result<Value> {
        match value {
            Value::Undefined(error) => Err(self.explain(&error, expression)),
            value => Ok(value),
        }
    }

    pub(super) fn is_true(&mut self, expression: &Expression) -> Result<bool> {
        match self.surface(expression)? {
            Value::Undefined(error) => Err(self.explain(&error, expression)),
            value => Ok(value.is_truthy()),
        }
    }

    /// An expression's value, where the items of a list or dictionary may still be unrendered. So
    /// one entry of a dictionary can refer to another, and a broken entry harms only its readers.
    pub(super) fn surface(&mut self, expression: &Expression) -> Result<Value> {
        let result = match &expression.kind {
            Kind::Constant(value) => return Ok(value.clone()),
            Kind::Name(name) => Ok(self.name(name)),
            _ => budget::with_stack(|| self.compound(expression)),
        };
        match result {
            Ok(Value::Undefined(error)) if error.span.is_none() => {
                Ok(Value::deferred(self.locate(std::sync::Arc::unwrap_or_clone(error), &expression.place)))
            }
            Ok(value) => Ok(value),
            Err(error) => Err(self.locate(error, &expression.place)),
        }
    }

    fn name(&mut self, name: &Text) -> Value {
        match self.find(name) {
            Some(value) => {
                let value = self.open(value);
                self.scope.note_if_password(name, &value);
                value
            }
            None => Value::undefined(format!("'{name}' is undefined")),
        }
    }

    /// Makes the top level of a value ready for use.
    pub(super) fn open(&self, value: Value) -> Value {
        match value {
            Value::Template(_) | Value::Vault(_) => {
                self.aliased(&value).unwrap_or_else(|| self.scope.resolve_once(&value))
            }
            _ => self.changes.current(value),
        }
    }

    fn compound(&mut self, expression: &Expression) -> Result<Value> {
        match &expression.kind {
            Kind::Constant(_) | Kind::Name(_) => self.surface(expression),
            Kind::Embedded(text, trusted) => {
                let text = trusted.get_or_init(|| Text::trusted(text, self.template.locate(&expression.place), false));
                Ok(if self.is_condition {
                    self.scope.resolve(&Value::Template(text.clone()))
                } else {
                    text.clone().into()
                })
            }
            Kind::List(items) => self.evaluate_all(items).and_then(|items| self.changes.literal(items.into())),
            Kind::Tuple(items) => budget::bounded(Value::tuple(self.evaluate_all(items)?)),
            Kind::Dictionary(entries) => self.dictionary(entries),
            Kind::Path(base, steps) => self.path(base, steps),
            Kind::Slice(base, bounds) => self.slice(base, bounds),
            Kind::Call(..) | Kind::Method(..) => self.call(expression, None),
            Kind::Filter(input, filter) => self.input(input, filter).and_then(|input| self.filter(&input, filter)),
            Kind::Test(input, test) => self.test(input, test),
            Kind::Not(operand) => Ok((!self.is_true(operand)?).into()),
            Kind::Negative(operand) => operators::sign(&self.require(operand)?, true),
            Kind::Positive(operand) => operators::sign(&self.require(operand)?, false),
            Kind::Binary(left, operator, right) => self.binary(left, *operator, right),
            Kind::And(left, right) => self.short_circuit(left, false, right),
            Kind::Or(left, right) => self.short_circuit(left, true, right),
            Kind::Concatenate(parts) => self.concatenate(parts),
            Kind::Compare(first, rest) => self.compare(first, rest).map(Value::Bool),
            Kind::If { condition, then, otherwise } => match (self.is_true(condition)?, otherwise) {
                (true, _) => self.surface(then),
                (false, Some(otherwise)) => self.surface(otherwise),
                (false, None) => Ok(Text::absent().into()),
            },
        }
    }

    pub(super) fn evaluate_all(&mut self, expressions: &[Expression]) -> Result<Vec<Value>> {
        expressions.iter().map(|expression| self.evaluate(expression)).collect()
    }

    fn dictionary(&mut self, entries: &[(Expression, Expression)]) -> Result<Value> {
        let entries =
            entries.iter().map(|(key, value)| Ok((self.require(key)?.hashable()?.clone(), self.evaluate(value)?)));
        let map = entries.collect::<Result<Map>>()?;
        self.changes.literal(map.into())
    }

    pub(super) fn path(&mut self, base: &Expression, mut steps: &[Step]) -> Result<Value> {
        let mut value = self.surface(base)?;
        while let Some((step, rest)) = steps.split_first() {
            if let Value::Undefined(_) = value {
                break;
            }
            let key = self.require(&step.key)?;
            let ahead = rest;
            steps = rest;
            if let (Some(state), Some(attribute)) = (value.as_object::<Loop>(), key.as_str()) {
                self.look_ahead(state, attribute)?;
            }
            let next = match (&value, &key) {
                (Value::Lazy(map), Value::Str(name)) if !(step.dotted && methods::has_method(&value, name)) => self
                    .lazy_entry(map.as_ref(), name, &mut steps)
                    .unwrap_or_else(|| match methods::has_method(&value, name) {
                        true => methods::member(&value, &key, true),
                        false => Value::deferred(methods::missing(&value, &key)),
                    }),
                _ => methods::member(&value, &key, step.dotted),
            };
            value = self.open(next);
            // A lazy mapping may have taken further steps.
            let last = match ahead[..ahead.len() - steps.len()].last().map(|step| &step.key.kind) {
                Some(Kind::Constant(last)) => last,
                _ => &key,
            };
            self.scope.note_if_password(last.as_str().unwrap_or_default(), &value);
        }
        Ok(value)
    }

    /// Offers a lazy mapping the constant keys that follow, and drops the steps that it takes.
    fn lazy_entry(&self, map: &dyn LazyMap, name: &str, steps: &mut &[Step]) -> Option<Value> {
        let constant = |step: &Step| match &step.key.kind {
            Kind::Constant(Value::Str(key)) if step.dotted && methods::is_dictionary_method(key) => None,
            Kind::Constant(key) => Some(key.clone()),
            _ => None,
        };
        let (value, followed) = map.get_nested(name, &steps.iter().map_while(constant).collect::<Vec<_>>())?;
        *steps = &steps[followed..];
        Some(if self.changes.expected { mutation::private_copy(&value) } else { value })
    }

    fn slice(&mut self, base: &Expression, bounds: &[Option<Expression>; 3]) -> Result<Value> {
        let value = self.surface(base)?;
        let mut bound = |index: usize| bounds[index].as_ref().map_or(Ok(Value::None), |bound| self.require(bound));
        operators::slice(&value, &[bound(0)?, bound(1)?, bound(2)?])
    }

    /// A few filters ask little or nothing of their input's entries, which may run lookups when rendered.
    fn input(&mut self, input: &Expression, plugin: &Application) -> Result<Value> {
        match plugin.name.strip_prefix("ansible.builtin.").unwrap_or(&plugin.name) {
            "default" | "d" | "mandatory" => self.surface(input),
            "first" | "last" | "selectattr" | "rejectattr" => self.unread(input),
            "map" if plugin.arguments.positional.is_empty() && plugin.arguments.more_positional.is_none() => {
                self.unread(input)
            }
            "list" | "dict2items" => self.shallow(input),
            "length" | "count" => {
                let value = self.surface(input)?;
                let Some(state) = value.as_object::<Loop>() else { return Ok(value) };
                self.look_ahead(state, "length")?;
                Ok((0..state.accepted()).filter_map(|index| state.item(index)).collect())
            }
            _ => self.evaluate(input),
        }
    }

    pub(super) fn filter(&mut self, input: &Value, filter: &Application) -> Result<Value> {
        let args = self.arguments(&filter.arguments)?;
        let result = self.located(self.scope.call_filter_deferring(&filter.name, input, &args), filter)?;
        // `items | list` is a new list in Python, where ours shares the old one.
        let is_shared = self.changes.expected && result.address().is_some() && result.address() == input.address();
        if is_shared && !matches!(filter.name.rsplit('.').next(), Some("default" | "d" | "mandatory")) {
            return result.try_map_items(|item| Ok(item.clone()));
        }
        Ok(if matches!(result, Value::Template(_) | Value::Vault(_)) { self.open(result) } else { result })
    }

    fn test(&mut self, input: &Expression, test: &Application) -> Result<Value> {
        let input = match test.name.strip_prefix("ansible.builtin.").unwrap_or(&test.name) {
            "defined" | "undefined" | "mapping" => self.surface(input)?,
            "none" | "string" | "sequence" | "iterable" | "number" | "boolean" => self.unread(input)?,
            _ => self.evaluate(input)?,
        };
        let args = self.arguments(&test.arguments)?;
        self.located(self.scope.call_test_deferring(&test.name, &input, &args), test)
    }

    /// A failure points at the filter or test, also when it is put off.
    fn located(&self, result: Result<Value>, plugin: &Application) -> Result<Value> {
        match result {
            Ok(Value::Undefined(error)) if error.span.is_none() && !error.is_undefined() => {
                Ok(Value::deferred(self.locate(std::sync::Arc::unwrap_or_clone(error), &plugin.place)))
            }
            _ => result.map_err(|error| self.locate(error, &plugin.place)),
        }
    }

    fn binary(&mut self, left: &Expression, operator: Operator, right: &Expression) -> Result<Value> {
        // A fault in working out the second operand comes before the first one's being undefined.
        let operands = self.unread(left).and_then(|first| {
            let second = self.unread(right)?;
            Ok((self.checked(first, left)?, self.checked(second, right)?))
        });
        match operands {
            Ok((left @ Value::List(_), right @ Value::List(_))) if operator == Operator::Add => {
                operator.apply(&left, &right)
            }
            Ok((left, right)) => operator.apply(&self.settle(left)?, &self.settle(right)?),
            Err(error) if operator == Operator::Subtract && error.is_undefined() => {
                Err(self.explain_hyphen(error, left))
            }
            Err(error) => Err(error),
        }
    }

    fn short_circuit(&mut self, left: &Expression, decides: bool, right: &Expression) -> Result<Value> {
        match self.surface(left)? {
            Value::Undefined(error) => Err(self.explain(&error, left)),
            value if value.is_truthy() == decides => Ok(value),
            _ => self.surface(right),
        }
    }

    fn concatenate(&mut self, parts: &[Expression]) -> Result<Value> {
        let mut text = String::new();
        for (value, part) in self.evaluate_all(parts)?.into_iter().zip(parts) {
            text.push_str(&output::materialise(&self.checked(value, part)?)?.to_str());
            playbox_value::check_text(text.len())?;
        }
        Ok(text.into())
    }

    fn compare(&mut self, first: &Expression, rest: &[(Comparison, Expression)]) -> Result<bool> {
        let mut left = self.evaluate(first)?;
        for (comparison, operand) in rest {
            let right = match self.surface(operand)? {
                Value::Undefined(error) => return Err(self.explain(&error, operand)),
                keys @ Value::Map(_) if matches!(comparison, Comparison::In | Comparison::NotIn) => keys,
                value => self.settle(value)?,
            };
            let holds = match (&left, comparison) {
                // With nothing to compare it with, Python never looks at it.
                (Value::Undefined(_), Comparison::In | Comparison::NotIn)
                    if right.as_list().is_some_and(|items| items.is_empty()) =>
                {
                    matches!(comparison, Comparison::NotIn)
                }
                (Value::Undefined(error), _) => return Err(self.explain(error, first)),
                _ => holds(&left, *comparison, &right)?,
            };
            if !holds {
                return Ok(false);
            }
            left = right;
        }
        Ok(true)
    }
}

fn holds(left: &Value, comparison: Comparison, right: &Value) -> Result<bool> {
    let ordered = |test| left.is_ordered(right, test);
    match comparison {
        Comparison::Equal => equal(left, right, 0),
        Comparison::NotEqual => equal(left, right, 0).map(|equal| !equal),
        Comparison::Less => ordered(std::cmp::Ordering::is_lt),
        Comparison::LessOrEqual => ordered(std::cmp::Ordering::is_le),
        Comparison::Greater => ordered(std::cmp::Ordering::is_gt),
        Comparison::GreaterOrEqual => ordered(std::cmp::Ordering::is_ge),
        Comparison::In => right.contains(left),
        Comparison::NotIn => right.contains(left).map(|found| !found),
    }
}

/// Python stops at the first difference, so an undefined item matters only if it is reached.
fn equal(left: &Value, right: &Value, depth: usize) -> Result<bool> {
    let is_absent = |value: &Value| value.as_text().is_some_and(Text::is_absent);
    if is_absent(left.defined()?) != is_absent(right.defined()?) {
        return Ok(false);
    }
    let is_plain = |value: &Value| !value.summary().has(Summary::UNDEFINED | Summary::LAZY);
    if is_plain(left.defined()?) && is_plain(right.defined()?) {
        return Ok(left == right);
    }
    if left.type_name() != right.type_name() || left.length() != right.length() {
        return Ok(false);
    }
    if depth > limits::NESTING {
        return Err(budget::too_deep());
    }
    for (index, key) in left.iterate()?.iter().enumerate() {
        let key = if left.is_mapping() { key } else { &Value::from(index) };
        match left.get_item(key).zip(right.get_item(key)) {
            Some((left, right)) if equal(&left, &right, depth + 1)? => {}
            _ => return Ok(false),
        }
    }
    Ok(true)
}
