//! The modules, filters and tests that a run can name: the built-ins, and the components added to them.
//! A built-in's manifest is parsed when one of its modules is first asked for.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use playbox_manifest::{self as manifest, Manifest, Needs, Service};

use crate::engine::Precompiled;
use crate::program::Program;
use crate::{Digest, Grants, Package};

/// A component that is carried in the binary.
pub struct Builtin {
    /// Every name and alias of its modules, so that finding one parses no other manifest.
    pub names: &'static [&'static str],
    pub manifest: &'static str,
    /// What one of its modules does for the engine.
    pub serves: Option<Service>,
    /// The SHA-256 of `wasm`, in hexadecimal.
    pub digest: &'static str,
    pub wasm: &'static [u8],
}

pub(crate) struct Component {
    pub manifest: Manifest,
    pub digest: String,
    pub wasm: Cow<'static, [u8]>,
    pub builtin: bool,
    pub uses_wasi: bool,
    /// Where it was found, for messages.
    origin: String,
    /// For each module, in the manifest's order.
    grants: Vec<Needs>,
    /// What the Python interpreter runs in the place of `wasm`.
    program: Option<Program>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Module,
    Filter,
    Test,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Module => "module",
            Self::Filter => "filter",
            Self::Test => "test",
        }
    }
}

/// A component has a name that is taken.
#[derive(Debug, thiserror::Error)]
#[error("its {kind} `{name}` has the same name as {}", other.as_ref().map_or("a built-in".into(), |other| format!("one in {other}")))]
pub struct Clash {
    kind: &'static str,
    name: String,
    other: Option<String>,
}

/// One module of a component. It is cheap to clone.
#[derive(Clone)]
pub struct Module {
    pub(crate) component: Arc<Component>,
    index: usize,
}

impl Module {
    /// A module or a plugin that was written for Ansible. It checks its own arguments, and says itself if it has no check mode.
    pub fn python(name: &str, digest: String, origin: String, program: Program, needs: Needs) -> Self {
        let spec = manifest::Module { name: name.into(), check_mode: true, ..manifest::Module::default() };
        let (shared, filters, tests) = Default::default();
        let component = Component {
            manifest: Manifest { format: 1, shared, modules: vec![spec], filters, tests },
            digest,
            wasm: Cow::default(),
            builtin: false,
            uses_wasi: false,
            origin,
            grants: vec![needs],
            program: Some(program),
        };
        Self { component: Arc::new(component), index: 0 }
    }

    /// Whether it is Python for the controller, whose name begins with its kind, as in `lookup/NAME`.
    pub fn is_plugin(&self) -> bool {
        self.name().contains('/')
    }

    pub fn program(&self) -> Option<&Program> {
        self.component.program.as_ref()
    }

    /// What its manifest says.
    pub fn spec(&self) -> &manifest::Module {
        &self.component.manifest.modules[self.index]
    }

    /// The text in those of the arguments that its manifest calls secret.
    pub fn secrets_in(&self, given: &serde_json::Map<String, serde_json::Value>) -> Vec<String> {
        let mut secrets = Vec::new();
        crate::arguments::secrets(&self.spec().parameters, given, &mut secrets);
        secrets
    }

    pub fn signature(&self) -> crate::Signature<'_> {
        crate::Signature(self.spec())
    }

    pub fn name(&self) -> &str {
        &self.spec().name
    }

    /// The SHA-256 of its component, in hexadecimal.
    pub fn digest(&self) -> &str {
        &self.component.digest
    }

    pub fn locked_digest(&self) -> Digest {
        Digest::from_hexadecimal(self.digest())
    }

    pub fn is_builtin(&self) -> bool {
        self.component.builtin
    }

    pub fn serves(&self, service: Service) -> bool {
        self.is_builtin() && self.spec().serves == Some(service)
    }

    /// Where its component was found. It is empty for a built-in.
    pub fn origin(&self) -> &str {
        &self.component.origin
    }

    /// What it may touch, which for a third party may be less than it needs.
    pub fn granted(&self) -> &Needs {
        &self.component.grants[self.index]
    }
}

pub struct Catalogue {
    pub(crate) precompiled: Precompiled,
    builtins: &'static [Builtin],
    components: Vec<OnceLock<Arc<Component>>>,
    by_name: HashMap<&'static str, usize>,
    /// It grows during a run, as roles are included.
    added: RwLock<HashMap<(Kind, String), Arc<Component>>>,
}

impl Catalogue {
    pub fn new(builtins: &'static [Builtin]) -> Self {
        let names = builtins
            .iter()
            .enumerate()
            .flat_map(|(index, builtin)| builtin.names.iter().map(move |name| (*name, index)));
        Self {
            precompiled: |_| None,
            builtins,
            components: builtins.iter().map(|_| OnceLock::new()).collect(),
            by_name: names.collect(),
            added: RwLock::default(),
        }
    }

