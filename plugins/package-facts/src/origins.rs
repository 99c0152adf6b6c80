//! Who publishes the installed version of each Debian package.

use std::collections::BTreeMap;

use playbox_sdk::Map;
use playbox_sdk::process::{self, Command};

/// An `origin` is empty if no repository has that version, or if the machine has no `apt-cache`.
pub fn add(packages: &mut [Map]) {
    let text = |package: &Map, key: &str| package[key].as_str().unwrap_or_default().to_owned();
    let names: Vec<_> =
        packages.iter().map(|package| format!("{}:{}", text(package, "name"), text(package, "arch"))).collect();
    let policy = || Command::observing("apt-cache").untranslated().argument("policy");
    let outputs = process::run(&[policy(), policy().operands(names)]);
    let texts: Vec<_> = outputs
        .into_iter()
        .map(|output| output.map(|output| output.stdout_text().into_owned()).unwrap_or_default())
        .collect();
    let (origins, sources) = (origins(&texts[0]), sources(&texts[1]));
    for package in packages {
        let name = text(package, "name");
        // Only a foreign package is listed with its architecture.
        let source = sources.get(&*format!("{name}:{}", text(package, "arch"))).or_else(|| sources.get(&*name));
        let origin = source.and_then(|source| origins.get(source)).copied().unwrap_or_default();
        package.insert("origin".to_owned(), origin.into());
    }
}

/// A source is listed after its priority.
fn source(line: &str) -> &str {
    line.trim().split_once(' ').map_or("", |(_, source)| source)
}

fn with_next_line(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().zip(text.lines().skip(1))
}

/// Each source's origin, from the line `release v=12,o=Debian,...` below it.
fn origins(policy: &str) -> BTreeMap<&str, &str> {
    let origin = |(line, next)| {
        let mut fields = str::trim(next).strip_prefix("release ")?.split(',');
        Some((source(line), fields.find_map(|field| field.strip_prefix("o="))?))
    };
    with_next_line(policy).filter_map(origin).collect()
}

/// Each package's first source for the version that is marked as installed.
fn sources(policy: &str) -> BTreeMap<&str, &str> {
    let (mut sources, mut package) = (BTreeMap::new(), "");
    for (line, next) in with_next_line(policy) {
        if !line.starts_with(' ') {
            package = line.trim_end_matches(':');
        } else if line.starts_with(" *** ") {
            sources.insert(package, source(next));
        }
    }
    sources
}
