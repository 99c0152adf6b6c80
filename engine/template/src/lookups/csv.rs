//! The `csvfile` lookup.

use playbox_value::{Args, Error, Result, Value, bail};

use super::files::read_table;
use super::options::{Options, all_terms};
use crate::jinja::Scope;

pub fn lookup(scope: &Scope, args: &Args) -> Result<Vec<Value>> {
    const NO_KEY: &str = "Search key is required but was not found";
    if args.positional.is_empty() {
        bail!("{NO_KEY}");
    }
    // A term's options stay in force for the terms after it.
    let mut options = Options::new(args);
    all_terms(args, |term| {
        let key;
        (key, options) = options.with_term(term, &["col", "default", "delimiter", "encoding", "file", "keycol"])?;
        if key.is_empty() {
            bail!("{NO_KEY}");
        }
        Ok(match find(scope, &key, &options)?.or_else(|| options.get("default").cloned()) {
            Some(Value::List(items)) => items.into_vec(),
            found => Vec::from_iter(found),
        })
    })
}

fn find(scope: &Scope, key: &str, options: &Options) -> Result<Option<Value>> {
    let delimiter = match options.text("delimiter", "TAB").as_bytes() {
        b"TAB" | br"\t" => b'\t',
        [delimiter] => *delimiter,
        _ => bail!("the delimiter must be one ASCII character, or TAB"),
    };
    let (text, key_column) = (read_table(scope, options, "ansible.csv")?, options.count("keycol", 0)?);
    let column = Value::Int(options.integer("col")?.unwrap_or(1));
    for row in csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes())
        .records()
    {
        let row = row.map_err(|error| Error::new(error.to_string()))?;
        let Some(own_key) = row.get(key_column) else {
            bail!("a row has no column {key_column} to look for the key in")
        };
        if own_key == key {
            let field = row.iter().collect::<Value>().get_item(&column);
            return field.map(Some).ok_or_else(|| Error::new(format!("the row of '{key}' has no column {column}")));
        }
    }
    Ok(None)
}
