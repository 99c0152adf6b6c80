//! Answers the job. Whatever it sends may have been made up by a playbook that got the better of the engine.

use std::io::{self, BufRead, BufReader, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, mpsc};

use playbox_agent::lock;
use playbox_template::activity::Activity;
use playbox_value::limits::FILE_SIZE;

use super::{Broker, network, ssh};
use crate::address::Endpoint;
use crate::audit::Kind;
use crate::checks::of_engine;
use crate::wire::{self, Answer, Asker, Request, Trouble};

/// Each is a thread here, and may be an ssh.
const MOST_OPEN: usize = 2048;
/// Far more than is needed, unless the job has handed over both ends of a socket to keep the broker waiting.
const WINDING_UP: std::time::Duration = std::time::Duration::from_secs(60);
const RECORD_LIMIT: u64 = 1 << 20;

/// Returns when the job has ended, every ssh has too, and the audit log is whole.
pub(super) fn serve(broker: &Arc<Broker>) {
    let (unfinished, finished) = mpsc::channel::<()>();
    while let Some(descriptors) = wire::receive_descriptors(&broker.lifeline) {
        if Arc::strong_count(broker) < MOST_OPEN {
            let (broker, unfinished) = (broker.clone(), unfinished.clone());
            // The job sees a request that fails here as a closed socket.
            let _ = std::thread::Builder::new().spawn(move || answer(&broker, descriptors, unfinished));
        }
    }
    drop(unfinished);
    let _ = finished.recv_timeout(WINDING_UP);
}

/// The broker's end waits for as long as `unfinished` is held.
fn answer(broker: &Broker, mut descriptors: Vec<OwnedFd>, unfinished: mpsc::Sender<()>) -> io::Result<()> {
    let streams = descriptors.split_off(descriptors.len().min(1));
    let line = UnixStream::from(descriptors.pop().ok_or(io::ErrorKind::InvalidInput)?);
    let (request, asker): (Request, Asker) = wire::receive(&line)?;
    let _activity = asker.map(|(task, host)| Activity::begin(&task, &host));
    let _unfinished = matches!(request, Request::Audit | Request::Ssh(_)).then_some(unfinished);
    let reply = |answer: Answer| wire::send(&line, &answer);
    match request {
        Request::Audit => copy_records(broker, &line),
        Request::Decrypt => {
            let keyring = lock(&broker.keyring);
            match keyring.decrypt(&wire::receive_frame(&line, FILE_SIZE)?) {
                Ok(plain) => {
                    broker.note(of_engine("broker.decrypt", Kind::Other, "vault"));
                    reply(Ok(None)).and_then(|()| wire::send_frame(&line, &plain))
                }
                Err(error) => reply(Err(Trouble::Failed(None, error.to_string()))),
            }
        }
        Request::Compile { digest } => {
            (broker.compile)(&digest);
            reply(Ok(None))
        }
        Request::Connect { host, port } => match network::connect(broker, &Endpoint::new(&host, port)) {
            Ok(server) => reply(Ok(None)).map(|()| wire::splice(&line, &server)),
            Err(trouble) => reply(Err(trouble)),
        },
        Request::Ssh(request) => match ssh::start(broker, &request, streams) {
            Ok((child, mark)) => {
                // Even if the job has gone, ssh must be ended and reaped.
                let _ = reply(Ok(mark));
                ssh::accompany(child, &line)
            }
            Err(trouble) => reply(Err(trouble)),
        },
    }
}

/// Reads and writes each record anew, so that the log holds nothing but records.
fn copy_records(broker: &Broker, line: &UnixStream) -> io::Result<()> {
    let (mut reader, mut text) = (BufReader::new(line), Vec::new());
    while reader.by_ref().take(RECORD_LIMIT).read_until(b'\n', &mut text)? > 0 {
        broker.note(serde_json::from_slice(&text)?);
        text.clear();
    }
    Ok(())
}
