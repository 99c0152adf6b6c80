//! Answers the job. Whatever it sends may have been made up by a playbook that got the better of the engine.

use std::io;
use std::net::TcpStream;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::sync::{Arc, mpsc};

use playbox_agent::lock;
use playbox_value::limits::FILE_SIZE;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader, copy_bidirectional};
use tokio::runtime::{Builder, Runtime};

use super::{Broker, network, ssh};
use crate::address::Endpoint;
use crate::audit::{Asker, Kind, Record};
use crate::wire::{self, Answer, Request, Trouble};

/// Each may be an ssh.
const MOST_OPEN: usize = 2048;
/// Far more than is needed, unless the job has handed over both ends of a socket to keep the broker waiting.
const WINDING_UP: std::time::Duration = std::time::Duration::from_secs(60);
const RECORD_LIMIT: u64 = 1 << 20;

/// What is left of a request once it has been decided, which is only waiting.
enum Rest {
    Nothing,
    Audit,
    Relay(TcpStream),
    Login(Box<Command>, Option<String>),
}

/// Its one worker relays every connection, and is the parent of every ssh. Deciding a request takes a thread for a moment.
pub(super) fn runtime() -> io::Result<Runtime> {
    Builder::new_multi_thread().worker_threads(1).max_blocking_threads(MOST_OPEN).enable_io().build()
}

/// Returns when the job has ended, every ssh has too, and the audit log is whole.
pub(super) fn serve(broker: &Arc<Broker>, runtime: Runtime) {
    let (unfinished, finished) = mpsc::channel::<()>();
    while let Some(descriptors) = wire::receive_descriptors(&broker.lifeline) {
        // The job sees a request that fails here as a closed socket.
        if runtime.metrics().num_alive_tasks() < MOST_OPEN {
            runtime.spawn(answer(broker.clone(), descriptors, unfinished.clone()));
        }
    }
    drop(unfinished);
    let _ = finished.recv_timeout(WINDING_UP);
    runtime.shutdown_background();
}

/// The broker's end waits for as long as `unfinished` is held.
async fn answer(broker: Arc<Broker>, mut descriptors: Vec<OwnedFd>, unfinished: mpsc::Sender<()>) -> io::Result<()> {
    let streams = descriptors.split_off(descriptors.len().min(1));
    let line = UnixStream::from(descriptors.pop().ok_or(io::ErrorKind::InvalidInput)?);
    let decider = broker.clone();
    let decide = move || {
        let (request, asker): (Request, Asker) = wire::receive(&line)?;
        let unfinished = matches!(request, Request::Audit | Request::Ssh(_)).then_some(unfinished);
        decide(&decider, &line, request, &asker, streams).map(|rest| (line, rest, unfinished))
    };
    let (line, rest, _unfinished) = tokio::task::spawn_blocking(decide).await??;
    match rest {
        Rest::Nothing => Ok(()),
        Rest::Audit => copy_records(&broker, wire::awaited(line)?).await,
        Rest::Relay(server) => {
            server.set_nonblocking(true)?;
            let mut server = tokio::net::TcpStream::from_std(server)?;
            copy_bidirectional(&mut wire::awaited(line)?, &mut server).await.map(drop)
        }
        Rest::Login(command, mark) => {
            // A job that has filled the socket must not hold up the others' worker.
            line.set_nonblocking(true)?;
            match ssh::spawn_dependent(*command) {
                Ok(child) => {
                    // Even if the job has gone, ssh must be ended and reaped.
                    let _ = wire::send(&line, &Answer::Ok(mark));
                    ssh::accompany(child, line).await
                }
                Err(error) => wire::send(&line, &Answer::Err(error.into())),
            }
        }
    }
}

fn decide(
    broker: &Broker,
    line: &UnixStream,
    request: Request,
    asker: &Asker,
    streams: Vec<OwnedFd>,
) -> io::Result<Rest> {
    let reply = |answer: Answer| wire::send(line, &answer).map(|()| Rest::Nothing);
    match request {
        Request::Audit => Ok(Rest::Audit),
        Request::Decrypt => {
            let keyring = lock(&broker.keyring);
            match keyring.decrypt(&wire::receive_frame(line, FILE_SIZE)?) {
                Ok(plain) => {
                    broker.note(Record::on_runner("broker.decrypt", Kind::Other, "vault").asked_by(asker));
                    reply(Ok(None))?;
                    wire::send_frame(line, &plain).map(|()| Rest::Nothing)
                }
                Err(error) => reply(Err(Trouble::Failed(None, error.to_string()))),
            }
        }
        Request::Compile { digest } => {
            (broker.compile)(&digest);
            reply(Ok(None))
        }
        Request::Connect { host, port } => match network::connect(broker, &Endpoint::new(&host, port), asker) {
            Ok(server) => reply(Ok(None)).map(|_| Rest::Relay(server)),
            Err(trouble) => reply(Err(trouble)),
        },
        Request::LookUp { host, port } => reply(network::look_up(broker, &Endpoint::new(&host, port), asker)),
        Request::Ssh(request) => match ssh::command(broker, &request, asker, streams) {
            Ok((command, mark)) => Ok(Rest::Login(command.into(), mark)),
            Err(trouble) => reply(Err(trouble)),
        },
    }
}

/// Reads and writes each record anew, so that the log holds nothing but records.
async fn copy_records(broker: &Broker, line: tokio::net::UnixStream) -> io::Result<()> {
    let (mut reader, mut text) = (BufReader::new(line), Vec::new());
    while (&mut reader).take(RECORD_LIMIT).read_until(b'\n', &mut text).await? > 0 {
        broker.note(serde_json::from_slice(&text)?);
        text.clear();
    }
    Ok(())
}
