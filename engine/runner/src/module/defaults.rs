//! The values that a module's manifest has the engine supply: `default_from`, and the `module_defaults` of `passes_to`.

use playbox_sandbox::Module;
use playbox_sandbox::manifest::{DefaultSource, Parameter, PassesTo, Service};
use playbox_transport::Machine;
use playbox_value::{Map, Result, Value};

use super::{Call, interpreter};
use crate::arguments::module_defaults;
use crate::attempt::Attempt;

pub struct Defaults<'a> {
    pub attempt: &'a Attempt<'a>,
    pub module: &'a Module,
    pub machine: &'a Machine,
    pub environment: &'a [(String, String)],
}

fn is_given(parameter: &Parameter, value: &Value) -> bool {
    !value.is_none() && *value != *"" && parameter.default.as_ref().is_none_or(|default| *value != Value::from(default))
}

impl Defaults<'_> {
    pub fn complete(&self, mut arguments: Map) -> Result<Map> {
        let spec = self.module.spec();
        for (name, parameter) in spec.parameters.iter().filter(|(_, parameter)| !parameter.default_from.is_empty()) {
            let mut spellings = parameter.aliases.iter().chain([name]);
            if spellings.any(|spelling| arguments.get(spelling).is_some_and(|value| is_given(parameter, value))) {
                continue;
            }
            let found = parameter.default_from.iter().filter_map(|source| self.read(source).transpose());
            let mut found = found.filter(|value| value.as_ref().map_or(true, |value| is_given(parameter, value)));
            arguments.extend(found.next().transpose()?.map(|value| (name, value)));
        }
        // Other modules' defaults are often credentials, so a third party cannot claim them by its own word.
        let may_pass = |to: &&PassesTo| {
            self.module.is_builtin() || to.modules.iter().all(|name| self.module.granted().modules.contains(name))
        };
        match spec.passes_to.as_ref().filter(may_pass) {
            Some(passes_to) => self.under_those_of(passes_to, arguments),
            None => Ok(arguments),
        }
    }

    fn read(&self, source: &DefaultSource) -> Result<Option<Value>> {
        let (granted, scope) = (self.module.granted(), self.attempt.variables.scope());
        let may_read = |grant: &[String], name: &String| self.module.is_builtin() || grant.contains(name);
        Ok(match source {
            // Its flags, such as `-l`, have had their effect when it started the agent.
            DefaultSource::Shell => self.machine.settings().shell.words.first().map(Value::from),
            DefaultSource::Python => interpreter::of_host(self.attempt, self.module.serves(Service::Facts))?,
            DefaultSource::Variable(name) if may_read(&granted.variables, name) => scope.variable(name)?,
            // A delegated task runs where these facts do not apply.
            DefaultSource::Fact(_) if self.attempt.task.keywords.delegate_to.is_some() => None,
            DefaultSource::Fact(name) if may_read(&granted.variables, &format!("ansible_{name}")) => {
                scope.variable("ansible_facts")?.and_then(|facts| facts.get(name))
            }
            DefaultSource::Environment(name) if may_read(&granted.env, name) => {
                self.environment.iter().find(|(known, _)| known == name).map(|(_, value)| value.into())
            }
            DefaultSource::Variable(_) | DefaultSource::Fact(_) | DefaultSource::Environment(_) => None,
        })
    }

    /// Lays the arguments over the `module_defaults` of the module that they are passed to.
    fn under_those_of(&self, PassesTo { parameter, modules }: &PassesTo, mut arguments: Map) -> Result<Map> {
        let (Attempt { run, task, variables, .. }, spec) = (self.attempt, &self.module.spec().parameters[parameter]);
        let mut chosen = arguments.get(parameter).filter(|name| is_given(spec, name)).cloned();
        let is_blank = arguments.get(parameter).is_some_and(|name| name.is_none() || *name == *"");
        if chosen.is_none() && !is_blank && modules.iter().any(|name| task.keywords.defaults_for(name).next().is_some())
        {
            chosen = self.ask_host(spec)?;
        }
        let Some(chosen) = chosen else { return Ok(arguments) };
        let written = chosen.to_str();
        let short = written.rsplit('.').next().unwrap_or_default();
        let known = run.sandbox.catalogue().find(short);
        let name = known.as_ref().map_or(short, Module::name);
        if !self.module.is_builtin() && !modules.iter().any(|own| own == name) {
            return Ok(arguments);
        }
        let mut complete = module_defaults(&variables.scope(), task, name)?;
        arguments.insert(parameter, chosen.clone());
        complete.extend(arguments);
        Ok(complete)
    }

    /// Gathers the one fact that a parameter would take. If there is no answer, the task itself meets the fault.
    fn ask_host(&self, parameter: &Parameter) -> Result<Option<Value>> {
        let attempt = self.attempt;
        let fact = parameter.default_from.iter().find_map(|source| match source {
            DefaultSource::Fact(name) if self.module.is_builtin() && !attempt.variables.context().is_trial() => {
                Some(name)
            }
            _ => None,
        });
        let Some((fact, gatherer)) = fact.zip(attempt.run.sandbox.catalogue().serving(Service::Facts)) else {
            return Ok(None);
        };
        let question = Map::from([("gather_subset", Value::from_iter(["!all", "!min", fact]))]);
        let answer = Call::new(&Attempt { arguments: &question, ..*attempt }, gatherer.name())?.run(attempt.cancel)?;
        Ok(answer.assignments.iter().find_map(|assignment| assignment.values.get(&format!("ansible_{fact}")).cloned()))
    }
}
