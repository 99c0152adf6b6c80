//! `loop`, `with_*` and `loop_control`.

use std::time::Duration;

use playbox_project::playbook::{Loop, LoopControl, Setting, Task};
use playbox_project::short_name;
use playbox_template::{Scope, lookups};
use playbox_value::{Args, Error, List, Map, Result, Value};

use super::{Execution, Inclusion, skipped_by_condition};
use crate::events::Event;
use crate::keyword::{self, Keyword, Render, one_or_many, verdict};
use crate::result::TaskResult;
use crate::variables::Variables;

/// `loop_control`, rendered.
pub struct Control {
    loop_var: Value,
    index_var: Option<Value>,
    pause: Duration,
    extended: bool,
    all_items: bool,
}

impl Control {
    pub fn new(scope: &dyn Render, control: &LoopControl) -> Result<Self> {
        let name = |option: &str, setting: &Option<Setting>| {
            let name = setting.value(scope)?;
            let valid = name.as_ref().map(keyword::variable_name).transpose();
            let span = setting.as_ref().map(|setting| &setting.span);
            let blame = |error: Error| error.context(format_args!("Invalid '{option}'")).at(span);
            Ok::<_, Error>(valid.map_err(blame)?.map(Value::from))
        };
        Ok(Self {
            loop_var: name("loop_var", &control.loop_var)?.unwrap_or_else(|| "item".into()),
            index_var: name("index_var", &control.index_var)?,
            pause: control.pause.seconds(scope)?.unwrap_or_default(),
            extended: control.extended.flag(scope)?.unwrap_or(false),
            all_items: control.extended_allitems.flag(scope)?.unwrap_or(true),
        })
    }

    /// What the item at `index` sees, and what is added to its result.
    fn variables(&self, items: &List, index: usize) -> Map {
        let mut variables = Map::from([("ansible_loop_var", &self.loop_var)]);
        variables.insert(&self.loop_var, &items[index]);
        if let Some(name) = &self.index_var {
            variables.extend([("ansible_index_var".into(), name.clone()), (name.clone(), index.into())]);
        }
        if self.extended {
            let length = items.len();
            let mut details = Map::from([
                ("index", Value::from(index + 1)),
                ("index0", index.into()),
                ("first", (index == 0).into()),
                ("last", (index + 1 == length).into()),
                ("length", length.into()),
                ("revindex", (length - index).into()),
                ("revindex0", (length - index - 1).into()),
            ]);
            details.extend(self.all_items.then(|| ("allitems", items.clone())));
            details.extend(items.get(index + 1).map(|item| ("nextitem", item)));
            details.extend(index.checked_sub(1).map(|index| ("previtem", &items[index])));
            variables.insert("ansible_loop", details);
        }
        variables
    }
}

/// What one item of a task's loop sees.
pub(super) fn variables_of_item(scope: &Scope, task: &Task, items: &List, index: usize) -> Result<Map> {
    Ok(Control::new(scope, task.loop_control.as_deref().unwrap_or(&LoopControl::default()))?.variables(items, index))
}

pub fn items(scope: &Scope, repeat: &Loop) -> Result<List> {
    let written = &repeat.items.value;
    let Some(lookup) = &repeat.lookup else {
        let items = scope.render(written)?.as_variable();
        return items.as_list().cloned().ok_or_else(|| {
            Error::new(format!("The `loop` value must resolve to a 'list', not '{}'.", items.type_name()))
                .with_hint("use query() for a lookup's list, or dict2items for a mapping")
        });
    };
    // `first_found` passes over the names that it cannot render.
    let is_search = short_name(lookup) == "first_found";
    // A block scalar ends in a line break, which is no part of the term.
    let written = &match written {
        Value::Template(text) if text.trim() != text.as_str() => text.derive(text.trim()),
        Value::Str(text) if text.trim() != text.as_str() => text.trim().into(),
        _ => written.clone(),
    };
    let terms = if is_search { scope.resolve(written) } else { scope.render_keeping_omit(written)? };
    if terms.is_omit() {
        return Err(Error::new(format!("`with_{lookup}` cannot be `omit`")).with_hint("give `[]` for no items"));
    }
    let mut arguments = Args::new(one_or_many(terms.defined()?).iter().cloned());
    arguments.keywords.extend(is_search.then(|| (lookups::IN_LOOP.into(), true.into())));
    let items = scope.call_lookup(lookup, &arguments)?;
    scope.render(&items.into())?.as_variable().iterate()
}

