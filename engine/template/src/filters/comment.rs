//! The `comment` filter.

use playbox_value::{Args, Result, Value, bail};

use super::numbers::to_integer;
use crate::jinja::support::{bounded_text, given, string, string_or};
use crate::jinja::{Library, Scope};

pub fn register(library: &mut Library) {
    library.filter("comment", comment);
}

fn comment(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    // Ansible ignores keywords that it does not know.
    let option = |name, default| string_or(args.keyword(name), default);
    let (beginning, decoration, end) = match string_or(args.positional.first().or(args.keyword("style")), "plain")? {
        "plain" => ("", "# ", ""),
        "erlang" => ("", "% ", ""),
        "c" => ("", "// ", ""),
        "cblock" => ("/*", " * ", " */"),
        "xml" => ("<!--", " - ", "-->"),
        other => bail!("Invalid style '{other}': it must be plain, erlang, c, cblock or xml"),
    };
    let (newline, decoration) = (option("newline", "\n")?, option("decoration", decoration)?);
    let (beginning, end) = (option("beginning", beginning)?, option("end", end)?);
    let bare = decoration.trim_end();
    let repeated = |line: String, count| -> Result<String> {
        let count = given(args.keyword(count)).map_or(Ok(1), to_integer)?.clamp(0, u32::MAX.into()) as usize;
        bounded_text(line.len() * count)?;
        Ok(line.repeat(count))
    };

    let mut output = if beginning.is_empty() { String::new() } else { format!("{beginning}{newline}") };
    match option("prefix", bare)? {
        "" => {}
        prefix if prefix == newline => output += &repeated(newline.into(), "prefix_count")?,
        prefix => output += &repeated(format!("{prefix}{newline}"), "prefix_count")?,
    }
    let body = format!("{decoration}{}", string(input)?.replace(newline, &format!("{newline}{decoration}")));
    output += &body.replace(&format!("{decoration}{newline}"), &format!("{bare}{newline}"));
    output += &repeated(format!("{newline}{}", option("postfix", bare)?), "postfix_count")?;
    if !end.is_empty() {
        output.extend([newline, end]);
    }
    Ok(output.into())
}
