//! Paths on the machine, as text. Nothing here looks at a file, so links are not resolved.

/// `path` below `folder`, or `path` alone if it is absolute.
pub fn join(folder: &str, path: &str) -> String {
    match path {
        "" => folder.to_owned(),
        _ if folder.is_empty() || path.starts_with('/') => path.to_owned(),
        _ => [folder.trim_end_matches('/'), "/", path].concat(),
    }
}

/// Without the slashes at its end, unless it is the root.
pub fn trim(path: &str) -> &str {
    match path.trim_end_matches('/') {
        "" if !path.is_empty() => "/",
        trimmed => trimmed,
    }
}

/// The folder that holds `path`. For a bare name, that is `.`.
pub fn parent(path: &str) -> &str {
    let path = trim(path);
    path.rfind('/').map_or(".", |slash| trim(&path[..=slash]))
}

/// The last part of `path`.
pub fn name(path: &str) -> &str {
    let path = path.trim_end_matches('/');
    path.rfind('/').map_or(path, |slash| &path[slash + 1..])
}

/// Without `.`, doubled slashes, and each `..` that has a name before it.
pub fn normalize(path: &str) -> String {
    let absolute = path.starts_with('/');
    let mut parts = Vec::new();
    for part in path.split('/') {
        match (part, parts.last()) {
            ("" | ".", _) => {}
            ("..", None) if absolute => {}
            ("..", Some(&last)) if last != ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    match parts.join("/") {
        joined if absolute => format!("/{joined}"),
        joined if joined.is_empty() => ".".to_owned(),
        joined => joined,
    }
}

/// What is left of `path` below `folder`, if it lies there. For the folder itself, that is empty.
pub fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder.trim_end_matches('/'))?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roots_and_bare_names() {
        assert_eq!(["/", "/a", "/a//b/", "a", "a/b"].map(parent), ["/", "/", "/a", ".", "a"]);
        assert_eq!(["/", "/a/b/", "a"].map(name), ["", "b", "a"]);
        assert_eq!([join("/", "a"), join("a/", "b"), join("a", "/b"), join("a", "")], ["/a", "a/b", "/b", "a"]);
        assert_eq!(["/../a/./b/..", "a/../..", "a/.."].map(normalize), ["/a", "..", "."]);
        assert_eq!(["/a/b", "/ab", "/a"].map(|path| below("/a/", path)), [Some("b"), None, Some("")]);
    }
}
