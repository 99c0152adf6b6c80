//! Keeping idle agents out of the way. An account that has a process cannot be changed or removed, and under Ansible
//! it has none between tasks.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use playbox_agent::lock;
use playbox_agent::protocol::Info;

use crate::Cancel;
use crate::link::Link;
use crate::machine::login::Login;
use crate::slot::Slot;

/// How long an agent is kept for its user's next task. Others than this run may want the account.
const IDLE: Duration = Duration::from_secs(1);

/// The agents of users other than root, and those that have been replaced and are yet to end.
#[derive(Default)]
pub(crate) struct Guests {
    present: Mutex<Vec<Arc<Guest>>>,
    is_watched: AtomicBool,
}

struct Guest {
    agent: Weak<Info>,
    machine: String,
    uid: u32,
    /// Held while it leaves, for anyone else who needs it gone.
    seat: Mutex<Seat>,
}

pub(crate) enum Seat {
    Become(Arc<Slot>),
    /// One that Ansible would not have kept.
    Login(Weak<Login>),
}

impl Guest {
    fn leave_if_idle(&self, since: Duration, link: Option<&Arc<Link>>, cancel: &Cancel) {
        match &*lock(&self.seat) {
            Seat::Become(slot) => match slot.take_idle(&self.agent, since) {
                Some(agent) if agent.route != 0 && link.is_some_and(|link| Arc::ptr_eq(link, &agent.link)) => {
                    agent.dismiss_in_passing(cancel);
                }
                agent => agent.iter().for_each(|agent| agent.dismiss(cancel)),
            },
            // Only the pool holds one that no task is using.
            Seat::Login(login) if since.is_zero() && login.strong_count() <= 1 => {
                login.upgrade().iter().for_each(|login| login.log_out());
            }
            Seat::Login(_) => {}
        }
    }
}

impl Guests {
    pub fn admit(self: &Arc<Self>, agent: &Arc<Info>, seat: Seat) {
        let (machine, seat) = (agent.machine.clone(), Mutex::new(seat));
        lock(&self.present).push(Arc::new(Guest { agent: Arc::downgrade(agent), machine, uid: agent.uid, seat }));
        if !self.is_watched.swap(true, Ordering::SeqCst) {
            let guests = Arc::downgrade(self);
            let _ = std::thread::Builder::new().spawn(move || {
                while let Some(idle) = guests.upgrade().map(|guests| guests.select(|_| true)) {
                    send_away(&idle, IDLE, None, &Cancel::new());
                    drop(idle);
                    std::thread::sleep(IDLE / 4);
                }
            });
        }
    }

    fn select(&self, wanted: impl Fn(&Guest) -> bool) -> Vec<Arc<Guest>> {
        let mut present = lock(&self.present);
        present.retain(|guest| guest.agent.strong_count() > 0 || guest.seat.try_lock().is_err());
        present.iter().filter(|guest| wanted(guest)).cloned().collect()
    }

    /// Before `agent` runs a program that may change anything, ends the idle agents of other users on its machine.
    /// A program on the controller may reach any machine.
    pub fn make_way(&self, agent: &Info, link: Option<&Arc<Link>>, is_controller: bool, cancel: &Cancel) {
        let in_the_way = |guest: &Guest| match guest.machine == agent.machine {
            true => guest.uid != agent.uid,
            false => is_controller && guest.seat.try_lock().map_or(true, |seat| matches!(*seat, Seat::Become(_))),
        };
        send_away(&self.select(in_the_way), Duration::ZERO, link, cancel);
    }
}

/// All at once, since each takes a round trip, unless it is behind `link`, which the next call will take.
fn send_away(guests: &[Arc<Guest>], since: Duration, link: Option<&Arc<Link>>, cancel: &Cancel) {
    let is_due = |guest: &&Arc<Guest>| match guest.seat.try_lock().as_deref() {
        Ok(Seat::Become(slot)) => slot.is_idle(&guest.agent, since),
        Ok(Seat::Login(_)) | Err(_) => since.is_zero(),
    };
    std::thread::scope(|scope| {
        for guest in guests.iter().filter(is_due) {
            let leave = move || guest.leave_if_idle(since, link, cancel);
            if std::thread::Builder::new().spawn_scoped(scope, leave).is_err() {
                leave();
            }
        }
    });
}
