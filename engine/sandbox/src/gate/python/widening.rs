//! What follows a denial: the grant is widened, if the user allows that, so that the call can be made again.

use playbox_context::MASK;
use playbox_transport::protocol::{self, Need};
use serde_json::{Map, Value};

use super::Gate;
use crate::grant::{Circumstances, Entry, Want, pattern};
use crate::python::Message;
use crate::{Denial, Module, Petition, Stop};

/// An argument is taken for a secret if its name has one of these. Python says which are only as it runs.
const SECRET_NAMES: [&str; 5] = ["pass", "secret", "token", "_key", "credential"];

/// Shorter values turn up in other text by chance.
const SHORTEST_SECRET: usize = 4;

const MOST_SHOWN: usize = 5;

impl Gate {
    pub(super) fn appeal(
        &mut self,
        module: &Module,
        call: &'static str,
        attempt: &str,
        want: &Want,
    ) -> Result<(), Stop> {
        // A trial asks nobody, and records nothing.
        if self.task.machine.is_trial() {
            return Err(Stop::Cancelled);
        }
        // A name that begins with a temporary file's, such as its `.gz`, is just as random.
        if let Want::Path(
            denial @ protocol::Denial { need: Need::Read | Need::ReadTree | Need::Write | Need::WriteTree, .. },
        ) = want
            && self.machine_state.temporary.iter().any(|path| denial.resolved.starts_with(path))
        {
            return Ok(self.machine.widen(denial.clone())?);
        }
        let entry = self.petition(module, call, attempt, want)?;
        self.widen(want, &entry)
    }

    fn petition(&self, module: &Module, call: &'static str, attempt: &str, want: &Want) -> Result<Entry, Stop> {
        let (task, grantor) = (&self.task, self.task.sandbox.0.grantor.get());
        let home = task.expand_home(&task.machine, "~")?;
        let is_in_code = |word: &str| grantor.is_some_and(|grantor| grantor.is_in_code(module, word));
        let entry = Circumstances { arguments: &self.selection, home: &home, is_in_code: &is_in_code }.narrowest(want);
        let (context, mut secrets) = (task.machine.context(), self.machine_state.secrets.clone());
        secrets_in(&self.selection, &mut secrets);
        let is_silent = task.observer.as_ref().is_some_and(|observer| observer.is_silent());
        let without_secrets =
            |text: &str| secrets.iter().fold(context.secrets.mask(text), |text, secret| text.replace(secret, MASK));
        let given = Value::from(self.selection.clone()).to_string();
        // Under `no_log`, any part of an argument may be a secret.
        let public = if is_silent { String::new() } else { without_secrets(&given).to_lowercase() };
        let given = given.to_lowercase();
        // A module may cut a secret up or change its case, as it does with a URL's host.
        let is_hidden = |word: &&str| {
            let word = word.to_lowercase();
            word.len() >= SHORTEST_SECRET && given.contains(&word) && !public.contains(&word)
        };
        let masked = |text: &str| {
            let text = without_secrets(text);
            let words = text.split(|character: char| !character.is_alphanumeric()).filter(is_hidden);
            words.filter(|word| !is_in_code(word)).fold(text.clone(), |text, word| text.replace(word, MASK))
        };
        let (attempt, shown) = (masked(attempt), Entry::new(&entry.list, &masked(&entry.item)));
        let petition = Petition {
            module,
            attempt: &attempt,
            is_detour: matches!(want, Want::Path(denial) if denial.path != denial.resolved),
            is_unrecordable: shown != entry || entry.to_needs().is_none(),
            entry: &shown,
            context,
        };
        match grantor.map_or_else(|| Err(format!("It lacks `{shown}`")), |grantor| grantor.decide(&petition)) {
            Ok(()) => Ok(entry),
            Err(advice) => {
                Err(Denial::Refused { call, attempt, advice: advice + &masked(&self.left_half_done()) }.into())
            }
        }
    }

    /// A denial gives the module no chance to undo anything.
    fn left_half_done(&self) -> String {
        let changed = &self.machine_state.changed;
        let shown: Vec<&str> = changed.iter().take(MOST_SHOWN).map(String::as_str).collect();
        match changed.len() - shown.len() {
            _ if shown.is_empty() => String::new(),
            0 => format!(". It was stopped halfway, and may have changed {}", shown.join(", ")),
            more => format!(". It was stopped halfway, and may have changed {} and {more} more", shown.join(", ")),
        }
    }

    /// Only what the task gave counts, so that a module cannot hide what it asks for.
    pub(super) fn note_secrets(&mut self, request: &Message) -> Result<Message, Stop> {
        let (given, secrets) = (Value::from(self.selection.clone()).to_string(), &mut self.machine_state.secrets);
        let is_given = |text: &String| given.contains(Value::from(text.as_str()).to_string().trim_matches('"'));
        *secrets = Message::of(&request.head["values"]).fields()?;
        secrets.retain(|text| text.len() >= SHORTEST_SECRET && is_given(text));
        // The longest first, so that masking one secret cannot leave part of another.
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Ok(Message::default())
    }

    fn widen(&mut self, want: &Want, entry: &Entry) -> Result<(), Stop> {
        if let Some(needs) = entry.to_needs() {
            self.grant.add(&needs, |name| self.selection.get(name));
        }
        let denial = match want {
            Want::Path(denial) => denial.clone(),
            Want::Entry(Entry { list, item }) if list == "read" || list == "write" => {
                let tree = item.strip_suffix("/**");
                let need = match (list == "write", tree.is_some()) {
                    (false, false) => Need::Read,
                    (false, true) => Need::ReadTree,
                    (true, false) => Need::Write,
                    (true, true) => Need::WriteTree,
                };
                let path = tree.unwrap_or(item).to_owned();
                protocol::Denial { resolved: path.clone(), path, need }
            }
            Want::Entry(_) | Want::Program(_) => return Ok(()),
        };
        Ok(self.machine.widen(denial)?)
    }
}

fn secrets_in(arguments: &Map<String, Value>, secrets: &mut Vec<String>) {
    for (name, value) in arguments {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        items.iter().filter_map(Value::as_object).for_each(|inner| secrets_in(inner, secrets));
        if SECRET_NAMES.iter().any(|word| name.to_lowercase().contains(word)) {
            // `key_file` says where a secret is.
            let is_secret = |text: &String| text.len() >= SHORTEST_SECRET && !text.starts_with(['/', '~']);
            secrets.extend(pattern::scalars(Some(value)).filter(is_secret));
        }
    }
}
