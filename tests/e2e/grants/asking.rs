//! A denial on a terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Command, Stdio};

use playbox_tests::{Project, Run};
use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};

use super::{grants, project, write_module};

/// Runs `site.yml` on a terminal, and gives the questions too. One more than there are answers is refused.
fn answering(project: &Project, answers: &'static [&str]) -> (Run, Vec<String>) {
    let keyboard = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    pty::grantpt(&keyboard).and_then(|()| pty::unlockpt(&keyboard)).unwrap();
    let name = pty::ptsname(&keyboard, Vec::new()).unwrap().into_string().unwrap();
    let terminal = rustix::fs::open(name, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty()).unwrap();
    let playbox = project.command(["run", "site.yml", "-i", "a,b,c", "-c", "local"]);
    let mut session = Command::new("setsid");
    session.args(["--wait", "--ctty"]).arg(playbox.get_program()).args(playbox.get_args()).current_dir(project.root());
    session.envs(playbox.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let child = session.stdin(File::from(terminal)).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(session);

    let typist = std::thread::spawn(move || {
        let (mut keyboard, mut questions, mut shown, mut byte) = (File::from(keyboard), Vec::new(), String::new(), [0]);
        while keyboard.read_exact(&mut byte).is_ok() {
            shown.push(byte[0].into());
            if shown.ends_with("[N]ot? ") {
                writeln!(keyboard, "{}", answers.get(questions.len()).unwrap_or(&"n")).unwrap();
                questions.push(std::mem::take(&mut shown));
            }
        }
        questions
    });
    (Run::finish(child), typist.join().unwrap())
}

#[test]
fn a_denial_asks_once_for_all_hosts_and_the_answer_holds_as_long_as_it_says() {
    let project = project().file("notes", "");
    write_module(&project, "reader", "open('@root/notes').close()");
    let tasks = "[{name: First, reader: {}}, {name: Second, reader: {}}]";
    project.write("site.yml", format!("- {{hosts: all, gather_facts: false, tasks: {tasks}}}"));

    let (run, questions) = answering(&project, &["what?", "o", ""]);
    run.exits(2).recaps("a", "ok=1 failed=1").recaps("c", "ok=1 failed=1");
    assert_eq!(questions.len(), 3, "{questions:?}");
    assert!(
        questions[0].contains("`reader` asks to read /") && questions[2].contains("in \"Second\""),
        "{questions:?}"
    );
    assert!(!project.path("playbox.lock").exists());

    let (run, questions) = answering(&project, &["r"]);
    run.succeeds().recaps("b", "ok=2");
    assert_eq!(questions.len(), 1, "{questions:?}");
    assert_eq!(grants(&project), "reader: read: - @root/notes");

    write_module(&project, "reader", "open('@root/notes', 'w').close()");
    let (run, questions) = answering(&project, &[]);
    run.exits(2);
    assert!(questions.len() == 1 && questions[0].contains("Its code has changed"), "{questions:?}");
}
