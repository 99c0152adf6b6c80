//! An HTTP proxy inside the job, by which its programs reach what the broker allows. It decides nothing itself.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use playbox_agent::Dialer as _;

use super::Dialer;
use crate::address::Endpoint;
use crate::wire::{self, PROXY};

const HEAD_LIMIT: u64 = 64 << 10;

pub fn start() -> io::Result<()> {
    let listener = TcpListener::bind(PROXY)?;
    let accept = move || {
        for client in listener.incoming().flatten() {
            // At the limit of processes, the program sees its connection closed.
            let _ = thread::Builder::new().spawn(move || serve(&client));
        }
    };
    thread::Builder::new().name("proxy".into()).spawn(accept).map(drop)
}

fn serve(mut client: &TcpStream) -> io::Result<()> {
    let mut reader = BufReader::new(client.take(HEAD_LIMIT));
    let head: Vec<String> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let dialled = interpret(&head)
        .ok_or_else(|| io::Error::other("this is not a request for a proxy"))
        .and_then(|(endpoint, forwarded)| Ok((Dialer.dial(&endpoint.host, endpoint.port, &|_| Ok(()))?, forwarded)));
    let (mut line, forwarded) = match dialled {
        Ok(dialled) => dialled,
        Err(error) => {
            let status =
                if error.kind() == io::ErrorKind::PermissionDenied { "403 Forbidden" } else { "502 Bad Gateway" };
            return write!(client, "HTTP/1.1 {status}\r\nConnection: close\r\n\r\n{error}\n");
        }
    };
    match forwarded {
        Some(head) => line.write_all(head.as_bytes())?,
        None => client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?,
    }
    line.write_all(reader.buffer())?;
    wire::splice(&line, client);
    Ok(())
}

/// Where a request goes and, unless it asks for a tunnel, its head as the server should see it.
fn interpret(head: &[String]) -> Option<(Endpoint, Option<String>)> {
    let (start, fields) = head.split_first()?;
    let [method, target, version] = start.split(' ').collect::<Vec<_>>()[..] else { return None };
    if method == "CONNECT" {
        return Some((Endpoint::from_url(&format!("http://{target}"))?, None));
    }
    let rest = target.strip_prefix("http://")?;
    let path = rest.find('/').map_or("/", |at| &rest[at..]);
    let is_for_us =
        |field: &str| ["connection:", "proxy-"].iter().any(|name| field.to_ascii_lowercase().starts_with(name));
    let fields: String = fields.iter().filter(|field| !is_for_us(field)).flat_map(|field| [field, "\r\n"]).collect();
    // The next request on a kept connection could be for another server.
    Some((Endpoint::from_url(target)?, Some(format!("{method} {path} {version}\r\n{fields}Connection: close\r\n\r\n"))))
}
