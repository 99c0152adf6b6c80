//! The types of modules' arguments in Python and TypeScript, derived from the manifest.

use heck::ToUpperCamelCase;
use playbox_sandbox::manifest::{Manifest, Parameter, Parameters, Type};

/// How a language spells types.
struct Spelling {
    heading: &'static str,
    /// For a string, a boolean, an integer, a float, a dictionary and any value.
    plain: [&'static str; 6],
    list: fn(&str) -> String,
    choices: fn(&[String]) -> String,
    /// From a quoted key, its type, and whether it is always there.
    field: fn(&str, &str, bool) -> String,
    record: fn(&str, &str) -> String,
}

pub fn python(manifest: &Manifest) -> String {
    let spelling = Spelling {
        heading: "\"\"\"Generated from module.yml.\"\"\"\n\nimport typing\n",
        plain: ["str", "bool", "int", "float", "dict[str, typing.Any]", "typing.Any"],
        list: |element| format!("list[{element}]"),
        choices: |choices| format!("typing.Literal[{}]", choices.join(", ")),
        field: |key, kind, is_there| match is_there {
            true => format!("    {key}: {kind},\n"),
            false => format!("    {key}: typing.NotRequired[{kind}],\n"),
        },
        record: |name, fields| format!("\n{name} = typing.TypedDict(\"{name}\", {{\n{fields}}})\n"),
    };
    spelling.all(manifest)
}

pub fn typescript(manifest: &Manifest) -> String {
    let spelling = Spelling {
        heading: "// Generated from module.yml.\n\nexport {};\n",
        plain: ["string", "boolean", "number", "number", "Record<string, unknown>", "unknown"],
        list: |element| format!("Array<{element}>"),
        choices: |choices| choices.join(" | "),
        field: |key, kind, is_there| format!("  {key}{}: {kind};\n", if is_there { "" } else { "?" }),
        record: |name, fields| format!("\nexport interface {name} {{\n{fields}}}\n"),
    };
    spelling.all(manifest)
}

impl Spelling {
    fn all(&self, manifest: &Manifest) -> String {
        let mut code = self.heading.to_owned();
        for module in &manifest.modules {
            self.declare(&mut code, &module.name.to_upper_camel_case(), &module.parameters);
        }
        code
    }

    fn declare(&self, code: &mut String, name: &str, parameters: &Parameters) {
        let mut fields = String::new();
        for (key, parameter) in parameters.iter().filter(|(_, parameter)| parameter.unsupported.is_none()) {
            let nested = format!("{name}{}", key.to_upper_camel_case());
            let kind = match parameter.kind {
                Type::List => {
                    (self.list)(&self.element(code, nested, parameter, parameter.elements.unwrap_or(Type::Raw)))
                }
                kind => self.element(code, nested, parameter, kind),
            };
            let is_there = parameter.required || parameter.default.is_some();
            fields += &(self.field)(&serde_json::Value::from(key.as_str()).to_string(), &kind, is_there);
        }
        *code += &(self.record)(name, &fields);
    }

    fn element(&self, code: &mut String, name: String, parameter: &Parameter, kind: Type) -> String {
        let [text, boolean, integer, float, dictionary, any] = self.plain;
        let choices = &parameter.choices;
        match kind {
            Type::Str if !choices.is_empty() && choices.iter().all(serde_json::Value::is_string) => {
                (self.choices)(&choices.iter().map(ToString::to_string).collect::<Vec<_>>())
            }
            Type::Dict if !parameter.options.is_empty() => {
                self.declare(code, &name, &parameter.options);
                name
            }
            Type::Str | Type::Path | Type::ControllerPath | Type::Mode => text.into(),
            Type::Bool => boolean.into(),
            Type::Int => integer.into(),
            Type::Float => float.into(),
            Type::Dict => dictionary.into(),
            Type::List => (self.list)(any),
            Type::Raw => any.into(),
        }
    }
}
