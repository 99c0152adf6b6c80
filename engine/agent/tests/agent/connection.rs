//! Losing a connection, and hosts that misbehave.

use std::time::Duration;

use playbox_agent::protocol::*;
use playbox_agent::remote::wire::{self, FromAgent, Message};
use playbox_transport::{Cancel, Failure};

use crate::support::*;

#[track_caller]
fn unreachable<T: std::fmt::Debug>(result: Result<T, Failure>) -> String {
    match result {
        Err(Failure::Unreachable(reason)) => reason,
        other => panic!("not unreachable: {other:?}"),
    }
}

/// A host that runs `script` in place of its shell, with `bytes` in the file `bytes`.
fn scripted(script: &str, bytes: &[u8], timeout: u64) -> Bench {
    let bench = Bench::remote(|ssh| (ssh.user, ssh.timeout) = (Some("script".into()), Duration::from_secs(timeout)));
    std::fs::write(bench.root.join("script"), script).unwrap();
    std::fs::write(bench.root.join("bytes"), bytes).unwrap();
    bench
}

fn hello() -> Vec<u8> {
    let mut bytes = b"playbox-agent: ready\n".to_vec();
    wire::encode(&mut bytes, 0, &FromAgent::Hello(Info::default())).unwrap();
    bytes
}

#[test]
fn many_tasks_share_one_login_and_get_their_own_answers() {
    let bench = Bench::remote(|_| {});
    std::thread::scope(|threads| {
        for thread in 0..8 {
            let bench = &bench;
            threads.spawn(move || {
                for round in 0..40 {
                    let (name, text) = (thread.to_string(), format!("{thread} {round}").repeat(round * 500));
                    apply(&bench.open(), Change::Write(write(&name, &text))).unwrap().unwrap();
                    assert!(inspect(&bench.open(), content_of(&name)).unwrap().unwrap().content == Some(text.into()));
                }
            });
        }
    });
    assert_eq!(bench.logins(), 1);
    bench.machine.reset();
    bench.open().now().unwrap();
    assert_eq!(bench.logins(), 2);
}

#[test]
fn a_killed_agent_fails_its_task_without_a_rerun_and_the_next_logs_in_anew() {
    let bench = Bench::remote(|_| {});
    let session = bench.open();
    assert!(unreachable(session.run(vec![shell("echo ran >>log; kill -9 $PPID")], None)).contains("lost"));
    unreachable(session.now());
    bench.open().now().unwrap();
    // One login looked for the agent.
    assert_eq!((bench.sh("cat log"), bench.logins()), ("ran".into(), 3));
}

#[test]
fn an_agent_that_is_told_to_stop_cleans_up() {
    let bench = Bench::remote(|_| {});
    let session = bench.open();
    let scratch = session.scratch().unwrap().unwrap();
    unreachable(session.run(vec![shell("echo $$ >pid; kill $PPID; exec sleep 600")], None));
    eventually(|| !is_running(&bench.process("pid")) && !std::path::Path::new(&scratch).exists());
}

#[test]
fn a_silent_host_is_given_up_on() {
    let bench = scripted("cat bytes; exec sleep 600", &hello(), 1);
    assert!(unreachable(bench.open().now()).contains("has not answered"));
}

#[test]
fn a_quiet_program_is_not_a_silent_host() {
    let bench = Bench::remote(|ssh| ssh.timeout = Duration::from_secs(2));
    assert_eq!(bench.open().run(vec![shell("sleep 9")], None).unwrap()[0].as_ref().unwrap().status, 0);
}

#[test]
fn garbage_oversized_frames_and_unfitting_answers_are_refused() {
    let mut unfitting = Vec::new();
    for id in 0..4 {
        wire::encode(&mut unfitting, 0, &FromAgent::To { id, message: Message::Reply(Reply::Inspected(Vec::new())) })
            .unwrap();
    }
    let cases: [(&[u8], &str); 4] = [
        (b"Broadcast message from root", "not playbox's protocol"),
        (&[0xb0, 0x78, 0, 0, 0xff, 0xff, 0xff, 0xff], "too large"),
        (&[0xb0, 0x78, 0, 0, 1, 0, 0, 0, 99], "cannot be decoded"),
        (&unfitting, "does not fit"),
    ];
    for (bytes, expected) in cases {
        let bench = scripted("cat hello; head -c 1 >/dev/null; cat bytes; exec cat >/dev/null", bytes, 60);
        std::fs::write(bench.root.join("hello"), hello()).unwrap();
        let reason = unreachable(bench.open().inspect(vec![content_of("file")]));
        assert!(reason.contains(expected), "{reason}");
    }
    assert!(unreachable(scripted("exec yes", &[], 60).machine.connect(&Cancel::new())).contains("4 MiB"));
}

