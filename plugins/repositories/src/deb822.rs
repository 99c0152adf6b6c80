//! `deb822_repository`. The file is spelled as Ansible spells it, so that neither rewrites the other's.

use playbox_sdk::arguments::FileAttributes;
use playbox_sdk::files::{self, Attributes, Change, Plan, TextFile, Wanted, Writing};
use playbox_sdk::http::{self, Request};
use playbox_sdk::{Result, Task, Value, fail, spelling};

use crate::{Options, remove};

const KEYRINGS: &str = "/etc/apt/keyrings";

/// The source's file, and the two that its key may be in.
struct Files {
    source: TextFile,
    armored: TextFile,
    binary: TextFile,
}

pub fn deb822_repository(task: &mut Task, mut options: Options) -> Result {
    let state: String = options.take("state")?;
    let wanted = Wanted::new(&FileAttributes { mode: options.take("mode")?, ..FileAttributes::default() })?;
    options.take::<bool>("install_python_debian")?;
    let Files { source, armored, binary } = Files::read(options.0["name"].as_str().unwrap_or_default())?;
    task.set("dest", source.path.as_str());
    if state == "absent" {
        let mut plan = Plan::about(task, &source.path, source.entry.as_ref());
        task.set("key_filename", binary.path.as_str());
        [&source, &armored, &binary].into_iter().for_each(|file| remove(task, &mut plan, file));
        task.set("repo", Value::Null);
        return plan.apply(task).map(drop);
    }

    let mut plan = Plan::about(task, &source.path, source.entry.as_ref());
    task.set("key_filename", options.0.get("signed_by").and_then(Value::as_str).filter(|key| key.starts_with('/')));
    let is_url = |key: &&str| key.starts_with("https://") || key.starts_with("http://");
    if let Some(url) = options.0.get("signed_by").and_then(Value::as_str).filter(is_url) {
        let key = http::get("signed_by", url, true, Request::fetch)?;
        let file = if spelling::text(&key).contains("-----BEGIN PGP") { armored } else { binary };
        if !file.exists() {
            plan.push(Change::MakeDirectory((
                KEYRINGS.to_owned(),
                Attributes { mode: Some(0o755), ..Attributes::NONE },
            )));
        }
        file.plan(task, &mut plan, key, &Writing::new(Wanted::mode(0o644), false, None)?)?;
        task.set("key_filename", file.path.as_str());
        options.0["signed_by"] = file.path.into();
    }
    let text: String = options.spell(["no", "yes"], |_| " ").iter().map(|(name, value)| field(name, value)).collect();
    source.plan(task, &mut plan, spelling::into_bytes(text.clone()), &Writing::new(wanted, false, None)?)?;
    task.set("repo", text);
    plan.apply(task).map(drop)
}

impl Files {
    /// Older versions of Ansible made a plainer name. A source that has one keeps it, or apt would see two.
    fn read(name: &str) -> Result<Self> {
        if name.trim().is_empty() || name.contains(['/', '\n']) {
            fail!(parameter: "name", "`name` must be fit for a file's name");
        }
        let words = name.split(|character: char| character == '_' || character.is_whitespace());
        let mut older = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").to_lowercase();
        older.retain(|character| character.is_ascii_alphanumeric() || character == '-');
        let paths = |stem: &str| {
            [
                format!("/etc/apt/sources.list.d/{stem}.sources"),
                format!("{KEYRINGS}/{stem}.asc"),
                format!("{KEYRINGS}/{stem}.gpg"),
            ]
        };
        let paths = [paths(&older), paths(&name.replace(' ', "-"))].concat();
        let answers =
            files::inspect_all(&paths.iter().map(|path| TextFile::query(path, &Wanted::default())).collect::<Vec<_>>());
        let skipped = if matches!(answers[0], Ok(Some(_))) { 0 } else { 3 };
        let mut found =
            paths.iter().zip(answers).skip(skipped).map(|(path, answer)| TextFile::from_entry(path, answer?));
        let mut next = || found.next().expect("three files for each name");
        Ok(Self { source: next()?, armored: next()?, binary: next()? })
    }
}

fn field(parameter: &str, value: &str) -> String {
    let capitalized = |word: &str| word[..1].to_ascii_uppercase() + &word[1..];
    let name = match parameter {
        "name" => "X-Repolib-Name".to_owned(),
        "uris" => "URIs".to_owned(),
        _ => parameter.split('_').map(capitalized).collect::<Vec<_>>().join("-"),
    };
    match value.trim() {
        "" => format!("{name}:\n"),
        line if !line.contains('\n') => format!("{name}: {line}\n"),
        // Indented, so that no line starts another field, and with a dot for an empty one, which would end the source.
        text => text
            .lines()
            .map(str::trim)
            .fold(format!("{name}:\n"), |field, line| field + "    " + if line.is_empty() { "." } else { line } + "\n"),
    }
}
