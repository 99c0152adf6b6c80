//! Where the value that a variable has was set, for errors.

use playbox_value::Map;

use super::{Layer, Level, Variables};

/// Keys know their position, whatever the type of their value.
fn position(map: &Map, name: &str) -> Option<String> {
    let (key, value) = map.get_key_value(name)?;
    let span = key.span().or_else(|| value.span())?;
    // The others are labels, such as that of the command line.
    Some(if span.to_string().starts_with('<') { format!("in {}", span.path().display()) } else { format!("at {span}") })
}

impl Variables {
    /// What follows "is set", such as "at site.yml:4:5". A variable that the run supplies has none.
    pub(super) fn place_of(&self, name: &str) -> Option<String> {
        if self.registered(name).or_else(|| self.magic(name)).is_some() || self.locals.contains_key(name) {
            return None;
        } else if self.edited.as_ref().is_some_and(|edited| edited.contains_key(name)) {
            return Some("in the debugger".into());
        }
        let learnt = self.host.as_ref().map(|host| host.learnt.read());
        let mut places = self.ladder(learnt.as_deref()).filter_map(|layer| match layer {
            Layer::Map(level, map) => map.contains_key(name).then(|| {
                position(map, name).or_else(|| (level == Level::Set).then(|| "by set_fact or register".into()))
            }),
            Layer::Facts(facts) => {
                facts.variable(name, self.run.settings.inject_facts_as_vars).map(|_| Some("as a fact".into()))
            }
            Layer::Inventory => {
                let mut layers = self.inventory.iter().flatten().flat_map(|inventory| inventory.layers.iter().rev());
                let layer = layers.find(|layer| layer.vars.contains_key(name))?;
                Some(position(&layer.vars, name).or_else(|| Some(format!("on {} in the inventory", layer.owner))))
            }
        });
        places.next().flatten()
    }
}
