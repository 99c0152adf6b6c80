//! The task debugger's prompt: its commands, and what they change for the task's next run.

mod pretty;
mod python;
mod tokens;
mod view;

use std::collections::HashMap;
use std::sync::Arc;

use playbox_context::MASK;
use playbox_project::playbook::Task;
use playbox_template::Variables as _;
use playbox_value::{Error, Map, Result, Value};

use crate::arguments::{self, Edited};
use crate::events::{Event, TaskRef};
use crate::result::TaskResult;
use crate::variables::Variables;
use python::{Reader, Target};
use tokens::{Token, raised, refusal};
use view::{Described, Sight, Written};

const HELP: &str = "\
p, pprint EXPRESSION    Print task, task.args, task_vars['NAME'], host, result._result, or a part of one
task.args['NAME'] = X   Change an argument. `del task.args['NAME']` removes it
task_vars['NAME'] = X   Change a variable, for this task on this host
u, update_task          Render the arguments anew, from the playbook and task_vars
r, redo                 Run the task again
c, continue             Go on with this result
q, quit                 End the run";

pub enum Choice {
    Redo,
    Continue,
    Quit,
}

/// One task on one host, from its first stop until the user goes on.
pub struct Debugger<'a> {
    task: &'a Task,
    name: &'a str,
    host: &'a str,
    /// As they were before the task, with the user's changes.
    pub variables: Variables,
    pub arguments: Edited,
    result: TaskResult,
    /// A change of `no_log`'s variables must not show what it has hidden.
    is_hidden: bool,
    /// The user's own names, each in the clear and as it may be shown.
    locals: HashMap<String, [Value; 2]>,
}

impl<'a> Debugger<'a> {
    pub fn new(TaskRef { definition: task, name, .. }: TaskRef<'a>, host: &'a str, variables: Variables) -> Self {
        let (arguments, result, locals) = (Edited::as_written(task), TaskResult::default(), HashMap::new());
        Self { task, name, host, variables, arguments, result, is_hidden: false, locals }
    }

    /// Takes commands until one says how to go on.
    pub fn converse(&mut self, result: &TaskResult) -> Result<Choice> {
        self.is_hidden |= result.no_log;
        self.result = result.clone();
        if let Some(values) = result.arguments.clone() {
            self.arguments = Edited { values, is_whole: true };
        }
        let run = self.variables.run.clone();
        let prompt = run.secrets().mask_written(&format!("[{}] {} (debug)> ", self.host, self.title()));
        let (mut reply, mut last) = (String::new(), String::new());
        while !run.cancel.is_cancelled() {
            let Some(line) = run.ask_command(&format!("{reply}{prompt}"))? else {
                run.warn("the debugger cannot stop the run, as there is no terminal");
                break;
            };
            // As in Ansible, an empty line repeats the last.
            if !line.trim().is_empty() {
                last = line;
            }
            let line = last.trim();
            let (word, rest) =
                line.split_at(line.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(line.len()));
            let answer = match (word, rest) {
                ("c" | "continue", "") => break,
                ("r" | "redo", "") => return Ok(Choice::Redo),
                ("q" | "quit" | "EOF", "") => {
                    run.emit(Event::Notice("User interrupted execution"));
                    return Ok(Choice::Quit);
                }
                ("", "") => Ok(None),
                ("h" | "help", _) | ("", "?") => Ok(Some(HELP.into())),
                ("u" | "update_task", "") => self.update().map(|()| None),
                ("p" | "pprint", _) => self.shown(rest).map(|value| Some(pretty::pretty(&value))),
                ("print", _) => self.shown(rest).map(|value| Some(pretty::text(&value))),
                _ => self.execute(line),
            };
            reply =
                answer.unwrap_or_else(|error| Some(self.explain(&error))).map(|text| text + "\n").unwrap_or_default();
        }
        Ok(Choice::Continue)
    }

    fn title(&self) -> String {
        format!("{}: {}", if self.task.is_handler { "HANDLER" } else { "TASK" }, self.name)
    }

    fn explain(&self, error: &Error) -> String {
        let error = self.variables.run.secrets().mask_diagnostic(error);
        format!("***{error}{}", error.hint.as_ref().map(|hint| format!("\n   {hint}")).unwrap_or_default())
    }

    fn module(&self) -> &str {
        self.result.action.as_deref().unwrap_or(&self.task.action.name)
    }

    fn update(&mut self) -> Result<()> {
        self.arguments = Edited::as_written(self.task);
        // A loop's arguments are rendered for each item.
        if self.task.repeat.is_none() {
            let values = arguments::render(&self.variables.scope(), self.task, self.module());
            self.arguments = Edited { values: values.map_err(|error| self.discreet(error))?, is_whole: true };
        }
        Ok(())
    }

    /// For an error that may quote a value in the clear.
    fn discreet(&self, error: Error) -> Error {
        if self.is_hidden { Error::new("that failed, and `no_log` hides why") } else { error }
    }