    /// The code is run as it is, so it must be as trusted as this program's own.
    #[must_use]
    pub fn with_precompiled(self, precompiled: Precompiled) -> Self {
        Self { precompiled, ..self }
    }

    /// Adds a third party's component. Without `grants`, its modules get only what their tasks' arguments
    /// scope. `is_reserved` tells the names that the engine itself answers to.
    pub fn add(
        &self,
        package: Package,
        origin: String,
        grants: Option<&Grants>,
        is_reserved: impl Fn(Kind, &str) -> bool,
    ) -> Result<(), Clash> {
        let mut added = self.added.write().unwrap_or_else(PoisonError::into_inner);
        let names = provided(&package.manifest);
        for key @ (kind, name) in &names {
            let clash = |other| Err(Clash { kind: kind.name(), name: name.clone(), other });
            let is_built_in =
                *kind == Kind::Module && self.by_name.contains_key(name.as_str()) || is_reserved(*kind, name);
            match added.get(key) {
                _ if is_built_in || name.starts_with("ansible.") => return clash(None),
                Some(other) if other.digest != package.digest => return clash(Some(other.origin.clone())),
                // The same component is often both in the lock and in `library/`.
                Some(_) if grants.is_none() => return Ok(()),
                _ => {}
            }
        }
        let granted = |module: &manifest::Module| match grants {
            Some(grants) => grants.get(&module.name).cloned().unwrap_or_default(),
            None => module.needs.scoped_to_arguments(),
        };
        let component = Arc::new(Component {
            grants: package.manifest.modules.iter().map(granted).collect(),
            uses_wasi: package.uses_wasi(),
            manifest: package.manifest,
            digest: package.digest,
            wasm: package.wasm.into(),
            builtin: false,
            origin,
            program: None,
        });
        added.extend(names.into_iter().map(|key| (key, component.clone())));
        Ok(())
    }

    pub(crate) fn provider(&self, kind: Kind, name: &str) -> Option<Arc<Component>> {
        self.added.read().unwrap_or_else(PoisonError::into_inner).get(&(kind, name.to_owned())).cloned()
    }

    /// Finds a module by its short or fully qualified name.
    pub fn find(&self, name: &str) -> Option<Module> {
        // `ansible.legacy` is Ansible's name for whatever the short name finds.
        let name = name.strip_prefix("ansible.legacy.").unwrap_or(name);
        let builtin = self.by_name.get(name).map(|index| self.builtin(*index));
        let component = builtin.or_else(|| self.provider(Kind::Module, name))?;
        let index = component.manifest.modules.iter().position(|module| module.names().any(|known| known == name))?;
        Some(Module { component, index })
    }

    /// The built-in that does this for the engine.
    pub fn serving(&self, service: Service) -> Option<Module> {
        let component = self.builtin(self.builtins.iter().position(|builtin| builtin.serves == Some(service))?);
        let index = component.manifest.modules.iter().position(|module| module.serves == Some(service))?;
        Some(Module { component, index })
    }

    /// Every name that `find` knows, in no order.
    pub fn names(&self) -> impl Iterator<Item = String> {
        let added = self.added.read().unwrap_or_else(PoisonError::into_inner);
        let added = added.keys().filter(|(kind, _)| *kind == Kind::Module).map(|(_, name)| name.clone());
        self.by_name.keys().map(|name| name.to_string()).chain(added.collect::<Vec<_>>())
    }

    fn builtin(&self, index: usize) -> Arc<Component> {
        let builtin = &self.builtins[index];
        let load = || {
            let manifest = Manifest::parse(builtin.manifest).expect("the build parsed this manifest");
            Component {
                grants: manifest.modules.iter().map(|module| module.needs.clone()).collect(),
                manifest,
                digest: builtin.digest.to_owned(),
                wasm: Cow::Borrowed(builtin.wasm),
                builtin: true,
                uses_wasi: false,
                origin: String::new(),
                program: None,
            }
        };
        self.components[index].get_or_init(|| Arc::new(load())).clone()
    }
}

fn provided(manifest: &Manifest) -> Vec<(Kind, String)> {
    let modules = manifest.modules.iter().flat_map(manifest::Module::names).map(|name| (Kind::Module, name.to_owned()));
    let filters = manifest.filters.keys().map(|name| (Kind::Filter, name.clone()));
    modules.chain(filters).chain(manifest.tests.keys().map(|name| (Kind::Test, name.clone()))).collect()
}
