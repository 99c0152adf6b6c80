//! Jinja's tests, the words that follow `is`: its own, ansible-core's and those for IP addresses.

mod network;
mod version;

use std::cmp::Ordering;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use foldhash::HashSet;
use playbox_value::{Args, Result, Text, Value, bail, vault};

use crate::controller::Controller;
use crate::filters::regex::subject;
use crate::filters::urls::Url;
use crate::jinja::support::{compile, dictionary, flag, given, number, string};
use crate::jinja::{Library, Scope, Takes, Test};

pub(crate) fn register(library: &mut Library) {
    for register in [types, comparisons, collections, texts, results, files, network::register, version::register] {
        register(library);
    }
}

/// Adds a test that takes no arguments.
fn simple<'a>(
    library: &'a mut Library,
    name: &'static str,
    test: impl Fn(&Value) -> Result<bool> + Send + Sync + 'static,
) -> &'a mut Test {
    library.test(name, move |_, input, args| args.bind([]).and_then(|[]| test(input))).takes(Takes::Containers)
}

/// Adds a test of the input against one argument, under each of its names.
fn binary(
    library: &mut Library,
    names: &[&'static str],
    parameter: &'static str,
    takes: Takes,
    test: fn(&Value, &Value) -> Result<bool>,
) {
    for name in names {
        library.test(name, move |_, input, args| test(input, args.require([parameter])?[0])).takes(takes);
    }
}

fn types(library: &mut Library) {
    // A variable whose template fails for another reason is neither defined nor undefined.
    let is_defined = |input: &Value| match input {
        Value::Str(text) => Ok(!text.is_absent()),
        _ if input.is_undefined() => Ok(false),
        _ => input.defined().map(|_| true),
    };
    simple(library, "defined", is_defined).takes(Takes::Anything);
    simple(library, "undefined", move |input| is_defined(input).map(|defined| !defined)).takes(Takes::Anything);
    simple(library, "vault_encrypted", |input| Ok(input.ciphertext().is_some() || input.defined().map(|_| false)?))
        .takes(Takes::Anything);
    let mut add = |name, test: fn(&Value) -> bool| _ = simple(library, name, move |input| Ok(test(input)));
    add("none", Value::is_none);
    add("boolean", |input| input.as_bool().is_some());
    add("true", |input| input.as_bool() == Some(true));
    add("false", |input| input.as_bool() == Some(false));
    add("integer", Value::is_integer);
    add("float", |input| matches!(input, Value::Float(_)));
    add("number", |input| input.is_number() || input.as_bool().is_some());
    add("string", |input| input.as_text().is_some_and(|text| !text.is_absent()));
    add("mapping", Value::is_mapping);
    add(
        "callable",
        |input| matches!(input, Value::Object(object) if matches!(object.type_name(), "Macro" | "LoopContext" | "function" | "method")),
    );
    add("escaped", |input| input.as_text().is_some_and(Text::is_markup));
    for name in ["sequence", "iterable"] {
        add(name, |input| input.is_mapping() || input.length().is_some());
    }
    for name in ["nan", "isnan"] {
        add(name, |input| input.as_f64().is_some_and(f64::is_nan));
    }
    for (name, wanted) in [("truthy", true), ("falsy", false)] {
        library
            .test(name, move |_, input, args| {
                let converted = input.to_boolean().filter(|_| args.values().any(Value::is_truthy));
                args.bind(["convert_bool"]).map(|_| converted.unwrap_or_else(|| input.is_truthy()) == wanted)
            })
            .takes(Takes::Containers);
    }
    library.test("filter", |scope, input, _| Ok(scope.engine().filter(&input.to_str()).is_ok()));
    library.test("test", |scope, input, _| Ok(scope.engine().test(&input.to_str()).is_ok()));
}

fn remainder(value: &Value, divisor: &Value) -> Result<Value> {
    // On text, the operator would format.
    if !value.is_number() {
        number(value)?;
    }
    crate::jinja::operators::Operator::Modulo.apply(value, divisor)
}

fn comparisons(library: &mut Library) {
    let mut add = |names, test| binary(library, names, "other", Takes::Data, test);
    add(&["eq", "equalto", "=="], |left, right| Ok(left == right));
    add(&["ne", "!="], |left, right| Ok(left != right));
    add(&["lt", "lessthan", "<"], |left, right| left.is_ordered(right, Ordering::is_lt));
    add(&["le", "<="], |left, right| left.is_ordered(right, Ordering::is_le));
    add(&["gt", "greaterthan", ">"], |left, right| left.is_ordered(right, Ordering::is_gt));
    add(&["ge", ">="], |left, right| left.is_ordered(right, Ordering::is_ge));
    add(&["sameas"], |left, right| {
        Ok(match (left, right) {
            (Value::List(left), Value::List(right)) => !left.is_empty() && std::ptr::eq(&**left, &**right),
            (Value::Map(left), Value::Map(right)) => std::ptr::eq(&**left, &**right),
            _ => left.type_name() == right.type_name() && left == right,
        })
    });
    binary(library, &["divisibleby"], "num", Takes::Data, |value, divisor| {
        Ok(remainder(value, divisor)? == Value::Int(0))
    });
    simple(library, "even", |input| Ok(remainder(input, &Value::Int(2))? == Value::Int(0)));
    simple(library, "odd", |input| Ok(remainder(input, &Value::Int(2))? == Value::Int(1)));
}

fn is_subset(part: &Value, whole: &Value) -> Result<bool> {
    let whole = whole.iterate()?;
    let members: HashSet<_> = whole.iter().collect();
    Ok(part.iterate()?.iter().all(|item| members.contains(item)))
}

/// Whether an item has this truth, looking no further than the first that does.
fn has_item(items: &Value, truth: bool) -> Result<bool> {
    items.iterate()?.iter().try_fold(false, |found, item| Ok(found || item.defined()?.is_truthy() == truth))
}

fn collections(library: &mut Library) {
    binary(library, &["in"], "seq", Takes::Containers, |item, whole| whole.contains(item));
    binary(library, &["contains"], "value", Takes::Containers, Value::contains);
    binary(library, &["subset", "issubset"], "b", Takes::Data, is_subset);
    binary(library, &["superset", "issuperset"], "b", Takes::Data, |whole, part| is_subset(part, whole));
    simple(library, "any", |input| has_item(input, true));
    simple(library, "all", |input| has_item(input, false).map(|found| !found));
}

fn regex(input: &Value, [pattern, ignore_case, multiline]: [Option<&Value>; 3], kind: &str) -> Result<bool> {
    let (pattern, text) = (compile(pattern.map_or(Ok(""), string)?, ignore_case, multiline)?, subject(input));
    Ok(match kind {
        "search" => pattern.is_found(&*text)?,
        "match" => pattern.match_start(&*text)?.is_some(),
        "fullmatch" => pattern.match_whole(&*text)?.is_some(),
        _ => bail!("Invalid match_type specified. It must be search, match or fullmatch, not '{kind}'"),
    })
}

/// The input as a URL, if it is one and its scheme is among those asked for.
fn uri(input: &Value, args: &Args) -> Result<Option<Url>> {
    let [schemes] = args.bind(["schemes"])?;
    let Some(url) = input.as_str().and_then(|text| Url::parse(text).ok()) else { return Ok(None) };
    let allowed = given(schemes)
        .filter(|schemes| schemes.is_truthy())
        .map_or(Ok(true), |schemes| schemes.contains(&(&url.scheme).into()))?;
    Ok(allowed.then_some(url))
}

fn texts(library: &mut Library) {
    for (name, wanted, other) in [
        ("lower", char::is_lowercase as fn(char) -> bool, char::is_uppercase as fn(char) -> bool),
        ("upper", char::is_uppercase, char::is_lowercase),
    ] {
        simple(library, name, move |input| Ok(input.to_str().contains(wanted) && !input.to_str().contains(other)));
    }
    for kind in ["match", "search"] {
        library
            .test(kind, move |_, input, args| regex(input, args.bind(["pattern", "ignorecase", "multiline"])?, kind));
    }
    library.test("regex", |_, input, args| {
        let [options @ .., kind] = args.bind(["pattern", "ignorecase", "multiline", "match_type"])?;
        regex(input, options, kind.map_or(Ok("search"), string)?)
    });
    library.test("uri", |_, input, args| Ok(uri(input, args)?.is_some()));
    library.test("url", |_, input, args| {
        Ok(uri(input, args)?.is_some_and(|url| !url.authority.is_empty() || url.scheme == "file"))
    });
    library.test("urn", |_, input, args| Ok(uri(input, args)?.is_some_and(|url| url.scheme == "urn")));
}

fn result_flag(result: &Value, key: &str, default: bool) -> Result<bool> {
    let value = dictionary(result)?.get(key).cloned();
    Ok(flag(value.as_ref().map(Value::defined).transpose()?, default))
}

fn changed(result: &Value) -> Result<bool> {
    // A loop's result may say so only item by item.
    let items = result.get("results").filter(|_| result.get("changed").is_none());
    let any_item = items
        .as_ref()
        .and_then(Value::as_list)
        .is_some_and(|items| items.iter().any(|item| flag(item.get("changed").as_ref(), false)));
    result_flag(result, "changed", any_item)
}

/// Tests of a task's registered result.
fn results(library: &mut Library) {
    for (names, key, default, wanted) in [
        (&["failed", "failure"][..], "failed", false, true),
        (&["succeeded", "success", "successful"], "failed", false, false),
        (&["skipped", "skip"], "skipped", false, true),
        (&["unreachable"], "unreachable", false, true),
        (&["reachable"], "unreachable", false, false),
        // A task that did not run in the background has both started and finished.
        (&["started"], "started", true, true),
        (&["finished"], "finished", true, true),
    ] {
        for name in names {
            simple(library, name, move |result| Ok(result_flag(result, key, default)? == wanted));
        }
    }
    simple(library, "changed", changed);
    simple(library, "change", changed);
    simple(library, "timedout", |result| {
        Ok(flag(dictionary(result)?.get("timedout").and_then(|timeout| timeout.get("period")).as_ref(), false))
    });
}

fn identity(metadata: Metadata) -> (u64, u64) {
    (metadata.dev(), metadata.ino())
}

fn is_mount(controller: &dyn Controller, path: &Path) -> bool {
    let own = controller.symlink_metadata(path).ok().filter(|metadata| !metadata.is_symlink());
    own.zip(controller.metadata(&path.join("..")).ok())
        .is_some_and(|(own, parent)| own.dev() != parent.dev() || own.ino() == parent.ino())
}

fn same_file(scope: &Scope, input: &Value, args: &Args) -> Result<bool> {
    let identify = |path: &Value| {
        let metadata = scope.controller().metadata(Path::new(string(path)?));
        metadata.map(identity).map_err(|error| playbox_value::Error::io("cannot inspect", path, &error))
    };
    Ok(identify(input)? == identify(args.require(["f2"])?[0])?)
}

/// Tests of paths on the controller.
fn files(library: &mut Library) {
    let mut add = |names: &[&'static str], test: fn(&dyn Controller, &Path) -> bool| {
        for name in names {
            library
                .test(name, move |scope, input, args| {
                    args.bind([]).and_then(|[]| Ok(test(scope.controller(), Path::new(string(input)?))))
                })
                .volatile();
        }
    };
    add(&["abs", "is_abs"], |_, path| path.is_absolute());
    add(&["exists"], |controller, path| controller.exists(path));
    add(&["file", "is_file"], |controller, path| controller.is_file(path));
    add(&["directory", "is_dir"], |controller, path| controller.is_dir(path));
    add(&["link", "is_link"], |controller, path| {
        controller.symlink_metadata(path).is_ok_and(|metadata| metadata.is_symlink())
    });
    add(&["link_exists"], |controller, path| controller.symlink_metadata(path).is_ok());
    add(&["mount", "is_mount"], is_mount);
    for name in ["same_file", "is_same_file"] {
        library.test(name, same_file).volatile();
    }
    library
        .test("vaulted_file", |scope, input, _| {
            let content = scope.controller().read(Path::new(string(input)?));
            content.map(vault::is_encrypted).map_err(|error| playbox_value::Error::io("cannot read", input, &error))
        })
        .volatile();
}
