//! Stands between playbox and a host's sshd, to count what passes and to break the connection.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::Duration;

use crate::Fleet;

#[derive(Clone, Copy)]
pub enum Fault {
    /// Both ends see the connection close.
    Cut,
    /// The same, once the connection has worked for this much longer.
    CutLater(Duration),
    /// Neither end hears anything more.
    Silence,
}

type Trigger = Box<dyn FnOnce() -> Option<Fault> + Send>;

type Plan = Box<dyn FnMut() -> (usize, Fault) + Send>;

#[derive(Default)]
struct State {
    messages: AtomicUsize,
    /// How many more bytes the controller may send, and what happens then.
    armed: Mutex<Option<(usize, Trigger)>>,
    plan: Mutex<Option<Plan>>,
    connections: Mutex<Vec<Weak<Connection>>>,
    faults: AtomicUsize,
    is_refusing: AtomicBool,
    refusals: AtomicUsize,
}

struct Connection {
    ends: [TcpStream; 2],
    /// How many more packets may pass, either way, and what happens then.
    planned: Mutex<Option<(usize, Fault)>>,
    is_silent: AtomicBool,
}

/// A second port of `node1`. It serves until the tests end.
pub struct Proxy {
    pub port: u16,
    state: Arc<State>,
}

impl Proxy {
    pub fn start(fleet: &Fleet) -> Self {
        let target = (fleet.address(1), fleet.port());
        // Every fleet has this address, and reserves its port on 127.0.0.1. So must this, or a later one may be given it.
        let reservation = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let proxy = Self { port: reservation.local_addr().expect("an address").port(), state: Arc::default() };
        let listener = TcpListener::bind((fleet.address(1), proxy.port)).expect("the port is reserved");
        let state = proxy.state.clone();
        thread::spawn(move || {
            let _reservation = reservation;
            for near in listener.incoming().flatten() {
                let far = TcpStream::connect(&target).ok().filter(|_| !state.is_refusing.load(Ordering::SeqCst));
                let Some(far) = far else {
                    state.refusals.fetch_add(1, Ordering::SeqCst);
                    continue;
                };
                let planned = Mutex::new(state.plan.lock().expect("no plan panics").as_mut().map(|plan| plan()));
                let connection = Arc::new(Connection { ends: [near, far], planned, is_silent: AtomicBool::new(false) });
                state.connections.lock().expect("nothing panics holding it").push(Arc::downgrade(&connection));
                for from in [0, 1] {
                    let (connection, state) = (connection.clone(), state.clone());
                    thread::spawn(move || connection.forward(from, &state));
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

    /// Asks `plan`, for each new connection, after how many packets it meets which fault.
    pub fn plan(&self, plan: impl FnMut() -> (usize, Fault) + Send + 'static) {
        *self.state.plan.lock().expect("no plan panics") = Some(Box::new(plan));
    }

    /// How many of the planned faults have come about.
    pub fn faults(&self) -> usize {
        self.state.faults.load(Ordering::SeqCst)
    }

    /// Breaks the connections that are open now.
    pub fn strike(&self, fault: Fault) {
        let connections = self.state.connections.lock().expect("nothing panics holding it");
        connections.iter().filter_map(Weak::upgrade).for_each(|connection| connection.suffer(fault));
    }

    /// Says whether new connections are closed at once.
    pub fn refuse(&self, is_refusing: bool) {
        self.state.is_refusing.store(is_refusing, Ordering::SeqCst);
    }

    pub fn refusals(&self) -> usize {
        self.state.refusals.load(Ordering::SeqCst)
    }
}

impl Connection {
    /// End 0 is the controller's.
    fn forward(self: Arc<Self>, end: usize, state: &State) {
        let (mut from, mut to, mut buffer) = (&self.ends[end], &self.ends[1 - end], vec![0; 1 << 16]);
        let _ = to.set_nodelay(true);
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            if end == 0 {
                state.messages.fetch_add(1, Ordering::SeqCst);
                count_down(&state.armed, length).and_then(|trigger| trigger()).inspect(|fault| self.suffer(*fault));
            }
            if let Some(fault) = count_down(&self.planned, 1) {
                state.faults.fetch_add(1, Ordering::SeqCst);
                self.suffer(fault);
            }
            if !self.is_silent.load(Ordering::SeqCst) && to.write_all(&buffer[..length]).is_err() {
                break;
            }
        }
        let _ = to.shutdown(Shutdown::Write);
    }

    fn suffer(self: &Arc<Self>, fault: Fault) {
        match fault {
            Fault::Cut => self.ends.iter().for_each(|end| drop(end.shutdown(Shutdown::Both))),
            Fault::CutLater(delay) => {
                let connection = self.clone();
                thread::spawn(move || {
                    thread::sleep(delay);
                    connection.suffer(Fault::Cut);
                });
            }
            Fault::Silence => self.is_silent.store(true, Ordering::SeqCst),
        }
    }
}

/// Gives what was waiting, once its count has run out.
fn count_down<T>(waiting: &Mutex<Option<(usize, T)>>, by: usize) -> Option<T> {
    let due = waiting.lock().expect("nothing panics holding it").take_if(|(left, _)| {
        *left = left.saturating_sub(by);
        *left == 0
    });
    due.map(|(_, due)| due)
}