#[test]
fn a_platform_without_an_agent_is_named_and_still_runs_raw_commands() {
    let bench = scripted(
        "if [ -e tried ]; then echo raw; cat; exit 3; fi; touch tried; echo playbox-agent: send Plan9 mips; cat",
        &[],
        60,
    );
    let Err(Failure::Agent(reason)) = bench.machine.connect(&Cancel::new()) else { panic!() };
    assert!(reason.contains("no agent for Plan9 mips"), "{reason}");
    let output = bench.machine.raw("anything", None, b"input", &Cancel::new()).unwrap().unwrap();
    assert_eq!((output.status, output.stdout), (3, b"raw\ninput".into()));
}

#[test]
fn a_probe_logs_in_anew_and_a_host_that_is_down_is_only_an_error() {
    let (bench, timeout) = (Bench::remote(|_| {}), Duration::from_secs(60));
    let mut session = bench.open();
    session.now().unwrap();
    assert_eq!(session.probe("echo up", timeout).unwrap().unwrap().stdout, b"up\n");
    assert_eq!(session.probe("exit 255", timeout).unwrap().unwrap_err().kind, ErrorKind::ConnectionFailed);
    session.now().unwrap();
    assert_eq!(bench.machine.raw("echo raw", None, &[], &Cancel::new()).unwrap().unwrap().stdout, b"raw\n");
    assert_eq!(bench.logins(), 4);
}

#[test]
fn a_reset_lets_a_running_task_finish() {
    let bench = Bench::remote(|_| {});
    std::thread::scope(|threads| {
        let job = threads
            .spawn(|| bench.open().run(vec![shell("echo $PPID >agent; until [ -e go ]; do sleep 0.05; done")], None));
        let agent = bench.process("agent");
        bench.machine.reset();
        apply(&bench.open(), Change::Write(write("go", ""))).unwrap().unwrap();
        assert_eq!(job.join().unwrap().unwrap()[0].as_ref().unwrap().status, 0);
        eventually(|| !is_running(&agent));
    });
    assert_eq!(bench.logins(), 2);
}

#[test]
fn a_login_without_a_shell_is_unreachable() {
    let bench = scripted("echo This account is not available; exit 1", &[], 60);
    assert!(unreachable(bench.machine.connect(&Cancel::new())).contains("not available"));
}

#[test]
fn a_login_that_a_busy_sshd_turns_away_is_tried_again() {
    let script = "[ $(wc -l <../logins) -gt 2 ] && cat bytes && exec cat >/dev/null; echo kex_exchange_identification: Connection closed >&2; exit 255";
    let bench = scripted(script, &hello(), 60);
    bench.machine.connect(&Cancel::new()).unwrap();
    assert_eq!(bench.logins(), 3);
}

#[cfg(target_os = "linux")]
#[test]
fn only_the_run_that_started_an_agent_can_resume_it() {
    use playbox_agent::process::Launch;
    use playbox_agent::remote::wire::ToAgent;
    use playbox_agent::remote::{Peer, Watch, bootstrap};

    let cancel = Cancel::new();
    let mut watch = Watch { cancel: &cancel, patience: Duration::from_secs(60), answer: &mut |_| Ok(false) };
    let start = |watch: &mut Watch| {
        let mut peer = Peer::start(Launch::inheriting([env!("CARGO_BIN_EXE_playbox-agent")]).unwrap()).unwrap();
        bootstrap::complete(&mut peer, &[], watch).unwrap();
        let (_, FromAgent::Key(key), _) = peer.receive(watch, |inbox| inbox.message()).unwrap() else { panic!() };
        (peer, key)
    };
    let (_first, key) = start(&mut watch);
    let guess = wire::Key { secret: [0; 16], ..key };
    for (key, received, answer) in [(guess, 0, None), (key, 1 << 20, None), (key, 0, Some(0))] {
        let (mut peer, _) = start(&mut watch);
        peer.tell(&wire::frame(0, &ToAgent::Resume { key, received }), &mut watch).unwrap();
        assert_eq!(
            peer.receive(&mut watch, |inbox| inbox.message::<FromAgent>()).unwrap().1,
            FromAgent::Resumed(answer)
        );
    }
}
