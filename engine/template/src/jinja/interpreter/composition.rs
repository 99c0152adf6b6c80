//! Templates made of others: `include`, `import`, `extends` and blocks.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;
use playbox_value::{Error, ErrorKind, Map, Result, Text, Value, bail};

use super::super::compile::Template;
use super::super::syntax::ast::{Binding, Block, Expression};
use super::super::{methods, output};
use super::Interpreter;
use super::objects::{Function, Module, object};

type Definition = (Arc<Template>, Arc<Block>);

/// The state of one chain of `extends`.
#[derive(Default)]
pub(super) struct Inheritance {
    /// Each block's definitions, the most derived first.
    blocks: HashMap<Text, Vec<Definition>>,
    parent: Option<Arc<Template>>,
    /// The frame whose names the next block sees.
    frame: Option<usize>,
    pub muted: bool,
}

impl Interpreter<'_> {
    /// Runs a template, and then those that it extends, in the current frame.
    pub(super) fn run_template(&mut self, template: &Arc<Template>) -> Result<()> {
        let outer =
            std::mem::replace(&mut self.inheritance, Inheritance { frame: self.frame, ..Inheritance::default() });
        let result = self.run_chain(template);
        self.inheritance = outer;
        result
    }

    fn run_chain(&mut self, template: &Arc<Template>) -> Result<()> {
        for (name, block) in &template.parsed.blocks {
            self.inheritance.blocks.entry(name.clone()).or_default().push((template.clone(), block.clone()));
        }
        self.run(&template.parsed.body)?;
        self.inheritance.muted = false;
        match self.inheritance.parent.take() {
            Some(parent) => self.in_template(&parent, |this| this.run_chain(&parent)),
            None => Ok(()),
        }
    }

    pub(super) fn extend(&mut self, name: &Expression) -> Result<()> {
        let parent = self.load(name)?;
        self.inheritance.muted = true;
        match self.inheritance.parent.replace(parent) {
            Some(_) => Err(self.locate(Error::new("a template can extend only one other"), &name.place)),
            None => Ok(()),
        }
    }

    /// Only a `scoped` block sees the names of the loops around it.
    pub(super) fn place_block(&mut self, block: &Block) -> Result<()> {
        let outer = self.inheritance.frame;
        if block.scoped {
            self.inheritance.frame = self.frame;
        }
        let result = self.run_block(&block.name, 0);
        self.inheritance.frame = outer;
        result
    }

    pub(super) fn run_block(&mut self, name: &Text, level: usize) -> Result<()> {
        let Some((template, block)) = self.inheritance.blocks.get(name).and_then(|chain| chain.get(level)).cloned()
        else {
            return Err(Error::undefined(format!(
                "there is no {}block called '{name}'",
                if level > 0 { "parent " } else { "" }
            )));
        };
        if block.required && level == 0 {
            bail!("the required block '{name}' is not defined");
        }
        self.in_template(&template, |this| {
            this.in_frame(this.inheritance.frame, |this| {
                this.define(&"super".into(), object(Function::Block { name: name.clone(), level: level + 1 }));
                this.run(&block.body).map(drop)
            })
        })
    }

    pub(super) fn include(&mut self, name: &Expression, ignore_missing: bool, with_context: bool) -> Result<()> {
        match self.load(name) {
            Ok(template) => self
                .enter(&template, with_context, |this| this.run_template(&template))
                .map_err(|error| self.locate(error, &name.place)),
            Err(error) if ignore_missing && error.kind == ErrorKind::NotFound => Ok(()),
            Err(error) => Err(error),
        }
    }

    pub(super) fn import(&mut self, name: &Expression, binding: &Binding, with_context: bool) -> Result<()> {
        let template = self.load(name)?;
        let module = self.enter(&template, with_context, |this| {
            let text = output::append(String::new(), &this.capture(|this| this.run_template(&template))?)?;
            let names = this.frame.iter().flat_map(|frame| &this.frames[*frame].names);
            let exports: Map = names.filter(|(name, _)| !name.starts_with('_')).cloned().collect();
            Ok(Module { exports: exports.into(), text })
        });
        let module = module.map_err(|error| self.locate(error, &name.place))?;
        match binding {
            Binding::Module(local) => self.define(local, object(module)),
            Binding::Names(names) => {
                for (exported, local) in names {
                    let missing = || Value::undefined(format!("the imported template does not define '{exported}'"));
                    self.define(local, module.exports.get(exported).cloned().unwrap_or_else(missing));
                }
            }
        }
        Ok(())
    }

    fn enter<T>(
        &mut self,
        template: &Arc<Template>,
        with_context: bool,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.in_template(template, |this| {
            this.in_frame(this.frame.filter(|_| with_context), |this| {
                if let (false, Some(frame)) = (with_context, this.frames.last_mut()) {
                    frame.isolated = true;
                }
                work(this)
            })
        })
    }

    /// The template that an expression names, or the first that exists of a list of names.
    fn load(&mut self, name: &Expression) -> Result<Arc<Template>> {
        let names = self.require(name)?;
        let mut result = Err(Error::new("the list of templates is empty").with_kind(ErrorKind::NotFound));
        for candidate in names.as_list().map_or(std::slice::from_ref(&names), |names| names) {
            result = methods::string(candidate).and_then(|candidate| self.load_named(candidate));
            if !result.as_ref().is_err_and(|error| matches!(error.kind, ErrorKind::NotFound | ErrorKind::Undefined)) {
                break;
            }
        }
        result.map_err(|error| self.locate(error, &name.place))
    }

    fn load_named(&mut self, name: &str) -> Result<Arc<Template>> {
        if let Some(template) = self.included.get(name) {
            return Ok(template.clone());
        }
        // As in Jinja, a name cannot lead out of the folders that are searched.
        if name.split('/').any(|part| part == "..") {
            return Err(Error::new(format!("cannot include '{name}': a template's name cannot hold `..`"))
                .with_kind(ErrorKind::NotFound));
        }
        let searched = self.scope.search_path().into_iter().flat_map(|folder| [folder.join("templates"), folder]);
        let of_playbook = self.scope.variables().get("playbook_dir").filter(|_| !self.is_file);
        let of_playbook = of_playbook.and_then(|folder| folder.as_str().map(playbox_value::text_path));
        let folders = self.first_folder.map(PathBuf::from).or(of_playbook).into_iter().chain(searched);
        let candidates: Vec<_> = folders.map(|folder| folder.join(name.trim_start_matches('/'))).collect();
        let path = self.scope.first_existing(name, &candidates)?;
        let template = self.scope.engine().template_file(&path, &self.template.options, false)?;
        self.included.insert(name.into(), template.clone());
        Ok(template)
    }
}
