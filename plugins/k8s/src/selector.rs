//! Label selectors, for objects that the server does not have yet.

use playbox_sdk::{Result, Value, fail};

pub fn matches(selectors: &[String], labels: &Value) -> Result<bool> {
    let mut all = true;
    for selector in selectors {
        let mut depth = 0;
        let terms = selector.split(|character| {
            depth += i32::from(character == '(') - i32::from(character == ')');
            character == ',' && depth == 0
        });
        for term in terms {
            all &= term_matches(term.trim(), labels)?;
        }
    }
    Ok(all)
}

fn term_matches(term: &str, labels: &Value) -> Result<bool> {
    let (negated, rest) = term.strip_prefix('!').map_or((false, term), |rest| (true, rest.trim_start()));
    let (key, rest) = rest.split_at(rest.find([' ', '=', '!', '(']).unwrap_or(rest.len()));
    let (label, rest) = (labels[key].as_str(), rest.trim());
    let (operator, operand) = match rest.split_once('(') {
        Some((operator, values)) => (operator.trim(), values.trim_end_matches(')')),
        None => rest.split_at(rest.len() - rest.trim_start_matches(['=', '!']).len()),
    };
    let listed = operand.split(',').any(|value| Some(value.trim()) == label);
    match (operator, negated) {
        ("", _) if rest.is_empty() && !key.is_empty() => Ok(label.is_some() != negated),
        ("=" | "==" | "in", false) => Ok(listed),
        ("!=" | "notin", false) => Ok(!listed),
        _ => fail!(parameter: "label_selectors", "`{term}` is not a label selector"),
    }
}
