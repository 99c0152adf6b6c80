//! One use of a role, with the variables that it brings.

use std::path::PathBuf;
use std::sync::Arc;

use playbox_value::{Map, Span, Value};

/// The maps are already merged with those of the role's parents and dependencies.
#[derive(Debug)]
pub struct Role {
    /// Where the role is asked for.
    pub span: Span,
    /// The name without its collection: `role_name`.
    pub name: String,
    /// The name with its collection, if it is in one: `ansible_role_name`, and what banners show.
    pub full_name: String,
    pub collection: Option<String>,
    /// The absolute folder: `role_path`.
    pub path: PathBuf,
    /// The role that depends on this one, or whose tasks import or include it.
    pub parent: Option<Arc<Role>>,
    /// Whether it is in its parent's `dependencies`.
    pub is_dependency: bool,
    /// The full names of all its dependencies, direct or not.
    pub dependency_names: Vec<String>,

    /// Uses with the same key are the same role: once one has run to its end on a host, with at
    /// least one task not skipped, later ones in that play are left out unless they allow duplicates.
    pub key: RoleKey,
    pub allow_duplicates: bool,

    /// What the role's own tasks see, at the rank of role defaults.
    pub defaults: Map,
    /// What they see at the rank of role variables.
    pub vars: Map,
    /// What they see at the rank of role parameters, above `set_fact`.
    pub params: Map,

    /// Whether the rest of the play sees the exported maps, just under the three above.
    pub public: bool,
    pub exported_defaults: Map,
    pub exported_vars: Map,

    /// The parameters that were written for this role itself.
    pub(super) own_params: Map,
    /// What the roles under this one inherit, which leaves out its dependencies' variables.
    pub(super) handed_down_defaults: Map,
    pub(super) handed_down_vars: Map,
}

/// Stands for a role's folder, parameters, `vars`, `when`, `tags` and entry points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RoleKey(pub(super) usize);

impl Role {
    /// The magic variables that tell a task about its role.
    pub const VARIABLES: [&str; 7] = [
        "role_name",
        "role_path",
        "role_uuid",
        "ansible_role_name",
        "ansible_collection_name",
        "ansible_parent_role_names",
        "ansible_parent_role_paths",
    ];

    /// One of [`Role::VARIABLES`], if this role has it.
    pub fn variable(&self, name: &str) -> Option<Value> {
        let of_parents =
            |part: fn(&Role) -> Value| Some(self.includers().map(part).collect::<Value>()).filter(Value::is_truthy);
        match name {
            "role_name" => Some((&self.name).into()),
            "role_path" => Some(self.path.as_path().into()),
            "role_uuid" => Some(format!("{:x}", std::ptr::from_ref(self).addr()).into()),
            "ansible_role_name" => Some((&self.full_name).into()),
            "ansible_collection_name" => Some(self.collection.as_ref().into()),
            "ansible_parent_role_names" => of_parents(|role| (&role.full_name).into()),
            "ansible_parent_role_paths" => of_parents(|role| role.path.as_path().into()),
            _ => None,
        }
    }

    /// The roles that lead to this one, nearest first.
    pub fn ancestors(&self) -> impl Iterator<Item = &Role> {
        std::iter::successors(self.parent.as_deref(), |role| role.parent.as_deref())
    }

    /// Those of them that import or include the next: `ansible_parent_role_names` and `_paths`.
    pub fn includers(&self) -> impl Iterator<Item = &Role> {
        let chain = std::iter::once(self).chain(self.ancestors());
        chain.filter(|role| !role.is_dependency).filter_map(|role| role.parent.as_deref())
    }
}
