//! The `generator` plugin: a host for every combination of some layers' values.

use playbox_template::Scope;
use playbox_value::yaml::Node;
use playbox_value::{Error, List, Map, Result, Value};

use super::tree::entries;
use super::{Inventory, MAX_HOSTS};

impl Inventory {
    pub(super) fn generate(&mut self, root: &Node, origin: &Map) -> Result<()> {
        let option = |name| root.get(name).ok_or_else(|| root.error(format!("`generator` needs `{name}`")));
        let (template, layers) = (option("hosts")?, option("layers")?);
        let layer = |(name, values): &(Node, Node)| {
            Ok((name.to_value().as_key(), values.to_value().iterate().map_err(|error| error.at(&values.span))?))
        };
        let values: Vec<(Value, List)> = entries(layers, "`layers`")?.iter().map(layer).collect::<Result<_>>()?;
        let count = values.iter().fold(1usize, |count, (_, values)| count.saturating_mul(values.len()));
        if count > MAX_HOSTS {
            return Err(Error::limit(format!("these layers stand for more than {MAX_HOSTS} hosts")).at(&layers.span));
        }
        let (engine, mut variables) = (self.engine.clone(), self.plugin_extra_vars(root)?);
        for number in 0..count {
            let mut period = count;
            for (name, values) in &values {
                period /= values.len();
                variables.insert(name.clone(), values[number / period % values.len()].clone());
            }
            let scope = engine.scope(&variables);
            let host = self.graph.add_host(&rendered_name(&scope, template)?, Some(origin))?;
            for group in self.generate_parents(&scope, template)? {
                self.graph.join(host, group);
            }
        }
        Ok(())
    }

    fn generate_parents(&mut self, scope: &Scope, child: &Node) -> Result<Vec<usize>> {
        let mut groups = Vec::new();
        for parent in child.get("parents").and_then(Node::as_list).unwrap_or_default() {
            let group = self.graph.add_group(&rendered_name(scope, parent)?)?;
            if let Some(Value::Map(vars)) = parent.get("vars").map(|vars| scope.render(&vars.to_value())).transpose()? {
                self.graph.set_group_vars(group, vars)?;
            }
            for grandparent in self.generate_parents(scope, parent)? {
                self.graph.add_child(grandparent, group)?;
            }
            groups.push(group);
        }
        Ok(groups)
    }
}

fn rendered_name(scope: &Scope, node: &Node) -> Result<String> {
    let name = node.get("name").ok_or_else(|| node.error("expected a mapping with a `name`"))?;
    Ok(scope.render(&name.to_value())?.to_str().into_owned())
}
