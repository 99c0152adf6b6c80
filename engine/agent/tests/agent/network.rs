//! HTTP and TCP, against servers on loopback.

use std::io::{BufRead, BufReader, Read, Write as _};
use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::sync::{Arc, mpsc};
use std::thread::{JoinHandle, spawn};

use playbox_agent::protocol::*;
use playbox_transport::{Cancel, Failure, NoSources, Session};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::support::*;

fn get(url: String) -> Request {
    let tls = Tls { verify: true, authorities: None, client_certificate: None, client_key: None, server_name: None };
    Request {
        method: "GET".into(),
        url,
        headers: Vec::new(),
        body: None,
        tls,
        route: Route::Direct,
        timeout: 60_000,
        decompress: false,
        effect: Effect::Observes,
    }
}

fn fetch(session: &Session, request: Request) -> Result<(Head, Vec<u8>), Error> {
    session.fetch(request, &mut NoSources).unwrap()
}

fn listen() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

fn response(head: &str, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 {head}\r\nContent-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
}

/// Answers requests on one connection, and gives their text.
fn converse(stream: impl Read + std::io::Write, responses: Vec<Vec<u8>>) -> std::io::Result<Vec<String>> {
    let mut stream = BufReader::new(stream);
    let exchange = |response: Vec<u8>| {
        let mut text = String::new();
        while stream.read_line(&mut text)? > 2 {}
        let length = text.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        stream.by_ref().take(length.unwrap_or(0)).read_to_string(&mut text)?;
        stream.get_mut().write_all(&response).map(|()| text)
    };
    responses.into_iter().map(exchange).collect()
}

/// A server that takes a single connection.
fn serve(responses: Vec<Vec<u8>>) -> (u16, JoinHandle<Vec<String>>) {
    let (listener, port) = listen();
    (port, spawn(move || converse(listener.accept().unwrap().0, responses).unwrap()))
}

#[test]
fn a_tasks_requests_share_a_connection_and_see_responses_as_they_are() {
    both(|bench| {
        bench.sh("printf payload >body; printf text | gzip >zipped");
        let zipped = std::fs::read(bench.root.join("zipped")).unwrap();
        let gzip = response("200 OK\r\nContent-Encoding: gzip", &zipped);
        let (port, server) = serve(vec![
            response("302 Found\r\nLocation: /elsewhere", b"moved"),
            gzip.clone(),
            gzip,
            response("500 Broken", b""),
        ]);
        let (session, request) = (bench.open(), get(format!("http://localhost:{port}/path?query")));
        let (head, body) = fetch(&session, request.clone()).unwrap();
        assert_eq!(
            (head.status, &head.headers[0], body),
            (302, &("location".into(), "/elsewhere".into()), b"moved".into())
        );
        assert_eq!(fetch(&session, request.clone()).unwrap().1, zipped);
        assert_eq!(fetch(&session, Request { decompress: true, ..request.clone() }).unwrap().1, b"text");
        let upload = Request { method: "DELETE".into(), body: Some(Content::File("body".into())), ..request.clone() };
        assert_eq!(fetch(&session, upload).unwrap().0.status, 500);
        let last = server.join().unwrap().pop().unwrap();
        assert!(last.starts_with("DELETE /path?query HTTP/1.1") && last.ends_with("\r\n\r\npayload"), "{last}");
        let forged = Request { headers: vec![("a".into(), "b\r\nc: d".into())], ..request };
        assert_eq!(fetch(&session, forged).unwrap_err().kind, ErrorKind::Invalid);
    });
}

