//! Ducts: a program's stream, carried by calls that overlap.

use std::collections::BTreeMap;
use std::sync::Mutex;

use playbox_agent::protocol::{Command, SessionSettings};

use crate::support::both;

fn joined(path: &str, program: &str) -> Vec<Command> {
    let arguments = ["sh", "-c", &format!(r#"exec {program} >"$0.out" <"$0.in""#), path].map(str::to_owned).into();
    vec![Command { arguments, ..Command::default() }]
}

#[test]
fn pieces_keep_their_order_however_the_calls_race() {
    both(|bench| {
        let mut random = fastrand::Rng::with_seed(7);
        let mut pieces: Vec<Vec<u8>> = (0..100).map(|number| vec![number; random.usize(1..200_000)]).collect();
        pieces.push(Vec::new());
        let session = bench.session(SessionSettings::default());
        let (duct, path) = session.duct_open().unwrap().unwrap();
        let (unsent, received) = (Mutex::new((0..).zip(&pieces)), Mutex::new(BTreeMap::new()));
        let next = || unsent.lock().unwrap().next();
        std::thread::scope(|scope| {
            for _ in 0..6 {
                scope.spawn(|| {
                    while let Some((number, piece)) = next() {
                        session.duct_write(duct, number, piece.clone()).unwrap().unwrap();
                    }
                });
                scope.spawn(|| {
                    let read = std::iter::repeat_with(|| session.duct_read(duct).unwrap().unwrap());
                    let read: Vec<_> = read.take_while(|(_, piece)| !piece.is_empty()).collect();
                    received.lock().unwrap().extend(read);
                });
            }
            assert_eq!(session.run(joined(&path, "cat"), None).unwrap()[0].as_ref().unwrap().status, 0);
        });
        assert!(received.into_inner().unwrap().into_values().flatten().eq(pieces.concat()));
    });
}

#[test]
fn a_program_may_end_without_reading_its_input() {
    both(|bench| {
        let session = bench.session(SessionSettings::default());
        let (duct, path) = session.duct_open().unwrap().unwrap();
        session.run(joined(&path, "echo done"), None).unwrap();
        session.duct_write(duct, 0, vec![0; 1 << 20]).unwrap().unwrap();
        assert_eq!(session.duct_read(duct).unwrap().unwrap(), (0, b"done\n".to_vec()));
        assert_eq!(session.duct_read(duct).unwrap().unwrap(), (1, Vec::new()));
    });
}
