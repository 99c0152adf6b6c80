//! Facts that the machine supplies itself: `*.fact` files, Facter and Ohai.

use playbox_sdk::files::{self, Entry, Kind};
use playbox_sdk::process::Command;
use playbox_sdk::{Failure, Map, Result, Value, fail, serde_json, spelling};

use crate::host::{Facts, Host, list};
use crate::ini;

pub fn collect(host: &Host, facts: &mut Facts) {
    let mut local = Map::new();
    let folder = Some(&host.fact_path).filter(|path| !path.is_empty()).and_then(|path| host.target(path));
    for entry in folder.map(|folder| list(folder, true, 1)).unwrap_or_default() {
        let Some(name) = entry.path.strip_suffix(".fact").filter(|_| !entry.path.starts_with('.')) else { continue };
        let path = format!("{}/{}", host.fact_path.trim_end_matches('/'), entry.path);
        // One bad file must not cost the play its other facts, so its fact is the complaint.
        let value = load(&path, &entry).unwrap_or_else(|Failure { message, .. }| {
            facts.warnings.push(message.clone());
            message.into()
        });
        local.insert(name.to_owned(), value);
    }
    facts.set("local", local);
}

fn load(path: &str, entry: &Entry) -> Result<Value> {
    let text = match entry.kind {
        Kind::File if entry.mode & 0o100 != 0 => {
            let output = Command::observing(path).output();
            let output =
                output.map_err(|error| format!("Could not execute fact script ({path}): {}", error.message))?;
            if !output.succeeded() {
                let (status, said) = (output.status, output.stderr_text());
                fail!("Failure executing fact script ({path}), rc: {status}, err: {said}");
            }
            output.stdout
        }
        Kind::File => files::read(path)
            .map_err(|error| format!("Could not read fact ({path}): {}", error.message))?
            .unwrap_or_default(),
        _ => fail!("Could not stat fact ({path}): it is not a file, or is a link to nothing"),
    };
    let text = spelling::text(&text);
    let text = text.trim_start_matches('\u{feff}');
    if let Ok(value) = serde_json::from_str(text) {
        return Ok(value);
    }
    let sections =
        ini::parse(text).ok_or_else(|| format!("error loading facts as JSON or ini - please check content: {path}"))?;
    ini::expand(sections).ok_or_else(|| {
        format!("error loading facts as ini - {path} has a `%` that is neither `%%` nor `%(name)s`").into()
    })
}

pub fn facter(host: &Host, facts: &mut Facts) {
    const PUPPETS_OWN: &str = "/opt/puppetlabs/bin/facter";
    let Some(program) = host.exists(PUPPETS_OWN).then(|| PUPPETS_OWN.to_owned()).or(host.program("facter")) else {
        return;
    };
    // Without Puppet, `--puppet` is an error.
    let text = host.output(&program, &["--puppet", "--json"]).or_else(|| host.output(&program, &["--json"]));
    adopt(facts, "facter", text);
}

pub fn ohai(host: &Host, facts: &mut Facts) {
    adopt(facts, "ohai", host.program("ohai").and_then(|program| host.output(&program, &[])));
}

fn adopt(facts: &mut Facts, prefix: &str, json: Option<&str>) {
    if let Some(Ok(Value::Object(values))) = json.map(serde_json::from_str) {
        let prefixed = |(name, value): (String, Value)| (format!("{prefix}_{}", name.replace('-', "_")), value);
        facts.values.extend(values.into_iter().map(prefixed));
    }
}
