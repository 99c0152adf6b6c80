//! Seeded properties of the wire format and of the spelling of names.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use fastrand::Rng;
use playbox_agent::protocol::*;
use playbox_agent::remote::Ledger;
use playbox_agent::remote::wire::{self, FromAgent, Inbox, Message};
use playbox_spelling::{path_text, text_path};

fn bytes(random: &mut Rng, longest: usize) -> Vec<u8> {
    let mut bytes = vec![0; random.usize(..longest)];
    random.fill(&mut bytes);
    bytes
}

fn message(random: &mut Rng, longest: usize) -> FromAgent {
    let text = path_text(OsString::from_vec(bytes(random, 20)));
    let reply = match random.u8(..4) {
        0 => Reply::Bytes(bytes(random, longest)),
        1 => Reply::Found(vec![Some(text), None]),
        2 => Reply::Inspected(vec![Ok(None), Err(Error::new(ErrorKind::Other, text))]),
        _ => {
            Reply::Ran(vec![Ok(Output { status: random.i32(..), stdout: bytes(random, longest), ..Output::default() })])
        }
    };
    FromAgent::To { id: random.u32(..), message: Message::Reply(reply) }
}

#[test]
fn messages_survive_however_the_stream_is_cut() {
    for seed in 0..40 {
        let mut random = Rng::with_seed(seed);
        let sent: Vec<_> = (0..20).map(|_| (random.u16(..), message(&mut random, 50_000))).collect();
        let mut stream = Vec::new();
        sent.iter().for_each(|(route, message)| wire::encode(&mut stream, *route, message).unwrap());
        let (mut inbox, mut left, mut received) = (Inbox::default(), stream.as_slice(), Vec::new());
        while !left.is_empty() {
            let most = random.choice([1, 7, 100, 70_000]).unwrap();
            left = &left[inbox.fill(&left[..left.len().min(most)]).unwrap()..];
            while let Some((route, message, _)) = inbox.message::<FromAgent>().unwrap() {
                received.push((route, message));
            }
        }
        assert!(received == sent, "seed {seed}");
    }
}

/// Takes as many bytes as it has room for, and then would block.
struct Narrow<'a>(&'a mut Vec<u8>, usize);

impl std::io::Write for Narrow<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let count = bytes.len().min(self.1);
        self.0.extend(&bytes[..count]);
        self.1 -= count;
        if count == 0 { Err(std::io::ErrorKind::WouldBlock.into()) } else { Ok(count) }
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[test]
fn each_byte_arrives_once_however_often_its_connection_is_lost() {
    for seed in 0..200 {
        let (mut random, mut ledger) = (Rng::with_seed(seed), Ledger::default());
        let (mut sent, mut in_flight, mut arrived) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..200 {
            match random.u8(..5) {
                0 => {
                    let more = bytes(&mut random, 100);
                    ledger.push(&more);
                    sent.extend(more);
                }
                1 => drop(ledger.flush(Narrow(&mut in_flight, random.usize(..200))).unwrap()),
                2 => arrived.extend(in_flight.drain(..random.usize(..=in_flight.len()))),
                3 => ledger.confirm(random.u64(..=arrived.len() as u64)),
                _ => {
                    in_flight.clear();
                    assert!(!ledger.rewind(sent.len() as u64 + 1) && ledger.rewind(arrived.len() as u64));
                }
            }
        }
        ledger.flush(&mut in_flight).unwrap();
        assert!([arrived, in_flight].concat() == sent, "seed {seed}");
        ledger.confirm(u64::MAX);
        assert!(ledger.confirmed() == sent.len() as u64 && !ledger.rewind((sent.len() as u64).wrapping_sub(1)));
    }
}

#[test]
fn a_damaged_frame_is_an_error_or_a_message_that_can_be_sent_again() {
    let mut random = Rng::with_seed(1);
    for _ in 0..5000 {
        let mut frame = Vec::new();
        wire::encode(&mut frame, 0, &message(&mut random, 30)).unwrap();
        let index = random.usize(..frame.len());
        frame[index] = random.u8(..);
        let mut inbox = Inbox::default();
        inbox.fill(frame.as_slice()).unwrap();
        if let Ok(Some((_, message, _))) = inbox.message::<FromAgent>() {
            assert_eq!(decode::<FromAgent>(&postcard::to_stdvec(&message).unwrap()).unwrap(), message);
        }
    }
}

#[test]
fn a_short_frame_cannot_claim_a_huge_list() {
    let mut frame = postcard::to_stdvec(&Reply::Inspected(Vec::new())).unwrap();
    frame.pop();
    frame.extend(postcard::to_stdvec(&8_000_000_usize).unwrap());
    frame.extend(vec![0; 16_000_000]);
    assert!(decode::<Reply>(&frame).is_err());
}

#[test]
fn every_name_has_a_spelling_that_leads_back_to_it() {
    let mut random = Rng::with_seed(2);
    let parts: [&[u8]; 7] =
        [b"a", b"/", "é".as_bytes(), b"\xff", b"\xf4\x8f", "\u{10FFE9}".as_bytes(), "\u{10FF2F}".as_bytes()];
    for _ in 0..3000 {
        let name =
            OsString::from_vec((0..random.usize(..6)).flat_map(|_| random.choice(parts).unwrap()).copied().collect());
        assert_eq!(text_path(&path_text(&name)).into_os_string(), name);
    }
    assert!(!text_path("\u{10FF2F}").into_os_string().into_vec().contains(&b'/'));
}
