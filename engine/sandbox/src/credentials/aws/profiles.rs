//! The format of `~/.aws/config` and `~/.aws/credentials`.

use std::collections::HashMap;

/// A setting that is indented under another, as a service's own are, has the key `outer.inner`.
pub type Section = HashMap<String, String>;

/// The sections whose names begin with `kind` and a space, by the rest of their names. With no `kind`, all.
pub fn read(text: &str, kind: &str) -> HashMap<String, Section> {
    let mut sections: HashMap<String, Section> = HashMap::new();
    let (mut section, mut outer) = (None, None::<(usize, String)>);
    for line in text.trim_start_matches('\u{feff}').lines() {
        let (indent, line) = (line.len() - line.trim_start().len(), line.trim());
        if line.is_empty() || line.starts_with(['#', ';']) {
            continue;
        }
        outer.take_if(|(outer_indent, _)| indent <= *outer_indent);
        if let Some((name, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            let name = match (kind, name) {
                ("", _) | ("profile", "default") => Some(name),
                _ => name.strip_prefix(kind).filter(|rest| rest.starts_with(char::is_whitespace)),
            };
            section = name.map(|name| sections.entry(name.trim().trim_matches(['"', '\'']).to_owned()).or_default());
            outer = None;
        } else if let (Some(section), Some((key, value))) = (&mut section, line.split_once(['=', ':'])) {
            match (&outer, key.trim().to_lowercase(), value.trim()) {
                (Some((_, outer)), key, value) => drop(section.insert(format!("{outer}.{key}"), value.to_owned())),
                (None, key, "") => outer = Some((indent, key)),
                (None, key, value) => drop(section.insert(key, value.to_owned())),
            }
        }
    }
    sections
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn profiles_are_read_as_windows_saves_them_too() {
        let text = "[default]\nregion = eu-west-1\ns3 =\n  region = other\n[sso-session x]\nregion = no\n[profile ci]\n  Region=us-east-2";
        for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
            let profiles = read(&text, "profile");
            assert_eq!(profiles["default"]["s3.region"], "other");
            assert_eq!(
                (profiles.len(), &*profiles["default"]["region"], &*profiles["ci"]["region"]),
                (2, "eu-west-1", "us-east-2")
            );
        }
    }
}
