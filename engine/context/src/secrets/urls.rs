//! The credentials in URLs.

use std::ops::Range;

/// How the tokens of GitHub, GitLab and Hugging Face start.
const TOKEN_PREFIXES: [&str; 8] = ["ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "gldt-", "hf_"];

/// The place of each URL's password and, for HTTP, of a token that is given as the user.
pub fn credentials(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices("://").filter_map(|(at, separator)| {
        let start = at + separator.len();
        let authority = text[start..].split(|c: char| c.is_whitespace() || "/?#\"\\<>`".contains(c)).next()?;
        let (credentials, _) = authority.rsplit_once('@')?;
        let is_web = text[..at].ends_with("http") || text[..at].ends_with("https");
        match credentials.split_once(':') {
            Some((user, "" | "x-oauth-basic")) => (is_web && !user.is_empty()).then(|| start..start + user.len()),
            Some((user, _)) => Some(start + user.len() + 1..start + credentials.len()),
            None => (is_web && is_token(credentials)).then(|| start..start + credentials.len()),
        }
    })
}

/// Whether a machine made this up, where a person would have chosen `git`, `deploy2` or `ann.lee%40example.org`.
fn is_token(user: &str) -> bool {
    let is_random = |part: &str| {
        let kinds: Vec<_> = part.bytes().map(|byte| (byte.is_ascii_digit(), byte.is_ascii_uppercase())).collect();
        let changes = kinds.windows(2).filter(|pair| pair[0] != pair[1]).count();
        part.len() >= 24 || part.len() >= 16 && part.contains(|c: char| c.is_ascii_digit()) || changes >= 6
    };
    TOKEN_PREFIXES.iter().any(|prefix| user.starts_with(prefix))
        || user.split(['-', '_', '.', '%']).any(is_random)
        || user.len() >= 32 && user.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}
