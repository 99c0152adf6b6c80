//! Derives a module's argument types from its `module.yml`, so that parameters are written once.

use std::collections::HashSet;
use std::path::Path;

use heck::{ToSnakeCase, ToUpperCamelCase};
use playbox_manifest::{FILE_ATTRIBUTES, Manifest, Module, Parameter, Parameters, Type};
use proc_macro::{Group, Span, TokenStream, TokenTree};

/// Expands to `mod arguments`. It is called by `playbox_sdk::modules!`, whose page describes the result.
///
/// The code is placed where its input is, in the module's own source. Only there does the compiler
/// warn of a field that is never read, which is a parameter that is accepted and then ignored.
#[proc_macro]
pub fn derive_arguments(input: TokenStream) -> TokenStream {
    let code = generate().unwrap_or_else(|error| format!("compile_error!({:?});", format!("module.yml: {error}")));
    let span = input.into_iter().next().map_or_else(Span::call_site, innermost_span);
    place(code.parse().expect("the generated code is balanced"), span)
}

/// A macro's argument arrives in an invisible group, which belongs to the macro.
fn innermost_span(token: TokenTree) -> Span {
    let inner = if let TokenTree::Group(group) = &token { group.stream().into_iter().next() } else { None };
    inner.map_or(token.span(), innermost_span)
}

fn place(code: TokenStream, span: Span) -> TokenStream {
    let moved = |token| {
        let mut token = match token {
            TokenTree::Group(group) => Group::new(group.delimiter(), place(group.stream(), span)).into(),
            other => other,
        };
        token.set_span(span);
        token
    };
    code.into_iter().map(moved).collect()
}

fn generate() -> Result<String, Box<dyn std::error::Error>> {
    let path = Path::new(&std::env::var("CARGO_MANIFEST_DIR")?).join("module.yml");
    let manifest = Manifest::parse(&std::fs::read_to_string(path)?)?;
    let mut types = Types::default();
    for (name, parameters) in &manifest.shared {
        types.structure(&name.to_upper_camel_case(), parameters.iter(), Vec::new(), false);
    }
    for module in &manifest.modules {
        types.module(&manifest, module)?;
    }
    // Including the manifest makes cargo rebuild when it changes.
    Ok(format!(
        "#[allow(clippy::all, clippy::pedantic, unreachable_pub, unused_imports)]
        pub(crate) mod arguments {{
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
    /// The module's code need not read it.
    is_spare: bool,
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
            let value = "sdk::FromArguments::take(values)?".to_owned();
            let is_spare = manifest.shared_parameters(name).into_iter().flatten().all(is_spare);
            extra.push(Field { name: identifier(name), kind, value, is_spare });
        }
        if module.open {
            let (kind, value) = ("sdk::Map".to_owned(), "::std::mem::take(values)".to_owned());
            extra.push(Field { name: "others".to_owned(), kind, value, is_spare: false });
        }
        let own = module.parameters.iter().filter(|(name, _)| !included.contains(*name));
        self.structure(&module.name.to_upper_camel_case(), own, extra, module.unread.is_some());
        Ok(())
    }

    fn structure<'a>(
        &mut self,
        name: &str,
        parameters: impl Iterator<Item = (&'a String, &'a Parameter)>,
        extra: Vec<Field>,
        is_unread: bool,
    ) {
        let supported = parameters.filter(|(_, parameter)| parameter.unsupported.is_none());
        let mut fields: Vec<Field> = supported.map(|(key, parameter)| self.field(name, key, parameter)).collect();
        fields.extend(extra);
        let declare = |Field { name, kind, is_spare, .. }: &Field| {
            format!("{} pub {name}: {kind},", if *is_spare { "#[allow(dead_code)]" } else { "" })
        };
        let declarations: String = fields.iter().map(declare).collect();
        let values: String = fields.iter().map(|field| format!("{}: {},", field.name, field.value)).collect();
        let allowance = if is_unread { "#[allow(dead_code)]" } else { "" };
        self.code += &format!(
            "#[derive(Debug, Clone)] {allowance} pub struct {name} {{ {declarations} }}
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
        let is_spare = is_spare((key, parameter));
        Field { name: identifier(key), kind, value: format!("sdk::take(values, {key:?})?"), is_spare }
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
            self.structure(name, options.iter(), Vec::new(), false);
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
            impl {name} {{ #[allow(dead_code)] pub fn as_str(self) -> &'static str {{ match self {{ {to_text} }} }} }}
            impl sdk::FromValue for {name} {{
                fn from_value(value: sdk::Value) -> Option<Self> {{ match value.as_str()? {{ {from_text} _ => None }} }}
            }}"
        );
        true
    }
}

/// The engine acts on a source, and on `decrypt`.
fn is_spare((key, parameter): (impl AsRef<str>, &Parameter)) -> bool {
    let is_explained = parameter.unread.is_some() || parameter.unsupported.is_some();
    is_explained || parameter.source.is_some() || key.as_ref() == "decrypt"
}

fn identifier(key: &str) -> String {
    match key.to_snake_case() {
        name if ["self", "super", "crate"].contains(&name.as_str()) => format!("{name}_"),
        name if name.starts_with(|first: char| first.is_ascii_digit()) => format!("_{name}"),
        name => format!("r#{name}"),
    }
}
