//! Compiles templates, once each, and reports what they use.

use std::sync::{Arc, OnceLock};

use playbox_value::{Error, Result, Source, Span, Text, Value};

use super::syntax::ast::Statement;
use super::syntax::{self, Flavour, Mention, Parsed, Place, Role};
use super::{Options, interpreter, is_whole_template};

const HEADER: &str = "#jinja2:";

/// The compiled forms of one trusted string, made when first needed.
#[derive(Default)]
struct Compiled {
    template: OnceLock<Result<Arc<Template>>>,
    expression: OnceLock<Result<Arc<Template>>>,
}

pub(super) struct Template {
    pub parsed: Parsed,
    pub text: Text,
    /// With its header applied. Templates that it includes are read with the same.
    pub options: Options,
    /// How many newlines end the source, and what to write for each that rendering loses.
    pub trailing_newlines: (usize, &'static str),
    span: Span,
    /// Where the text is in its file, unless YAML's escapes or folding have changed it.
    offset: Option<usize>,
}

impl Template {
    fn new(text: Text, span: &Span, options: &Options, flavour: Flavour, has_header: bool) -> Result<Arc<Template>> {
        let offset = span.text().find(text.as_str()).map(|found| span.range().start + found);
        let ending = &text[text.trim_end_matches(['\n', '\r']).len()..];
        let trailing_newlines = (ending.matches('\n').count(), options.newline_sequence);
        let (options, span) = (options.clone(), span.clone());
        let mut template = Template { parsed: Parsed::default(), text, options, trailing_newlines, span, offset };
        let start = if has_header { template.apply_header()? } else { 0 };
        let parsed = syntax::parse(&template.text, start, &template.options, flavour);
        template.parsed = parsed.map_err(|fault| fault.error.at(&template.locate(&fault.place)))?;
        if flavour == Flavour::File && has_header && start == 0 {
            template.keep_file_as_written();
        }
        Ok(Arc::new(template))
    }

    /// A template file is payload as well as syntax. Ansible passes on its byte-order mark, and
    /// does not touch the line endings of one that holds no Jinja.
    fn keep_file_as_written(&mut self) {
        let Options { block_start_string, variable_start_string, comment_start_string, .. } = &self.options;
        if ![block_start_string, variable_start_string, comment_start_string]
            .iter()
            .any(|opener| self.text.contains(&***opener))
        {
            self.parsed.body = vec![Statement::Text(self.text.clone())];
            self.trailing_newlines.0 = 0;
        }
        if self.span.source().had_byte_order_mark() {
            self.parsed.body.insert(0, Statement::Text("\u{feff}".into()));
        }
    }

    /// Ansible honours a header only in the file that it starts from, not in included ones.
    pub fn from_file(source: &Arc<Source>, options: &Options, outermost: bool) -> Result<Arc<Template>> {
        Template::new(source.text().into(), &source.span(0..source.text().len()), options, Flavour::File, outermost)
    }

    pub fn from_string(text: &Text) -> Result<&Template> {
        Template::cached(text, Flavour::Inline).map(Arc::as_ref)
    }

    /// The compiled form of a trusted string, as a template or as a bare expression.
    pub fn cached(text: &Text, flavour: Flavour) -> Result<&Arc<Template>> {
        let (Some(compiled), Some(span)) = (text.compiled::<Compiled>(), text.span()) else {
            return Err(Error::new("encountered an untrusted template or expression").with_hint(
                "only text written in the project is evaluated, not text that was computed or came from a host",
            ));
        };
        let is_template = flavour == Flavour::Inline;
        let slot = if is_template { &compiled.template } else { &compiled.expression };
        let compile = || Template::new(text.untrusted(), span, &Options::default(), flavour, is_template);
        slot.get_or_init(compile).as_ref().map_err(Error::clone)
    }

    /// Returns where the text after the header starts.
    fn apply_header(&mut self) -> Result<usize> {
        let Some(rest) = self.text.strip_prefix(HEADER) else { return Ok(0) };
        let line = rest.split_inclusive('\n').next().unwrap_or("");
        let span = self.locate(&(0..HEADER.len() + line.len()));
        let malformed = || Error::syntax("expected `#jinja2: option: value, option: value` and a newline").at(&span);
        for pair in line.strip_suffix('\n').ok_or_else(malformed)?.split(',') {
            let (name, value) = pair.split_once(':').ok_or_else(malformed)?;
            let parsed = syntax::parse(value, 0, &Options::default(), Flavour::Expression).map_err(|_| malformed())?;
            let value = parsed.constant().ok_or_else(malformed)?;
            self.options.set(name.trim(), &value).map_err(|error| error.at(&span))?;
        }
        Ok(HEADER.len() + line.len())
    }

