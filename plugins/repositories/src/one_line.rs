//! `apt_repository`: sources in the one-line format of `sources.list`.

use playbox_sdk::arguments::FileAttributes;
use playbox_sdk::files::{self, Attributes, Change, Content, Plan, TextFile, Wanted, Write, Writing};
use playbox_sdk::{Result, Task, fail, http, path, spelling};

use crate::arguments::{AptRepository, AptRepositoryState as State};
use crate::ppa::{self, Ppa, forward_quietly};
use crate::remove;

const MAIN: &str = "/etc/apt/sources.list";
const PARTS: &str = "/etc/apt/sources.list.d";

/// A file, and the content that it is to have.
type Edit = (TextFile, Vec<u8>);

pub fn apt_repository(task: &mut Task, arguments: AptRepository) -> Result {
    let ppa = Ppa::parse(&arguments)?;
    let line = ppa.as_ref().map_or_else(|| arguments.repo.trim().replace(['\n', '\r'], " "), Ppa::source);
    // One source may be wrapped over several lines. Two on one line would be nonsense to apt.
    let is_one = arguments.repo.trim().lines().skip(1).all(|line| parse(line).is_none());
    let Some((source, true)) = parse(&line).filter(|_| is_one) else {
        fail!(parameter: "repo", "Invalid repository string: {}", arguments.repo)
    };
    let stem = plain_name(&ppa.as_ref().map_or_else(|| address(&source), Ppa::label));
    let chosen = arguments.filename.as_deref().filter(|name| !name.is_empty());
    let home = path::join(PARTS, &format!("{}.list", chosen.unwrap_or(&stem)));
    let files = read_all(&home)?;
    let edits = if arguments.state == State::Present { add(files, &source, &home) } else { withdraw(files, &source) };

    let paths =
        |test: fn(&&Edit) -> bool| edits.iter().filter(test).map(|(file, _)| file.path.as_str()).collect::<Vec<_>>();
    task.set("repo", arguments.repo.as_str());
    task.set("state", arguments.state.as_str());
    task.set("sources_added", paths(|(file, _)| !file.exists()));
    task.set("sources_removed", paths(|(_, content)| content.trim_ascii().is_empty()));
    if edits.is_empty() {
        task.list_diffs();
        return Ok(());
    }
    if let Some(ppa) = ppa.filter(|_| arguments.state == State::Present) {
        task.unless_check(|task| ppa.trust(task, &stem, arguments.validate_certs))?;
    }
    save(task, &edits, arguments.mode.clone())?;
    task.list_diffs();
    if arguments.update_cache {
        task.unless_check(|task| update_or_undo(task, &arguments, edits))?;
    }
    Ok(())
}

/// The source on a line, with single spaces and no comment, and whether it is in use.
fn parse(line: &str) -> Option<(String, bool)> {
    let line = line.trim();
    let (rest, is_used) = line.strip_prefix('#').map_or((line, true), |rest| (rest, false));
    let words: Vec<&str> = rest.split('#').next()?.split_whitespace().collect();
    matches!(words[..], ["deb" | "deb-src", _, _, ..]).then(|| (words.join(" "), is_used))
}

/// The numbers of the lines that hold `source`, in use or commented out as `is_used` says.
fn find(file: &TextFile, source: &str, is_used: bool) -> Vec<usize> {
    let current = |source: &str| source.replace(ppa::OLD_HOST, ppa::HOST);
    let holds = |line: &[u8]| {
        parse(&spelling::text(line)).is_some_and(|found| found.1 == is_used && current(&found.0) == current(source))
    };
    file.lines().iter().enumerate().filter(|(_, line)| holds(line)).map(|(number, _)| number).collect()
}

/// A source's address, without its scheme and login.
fn address(source: &str) -> String {
    let after_options = source.split_once(" [").and_then(|(_, rest)| rest.split_once("] ")).map(|(_, rest)| rest);
    let url = after_options.map_or(source.split(' ').nth(1), |rest| rest.split(' ').next()).unwrap_or_default();
    let (url, _) = http::split_login(url);
    url.split_once("://").map_or(url.as_str(), |(_, rest)| rest).to_owned()
}

fn plain_name(text: &str) -> String {
    let words = text.split(|character: char| !character.is_ascii_alphanumeric());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}

/// Every list of sources, and `home` whether it exists or not.
fn read_all(home: &str) -> Result<Vec<TextFile>> {
    let mut paths = vec![MAIN.to_owned()];
    paths.extend(files::glob(&format!("{PARTS}/*.list"))?);
    if !paths.iter().any(|path| path == home) {
        paths.push(home.to_owned());
    }
    let queries: Vec<_> = paths.iter().map(|path| TextFile::query(path, &Wanted::default())).collect();
    paths.iter().zip(files::inspect_all(&queries)).map(|(path, answer)| TextFile::from_entry(path, answer?)).collect()
}

fn add(files: Vec<TextFile>, source: &str, home: &str) -> Vec<Edit> {
    if files.iter().any(|file| !find(file, source, true).is_empty()) {
        return Vec::new();
    }
    let commented = files.iter().find_map(|file| Some((file, *find(file, source, false).first()?)));
    let Some(file) = commented.map(|(file, _)| file).or_else(|| files.iter().find(|file| file.path == home)) else {
        return Vec::new();
    };
    let mut lines = file.lines();
    match commented {
        Some((_, number)) => {
            let line = lines.get(number).unwrap_or_default().trim_ascii_start()[1..].trim_ascii_start().to_vec();
            lines.set(number, &line);
        }
        None => lines.push(&spelling::bytes(source)),
    }
    vec![(file.clone(), lines.to_bytes())]
}

fn withdraw(files: Vec<TextFile>, source: &str) -> Vec<Edit> {
    let edit = |file: TextFile| {
        let numbers = Some(find(&file, source, true)).filter(|numbers| !numbers.is_empty())?;
        let mut lines = file.lines();
        lines.remove(&numbers);
        let content = lines.to_bytes();
        Some((file, content))
    };
    files.into_iter().filter_map(edit).collect()
}

fn save(task: &mut Task, edits: &[Edit], mode: Option<String>) -> Result {
    let mut plan = Plan::new(task);
    for (file, content) in edits {
        if content.trim_ascii().is_empty() {
            remove(task, &mut plan, file);
            continue;
        }
        let mode = mode.clone().or_else(|| (!file.exists()).then(|| "0644".to_owned()));
        let wanted = Wanted::new(&FileAttributes { mode, ..FileAttributes::default() })?;
        file.plan(task, &mut plan, content.clone(), &Writing::new(wanted, false, None)?)?;
    }
    plan.apply(task).map(drop)
}

/// A source that cannot be fetched would fail every later use of apt.
fn update_or_undo(task: &mut Task, arguments: &AptRepository, edits: Vec<Edit>) -> Result {
    let update = [
        ("update_cache", true.into()),
        ("update_cache_retries", arguments.update_cache_retries.into()),
        ("update_cache_retry_max_delay", arguments.update_cache_retry_max_delay.into()),
    ];
    let Err(failure) = forward_quietly(task, "apt", update) else { return Ok(()) };
    let undo = |(file, _): Edit| match file.entry {
        Some(entry) => {
            let attributes = Attributes { mode: Some(entry.mode), ..Attributes::NONE };
            Change::Write(Write { follow: true, ..Write::new(file.path, Content::Bytes(file.content), attributes) })
        }
        None => Change::Remove(file.path),
    };
    task.undo(|task| task.apply(edits.into_iter().map(undo)))?;
    Err(failure)
}
