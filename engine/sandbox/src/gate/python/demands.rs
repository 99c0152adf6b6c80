//! Checks what a plugin asks the engine to do for it against the plugin's grant.

use playbox_manifest::{Privilege, Scope};

use super::super::{Gate, denied};
use crate::python::{Demand, Granted, is_within};
use crate::{Stop, grant};

impl Gate {
    fn grants_path(&self, scopes: &[Scope], path: &str) -> bool {
        scopes.iter().any(|scope| {
            let covers = |granted: &str| if scope.tree { is_within(path, granted) } else { path == granted };
            let expanded = |granted: &str| self.task.expand_home(&self.task.machine, granted);
            let paths = grant::paths_of(scope, |name| self.selection.get(name));
            paths.iter().any(|granted| covers(granted) || expanded(granted).is_ok_and(|granted| covers(&granted)))
        })
    }
}

impl Granted for Gate {
    fn admit(&self, call: &'static str, demand: Demand) -> Result<(), Stop> {
        let needs = self.grant.needs();
        let (is_granted, action, list, item) = match demand {
            Demand::Variable(name) => {
                let is_granted = needs.variables.iter().any(|pattern| grant::name_matches(pattern, name));
                (is_granted, "read the variable", "variables", name.to_owned())
            }
            Demand::Module(name) => (self.grant.allows_module(name), "run the module", "modules", name.to_owned()),
            Demand::Fact(name) => return self.require(call, Privilege::Facts, &format!("set the variable `{name}`")),
            Demand::Read(path) => {
                let is_granted = [&needs.read, &needs.write].iter().any(|scopes| self.grants_path(scopes, path));
                (is_granted, "read", "read", path.to_owned())
            }
            Demand::Write(path) => (self.grants_path(&needs.write, path), "write", "write", path.to_owned()),
            Demand::Run(line) => {
                let program = shlex::Shlex::new(line).next().unwrap_or_default();
                (self.grant.allows_program(&program), "run", "run", program)
            }
            Demand::Connect(text) => {
                let (is_granted, address) = self.grant.allows_address_in(text);
                (is_granted, "reach", "connect", address)
            }
        };
        if is_granted { Ok(()) } else { Err(denied(call, format!("{action} {item}"), list, &item)) }
    }
}
