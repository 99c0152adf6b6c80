//! The metadata that a task wants a file to have, and how that differs from what the file has.

use super::{Attributes, Details, Entry, Mode, Query, umask, wit};
use crate::Result;
use crate::arguments::FileAttributes;
use crate::types::Timestamp;

/// As a part of a context: that which the policy has for the path.
const BY_POLICY: &str = "_default";

/// What is `None` is left as it is.
#[derive(Debug, Clone, Default)]
pub struct Wanted {
    pub mode: Option<Mode>,
    pub owner: Option<String>,
    pub group: Option<String>,
    pub accessed: Option<Timestamp>,
    pub modified: Option<Timestamp>,
    /// `+`, `-` or `=`, and then the letters.
    pub inode_flags: Option<String>,
    /// The user, role, type and level.
    pub context: [Option<String>; 4],
    pub unsafe_writes: bool,
}

impl Wanted {
    pub fn new(given: &FileAttributes) -> Result<Self> {
        let text = |value: &Option<String>| value.clone().filter(|text| !text.is_empty());
        let account = |parameter, name: &Option<String>| match name.as_deref() {
            Some("") => {
                Err(crate::Failure::of(parameter, format!("{parameter} is empty; use `omit` to leave it as it is")))
            }
            _ => Ok(name.clone()),
        };
        let signed = |flags: String| if flags.starts_with(['+', '-', '=']) { flags } else { format!("={flags}") };
        Ok(Self {
            mode: text(&given.mode).map(|mode| Mode::parse("mode", &mode)).transpose()?,
            owner: account("owner", &given.owner)?,
            group: account("group", &given.group)?,
            accessed: None,
            modified: None,
            inode_flags: given.attributes.clone().map(signed),
            context: [&given.seuser, &given.serole, &given.setype, &given.selevel].map(text),
            unsafe_writes: given.unsafe_writes,
        })
    }

    /// Wants only a mode.
    pub fn mode(bits: u32) -> Self {
        Self { mode: Some(Mode::Exact(bits)), ..Self::default() }
    }

    /// Asks for all that [`Self::differences`] needs to know.
    pub fn query(&self, path: &str) -> Query {
        Query::new(path).detail(Details::EXTENDED, self.inode_flags.is_some() || self.has_context())
    }

    pub(super) fn has_context(&self) -> bool {
        self.context.iter().any(Option::is_some)
    }

    /// What to give something that is being made, in the place of the regular file `replaced`.
    /// The context is left out, since its other parts are only known once the thing exists.
    pub fn for_new(&self, directory: bool, replaced: Option<&Entry>) -> Attributes {
        let bits = |mode: &Mode| match replaced {
            Some(entry) => mode.applied_to(entry.mode, directory, umask),
            None => mode.for_new(directory, umask),
        };
        Attributes {
            mode: self.mode.as_ref().map(bits),
            owner: self.owner.clone(),
            group: self.group.clone(),
            accessed: self.accessed,
            modified: self.modified,
            inode_flags: self.inode_flags.clone(),
            selinux_context: None,
        }
    }

    /// What must be set on `entry`. That is [`Attributes::NONE`] if it is already right.
    pub fn differences(&self, entry: &Entry) -> Result<Attributes> {
        let other = |wanted: &Option<String>, name: &Option<String>, number: u32| {
            wanted.clone().filter(|wanted| Some(wanted) != name.as_ref() && wanted.parse() != Ok(number))
        };
        let (owner, group) = (other(&self.owner, &entry.owner, entry.uid), other(&self.group, &entry.group, entry.gid));
        // Changing the owner clears setuid and setgid, so the mode has to be set again.
        let cleared = (owner.is_some() || group.is_some()) && entry.mode & 0o6000 != 0;
        let mode = self.mode.as_ref().filter(|_| !entry.is_symlink());
        let mode = mode.map(|mode| mode.applied_to(entry.mode, entry.is_directory(), umask));
        let flags = entry.inode_flags().unwrap_or_default();
        Ok(Attributes {
            mode: mode.filter(|&mode| mode != entry.mode || cleared),
            owner,
            group,
            accessed: self.accessed.filter(|&time| time != entry.accessed),
            modified: self.modified.filter(|&time| time != entry.modified),
            inode_flags: self.inode_flags.clone().filter(|wanted| !entry.is_symlink() && flags_differ(wanted, flags)),
            selinux_context: self.other_context(entry)?,
        })
    }

    /// Where SELinux is off, a file has no context, and the parameters have no effect.
    pub(super) fn other_context(&self, entry: &Entry) -> Result<Option<String>> {
        let Some(current) = entry.selinux_context() else { return Ok(None) };
        let asks_policy = self.context.iter().flatten().any(|part| part == BY_POLICY);
        let default = if asks_policy { wit::default_context(&entry.path, entry.kind)? } else { None };
        let defaults = default.as_deref().unwrap_or(current).splitn(4, ':');
        let mut parts = Vec::new();
        for ((part, default), wanted) in current.splitn(4, ':').zip(defaults).zip(&self.context) {
            parts.push(wanted.as_deref().map_or(part, |wanted| if wanted == BY_POLICY { default } else { wanted }));
        }
        Ok(Some(parts.join(":")).filter(|context| context != current))
    }
}

fn flags_differ(wanted: &str, current: &str) -> bool {
    let (operator, letters) = wanted.split_at(1);
    let missing = letters.chars().any(|letter| !current.contains(letter));
    match operator {
        "+" => missing,
        "-" => letters.chars().any(|letter| current.contains(letter)),
        // The file system sets these itself, and they cannot be taken away.
        _ => missing || current.chars().any(|letter| !letters.contains(letter) && !"eEINV".contains(letter)),
    }
}
