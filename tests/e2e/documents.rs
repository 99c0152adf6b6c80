//! The commands in the README and the tutorial work, and print what those pages say.

use std::{env, fs};

use playbox_tests::{Project, Run, repository};

/// Follows a page's fenced blocks in an empty folder, each by the words after its fence:
///
/// - `sh` is run, and must succeed, or with `exit=N` give that code. `sh skip` builds playbox, as `.ci/run` does.
/// - `text` has lines that the last commands printed, in order. Spacing is free, and `...` stands for any lines.
/// - `yaml file=NAME` is saved.
fn follow(page: &str) {
    let folder = playbox_tests::playbox().parent().unwrap();
    let project = Project::new().env("PATH", &format!("{}:{}", folder.display(), env::var("PATH").unwrap()));
    let text = fs::read_to_string(repository().join(page)).unwrap();
    let shell = |script| Run::of(&mut project.program("sh", ["-ec", script]));
    let mut last = None;
    for block in text.split("\n```").skip(1).step_by(2) {
        let (fence, body) = block.split_once('\n').unwrap();
        match fence.split([' ', '=']).collect::<Vec<_>>()[..] {
            ["sh", "skip"] => {}
            ["sh"] => last = Some(shell(body).succeeds()),
            ["sh", "exit", code] => last = Some(shell(body).exits(code.parse().unwrap())),
            ["yaml", "file", name] => project.write(name, body),
            ["text"] => expect(last.as_ref().unwrap(), body),
            _ => panic!("{page} has a block of an unknown kind: {fence}"),
        }
    }
    assert!(last.is_some(), "{page} has no commands");
}

fn expect(run: &Run, lines: &str) {
    let mut printed = run.stdout.lines();
    for line in lines.lines().filter(|line| !["", "..."].contains(line)) {
        let is_found = printed.any(|printed| printed.split_whitespace().eq(line.split_whitespace()));
        assert!(is_found, "{line:?} is missing from:\n{run}");
    }
}

#[test]
fn the_tutorial_can_be_followed() {
    follow("docs/tutorial.md");
}

#[test]
fn the_readme_shows_what_a_policy_denies() {
    follow("README.md");
}
