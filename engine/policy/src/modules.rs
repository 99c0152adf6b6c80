//! Which modules may run, and the ceiling on what they are granted.

use playbox_sandbox::manifest::Needs;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::refusal::{Refusal, Verdict};
use crate::wildcard::name_matches;

/// Written as the module alone, or as a mapping.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
pub struct ModuleRule {
    /// `builtin`, a built-in's name, `library:NAME`, `sha256:DIGEST` or `python:NAME`.
    pub module: String,
    pub ceiling: Option<Needs>,
}

/// A module as the rules see it.
pub struct Candidate<'a> {
    pub name: &'a str,
    pub digest: &'a str,
    pub builtin: bool,
    /// Whether it is Python, in the sandbox. A plugin's name begins with its kind, as in `lookup/NAME`.
    pub python: bool,
    pub granted: &'a Needs,
}

impl ModuleRule {
    fn covers(&self, candidate: &Candidate) -> bool {
        match self.module.split_once(':') {
            Some(("sha256", digest)) => digest == candidate.digest,
            // A third party chooses its module's name, so that is never taken for a built-in's.
            Some(("library", name)) => !candidate.builtin && name_matches(name, candidate.name),
            Some(_) => candidate.python && self.covers_python(candidate.name.rsplit('/').next().unwrap_or_default()),
            None => candidate.builtin && ["builtin", candidate.name].contains(&self.module.as_str()),
        }
    }

    pub fn covers_python(&self, name: &str) -> bool {
        self.module.strip_prefix("python:").is_some_and(|pattern| name_matches(pattern, name))
    }
}

pub fn admit(rules: &[ModuleRule], candidate: &Candidate) -> Verdict {
    let name = candidate.name;
    // A rule for the one module comes before a rule for many, so that it can be the tighter one.
    let is_unsandboxed = |rule: &ModuleRule| rule.module.starts_with("python:");
    let rank = |rule: &&ModuleRule| (rule.module == "builtin" || rule.module.ends_with('*'), is_unsandboxed(rule));
    let Some(rule) = rules.iter().filter(|rule| rule.covers(candidate)).min_by_key(rank) else {
        let entry = if candidate.builtin { name.to_owned() } else { format!("sha256:{}", candidate.digest) };
        return Err(Refusal::lacking("modules", format_args!("run the module {name}"), entry));
    };
    // What may run outside the sandbox gains nothing by a grant inside it.
    if (candidate.builtin && rule.ceiling.is_none()) || is_unsandboxed(rule) {
        return Ok(());
    }
    let above = excess(candidate.granted, &rule.ceiling.clone().unwrap_or_default());
    if above == Needs::default() {
        return Ok(());
    }
    let remedy = format!("To allow it, add `{}` to the `ceiling` of `{}`", json!(above), rule.module);
    Err(Refusal::new("modules", format_args!("run the module {name} with a grant above its ceiling"), remedy))
}

/// What is granted beyond a ceiling. What is scoped to the task's own arguments never is.
pub fn excess(granted: &Needs, ceiling: &Needs) -> Needs {
    let (mut above, ceiling) = (json!(granted.beyond(&granted.scoped_to_arguments())), json!(ceiling));
    for (list, items) in above.as_object_mut().into_iter().flatten() {
        let limits = || ceiling[list].as_array().into_iter().flatten().filter_map(Value::as_str);
        let is_within =
            |item: &str| limits().any(|limit| covers(limit, item) || (list == "run" && begins(limit, item)));
        if let Some(items) = items.as_array_mut() {
            items.retain(|item| !item.as_str().is_some_and(is_within));
        }
    }
    serde_json::from_value(above).unwrap_or_else(|_| granted.clone())
}

fn covers(limit: &str, item: &str) -> bool {
    match limit.strip_suffix("/**") {
        Some(tree) => item.strip_prefix(tree).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')),
        None => name_matches(limit, item),
    }
}

/// Whether `command` only fixes more arguments than `limit` does. A path may have a space in it, and so be another program.
fn begins(limit: &str, command: &str) -> bool {
    !limit.starts_with('/') && command.strip_prefix(limit).is_some_and(|rest| rest.starts_with(' '))
}

impl TryFrom<Value> for ModuleRule {
    type Error = anyhow::Error;

    fn try_from(value: Value) -> anyhow::Result<Self> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Mapping {
            module: String,
            ceiling: Option<Needs>,
        }
        let Mapping { module, ceiling } = match value {
            Value::String(module) => Mapping { module, ceiling: None },
            mapping => serde_json::from_value(mapping)?,
        };
        match module.split_once(':') {
            Some(("python", _)) if ceiling.is_some() => {
                anyhow::bail!("Python is not sandboxed, so it can have no ceiling")
            }
            Some(("sha256" | "library" | "python", _)) => Ok(Self { module, ceiling }),
            None if !module.contains(['.', '*']) => Ok(Self { module, ceiling }),
            _ => anyhow::bail!("`{module}` is not `builtin`, a short name, library:NAME, sha256:DIGEST or python:NAME"),
        }
    }
}

impl From<ModuleRule> for Value {
    fn from(ModuleRule { module, ceiling }: ModuleRule) -> Self {
        match ceiling {
            Some(ceiling) => json!({"module": module, "ceiling": ceiling}),
            None => module.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(rules: &str, builtin: bool, granted: &str) -> Verdict {
        let rules: Vec<ModuleRule> = serde_yaml::from_str(rules).unwrap();
        admit(
            &rules,
            &Candidate {
                name: "motd",
                digest: "ab12",
                builtin,
                python: false,
                granted: &serde_yaml::from_str(granted).unwrap(),
            },
        )
    }

    #[test]
    fn a_third_party_cannot_pass_for_a_built_in() {
        assert!(verdict("[builtin, motd, 'python:*']", false, "{}").unwrap_err().to_string().contains("`sha256:ab12`"));
        assert!(verdict("['library:*']", true, "{}").is_err());
        for rules in ["['sha256:ab12']", "['library:motd']", "['library:*']"] {
            assert_eq!(verdict(rules, false, "{write: [$dest]}"), Ok(()));
        }
    }

    #[test]
    fn a_grant_must_stay_under_its_ceiling() {
        let rules = "[{module: 'library:motd', ceiling: {read: [/etc/**], run: [id]}}]";
        assert_eq!(verdict(rules, false, "{read: [/etc/motd, /etc/ssh/**], run: [id, id -u]}"), Ok(()));
        for granted in [
            "{controller_write: [$dest]}",
            "{write: [$dest.gz]}",
            "{read: [$src beside $dest]}",
            "{read: [/etcetera]}",
            "{write: [/etc/motd]}",
            "{run: ['*']}",
            "{run: [$cmd]}",
            "{run: [idle]}",
            "{allow: [facts]}",
        ] {
            assert!(verdict(rules, false, granted).is_err(), "{granted}");
        }
        assert!(
            verdict("['library:motd']", false, "{env: [HOME]}")
                .unwrap_err()
                .to_string()
                .contains(r#"{"env":["HOME"]}"#)
        );
        assert_eq!(verdict("[builtin]", true, "{run: ['*']}"), Ok(()));
        assert!(verdict("[builtin, {module: motd, ceiling: {}}]", true, "{run: ['*']}").is_err());
    }
}