    fn shown(&self, expression: &str) -> Result<Value> {
        self.read(&tokens::read(expression)?, self.sight(), |reader| reader.value())
    }

    fn sight(&self) -> Sight {
        let run = &self.variables.run;
        if let Some(module) = run.sandbox.catalogue().find(self.module()) {
            let secrets = module.secrets_in(&crate::module::json_of(&self.arguments.values));
            secrets.iter().filter(|it| !playbox_value::has_jinja(it)).for_each(|secret| run.secrets().hide(secret));
        }
        if self.is_hidden { Sight::Hidden } else { Sight::Masked(run.clone()) }
    }

    fn read<T>(&self, tokens: &[Token], sight: Sight, read: fn(Reader) -> Result<T>) -> Result<T> {
        read(Reader::new(tokens, &self.variables.engine, &|name| self.named(name, &sight)))
    }

    fn named(&self, name: &str, sight: &Sight) -> Option<Value> {
        let (run, is_clear) = (&self.variables.run, matches!(sight, Sight::Clear));
        let (kind, text, attributes) = match name {
            "task_vars" => return Some(sight.of(&Value::Lazy(Arc::new(Written(self.variables.clone()))))),
            "task" => {
                let mut keywords = crate::description::of(&run.settings, run.options.check, self.task, self.name, None);
                keywords.insert("args", self.arguments.values.clone());
                let seen = |(name, value): (Value, Value)| match name.as_str() {
                    Some("name" | "action" | "no_log") => (name, value),
                    _ => (name, sight.of(&value)),
                };
                ("Task", self.title(), keywords.into_iter().map(seen).collect())
            }
            "host" => ("Host", self.host.to_owned(), Map::from([("name", self.host)])),
            "result" => {
                let data = match sight {
                    Sight::Hidden => self.result.censored().into(),
                    _ => sight.of(&self.result.to_map().into()),
                };
                ("TaskResult", pretty::pretty(&data), Map::from([("_result", data)]))
            }
            _ => {
                return self
                    .locals
                    .get(name)
                    .map(|[clear, shown]| if is_clear { clear.clone() } else { shown.clone() });
            }
        };
        Some(Described { kind, text, attributes }.into())
    }

    /// Any line that is not a command.
    fn execute(&mut self, line: &str) -> Result<Option<String>> {
        let tokens = tokens::read(line)?;
        let target = |tokens| self.read(tokens, Sight::Clear, |reader| reader.target());
        let equals = tokens.iter().position(|token| *token == Token::Symbol("="));
        match (tokens.split_first(), equals.map(|at| (&tokens[..at], &tokens[at + 1..]))) {
            (None, _) => Ok(None),
            (Some((Token::Name("del"), rest)), _) => self.assign(target(rest)?, None).map(|()| None),
            (_, Some((before, after))) => {
                let shown = self.read(after, self.sight(), |reader| reader.value());
                let clear = self.read(after, Sight::Clear, |reader| reader.value());
                let clear = clear.map_err(|error| shown.clone().err().unwrap_or_else(|| self.discreet(error)))?;
                self.assign(target(before)?, Some([clear, shown.unwrap_or_else(|_| MASK.into())])).map(|()| None)
            }
            _ => self.shown(line).map(|value| (!value.is_none()).then(|| pretty::pretty(&value))),
        }
    }

    /// Without a value, it deletes.
    fn assign(&mut self, Target { root, keys }: Target, value: Option<[Value; 2]>) -> Result<()> {
        let clear = value.clone().map(|[clear, _]| clear);
        match (root.as_str(), keys.split_first()) {
            ("task.args", _) => match python::edited(&self.arguments.values.clone().into(), &keys, clear)? {
                Some(Value::Map(values)) => self.arguments.values = values,
                _ => return Err(raised("TypeError", "task.args must be a dict")),
            },
            ("task_vars", Some((key, deeper))) => {
                let name = crate::keyword::variable_name(key)?;
                if self.variables.magic(name).is_some() {
                    return Err(Error::new(format!("`{name}` is set by the run, and cannot be changed")));
                }
                let old =
                    self.variables.get(name).or_else(|| (deeper.is_empty() && clear.is_some()).then(Value::default));
                let new = python::edited(&old.ok_or_else(|| raised("KeyError", name))?, deeper, clear)?;
                Arc::make_mut(self.variables.edited.get_or_insert_default()).insert(name.into(), new);
            }
            (name, None) if !name.contains('.') && !["task", "task_vars", "host", "result"].contains(&name) => {
                match value {
                    Some(value) => drop(self.locals.insert(root, value)),
                    None => drop(self.locals.remove(name)),
                }
            }
            _ => {
                let refusal = refusal(format_args!("a change to `{root}`"));
                return Err(refusal.with_hint("only task.args and the items of task_vars can be changed"));
            }
        }
        Ok(())
    }
}
