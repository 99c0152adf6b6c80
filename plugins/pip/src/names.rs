//! The packages that a task names.

use playbox_sdk::{Result, fail, process};

const OPERATORS: [char; 5] = ['<', '>', '=', '!', '~'];

/// The requirements to give pip. A text such as `a>=1,<2,b[x,y]` arrives split at every comma.
pub fn requirements(pieces: &[String], version: Option<&str>) -> Result<Vec<String>> {
    let mut names: Vec<String> = Vec::new();
    for piece in pieces.iter().map(|piece| piece.trim()).filter(|piece| !piece.is_empty()) {
        let is_clause = piece.starts_with(OPERATORS) && !piece.starts_with("~/");
        match names.last_mut() {
            Some(last) if is_clause || last.matches('[').count() > last.matches(']').count() => {
                last.extend([",", piece])
            }
            _ => names.push(piece.to_owned()),
        }
    }
    names.iter().try_for_each(|name| process::refuse_option("name", name))?;
    match (version.map(str::trim).filter(|version| !version.is_empty()), names.as_mut_slice()) {
        (None, _) | (_, []) => {}
        (Some(_), [name]) if name.contains(OPERATORS) && is_plain(name) => {
            fail!(parameter: "version", "The 'version' argument conflicts with the version in `name`")
        }
        (Some(version), [name]) if is_plain(name) => {
            name.extend([if version.starts_with(OPERATORS) { "" } else { "==" }, version])
        }
        (Some(_), [_]) => {}
        (Some(_), _) => {
            fail!(parameter: "version", "'version' argument is ambiguous when installing multiple package distributions")
        }
    }
    Ok(names.into_iter().map(in_order).collect())
}

/// Ansible gives pip the clauses of a version sorted as text.
fn in_order(requirement: String) -> String {
    let is_simple = is_plain(&requirement) && !requirement.contains([';', '(', ' ']);
    let Some(start) = requirement.find(OPERATORS).filter(|_| is_simple) else { return requirement };
    let mut clauses: Vec<_> = requirement[start..].split(',').collect();
    clauses.sort_unstable();
    format!("{}{}", &requirement[..start], clauses.join(","))
}

/// Whether it names a package of an index, and not a path or a URL.
pub fn is_plain(requirement: &str) -> bool {
    let is_file = [".whl", ".tar.gz", ".zip"].iter().any(|ending| requirement.ends_with(ending));
    !requirement.contains(['/', '@']) && !requirement.starts_with('.') && !is_file
}

/// The package's name as an index spells it, and the rest of the requirement.
pub fn split(requirement: &str) -> (String, &str) {
    let end = requirement.find(|character: char| !character.is_alphanumeric() && !"-_.".contains(character));
    let (name, rest) = requirement.split_at(end.unwrap_or(requirement.len()));
    (name.to_lowercase().replace(['_', '.'], "-"), rest.trim())
}

#[cfg(test)]
mod tests {
    #[test]
    fn commas_inside_a_requirement_are_put_back() {
        let pieces: Vec<String> = "a>=1, <2,b[x,y],c".split(',').map(str::to_owned).collect();
        assert_eq!(super::requirements(&pieces, None).unwrap(), ["a<2,>=1", "b[x,y]", "c"]);
    }
}