    /// The position in the user's file of a part of this template.
    pub fn locate(&self, place: &Place) -> Span {
        let shifted = |offset| self.span.source().span(offset + place.start..offset + place.end);
        self.offset.map_or_else(|| self.span.clone(), shifted)
    }
}

/// A name that a template mentions.
#[derive(Clone, Debug)]
pub struct Name {
    pub name: String,
    pub span: Span,
    /// It is applied to each item of a list, and so not at all if that is empty.
    pub is_for_items: bool,
}

/// A subtraction that looks like a key with a hyphen in it, such as `outputs.ec2-id.value`.
#[derive(Clone, Debug)]
pub struct Hyphen {
    /// `outputs`, `ec2-id` and `.value`.
    pub head: String,
    pub key: String,
    pub tail: String,
    pub span: Span,
}

impl Hyphen {
    fn around(template: &Template, place: &Place) -> Self {
        let in_key = |letter: char| letter.is_alphanumeric() || "_-".contains(letter);
        let (before, rest) = template.text.split_at(place.start);
        let head = &before[before.trim_end_matches(|letter| in_key(letter) || ".[]'\"".contains(letter)).len()..];
        let after = rest.trim_start_matches(in_key);
        let key = &rest[..rest.len() - after.len()];
        let tail = &after[..after.len() - after.trim_start_matches(|letter| in_key(letter) || letter == '.').len()];
        let span = template.locate(&(place.start..place.start + key.len()));
        Self { head: head.trim_end_matches('.').into(), key: key.into(), tail: tail.into(), span }
    }

    /// What is subtracted: `id`.
    pub fn operand(&self) -> &str {
        self.key.split('-').nth(1).unwrap_or_default()
    }
}

/// What templates refer to, once for each mention.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// Without Jinja's globals and the names that the template sets itself.
    pub variables: Vec<Name>,
    pub filters: Vec<Name>,
    pub tests: Vec<Name>,
    /// Those named by a constant.
    pub lookups: Vec<Name>,
    /// Without those that subtract a plain number, or a name that the template sets itself.
    pub hyphens: Vec<Hyphen>,
}

impl Usage {
    fn add(&mut self, template: &Template) {
        let mentions = &template.parsed.mentions;
        let assigned = mentions.iter().filter(|mention| mention.role == Role::Assigned);
        let assigned: foldhash::HashSet<_> = assigned.map(|mention| &mention.name).collect();
        for Mention { role, name, place } in mentions {
            let list = match role {
                Role::Read if !assigned.contains(name) && !interpreter::is_predefined(name) => &mut self.variables,
                Role::Filter | Role::ItemFilter => &mut self.filters,
                Role::Test | Role::ItemTest => &mut self.tests,
                Role::Lookup => &mut self.lookups,
                Role::Hyphenated => {
                    let hyphen = Hyphen::around(template, place);
                    let operand = Text::from(hyphen.operand());
                    let is_number = operand.starts_with(|first: char| first.is_ascii_digit())
                        && !hyphen.tail.contains(char::is_alphabetic);
                    if !is_number && !assigned.contains(&operand) && !interpreter::is_predefined(&operand) {
                        self.hyphens.push(hyphen);
                    }
                    continue;
                }
                Role::Read | Role::Assigned => continue,
            };
            let is_for_items = matches!(role, Role::ItemFilter | Role::ItemTest);
            list.push(Name { name: name.to_string(), span: template.locate(place), is_for_items });
        }
    }

    fn add_value(&mut self, value: &Value) -> Result<()> {
        match value {
            _ if !value.needs_rendering() => Ok(()),
            Value::Template(text) => Template::from_string(text).map(|template| self.add(template)),
            Value::List(items) | Value::Tuple(items) => items.iter().try_for_each(|item| self.add_value(item)),
            Value::Map(map) => map.values().try_for_each(|item| self.add_value(item)),
            _ => Ok(()),
        }
    }
}

/// Compiles every template in a value without rendering any.
pub fn check(value: &Value) -> Result<Usage> {
    let mut usage = Usage::default();
    usage.add_value(value).map(|()| usage)
}

/// Compiles a bare expression or condition without evaluating it.
pub fn check_expression(value: &Value) -> Result<Usage> {
    let Some(text) = value.as_text().filter(|text| !is_whole_template(text)) else { return check(value) };
    let mut usage = Usage::default();
    usage.add(Template::cached(text, Flavour::Expression)?);
    Ok(usage)
}

/// Compiles a template file without rendering it.
pub fn check_file(source: &Arc<Source>, options: &Options) -> Result<Usage> {
    let mut usage = Usage::default();
    Template::from_file(source, options, true).map(|template| usage.add(&template)).map(|()| usage)
}
