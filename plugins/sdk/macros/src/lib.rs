//! Derives a module's argument types from its `module.yml`, so that parameters are written once.

use std::collections::HashSet;
use std::path::Path;

use heck::{ToSnakeCase, ToUpperCamelCase};
use playbox_manifest::{FILE_ATTRIBUTES, Manifest, Module, Parameter, Parameters, Type};
use proc_macro::TokenStream;

/// Expands to `mod arguments`. It is called by `playbox_sdk::modules!`, whose page describes the result.
#[proc_macro]
pub fn derive_arguments(_input: TokenStream) -> TokenStream {
    let code = generate().unwrap_or_else(|error| format!("compile_error!({:?});", format!("module.yml: {error}")));
    code.parse().expect("the generated code is balanced")
}

fn generate() -> Result<String, Box<dyn std::error::Error>> {
    let path = Path::new(&std::env::var("CARGO_MANIFEST_DIR")?).join("module.yml");
    let manifest = Manifest::parse(&std::fs::read_to_string(path)?)?;
    let mut types = Types::default();
    for (name, parameters) in &manifest.shared {
        types.structure(&name.to_upper_camel_case(), parameters.iter(), Vec::new());
    }
    for module in &manifest.modules {
        types.module(&manifest, module)?;
    }
    // Including the manifest makes cargo rebuild when it changes.
    Ok(format!(
        "pub mod arguments {{
            const _: &str = include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/module.yml\"));
            use ::playbox_sdk::arguments as sdk;
            {}
        }}",
        types.code
    ))
}

/// A field's name, its type, and the expression that takes its value out of `values`.
struct Field {
    name: String,
    kind: String,
    value: String,
}

#[derive(Default)]
struct Types {
    code: String,
}

impl Types {
    fn module(&mut self, manifest: &Manifest, module: &Module) -> Result<(), playbox_manifest::Error> {
        let mut included = HashSet::new();
        let mut extra = Vec::new();
        for name in &module.include {
            included.extend(manifest.shared_parameters(name).into_iter().flat_map(|shared| shared.keys().cloned()));
            let kind = match name.as_str() {
                FILE_ATTRIBUTES => "sdk::FileAttributes".to_owned(),
                _ => name.to_upper_camel_case(),
            };
            extra.push(Field { name: identifier(name), kind, value: "sdk::FromArguments::take(values)?".to_owned() });
        }
        if module.open {
            let (kind, value) = ("sdk::Map".to_owned(), "::std::mem::take(values)".to_owned());
            extra.push(Field { name: "others".to_owned(), kind, value });
        }
        let own = module.parameters.iter().filter(|(name, _)| !included.contains(*name));
        self.structure(&module.name.to_upper_camel_case(), own, extra);
        Ok(())
    }

    fn structure<'a>(
        &mut self,
        name: &str,
        parameters: impl Iterator<Item = (&'a String, &'a Parameter)>,
        extra: Vec<Field>,
    ) {
        let supported = parameters.filter(|(_, parameter)| parameter.unsupported.is_none());
        let mut fields: Vec<Field> = supported.map(|(key, parameter)| self.field(name, key, parameter)).collect();
        fields.extend(extra);
        let declarations: String = fields.iter().map(|field| format!("pub {}: {},", field.name, field.kind)).collect();
        let values: String = fields.iter().map(|field| format!("{}: {},", field.name, field.value)).collect();
        self.code += &format!(
            "#[derive(Debug, Clone)] pub struct {name} {{ {declarations} }}
            impl sdk::FromArguments for {name} {{
                #[allow(unused_variables)]
                fn take(values: &mut sdk::Map) -> ::playbox_sdk::Result<Self> {{ Ok(Self {{ {values} }}) }}
            }}
            impl sdk::FromValue for {name} {{
                fn from_value(value: sdk::Value) -> Option<Self> {{ sdk::nested(value) }}
            }}"
        );
    }

    fn field(&mut self, owner: &str, key: &str, parameter: &Parameter) -> Field {
        let name = format!("{owner}{}", key.to_upper_camel_case());
        let mut kind = match parameter.kind {
            Type::List => format!("Vec<{}>", self.element(&name, parameter, parameter.elements.unwrap_or(Type::Raw))),
            kind => self.element(&name, parameter, kind),
        };
        if !parameter.required && parameter.default.is_none() {
            kind = format!("Option<{kind}>");
        }
        Field { name: identifier(key), kind, value: format!("sdk::take(values, {key:?})?") }
    }

    fn element(&mut self, name: &str, parameter: &Parameter, kind: Type) -> String {
        let plain = match kind {
            Type::Str if self.choices(name, parameter) => name,
            Type::Dict if self.options(name, &parameter.options) => name,
            Type::Str | Type::Path | Type::ControllerPath | Type::Mode => "String",
            Type::Bool => "bool",
            Type::Int => "i64",
            Type::Float => "f64",
            Type::Dict => "sdk::Map",
            Type::List => "Vec<sdk::Value>",
            Type::Raw => "sdk::Value",
        };
        plain.to_owned()
    }

    fn options(&mut self, name: &str, options: &Parameters) -> bool {
        if !options.is_empty() {
            self.structure(name, options.iter(), Vec::new());
        }
        !options.is_empty()
    }

    /// Declares an enum, if every choice makes a distinct name for a variant.
    fn choices(&mut self, name: &str, parameter: &Parameter) -> bool {
        let texts = parameter.choices.iter().filter_map(|choice| choice.as_str());
        let variants: Vec<(String, &str)> = texts.map(|text| (text.to_upper_camel_case(), text)).collect();
        let usable =
            |variant: &&String| variant.starts_with(|first: char| first.is_ascii_alphabetic()) && *variant != "Self";
        let distinct: HashSet<&String> = variants.iter().map(|(variant, _)| variant).filter(usable).collect();
        if variants.is_empty() || distinct.len() != parameter.choices.len() {
            return false;
        }
        let list = |line: fn(&str, &str) -> String| {
            variants.iter().map(|(variant, text)| line(variant, text)).collect::<String>()
        };
        let declarations = list(|variant, _| format!("{variant},"));
        let to_text = list(|variant, text| format!("Self::{variant} => {text:?},"));
        let from_text = list(|variant, text| format!("{text:?} => Some(Self::{variant}),"));
        self.code += &format!(
            "#[derive(Debug, Clone, Copy, PartialEq, Eq)] pub enum {name} {{ {declarations} }}
            impl {name} {{ pub fn as_str(self) -> &'static str {{ match self {{ {to_text} }} }} }}
            impl sdk::FromValue for {name} {{
                fn from_value(value: sdk::Value) -> Option<Self> {{ match value.as_str()? {{ {from_text} _ => None }} }}
            }}"
        );
        true
    }
}

fn identifier(key: &str) -> String {
    match key.to_snake_case() {
        name if ["self", "super", "crate"].contains(&name.as_str()) => format!("{name}_"),
        name if name.starts_with(|first: char| first.is_ascii_digit()) => format!("_{name}"),
        name => format!("r#{name}"),
    }
}
