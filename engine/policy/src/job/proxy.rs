//! An HTTP proxy inside the job, by which its programs reach what the broker allows. It decides nothing itself.

use std::io;
use std::thread;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};

use super::Dialer;
use crate::address::Endpoint;
use crate::wire::{self, PROXY};

const HEAD_LIMIT: u64 = 64 << 10;

pub fn start(dialer: Dialer) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let listener = runtime.block_on(TcpListener::bind(PROXY))?;
    let accept = async move {
        loop {
            if let Ok((client, _)) = listener.accept().await {
                tokio::spawn(serve(client, dialer.clone()));
            }
        }
    };
    thread::Builder::new().name("proxy".into()).spawn(move || runtime.block_on(accept)).map(drop)
}

async fn serve(client: TcpStream, dialer: Dialer) -> io::Result<()> {
    let (mut client, mut head) = (BufReader::new(client), Vec::new());
    let mut lines = (&mut client).take(HEAD_LIMIT).lines();
    while let Some(line) = lines.next_line().await.ok().flatten().filter(|line| !line.is_empty()) {
        head.push(line);
    }
    let dial = async {
        let (endpoint, forwarded) = interpret(&head).ok_or(io::Error::other("this is not a request for a proxy"))?;
        let mut line = wire::awaited(dialer.request(&endpoint.host, endpoint.port)?)?;
        // The answer is short, and whole once it has begun.
        line.readable().await?;
        let answered = line.into_std()?;
        answered.set_nonblocking(false)?;
        line = wire::awaited(Dialer::answer(answered)?)?;
        io::Result::Ok((line, forwarded))
    };
    let (mut line, forwarded) = match dial.await {
        Ok(dialled) => dialled,
        Err(error) => {
            let status =
                if error.kind() == io::ErrorKind::PermissionDenied { "403 Forbidden" } else { "502 Bad Gateway" };
            return client
                .write_all(format!("HTTP/1.1 {status}\r\nConnection: close\r\n\r\n{error}\n").as_bytes())
                .await;
        }
    };
    match forwarded {
        Some(head) => line.write_all(head.as_bytes()).await?,
        None => client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?,
    }
    copy_bidirectional(&mut client, &mut line).await.map(drop)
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
