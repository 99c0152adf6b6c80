//! Tasks that each have a turn which the other needs. Their patience has no end, so only seeing the circle frees them.

use std::sync::Arc;
use std::time::Duration;

use playbox_agent::protocol::*;
use playbox_transport::{Cancel, Edit, Failure, Session, Side};

use crate::support::*;

const ENDLESS: Duration = Duration::from_secs(1 << 30);

/// Runs a test on two machines that share a folder: in one process, and in two.
fn pairs(test: impl Fn(&Bench, &Bench, &str)) {
    let remote = || Bench::remote(|_| {});
    for (one, other) in [(Bench::local(), Bench::local()), (Bench::local(), remote()), (remote(), remote())] {
        one.sh("touch x y; for name in p q; do ln -s /bin/true $name-$(basename $(dirname $PWD)); done");
        test(&one, &other, one.root.to_str().unwrap());
    }
}

struct Task {
    edit: Arc<Edit>,
    session: Session,
}

impl Task {
    /// It takes its turn at `files` with its first call.
    fn new(bench: &Bench, files: &[&String], has_changed: bool) -> Self {
        let edit = Arc::new(Edit::new(None, Some(ENDLESS), files.iter().map(|file| file.to_string()).collect()));
        if has_changed {
            edit.note_change();
        }
        // A wait with no end fails the test, instead of hanging it.
        let cancel = Cancel::new().with_timeout(Duration::from_secs(200));
        Self { session: bench.machine.session(writing(Scope::tree("/")), cancel).editing(&edit, Side::Machine), edit }
    }

    fn holding(bench: &Bench, file: &String, has_changed: bool) -> Self {
        let task = Self::new(bench, &[file], has_changed);
        task.session.now().unwrap();
        task
    }

    /// Adds a line to a file and ends. Says whether it has to run again instead.
    fn gives_way_at(self, file: &str) -> bool {
        let content = inspect(&self.session, content_of(file)).unwrap().unwrap().content.unwrap();
        let text = String::from_utf8(content.to_vec()).unwrap() + "line\n";
        let written = apply(&self.session, Change::Write(write(file, &text)));
        let gives_way = self.edit.next_try().is_some();
        assert_eq!(matches!(written, Ok(Ok(_))), !gives_way, "{written:?}");
        gives_way
    }
}

fn together<T: Send>(one: impl FnOnce() -> T + Send, other: impl FnOnce() -> T) -> (T, T) {
    std::thread::scope(|threads| {
        let (one, other) = (threads.spawn(one), other());
        (one.join().unwrap(), other)
    })
}

/// One task has `x` and edits `y`, and the other has `y` and edits `x`. Says which gave way.
fn cross(one: &Bench, other: &Bench, folder: &str, have_changed: (bool, bool)) -> (bool, bool) {
    let (x, y) = (format!("{folder}/x"), format!("{folder}/y"));
    let (first, second) = (Task::holding(one, &x, have_changed.0), Task::holding(other, &y, have_changed.1));
    together(|| first.gives_way_at(&y), || second.gives_way_at(&x))
}

#[test]
fn of_two_tasks_that_wait_for_each_other_one_that_has_changed_nothing_runs_again() {
    pairs(|one, other, folder| {
        let (first, second) = cross(one, other, folder, (false, false));
        assert_ne!(first, second);
        assert_eq!(cross(one, other, folder, (true, false)), (false, true));
        assert_eq!(cross(one, other, folder, (false, true)), (true, false));
        assert_eq!(one.sh("cat x y").lines().count(), 3);
    });
}

#[test]
fn two_that_cannot_run_again_both_make_their_edits() {
    pairs(|one, other, folder| {
        assert_eq!(cross(one, other, folder, (true, true)), (false, false));
        assert_eq!(one.sh("cat x y"), "line\nline");
    });
}

#[test]
fn a_turn_that_has_not_been_used_is_handed_back() {
    pairs(|one, other, folder| {
        let (x, y) = (format!("{folder}/x"), format!("{folder}/y"));
        // In one of these, the later task gets one file and then waits for the other.
        for (held, wanted) in [(&x, &y), (&y, &x)] {
            let (early, late) = (Task::holding(one, held, false), Task::new(other, &[&x, &y], false));
            let edit_soon = || {
                std::thread::sleep(Duration::from_millis(300));
                early.gives_way_at(wanted)
            };
            assert_eq!(together(edit_soon, || late.gives_way_at(wanted)), (false, false));
        }
        assert_eq!(one.sh("cat x y").lines().count(), 4);
    });
}

#[test]
fn a_task_fails_rather_than_use_a_program_out_of_turn() {
    pairs(|one, other, folder| {
        // A program is known by its name alone, so these have names that no other test uses.
        let [p, q] = ["p", "q"].map(|name| format!("{folder}/{}", one.sh(&format!("echo {name}-*"))));
        let ask = |task: &Task, program: &String| {
            let command = Command { arguments: vec![program.clone()], effect: Effect::Observes, ..Command::default() };
            task.session.run(vec![command], None).map(drop)
        };
        let (first, second) = (Task::new(one, &[], true), Task::new(other, &[], true));
        ask(&first, &p).and(ask(&second, &q)).unwrap();
        let finish = |task: Task, program| ask(&task, program);
        match together(|| finish(first, &q), || finish(second, &p)) {
            (Ok(()), Err(Failure::Agent(message))) | (Err(Failure::Agent(message)), Ok(())) => {
                assert!(message.contains("is waiting for this one"), "{message}");
            }
            other => panic!("{other:?}"),
        }
    });
}

#[test]
fn patience_is_with_one_holder_and_not_with_the_whole_line() {
    let bench = Bench::local();
    bench.sh("touch x");
    let path = format!("{}/x", bench.root.display());
    let machines: Vec<_> = (0..12).map(|_| Bench::remote(|_| {})).collect();
    let (inside, path) = (&std::sync::Mutex::new(()), &path);
    std::thread::scope(|threads| {
        for machine in &machines {
            machine.open().now().unwrap();
            threads.spawn(move || {
                let edit = Arc::new(Edit::new(None, Some(Duration::from_secs(8)), vec![path.clone()]));
                let session = machine.open().editing(&edit, Side::Machine);
                session.now().unwrap();
                let _alone = inside.try_lock().expect("two tasks have the turn");
                std::thread::sleep(Duration::from_secs(1));
            });
        }
    });
}
