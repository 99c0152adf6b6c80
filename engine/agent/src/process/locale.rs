//! The locale that programs get.

use std::collections::BTreeMap;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

/// Where glibc keeps locales: each in a folder, or all in an archive.
const FOLDER: &str = "/usr/lib/locale";
const LONGEST_NAMES: u32 = 1 << 20;

/// Python turns the C locale into C.UTF-8, so under Ansible every program inherits that. A locale that the machine
/// lacks, as one that ssh has passed on often is, comes to the same.
pub(super) fn prefer_utf8(variables: &mut BTreeMap<&str, &str>) {
    let given = |name| variables.get(name).copied().filter(|value| !value.is_empty());
    let is_own = |name: &str| !matches!(name, "C" | "POSIX") && (given("LOCPATH").is_some() || is_installed(name));
    if given("LC_ALL").is_none()
        && !given("LC_CTYPE").or_else(|| given("LANG")).is_some_and(is_own)
        && is_installed("C.UTF-8")
    {
        variables.insert("LC_CTYPE", "C.UTF-8");
    }
}

fn is_installed(name: &str) -> bool {
    let stored = stored_name(name);
    [stored.as_str(), name].iter().any(|name| Path::new(FOLDER).join(name).exists())
        || archived_names().is_some_and(|names| names.split(|byte| *byte == 0).any(|name| name == stored.as_bytes()))
}

/// `en_US.UTF-8` is kept as `en_US.utf8`.
fn stored_name(name: &str) -> String {
    let Some((language, rest)) = name.split_once('.') else { return name.to_owned() };
    let (charset, modifier) = rest.split_at(rest.find('@').unwrap_or(rest.len()));
    format!("{language}.{}{modifier}", charset.replace(['-', '_'], "").to_ascii_lowercase())
}

/// The archive's table of names, each ended by a zero. The sixth and seventh words of the file say where it is.
fn archived_names() -> Option<Vec<u8>> {
    let archive = File::open(Path::new(FOLDER).join("locale-archive")).ok()?;
    let word = |index: u64| {
        let mut bytes = [0; 4];
        archive.read_exact_at(&mut bytes, 4 * index).ok().map(|()| u32::from_ne_bytes(bytes))
    };
    let mut names = vec![0; word(6)?.min(LONGEST_NAMES) as usize];
    archive.read_exact_at(&mut names, word(5)?.into()).ok().map(|()| names)
}
