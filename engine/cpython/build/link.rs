//! Joins shared libraries into one module. Its calls are direct and its addresses constant, and an instance of it
//! has no table or relocation to fill in.

use std::collections::{BTreeMap, HashMap};
use std::convert::Infallible;

use anyhow::{Context, Result};
use wasm_encoder::reencode::{self, Reencode, RoundtripReencoder};
use wasm_encoder::{
    CodeSection, ConstExpr, ElementSection, Elements, EntityType, ExportKind, ExportSection, Function, FunctionSection,
    GlobalSection, GlobalType, ImportSection, Instruction, MemorySection, MemoryType, Module, NameMap, NameSection,
    RefType, StartSection, TableSection, TableType, TypeSection, ValType,
};
use wasmparser::Operator;

use crate::library::{Library, evaluate};

/// It comes first in memory, so that overflowing it traps.
pub const STACK: u32 = 2 << 20;

const PAGE: u32 = 64 << 10;

/// What the engine answers in the place of the C library. It also gets whatever no library defines.
const REPLACED: [&str; 4] = ["read", "write", "fstat", "getentropy"];

/// What the engine calls, beside `initialize`, which starts the libraries.
const EXPORTED: [&str; 8] = [
    "malloc",
    "PyInitConfig_Create",
    "PyInitConfig_SetInt",
    "Py_InitializeFromInitConfig",
    "PyRun_SimpleString",
    "PySys_GetObject",
    "PyObject_CallNoArgs",
    "PyErr_Print",
];

/// A variable whose address the engine gets as a global.
const FROZEN_MODULES: &str = "PyImport_FrozenModules";

pub struct Linked {
    pub wasm: Vec<u8>,
    /// The first content of the memory above the stack.
    pub data: Vec<u8>,
}

/// Where one library's parts begin in the whole.
#[derive(Default, Clone, Copy)]
struct Bases {
    types: u32,
    functions: u32,
    globals: u32,
    table: u32,
    memory: u32,
}

struct Linker<'a> {
    libraries: Vec<(Library<'a>, Bases)>,
    /// The whole's imports by module and name, each with its type.
    imports: BTreeMap<(&'a str, &'a str), u32>,
    /// Where the next library's parts would begin.
    end: Bases,
    table: Vec<u32>,
    /// The place in the table of each function whose address is taken by name.
    addresses: HashMap<&'a str, u32>,
}

pub fn link(libraries: &[Vec<u8>]) -> Result<Linked> {
    let mut linker = Linker::new(libraries.iter().map(|wasm| Library::read(wasm)).collect::<Result<_>>()?);
    let mut renumberings = linker.renumberings()?;
    let wasm = linker.write(&mut renumberings)?;
    let mut data = Vec::new();
    for (library, bases) in &linker.libraries {
        data.resize((bases.memory - STACK) as usize, 0);
        data.extend_from_slice(&library.data);
    }
    Ok(Linked { wasm, data })
}

