//! To and from JSON and YAML.

use playbox_value::yaml::dump::VaultBehavior;
use playbox_value::{Args, Result, Text, Value, Vaulted, bail, json, yaml};

use crate::jinja::support::{bounded_text, count_or, flag, given, integer, list, not_one_of, simple, string};
use crate::jinja::{Library, Scope, Takes, materialise};

pub fn register(library: &mut Library) {
    library.filter("to_json", |_, input, args| {
        if !args.positional.is_empty() {
            bail!("takes its options by name, as in indent=2");
        }
        to_json(input, args, None)
    });
    library.filter("to_nice_json", |_, input, args| to_json(input, args, Some(&Value::Int(4))));
    library.filter("tojson", |_, input, args| {
        let style = json::Style { sort_keys: true, sort_as_text: false, ..json_layout(args.bind(["indent"])?[0])? };
        let escape = |text: String, unsafe_in_html: char| {
            text.replace(unsafe_in_html, &format!("\\u{:04x}", unsafe_in_html as u32))
        };
        Ok(Text::markup("<>&'".chars().fold(json::dump(input, &style)?, escape)).into())
    });
    library.filter("from_json", |_, input, args| {
        // Ansible's profiles differ only in how they mark strings, which we never trust.
        args.bind(["profile"])?;
        match input {
            Value::Bytes(bytes) => json::load(&playbox_spelling::text(bytes)),
            _ => json::load(string(input)?),
        }
    });
    library
        .filter("to_yaml", |scope, input, args| to_yaml(scope, input, args, yaml::dump::Style::default()))
        .takes(Takes::Anything);
    library
        .filter("to_nice_yaml", |scope, input, args| {
            to_yaml(scope, input, args, yaml::dump::Style { flow: Some(false), indent: Some(4), ..Default::default() })
        })
        .takes(Takes::Anything);
    simple(library, "from_yaml", |input| input.as_str().map_or_else(|| Ok(input.clone()), yaml::load));
    simple(library, "from_yaml_all", |input| match input {
        Value::None => Ok(Vec::new().into()),
        Value::Str(text) => yaml::load_all(text).map(Value::from),
        _ => Ok(input.clone()),
    });
}

fn json_layout(indent: Option<&Value>) -> Result<json::Style> {
    Ok(match given(indent) {
        None => json::Style::default(),
        Some(Value::Str(indent)) => json::Style::indented(indent.as_str()),
        Some(_) => json::Style::indented(" ".repeat(bounded_text(count_or(indent, 0)?)?)),
    })
}

fn to_json(input: &Value, args: &Args, nice_indent: Option<&Value>) -> Result<Value> {
    // The last five change nothing in what ansible-core 2.21 writes for data.
    let [indent, sort_keys, separators, ensure_ascii, allow_nan, skip_keys, ..] = args.bind([
        "indent",
        "sort_keys",
        "separators",
        "ensure_ascii",
        "allow_nan",
        "skipkeys",
        "check_circular",
        "default",
        "preprocess_unsafe",
        "vault_to_text",
        "profile",
    ])?;
    let mut style = json::Style {
        sort_keys: flag(sort_keys, nice_indent.is_some()),
        ensure_ascii: flag(ensure_ascii, true),
        allow_nan: flag(allow_nan, true),
        skip_keys: flag(skip_keys, false),
        ..json_layout(indent.or(nice_indent))?
    };
    match given(separators).map(list).transpose()? {
        _ if nice_indent.is_some() => style.item_separator = ",".into(),
        Some([item, key]) => (style.item_separator, style.key_separator) = (string(item)?.into(), string(key)?.into()),
        Some(_) => bail!("separators must be two strings"),
        None => {}
    }
    json::dump(input, &style).map(Value::from)
}

fn to_yaml(scope: &Scope, input: &Value, args: &Args, mut style: yaml::dump::Style) -> Result<Value> {
    let small = |value: &Value| -> Result<Option<i32>> {
        Ok(given(Some(value)).map(integer).transpose()?.map(|number| number.clamp(-1, i32::MAX.into()) as i32))
    };
    args.values().try_for_each(|value| value.defined().map(drop))?;
    // Ansible drops positional arguments, but for `to_nice_yaml`'s first.
    if let Some(indent) = args.positional.first().filter(|_| style.indent.is_some()) {
        style.indent = small(indent)?;
    }
    for (name, value) in &args.keywords {
        match name.as_str() {
            "indent" => style.indent = small(value)?,
            "width" => style.width = small(value)?,
            "default_flow_style" => style.flow = given(Some(value)).map(Value::is_truthy),
            "default_style" => style.scalars = value.as_str().and_then(|style| style.chars().next()),
            "line_break" => style.line_break = value.as_str().map(Into::into),
            "sort_keys" => style.keep_key_order = !value.is_truthy(),
            "canonical" => style.canonical = value.is_truthy(),
            "explicit_start" => style.explicit_start = value.is_truthy(),
            "explicit_end" => style.explicit_end = value.is_truthy(),
            "vault_behavior" => style.vault = vault_behavior(value)?,
            "encoding" if value.is_none() || value.to_str().to_lowercase().replace('-', "") == "utf8" => {}
            "encoding" => bail!("only UTF-8 can be written"),
            _ => bail!("got an unexpected keyword argument '{name}'"),
        }
    }
    let data = materialise(&if style.vault == VaultBehavior::Decrypt { input.clone() } else { still_sealed(input)? })?;
    style.anchors = yaml::dump::anchors(&data, &style, |visit| scope.visit_read(visit));
    yaml::dump::dump(&data, &style).map(Value::from)
}

/// Puts back the vault values that no password opened, for which there is then no need.
fn still_sealed(value: &Value) -> Result<Value> {
    match (value, value.ciphertext()) {
        _ if value.fully_defined().is_ok() => Ok(value.clone()),
        (_, Some(ciphertext)) => Ok(Value::Vault(Vaulted::new(ciphertext, None))),
        (Value::Undefined(_), None) => Ok(value.clone()),
        _ => value.try_map_items(still_sealed),
    }
}

fn vault_behavior(value: &Value) -> Result<VaultBehavior> {
    Ok(match given(Some(value)).map_or(Ok("decrypt"), string)? {
        "decrypt" => VaultBehavior::Decrypt,
        "keep_encrypted" => VaultBehavior::KeepEncrypted,
        "redact" => VaultBehavior::Redact,
        "fail" => VaultBehavior::Fail,
        other => return Err(not_one_of("vault_behavior", other, &["decrypt", "keep_encrypted", "redact", "fail"])),
    })
}
