//! Running programs, and stopping them.

use std::time::Duration;

use playbox_agent::protocol::*;
use playbox_transport::{Cancel, Failure, Session};

use crate::support::*;

/// Leaves its child's id in `pid`, and waits for it.
const SLEEPER: &str = "sleep 600 & echo $! >pid; wait";

fn run(session: &Session, command: Command) -> Result<Output, Error> {
    session.run(vec![command], None).unwrap().remove(0)
}

#[test]
fn a_program_gets_its_input_folder_variables_and_umask() {
    both(|bench| {
        bench.sh("mkdir sub");
        let variables =
            |pairs: &[(&str, &str)]| pairs.iter().map(|(name, value)| ((*name).into(), (*value).into())).collect();
        let session = bench.session(SessionSettings {
            environment: variables(&[("A", "task"), ("B", "task")]),
            ..SessionSettings::default()
        });
        let command = Command {
            directory: Some("sub".into()),
            environment: variables(&[("B", "command")]),
            stdin: vec![b'x'; 3 << 20],
            umask: Some(0o027),
            ..shell("echo $A $B $(umask) ${PWD##*/} >&2; cat; exit 3")
        };
        let output = run(&session, command).unwrap();
        assert_eq!(
            (output.status, output.stdout.len(), output.stderr),
            (3, 3 << 20, b"task command 0027 sub\n".into())
        );
        assert_eq!(run(&session, Command { stdin: vec![0; 1 << 20], ..shell("kill -9 $$") }).unwrap().status, -9);
        let missing =
            run(&session, Command { arguments: vec!["no-such-program".into()], ..Command::default() }).unwrap_err();
        assert_eq!((missing.kind, missing.code), (ErrorKind::NotFound, Some(2)));
        assert!(
            run(&session, Command { directory: Some("gone".into()), ..shell("true") })
                .unwrap_err()
                .message
                .contains("gone")
        );
    });
}

#[test]
fn only_the_tasks_path_decides_which_program_runs() {
    both(|bench| {
        bench.sh("mkdir bin; ln -s /bin/false bin/true");
        let path = vec![("PATH".into(), bench.root.join("bin").to_str().unwrap().into())];
        let command = Command { arguments: vec!["true".into()], ..Command::default() };
        assert_eq!(run(&bench.open(), Command { environment: path.clone(), ..command.clone() }).unwrap().status, 0);
        assert_eq!(
            run(&bench.session(SessionSettings { environment: path, ..SessionSettings::default() }), command)
                .unwrap()
                .status,
            1
        );
    });
}

#[test]
fn a_daemon_is_neither_awaited_nor_killed() {
    both(|bench| {
        assert_eq!(run(&bench.open(), shell("sleep 600 & echo $! >pid; echo started")).unwrap().stdout, b"started\n");
        bench.pool.close();
        assert!(is_running(&bench.process("pid")));
        bench.sh("kill $(cat pid)");
    });
}

#[test]
fn cancelling_stops_the_whole_group_and_holds_up_no_other_call() {
    both(|bench| {
        let cancel = Cancel::new();
        let session = bench.machine.session(SessionSettings::default(), cancel.child());
        std::thread::scope(|threads| {
            let running = threads.spawn(|| session.run(vec![shell(SLEEPER), shell("touch next")], None));
            let process = bench.process("pid");
            assert_eq!(run(&bench.open(), shell("echo meanwhile")).unwrap().stdout, b"meanwhile\n");
            cancel.cancel();
            assert_eq!(running.join().unwrap(), Err(Failure::Cancelled));
            eventually(|| !is_running(&process));
        });
        assert_eq!(bench.sh("ls"), "pid");
    });
}

#[test]
fn timeouts_end_programs_and_grace_lets_them_finish() {
    both(|bench| {
        assert_eq!(
            run(&bench.open(), Command { timeout: Some(50), ..shell("sleep 600") }).unwrap_err().kind,
            ErrorKind::TimedOut
        );
        let hurried =
            bench.machine.session(SessionSettings::default(), Cancel::new().with_timeout(Duration::from_millis(50)));
        assert_eq!(hurried.run(vec![shell("sleep 600")], None), Err(Failure::TimedOut));

        let cancel = Cancel::new();
        let careful = Command {
            grace: Some(60_000),
            ..shell("trap 'echo saved >state; exit' INT; echo ready; while :; do sleep 0.05; done")
        };
        let mut live = |event| {
            if event == Event::Stdout(b"ready\n".into()) {
                cancel.cancel();
            }
        };
        assert_eq!(
            bench.machine.session(SessionSettings::default(), cancel.clone()).run(vec![careful], Some(&mut live)),
            Err(Failure::Cancelled)
        );
        assert_eq!(bench.sh("cat state"), "saved");
    });
}

#[test]
fn endless_output_is_refused() {
    assert_eq!(run(&Bench::local().open(), shell("exec cat /dev/zero")).unwrap_err().kind, ErrorKind::TooLarge);
}

#[test]
fn a_child_is_talked_to_and_ends_with_its_session() {
    both(|bench| {
        let session = bench.open();
        let child = session.child_spawn(shell("cat; exit 4")).unwrap().unwrap();
        assert_eq!(session.child_read(child, Some(1)).unwrap().unwrap(), None);
        session.child_write(child, b"hello".into(), true).unwrap().unwrap();
        let next = || session.child_read(child, None).unwrap().unwrap().unwrap();
        assert_eq!([next(), next()], [Event::Stdout(b"hello".into()), Event::Exited(4)]);
        session.child_spawn(shell(SLEEPER)).unwrap().unwrap();
        let process = bench.process("pid");
        drop(session);
        eventually(|| !is_running(&process));
    });
}

#[test]
fn closing_stops_programs_unless_they_are_detached() {
    both(|bench| {
        let detached = bench.session(SessionSettings { detached: true, ..SessionSettings::default() });
        let output = run(&detached, shell("echo out; echo error >/dev/stderr")).unwrap();
        assert_eq!((output.stdout, output.stderr), (b"out\n".into(), b"error\n".into()));
        std::thread::scope(|threads| {
            threads.spawn(|| bench.open().run(vec![shell(SLEEPER)], None).unwrap_err());
            threads.spawn(|| {
                detached
                    .run(
                        vec![shell("echo $$ >job; until [ -e go ]; do sleep 0.05; done; seq 100000 && seq 100000 >&2 && touch done")],
                        None,
                    )
                    .unwrap_err()
            });
            let (process, _) = (bench.process("pid"), bench.process("job"));
            bench.pool.close();
            eventually(|| !is_running(&process));
        });
        drop(detached);
        bench.sh("touch go");
        eventually(|| bench.root.join("done").exists());
    });
}
