//! Expands `~` and `$NAME` in text, by Python's rules: what is unknown stays as it was written.

/// Replaces a leading `~` or `~user`. `home` is asked for the user's name, which may be empty.
pub fn home<E>(text: &str, home: impl FnOnce(&str) -> Result<Option<String>, E>) -> Result<String, E> {
    let Some(rest) = text.strip_prefix('~') else { return Ok(text.to_owned()) };
    let (user, rest) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    Ok(match home(user)? {
        Some(home) if rest.is_empty() => home,
        Some(home) => format!("{}{rest}", home.trim_end_matches('/')),
        None => text.to_owned(),
    })
}

/// Replaces each `$NAME` and `${NAME}` that `variable` knows.
pub fn variables<E>(text: &str, mut variable: impl FnMut(&str) -> Result<Option<String>, E>) -> Result<String, E> {
    let mut pieces = text.split('$');
    let mut result = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let word = piece.find(|character: char| !character.is_ascii_alphanumeric() && character != '_');
        let braced = piece.strip_prefix('{').and_then(|rest| rest.split_once('}'));
        let (name, rest) = braced.unwrap_or_else(|| piece.split_at(word.unwrap_or(piece.len())));
        match if name.is_empty() { None } else { variable(name)? } {
            Some(value) => result.extend([&value, rest]),
            None => result.extend(["$", piece]),
        }
    }
    Ok(result)
}

#[cfg(test)]
mod tests {
    #[test]
    fn unknown_names_stay() {
        let known = |name: &str| Ok::<_, ()>((name == "A").then(|| "$B".to_owned()));
        assert_eq!(super::variables("$A/${A}x/$Ax/${A/$/$$A", known), Ok("$B/$Bx/$Ax/${A/$/$$B".to_owned()));
        let home = |user: &str| Ok::<_, ()>(user.is_empty().then(|| "/".to_owned()));
        assert_eq!(
            ["~", "~/a", "~who/a", "a/~"].map(|text| super::home(text, home).unwrap()),
            ["/", "/a", "~who/a", "a/~"]
        );
    }
}