#[test]
fn a_stream_can_be_read_after_a_timeout_and_then_saved() {
    both(|bench| {
        let ((listener, port), (proceed, proceeding)) = (listen(), mpsc::channel());
        spawn(move || {
            let (stream, _) = listener.accept().unwrap();
            converse(&stream, vec![b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\none\r\n".into()])
                .unwrap();
            proceeding.recv().unwrap();
            (&stream).write_all(b"3\r\ntwo\r\n0\r\n\r\n").unwrap();
        });
        let session = bench.open();
        let (_, response) =
            session.response_open(get(format!("http://127.0.0.1:{port}/")), &mut NoSources).unwrap().unwrap();
        assert_eq!(session.response_read(response, 60_000).unwrap().unwrap(), b"one");
        assert_eq!(session.response_read(response, 1).unwrap().unwrap_err().kind, ErrorKind::TimedOut);
        proceed.send(()).unwrap();
        let saved = session.response_save(response, 60_000).unwrap().unwrap();
        assert_eq!(inspect(&session, content_of(&saved)).unwrap().unwrap().content.unwrap(), b"two");
    });
}

#[test]
fn failures_are_told_apart_and_show_no_credentials() {
    both(|bench| {
        let (port, _server) = serve(vec![b"HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\ncut".into()]);
        let error =
            fetch(&bench.open(), get(format!("http://user:secret@127.0.0.1:{port}/?token=secret"))).unwrap_err();
        assert!(error.kind == ErrorKind::ConnectionFailed && !error.message.contains("secret"), "{error:?}");
        let (listener, port) = listen();
        let request = get(format!("http://127.0.0.1:{port}/"));
        let cancel = Cancel::new();
        let session = bench.machine.session(SessionSettings::default(), cancel.clone());
        let server = spawn(move || (listener.accept().inspect(|_| cancel.cancel()), listener));
        assert_eq!(session.fetch(request.clone(), &mut NoSources), Err(Failure::Cancelled));
        let _held = server.join().unwrap();
        assert_eq!(fetch(&bench.open(), Request { timeout: 20, ..request }).unwrap_err().kind, ErrorKind::TimedOut);
    });
}

#[test]
fn requests_go_by_proxies_and_unix_sockets() {
    both(|bench| {
        let ((proxy, proxied), (port, direct)) =
            (serve(vec![response("200 OK", b"proxy")]), serve(vec![response("200 OK", b"direct")]));
        let environment = vec![
            ("http_proxy".into(), format!("http://127.0.0.1:{proxy}")),
            ("no_proxy".into(), "example.org, 127.0.0.0/8".into()),
        ];
        let session = bench.session(SessionSettings { environment, ..SessionSettings::default() });
        let by_environment = |host: &str| {
            fetch(&session, Request { route: Route::Environment, ..get(format!("http://{host}:{port}/")) }).unwrap().1
        };
        assert_eq!([by_environment("localhost"), by_environment("127.0.0.1")], [&b"proxy"[..], b"direct"]);
        assert!(proxied.join().unwrap()[0].starts_with(&format!("GET http://localhost:{port}/ ")));
        direct.join().unwrap();

        let listener = UnixListener::bind(bench.root.join("socket")).unwrap();
        spawn(move || converse(listener.accept().unwrap().0, vec![response("200 OK", b"socket")]));
        let request = Request { route: Route::UnixSocket("socket".into()), ..get("http://localhost/".into()) };
        assert!(matches!(session.fetch(request.clone(), &mut NoSources), Err(Failure::Denied(_))));
        assert_eq!(fetch(&bench.open(), request).unwrap().1, b"socket");
    });
}

#[test]
fn certificates_and_names_are_checked() {
    both(|bench| {
        for name in ["server", "stranger"] {
            bench.sh(&format!("openssl req -x509 -newkey ed25519 -nodes -subj /CN={name} -addext subjectAltName=DNS:localhost -keyout {name}.key -out {name}.pem"));
        }
        let chain = vec![CertificateDer::from_pem_file(bench.root.join("server.pem")).unwrap()];
        let key = PrivateKeyDer::from_pem_file(bench.root.join("server.key")).unwrap();
        let configuration = Arc::new(
            rustls::ServerConfig::builder_with_provider(playbox_agent::crypto_provider())
                .with_safe_default_protocol_versions()
                .unwrap()
                .with_no_client_auth()
                .with_single_cert(chain, key)
                .unwrap(),
        );
        let succeeds = |session: &Session, tls: Tls| {
            let ((listener, port), connection) =
                (listen(), rustls::ServerConnection::new(configuration.clone()).unwrap());
            spawn(move || {
                converse(
                    rustls::StreamOwned::new(connection, listener.accept().unwrap().0),
                    vec![response("200 OK", b"")],
                )
            });
            fetch(session, Request { tls, ..get(format!("https://127.0.0.1:{port}/")) }).is_ok()
        };
        let trusting = |name: &str| Tls {
            authorities: std::fs::read(bench.root.join(name)).ok(),
            server_name: Some("localhost".into()),
            ..get(String::new()).tls
        };
        assert!(succeeds(&bench.open(), trusting("server.pem")));
        assert!(!succeeds(&bench.open(), Tls { server_name: None, ..trusting("server.pem") }));
        assert!(!succeeds(&bench.open(), trusting("stranger.pem")));
        assert!(succeeds(&bench.open(), Tls { verify: false, ..trusting("stranger.pem") }));
        let machines = Tls { authorities: None, ..trusting("server.pem") };
        assert!(!succeeds(&bench.open(), machines.clone()));
        let environment = vec![("SSL_CERT_FILE".into(), "server.pem".into())];
        assert!(succeeds(&bench.session(SessionSettings { environment, ..SessionSettings::default() }), machines));
    });
}

#[test]
fn sockets_send_and_receive() {
    both(|bench| {
        let ((port, _server), session) = (serve(vec![b"pong".into()]), bench.open());
        let destination = Destination::Tcp { host: "127.0.0.1".into(), address: None, port };
        let (socket, _) = session.socket_connect(destination, Some(60_000)).unwrap().unwrap();
        let receive = |timeout| session.socket_receive(socket, timeout).unwrap();
        assert_eq!(receive(1).unwrap_err().kind, ErrorKind::TimedOut);
        session.socket_send(socket, b"ping\r\n\r\n".into()).unwrap().unwrap();
        assert_eq!([receive(60_000).unwrap(), receive(60_000).unwrap()], [&b"pong"[..], b""]);
    });
}