impl Execution<'_> {
    pub(super) fn repeat(
        &self,
        repeat: &Loop,
        variables: &mut Variables,
        inclusions: &mut Vec<Inclusion>,
    ) -> Result<TaskResult> {
        let scope = variables.scope();
        let items = match items(&scope, repeat).map_err(|error| error.at(&repeat.items.span)) {
            Ok(items) if items.is_empty() => return Ok(self.finish(&scope, Ok(no_items()))),
            Ok(items) => items,
            // So that `when: list is defined` can guard a loop over that list.
            Err(error) if error.is_undefined() => {
                let skipped = skipped_by_condition(&scope, self.task).ok().flatten();
                return Ok(self.finish(&scope, skipped.ok_or(error)));
            }
            Err(error) => return Err(error),
        };
        let default = LoopControl::default();
        let written = self.task.loop_control.as_deref().unwrap_or(&default);
        let control = Control::new(&scope, written)?;
        drop(scope);
        if variables.defined(&control.loop_var.to_str()).is_some() {
            let warning = Error::new(format!("the loop variable `{}` is already in use", control.loop_var));
            self.batch.run.engine.warn(warning.at(&repeat.items.span).with_hint("set `loop_var` in `loop_control`"));
        }

        variables.results.items = Some(Default::default());
        let mut gathered = TaskResult::default();
        for index in 0..items.len() {
            self.batch.run.cancel.check().map_err(|_| crate::run::cancelled())?;
            if index > 0 && !control.pause.is_zero() {
                self.batch.run.wait(control.pause, &self.batch.run.cancel)?;
            }
            variables.item = Some((items.clone(), index));
            let own = control.variables(&items, index);
            let (result, is_last) = self.item(written, &items[index], own, variables, inclusions);
            gather(&mut gathered, result);
            if is_last {
                break;
            }
        }
        gathered.ignore_errors &= !self.batch.run.cancel.is_cancelled();
        let TaskResult { changed, failed, skipped, unreachable, data, .. } =
            variables.results.items.as_ref().map(|items| items.summary()).unwrap_or_default();
        // Ansible's output drops a failed `debug` loop's items, and then prints it as a task of its own.
        let sums_up_items = !(failed && self.task.action.name == "debug");
        Ok(TaskResult { changed, failed, skipped, unreachable, data, sums_up_items, ..gathered })
    }

    /// Runs and reports one item. Also returns whether the loop ends with it.
    fn item(
        &self,
        control: &LoopControl,
        item: &Value,
        own: Map,
        variables: &mut Variables,
        inclusions: &mut Vec<Inclusion>,
    ) -> (TaskResult, bool) {
        let (run, included_before) = (&self.batch.run, inclusions.len());
        variables.locals.extend(&own);
        let mut result = self.once(variables, inclusions);
        // An item can hold a template that was a dictionary's key.
        let rendered = |value: &Value, variables: &Variables| match value.needs_rendering() {
            true => variables.scope().render(value).unwrap_or_else(|_| value.clone()),
            false => value.clone(),
        };
        result.data.extend(own.iter().map(|(name, value)| (name, rendered(value, variables))));
        let is_last = self.breaks(control, variables, &mut result);
        if control.label.is_some() {
            variables.results.show(&result);
        }
        let label = control.label.value(&variables.scope()).unwrap_or_else(|error| {
            let warning = error.context("cannot render the label");
            result.data.make_mut().entry("warnings".into()).or_insert_with(|| [&warning.message].into_iter().collect());
            run.engine.warn(warning);
            None
        });
        let label = label.unwrap_or_else(|| rendered(item, variables));
        variables.results.close_item(&result, !self.task.register.is_empty());

        if let Some(inclusion) = inclusions.get_mut(included_before).filter(|_| !result.failed) {
            result.report(run, self.reference(), &self.host.name, Some(&label), |report| {
                run.emit(Event::IncludeAsked(report))
            });
            (inclusion.variables, inclusion.item, inclusion.label) = (own, item.clone(), Some(label));
        } else {
            result.report(run, self.reference(), &self.host.name, Some(&label), |report| {
                run.emit(Event::ItemFinished(report))
            });
        }
        (result, is_last)
    }

    fn breaks(&self, control: &LoopControl, variables: &mut Variables, result: &mut TaskResult) -> bool {
        if control.break_when.is_empty() {
            return false;
        }
        variables.results.show(result);
        match verdict(&variables.scope(), &control.break_when) {
            Ok(breaks) => {
                result.data.insert("break_when_result", breaks);
                breaks == Some(true)
            }
            Err(error) => {
                result.fail_condition("break_when", error);
                true
            }
        }
    }
}

fn no_items() -> TaskResult {
    let reason = Value::from("No items in the list");
    TaskResult::with([("skip_reason", reason.clone()), ("skipped_reason", reason), ("results", List::new().into())])
        .skipping()
}

/// Adds what an item leaves behind to what the whole task does.
fn gather(whole: &mut TaskResult, item: TaskResult) {
    for assignment in item.assignments {
        let recipient = assignment.recipient.as_ref().map(|host| &host.name);
        let mut recent = whole.assignments.iter_mut().rev().take(2);
        match recent
            .find(|other| other.rank == assignment.rank && other.recipient.as_ref().map(|host| &host.name) == recipient)
        {
            Some(other) => other.values.extend(assignment.values),
            None => whole.assignments.push(assignment),
        }
    }
    if !whole.notify.ends_with(&item.notify) {
        whole.notify.extend(item.notify);
    }
    whole.no_log |= item.no_log;
    whole.ignore_errors |= item.ignore_errors;
    whole.ignore_unreachable |= item.ignore_unreachable;
}