impl<'a> Linker<'a> {
    fn new(libraries: Vec<Library<'a>>) -> Self {
        let is_defined = |name| libraries.iter().any(|library| library.exported_functions.contains_key(name));
        let (mut imports, mut types) = (BTreeMap::new(), 0);
        for library in &libraries {
            let outside = library.imported_functions.iter();
            let outside =
                outside.filter(|(module, name, _)| *module != "env" || REPLACED.contains(name) || !is_defined(*name));
            imports.extend(outside.map(|(module, name, kind)| ((*module, *name), types + kind)));
            types += library.types.len() as u32;
        }
        // The first global is the stack pointer, and the first place in the table is the null pointer's.
        let mut end = Bases { types: 0, functions: imports.len() as u32, globals: 1, table: 1, memory: STACK };
        let place = |library: Library<'a>| {
            end.memory = end.memory.next_multiple_of(library.memory_alignment);
            let bases = end;
            end.types += library.types.len() as u32;
            end.functions += library.functions.len() as u32;
            end.globals += library.globals.len() as u32;
            end.table += library.table_size;
            end.memory += library.memory_size;
            (library, bases)
        };
        let libraries = libraries.into_iter().map(place).collect();
        Self { libraries, imports, end, table: Vec::new(), addresses: HashMap::new() }
    }

    fn function(&self, module: &str, name: &str) -> Result<u32> {
        let imported = self.imports.keys().position(|key| *key == (module, name)).map(|index| index as u32);
        let defined = || self.libraries.iter().find_map(|(library, bases)| own(library, bases, name));
        imported.or_else(defined).with_context(|| format!("no library has `{name}`"))
    }

    fn heap_end(&self) -> u32 {
        (self.end.memory + PAGE).next_multiple_of(PAGE)
    }

    fn variable(&self, name: &str) -> Result<u32> {
        Ok(match name {
            "__stack_low" => 1024,
            "__stack_high" => STACK,
            "__heap_base" => self.end.memory.next_multiple_of(16),
            "__heap_end" => self.heap_end(),
            _ => {
                let found =
                    self.libraries.iter().find_map(|(library, bases)| Some(bases.memory + library.offset_of(name)?));
                found.with_context(|| format!("no library has `{name}`"))?
            }
        })
    }

    /// Resolves each library's imports, and fills the table.
    fn renumberings(&mut self) -> Result<Vec<Renumbering>> {
        let (mut renumberings, mut named) = (Vec::new(), Vec::new());
        for (library, bases) in &self.libraries {
            let functions = library.imported_functions.iter().map(|(module, name, _)| self.function(module, name));
            let (functions, mut constants) = (functions.collect::<Result<_>>()?, Vec::new());
            for &(module, name) in &library.imported_globals {
                constants.push(match (module, name) {
                    (_, "__stack_pointer") => None,
                    (_, "__memory_base") => Some(bases.memory),
                    (_, "__table_base") => Some(bases.table),
                    ("GOT.func", _) => {
                        if !self.addresses.contains_key(name) {
                            self.addresses.insert(name, self.end.table + named.len() as u32);
                            named.push(self.function("env", name)?);
                        }
                        Some(self.addresses[name])
                    }
                    _ => Some(self.variable(name)?),
                });
            }
            let renumbering = Renumbering { bases: *bases, functions, constants };
            self.table.extend(library.elements.iter().map(|index| renumbering.function(*index)));
            renumberings.push(renumbering);
        }
        self.table.extend(named);
        Ok(renumberings)
    }

    fn write(&self, renumberings: &mut [Renumbering]) -> Result<Vec<u8>> {
        let (mut types, mut functions, mut code) = (TypeSection::new(), FunctionSection::new(), CodeSection::new());
        let (mut globals, mut names) = (GlobalSection::new(), NameMap::new());
        let number = |mutable| GlobalType { val_type: ValType::I32, mutable, shared: false };
        globals.global(number(true), &ConstExpr::i32_const(STACK as i32));
        for ((library, bases), renumbering) in self.libraries.iter().zip(&mut *renumberings) {
            for kind in &library.types {
                types.ty().func_type(&RoundtripReencoder.func_type(kind.clone())?);
            }
            for (kind, body) in library.functions.iter().zip(&library.bodies) {
                functions.function(bases.types + kind);
                renumbering.parse_function_body(&mut code, body.clone())?;
            }
            for global in &library.globals {
                let value = evaluate(&global.init_expr, |index| renumbering.constants[index as usize].unwrap_or(STACK));
                globals.global(number(global.ty.mutable), &ConstExpr::i32_const(value as i32));
            }
            let defined = library.names.iter().filter(|(index, _)| *index as usize >= renumbering.functions.len());
            defined.for_each(|(index, name)| names.append(renumbering.function(*index), name));
        }
        globals.global(number(false), &ConstExpr::i32_const(self.variable(FROZEN_MODULES)? as i32));

        let starts = self
            .libraries
            .iter()
            .zip(&*renumberings)
            .flat_map(|((library, _), to)| library.start.map(|it| to.function(it)));
        let each = |name| self.libraries.iter().filter_map(move |(library, bases)| own(library, bases, name));
        types.ty().function([], []);
        functions.function(self.end.types).function(self.end.types);
        code.function(&calling(starts)).function(&calling(each("__wasm_apply_data_relocs").chain(each("_initialize"))));

        let (mut elements, mut name_section) = (ElementSection::new(), NameSection::new());
        elements.active(None, &ConstExpr::i32_const(1), Elements::Functions(self.table[..].into()));
        name_section.functions(&names);
        let mut module = Module::new();
        module.section(&types).section(&self.import_section()).section(&functions).section(&self.table_section());
        module.section(&self.memory_section()).section(&globals).section(&self.export_section()?);
        module.section(&StartSection { function_index: self.end.functions });
        module.section(&elements).section(&code).section(&name_section);
        Ok(module.finish())
    }

    fn import_section(&self) -> ImportSection {
        let mut imports = ImportSection::new();
        for ((module, name), kind) in &self.imports {
            imports.import(module, name, EntityType::Function(*kind));
        }
        imports
    }

    fn table_section(&self) -> TableSection {
        let (mut tables, size) = (TableSection::new(), self.table.len() as u64 + 1);
        let element_type = RefType::FUNCREF;
        tables.table(TableType { element_type, table64: false, minimum: size, maximum: Some(size), shared: false });
        tables
    }

    fn memory_section(&self) -> MemorySection {
        let (mut memories, minimum) = (MemorySection::new(), (self.heap_end() / PAGE).into());
        memories.memory(MemoryType { minimum, maximum: None, memory64: false, shared: false, page_size_log2: None });
        memories
    }

    fn export_section(&self) -> Result<ExportSection> {
        let mut exports = ExportSection::new();
        exports.export("memory", ExportKind::Memory, 0).export("initialize", ExportKind::Func, self.end.functions + 1);
        exports.export(FROZEN_MODULES, ExportKind::Global, self.end.globals);
        for name in EXPORTED {
            exports.export(name, ExportKind::Func, self.function("env", name)?);
        }
        Ok(exports)
    }
}

