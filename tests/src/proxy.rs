//! Stands between playbox and a host's sshd, to count what passes and to break the connection.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use crate::Fleet;

#[derive(Clone, Copy)]
pub enum Fault {
    /// Both ends see the connection close.
    Cut,
    /// Neither end hears anything more.
    Silence,
}

type Trigger = Box<dyn FnOnce() -> Option<Fault> + Send>;

#[derive(Default)]
struct State {
    messages: AtomicUsize,
    /// How many more bytes the controller may send, and what happens then.
    armed: Mutex<Option<(usize, Trigger)>>,
}

/// A second port of `node1`. It serves until the tests end.
pub struct Proxy {
    pub port: u16,
    state: Arc<State>,
}

impl Proxy {
    pub fn start(fleet: &Fleet) -> Self {
        let target = (fleet.address(1), fleet.port());
        let listener = TcpListener::bind((fleet.address(1), 0)).expect("a free port");
        let proxy = Self { port: listener.local_addr().expect("an address").port(), state: Arc::default() };
        let state = proxy.state.clone();
        thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let (near, far) = (Arc::new(near), Arc::new(TcpStream::connect(&target).expect("the host is up")));
                let fault = Arc::new(Mutex::new(None));
                for (from, to, state) in [(near.clone(), far.clone(), state.clone()), (far, near, Arc::default())] {
                    let fault = fault.clone();
                    thread::spawn(move || forward(&from, &to, &state, &fault));
                }
            }
        });
        proxy
    }

    /// How often the controller has sent something since the last call.
    pub fn take_messages(&self) -> usize {
        self.state.messages.swap(0, Ordering::SeqCst)
    }

    /// Calls `trigger` once the controller has sent `bytes` more, holding its data back meanwhile.
    pub fn after(&self, bytes: usize, trigger: impl FnOnce() -> Option<Fault> + Send + 'static) {
        *self.state.armed.lock().expect("no trigger panics") = Some((bytes, Box::new(trigger)));
    }
}

fn forward(mut from: &TcpStream, mut to: &TcpStream, state: &State, fault: &Mutex<Option<Fault>>) {
    let mut buffer = vec![0; 1 << 16];
    let _ = to.set_nodelay(true);
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        state.messages.fetch_add(1, Ordering::SeqCst);
        let due = state.armed.lock().expect("no trigger panics").take_if(|(left, _)| {
            *left = left.saturating_sub(length);
            *left == 0
        });
        let struck = due.and_then(|(_, trigger)| trigger());
        let mut fault = fault.lock().expect("nothing panics holding it");
        *fault = fault.or(struck);
        match *fault {
            None => {
                drop(fault);
                if to.write_all(&buffer[..length]).is_err() {
                    break;
                }
            }
            Some(Fault::Silence) => {}
            Some(Fault::Cut) => drop((from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both))),
        }
    }
    let _ = to.shutdown(Shutdown::Write);
}
