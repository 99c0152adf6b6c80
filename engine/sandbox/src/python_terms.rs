//! The terms of a task that runs Python: its grant, what its arguments name, and public facts.

use std::path::Path;

use playbox_manifest::{self as manifest, Needs, Privilege};
use playbox_transport::protocol::{Scope, SessionSettings};
use playbox_value::expand;
use serde_json::{Map, Value};

use crate::credentials::{Finder, kubernetes};
use crate::gate::Terms;
use crate::grant::named::{self, Named, PUBLIC};
use crate::grant::{self, Grant};
use crate::task::Task;
use crate::{Module, Stop};

impl Task {
    pub fn python_terms(&self, module: &Module, given: &Map<String, Value>) -> Result<Terms, Stop> {
        let mut needs = PUBLIC.clone();
        grant::merge(&mut needs, &self.sandbox.grant_of(module));
        needs.env.extend(self.environment.iter().map(|(name, _)| name.clone()).filter(|name| !name.ends_with('*')));
        let mut arguments = given.clone();
        arguments.retain(|name, _| !name.starts_with("_ansible"));
        let mut named = Named::by(&arguments, module.is_plugin());
        named.add_proxies(&self.environment);
        needs.env.extend(named.variables());
        if needs.allow.contains(&Privilege::Kubernetes) {
            grant::merge(&mut needs, &self.cluster_needs(&arguments));
        }

        // In Python's grant, `$NAME` is also a variable that it may read.
        let info = self.machine.info(&self.cancel)?;
        let variables = info.environment.iter().chain(&self.environment);
        let granted = variables.filter(|(name, _)| needs.env.iter().any(|pattern| grant::name_matches(pattern, name)));
        let mut values: Map<_, _> = granted.map(|(name, value)| (name.clone(), value.as_str().into())).collect();
        values.extend(arguments.clone());
        let argument = |name: &str| values.get(name);

        let scopes = |scopes: &[manifest::Scope], named: &[String]| -> Result<Vec<Scope>, Stop> {
            let paths = scopes
                .iter()
                .flat_map(|scope| grant::paths_of(scope, argument).into_iter().map(move |path| (path, scope)));
            let listed = paths.map(|(path, scope)| Ok(Scope { path: self.expand(&path)?, tree: scope.tree }));
            let named = named.iter().map(|path| self.expand(path).map(Scope::tree));
            let is_root = |scope: &Scope| named::is_root(&Path::new(&info.directory).join(&scope.path));
            listed.chain(named.filter(|scope| !scope.as_ref().is_ok_and(is_root))).collect()
        };
        let mut grant = Grant::new(&needs, argument);
        let machine = SessionSettings {
            environment: self.environment.clone(),
            read: scopes(&needs.read, &named.read)?,
            write: scopes(&needs.write, &named.write)?,
            probing: true,
            ..grant.settings(self.check)
        };
        grant.add_addresses(named.addresses);
        let controller = grant.settings(self.check);
        let module = module.name().to_owned();
        Ok(Terms { module, streams: Vec::new(), builtin: false, grant, selection: arguments, machine, controller })
    }

    /// As Python does for a parameter whose type is `path`.
    fn expand(&self, path: &str) -> Result<String, Stop> {
        self.expand_home(&self.machine, &expand::variables(path, |name| self.variable(&self.machine, name))?)
    }

    /// What the kubeconfig that the task selects refers to. If it cannot be used, Python's own client says why.
    fn cluster_needs(&self, arguments: &Map<String, Value>) -> Needs {
        Finder::new(self, arguments).and_then(|finder| kubernetes::needs(&finder)).unwrap_or_default()
    }
}
