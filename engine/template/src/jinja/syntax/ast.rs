//! The tree of a parsed template.

use std::sync::{Arc, OnceLock};

use playbox_value::{Text, Value};

use super::Place;
use crate::jinja::operators::Operator;

pub struct Expression {
    pub kind: Kind,
    pub place: Place,
}

pub enum Kind {
    Constant(Value),
    /// A string constant that itself holds Jinja. Ansible renders it in conditions and in the
    /// arguments of lookups, and its trusted form is kept so that it is compiled once.
    Embedded(Text, OnceLock<Text>),
    Name(Text),
    List(Vec<Expression>),
    Tuple(Vec<Expression>),
    Dictionary(Vec<(Expression, Expression)>),
    /// `base.attribute[item]...`, kept flat so that only what is at its end need be rendered.
    Path(Box<Expression>, Vec<Step>),
    Slice(Box<Expression>, Box<[Option<Expression>; 3]>),
    Call(Box<Expression>, Arguments),
    Method(Box<Expression>, Text, Arguments),
    Filter(Box<Expression>, Application),
    Test(Box<Expression>, Application),
    Not(Box<Expression>),
    Negative(Box<Expression>),
    Positive(Box<Expression>),
    Binary(Box<Expression>, Operator, Box<Expression>),
    And(Box<Expression>, Box<Expression>),
    Or(Box<Expression>, Box<Expression>),
    Concatenate(Vec<Expression>),
    Compare(Box<Expression>, Vec<(Comparison, Expression)>),
    If {
        condition: Box<Expression>,
        then: Box<Expression>,
        otherwise: Option<Box<Expression>>,
    },
}

pub struct Step {
    pub key: Expression,
    /// Written with a dot, which prefers a method to an item of the same name.
    pub dotted: bool,
    pub place: Place,
}

#[derive(Clone, Copy)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    NotIn,
}

#[derive(Default)]
pub struct Arguments {
    pub positional: Vec<Expression>,
    pub keywords: Vec<(Text, Expression)>,
    /// `*items` and `**entries`.
    pub more_positional: Option<Box<Expression>>,
    pub more_keywords: Option<Box<Expression>>,
}

/// A filter or a test with its arguments.
pub struct Application {
    pub name: Text,
    pub arguments: Arguments,
    pub place: Place,
}

/// What `set`, `for` and `with` assign to.
pub enum Target {
    Name(Text),
    Tuple(Vec<Target>, Place),
    /// `namespace.attribute`.
    Attribute(Box<Expression>, Text),
}

pub type Body = Vec<Statement>;

pub enum Statement {
    Text(Text),
    Output(Expression),
    If(Vec<(Expression, Body)>, Body),
    For(Arc<For>),
    Set(Target, Expression),
    SetBlock(Target, Vec<Application>, Body),
    FilterBlock(Vec<Application>, Body),
    With(Vec<(Target, Expression)>, Body),
    Macro(Arc<Macro>),
    /// `{% call %}`: the call, and its body as the macro `caller`.
    Call(Expression, Arc<Macro>),
    Do(Expression),
    Break,
    Continue,
    Include {
        name: Expression,
        ignore_missing: bool,
        with_context: bool,
    },
    Import {
        name: Expression,
        binding: Binding,
        with_context: bool,
    },
    Extends(Expression),
    Block(Arc<Block>),
}

pub enum Binding {
    Module(Text),
    /// Exported names, each with its local name.
    Names(Vec<(Text, Text)>),
}

pub struct For {
    pub target: Target,
    pub items: Expression,
    pub filter: Option<Expression>,
    pub recursive: bool,
    pub body: Body,
    pub otherwise: Body,
}

pub struct Macro {
    pub name: Text,
    pub parameters: Vec<(Text, Option<Expression>)>,
    /// Extra arguments are accepted only by a body that reads `varargs` or `kwargs`.
    pub takes_varargs: bool,
    pub takes_kwargs: bool,
    pub body: Body,
}

pub struct Block {
    pub name: Text,
    pub scoped: bool,
    pub required: bool,
    pub body: Body,
}
