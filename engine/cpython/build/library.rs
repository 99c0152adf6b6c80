//! Reads a shared library, as the WebAssembly tool conventions for dynamic linking lay one out.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};
use wasmparser::{
    ConstExpr, Data, DataKind, Dylink0Subsection, ElementItems, ExternalKind, FuncType, FunctionBody, Global,
    KnownCustom, Name, Operator, Parser, Payload, TypeRef,
};

#[derive(Default)]
pub struct Library<'a> {
    pub memory_size: u32,
    pub memory_alignment: u32,
    pub table_size: u32,
    pub types: Vec<FuncType>,
    /// Each with its module, its name and its type.
    pub imported_functions: Vec<(&'a str, &'a str, u32)>,
    pub imported_globals: Vec<(&'a str, &'a str)>,
    /// The type of each function that it defines.
    pub functions: Vec<u32>,
    pub bodies: Vec<FunctionBody<'a>>,
    pub globals: Vec<Global<'a>>,
    pub exported_functions: HashMap<&'a str, u32>,
    exported_globals: HashMap<&'a str, u32>,
    pub start: Option<u32>,
    /// What its part of the table, and of the memory, starts with.
    pub elements: Vec<u32>,
    pub data: Vec<u8>,
    pub names: Vec<(u32, &'a str)>,
}

impl<'a> Library<'a> {
    pub fn read(wasm: &'a [u8]) -> Result<Self> {
        let mut library = Self::default();
        for payload in Parser::new(0).parse_all(wasm) {
            library.take(payload?)?;
        }
        Ok(library)
    }

    /// Where a variable that it exports lies in its part of the memory.
    pub fn offset_of(&self, name: &str) -> Option<u32> {
        let global = self.globals.get(*self.exported_globals.get(name)? as usize - self.imported_globals.len())?;
        Some(evaluate(&global.init_expr, |_| 0))
    }

    fn take(&mut self, payload: Payload<'a>) -> Result<()> {
        match payload {
            Payload::TypeSection(types) => self.types = types.into_iter_err_on_gc_types().collect::<Result<_, _>>()?,
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    let import = import?;
                    match import.ty {
                        TypeRef::Func(kind) => self.imported_functions.push((import.module, import.name, kind)),
                        TypeRef::Global(_) => self.imported_globals.push((import.module, import.name)),
                        _ => {}
                    }
                }
            }
            Payload::FunctionSection(functions) => self.functions = functions.into_iter().collect::<Result<_, _>>()?,
            Payload::GlobalSection(globals) => self.globals = globals.into_iter().collect::<Result<_, _>>()?,
            Payload::ExportSection(exports) => {
                for export in exports {
                    let export = export?;
                    match export.kind {
                        ExternalKind::Global => self.exported_globals.insert(export.name, export.index),
                        _ => self.exported_functions.insert(export.name, export.index),
                    };
                }
            }
            Payload::StartSection { func, .. } => self.start = Some(func),
            Payload::ElementSection(segments) => {
                for segment in segments {
                    let ElementItems::Functions(functions) = segment?.items else { bail!("a table of expressions") };
                    ensure!(self.elements.is_empty(), "more than one segment of elements");
                    self.elements = functions.into_iter().collect::<Result<_, _>>()?;
                }
            }
            Payload::DataSection(segments) => {
                for segment in segments {
                    let Data { kind: DataKind::Active { offset_expr, .. }, data, .. } = segment? else {
                        bail!("a passive segment of data")
                    };
                    self.data.resize(evaluate(&offset_expr, |_| 0) as usize, 0);
                    self.data.extend_from_slice(data);
                }
            }
            Payload::CodeSectionEntry(body) => self.bodies.push(body),
            Payload::CustomSection(section) => self.take_custom(section.as_known())?,
            _ => {}
        }
        Ok(())
    }

    fn take_custom(&mut self, section: KnownCustom<'a>) -> Result<()> {
        match section {
            KnownCustom::Dylink0(parts) => {
                for part in parts {
                    if let Dylink0Subsection::MemInfo(needs) = part? {
                        (self.memory_size, self.table_size) = (needs.memory_size, needs.table_size);
                        self.memory_alignment = 1 << needs.memory_alignment;
                    }
                }
            }
            KnownCustom::Name(parts) => {
                for part in parts {
                    if let Name::Function(names) = part? {
                        self.names = names.into_iter().flatten().map(|naming| (naming.index, naming.name)).collect();
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// A linker's constant expressions are only sums, of numbers and imported globals.
pub fn evaluate(sum: &ConstExpr, global: impl Fn(u32) -> u32) -> u32 {
    let term = |operator| match operator {
        Operator::I32Const { value } => value as u32,
        Operator::GlobalGet { global_index } => global(global_index),
        _ => 0,
    };
    sum.get_operators_reader().into_iter().flatten().map(term).sum()
}
