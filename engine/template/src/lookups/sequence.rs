//! The `sequence` lookup.

use playbox_value::{Args, Result, Value, bail};

use super::options::{Options, text_terms};
use crate::jinja::support::{bounded_items, compile};
use crate::jinja::{Scope, percent_format};

const OPTIONS: [&str; 5] = ["start", "end", "stride", "format", "count"];

pub fn lookup(_: &Scope, args: &Args) -> Result<Vec<Value>> {
    let keywords = Options::new(args);
    if args.positional.is_empty() && !args.keywords.is_empty() {
        return generate(&keywords);
    }
    let mut items = Vec::new();
    for term in text_terms(args)? {
        items.extend(generate(&read_term(term, &keywords)?)?);
    }
    Ok(items)
}

/// Options by name, or in the short form `start-end/stride:format`.
fn read_term(term: &str, keywords: &Options) -> Result<Options> {
    if let Some(found) = compile(r"(?:(\d+)-)?(\d+)(?:/(\d+))?(?::(.+))?\n?", None, None)?.match_whole(term)? {
        let mut options = keywords.clone();
        let given = OPTIONS.iter().enumerate().filter_map(|(index, name)| Some((name, found.text(index + 1, term)?)));
        given.for_each(|(name, value)| options.set(name, value));
        return Ok(options);
    }
    match keywords.with_term(term, &OPTIONS)? {
        (words, options) if words.is_empty() => Ok(options),
        (words, _) => bail!("'{words}' is neither name=value nor start-end/stride:format"),
    }
}

fn generate(options: &Options) -> Result<Vec<Value>> {
    let (start, stride) = (options.integer("start")?.unwrap_or(1), options.integer("stride")?.unwrap_or(1));
    let end = match (options.integer("end")?, options.integer("count")?) {
        (Some(end), None) => end,
        (None, Some(0)) => return Ok(Vec::new()),
        // With a negative stride this gives more than `count` numbers, as it does in Ansible.
        (None, Some(count)) => start.saturating_add(count.saturating_mul(stride)).saturating_sub(1),
        _ => bail!("needs either end or count"),
    };
    let format = options.text("format", "%d");
    if format.matches('%').count() != 1 {
        bail!("the format '{format}' must have exactly one %");
    }
    if stride == 0 {
        return Ok(Vec::new());
    }
    if end != start && (end > start) != (stride > 0) {
        bail!("a stride of {stride} does not lead from {start} to {end}");
    }
    let steps = bounded_items(usize::try_from(end.abs_diff(start) / stride.unsigned_abs()).unwrap_or(usize::MAX))?;
    (0..=steps as i128)
        .map(|step| percent_format(&format, &start.wrapping_add(step.wrapping_mul(stride)).into()))
        .map(|text| text.map(Value::from))
        .collect()
}
