//! The modules that a run can name. A manifest is parsed when one of its modules is first asked for.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use playbox_manifest::{self as manifest, Manifest, Needs};

use crate::runtime::Prepared;

/// A component that is carried in the binary.
pub struct Builtin {
    /// Every name and alias of its modules, so that finding one parses no other manifest.
    pub names: &'static [&'static str],
    pub manifest: &'static str,
    /// The SHA-256 of `wasm`, in hexadecimal.
    pub digest: &'static str,
    pub wasm: &'static [u8],
}

pub(crate) struct Component {
    pub manifest: Manifest,
    pub digest: String,
    pub wasm: Cow<'static, [u8]>,
    pub builtin: bool,
    pub prepared: OnceLock<Result<Prepared, String>>,
}

/// One module of a component. It is cheap to clone.
#[derive(Clone)]
pub struct Module {
    pub(crate) component: Arc<Component>,
    index: usize,
}

impl Module {
    /// What its manifest says.
    pub fn spec(&self) -> &manifest::Module {
        &self.component.manifest.modules[self.index]
    }

    pub fn name(&self) -> &str {
        &self.spec().name
    }

    /// The SHA-256 of its component, in hexadecimal.
    pub fn digest(&self) -> &str {
        &self.component.digest
    }

    pub(crate) fn granted(&self) -> &Needs {
        &self.spec().needs
    }
}

/// Finds the native code that [`crate::precompile`] made for the component with this digest.
pub type Precompiled = fn(&str) -> Option<&'static [u8]>;

pub struct Catalogue {
    pub(crate) precompiled: Precompiled,
    builtins: &'static [Builtin],
    components: Vec<OnceLock<Arc<Component>>>,
    by_name: HashMap<&'static str, usize>,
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
        }
    }

    /// The code is run as it is, so it must be as trusted as this program's own.
    #[must_use]
    pub fn with_precompiled(self, precompiled: Precompiled) -> Self {
        Self { precompiled, ..self }
    }

    /// Finds a module by its short or fully qualified name.
    pub fn find(&self, name: &str) -> Option<Module> {
        // `ansible.legacy` is Ansible's name for whatever the short name finds.
        let name = name.strip_prefix("ansible.legacy.").unwrap_or(name);
        let component = self.builtin(*self.by_name.get(name)?);
        let index = component.manifest.modules.iter().position(|module| module.names().any(|known| known == name))?;
        Some(Module { component, index })
    }

    /// Every name that `find` knows, in no order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().copied()
    }

    fn builtin(&self, index: usize) -> Arc<Component> {
        let builtin = &self.builtins[index];
        let load = || Component {
            manifest: Manifest::parse(builtin.manifest).expect("the build parsed this manifest"),
            digest: builtin.digest.to_owned(),
            wasm: Cow::Borrowed(builtin.wasm),
            builtin: true,
            prepared: OnceLock::new(),
        };
        self.components[index].get_or_init(|| Arc::new(load())).clone()
    }
}
