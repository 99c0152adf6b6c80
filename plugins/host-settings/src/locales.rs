//! `locale_gen`.

use playbox_sdk::files::{Lines, Plan, TextFile, Wanted, Writing};
use playbox_sdk::process::Command;
use playbox_sdk::{Result, Task, fail, spelling};

use crate::arguments::{LocaleGen, LocaleGenState};
use crate::{read, text};

const LIST: &str = "/etc/locale.gen";

pub fn locale_gen(task: &mut Task, arguments: LocaleGen) -> Result {
    let wanted = arguments.state == LocaleGenState::Present;
    task.set("name", arguments.name.clone());
    task.set("mechanism", "glibc");
    task.set("ubuntu_mode", false);
    let [list, supported, local] = read([LIST, "/usr/share/i18n/SUPPORTED", "/usr/local/share/i18n/SUPPORTED"]);
    let file = TextFile::from_entry(LIST, list?)?;
    if !file.exists() {
        fail!("{LIST} is missing. Is the package \"locales\" installed?");
    }
    let supported = [text(supported)?, text(local)?].join("\n");
    let built: Vec<String> =
        Command::observing("locale").untranslated().argument("-a").text()?.lines().map(canonical).collect();
    let is_built = |name: &str| built.contains(&canonical(name));
    let line_of = |name: &str| supported.lines().find(|line| names(&spelling::bytes(line), name));
    let unknown = arguments.name.iter().filter(|name| line_of(name).is_none() && !is_built(name));
    let unknown = unknown.map(String::as_str).collect::<Vec<_>>();
    if !unknown.is_empty() {
        fail!(parameter: "name", "The locales you have entered are not available on your system: {}", unknown.join(", "));
    }
    if arguments.name.iter().all(|name| is_built(name) == wanted) {
        return Ok(());
    }

    // `locale-gen` starts afresh, so those that are already built must be listed too.
    let mut lines = file.lines();
    for name in &arguments.name {
        switch(&mut lines, name, wanted, line_of(name));
    }
    let mut plan = Plan::new(task);
    file.plan(task, &mut plan, lines.to_bytes(), &Writing::new(Wanted::default(), false, None)?)?;
    plan.run(Command::changing("locale-gen"));
    plan.apply(task).map(drop)
}

/// glibc lists `en_GB.UTF-8` as `en_GB.utf8`.
fn canonical(name: &str) -> String {
    match name.split_once('.') {
        Some((language, set)) => format!("{language}.{}", set.to_ascii_lowercase().replace(['-', '_'], "")),
        None => name.to_owned(),
    }
}

/// Whether a line is this locale and its character set.
fn names(line: &[u8], name: &str) -> bool {
    matches!(spelling::text(line).split_whitespace().collect::<Vec<_>>()[..], [first, _] if canonical(first) == canonical(name))
}

fn switch(lines: &mut Lines, name: &str, wanted: bool, new: Option<&str>) {
    let entry = |line: &[u8]| line.strip_prefix(b"#").unwrap_or(line).trim_ascii().to_vec();
    let (comments, active): (Vec<usize>, Vec<usize>) = (0..lines.len())
        .filter(|&number| lines.get(number).is_some_and(|line| names(&entry(line), name)))
        .partition(|&number| lines.get(number).is_some_and(|line| line.starts_with(b"#")));
    match (wanted, active.is_empty(), comments.last()) {
        (true, false, _) => {}
        // Arch's file begins with examples, which look like entries.
        (true, true, Some(&number)) => lines.set(number, &entry(lines.get(number).unwrap_or_default())),
        (true, true, None) => new.into_iter().for_each(|line| lines.push(&spelling::bytes(line.trim()))),
        (false, ..) => active
            .into_iter()
            .for_each(|number| lines.set(number, &[b"# ", lines.get(number).unwrap_or_default()].concat())),
    }
}