/// The number in the whole of a function that `library` exports.
fn own(library: &Library, bases: &Bases, name: &str) -> Option<u32> {
    Some(bases.functions + library.exported_functions.get(name)? - library.imported_functions.len() as u32)
}

fn calling(functions: impl Iterator<Item = u32>) -> Function {
    let mut body = Function::new([]);
    for function in functions {
        body.instructions().call(function);
    }
    body.instructions().end();
    body
}

/// Turns one library's numbers into the whole's.
struct Renumbering {
    bases: Bases,
    /// What its imported functions are.
    functions: Vec<u32>,
    /// The value of each imported global, but for the stack pointer.
    constants: Vec<Option<u32>>,
}

impl Renumbering {
    fn function(&self, index: u32) -> u32 {
        let defined = || self.bases.functions + index - self.functions.len() as u32;
        self.functions.get(index as usize).copied().unwrap_or_else(defined)
    }
}

impl Reencode for Renumbering {
    type Error = Infallible;

    fn type_index(&mut self, index: u32) -> Result<u32, reencode::Error> {
        Ok(self.bases.types + index)
    }

    fn function_index(&mut self, index: u32) -> Result<u32, reencode::Error> {
        Ok(self.function(index))
    }

    fn global_index(&mut self, index: u32) -> Result<u32, reencode::Error> {
        Ok(index.checked_sub(self.constants.len() as u32).map_or(0, |own| self.bases.globals + own))
    }

    fn instruction<'a>(&mut self, operator: Operator<'a>) -> Result<Instruction<'a>, reencode::Error> {
        if let Operator::GlobalGet { global_index } = operator
            && let Some(Some(value)) = self.constants.get(global_index as usize)
        {
            return Ok(Instruction::I32Const(*value as i32));
        }
        reencode::utils::instruction(self, operator)
    }
}
