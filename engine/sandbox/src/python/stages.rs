//! The images that stages have left, and which of them a task may start from.
//!
//! Libraries ask about the machine as they are imported. So an image comes with the calls that went into it, and
//! serves only a task that gets the same answers from its own gate: one that would have made the same image.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::calls::is_observation;
use super::image::Image;
use super::{Answers, Message};
use crate::Stop;

/// A stage that differs among more hosts than this is done anew for the rest.
const MOST_VARIANTS: usize = 8;

/// A stage that asks more than this is cheaper to do anew.
const MOST_CALLS: usize = 2000;

pub(super) struct Node {
    pub image: Image,
    calls: Vec<Call>,
    /// What images on the disk are found by, if those that follow it may go there.
    pub identity: Option<String>,
    /// By the stage's request.
    next: Mutex<HashMap<String, Arc<Stage>>>,
}

#[derive(Default)]
pub(super) struct Stage {
    variants: RwLock<Vec<Arc<Node>>>,
    /// Held while an image is made, so that hosts that come at once make only one.
    making: Mutex<()>,
    /// It did more than observe, or left something to chance.
    is_spoiled: AtomicBool,
    /// Looking on the disk.
    pub loading: OnceLock<()>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Call {
    pub name: String,
    pub request: Message,
    pub answer: Message,
}

pub(super) enum Found<'a> {
    Image(Arc<Node>),
    /// The stage must be done. With the right to make an image, if one is wanted.
    Nothing(Option<MutexGuard<'a, ()>>),
}

impl Node {
    pub fn new(image: Image, calls: Vec<Call>, identity: Option<String>) -> Self {
        Self { image, calls, identity, next: Mutex::default() }
    }

    pub fn stage(&self, request: &str) -> Arc<Stage> {
        let key = request.to_owned();
        self.next.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone()
    }
}

impl Stage {
    pub fn find(&self, outside: &mut dyn Answers) -> Result<Found<'_>, Stop> {
        let (mut asked, mut tried, mut right) = (Vec::new(), 0, None);
        loop {
            let next = self.variants.read().unwrap_or_else(PoisonError::into_inner).get(tried).cloned();
            match next {
                Some(node) if replay(&node.calls, &mut asked, outside)? => return Ok(Found::Image(node)),
                Some(_) => tried += 1,
                None if tried >= MOST_VARIANTS || self.is_spoiled.load(Relaxed) => return Ok(Found::Nothing(None)),
                None if right.is_some() => return Ok(Found::Nothing(right)),
                None => {
                    let guard = self.making.lock().unwrap_or_else(PoisonError::into_inner);
                    // If another has made one meanwhile, those who waited all try that at once.
                    let count = self.variants.read().unwrap_or_else(PoisonError::into_inner).len();
                    right = (count == tried).then_some(guard);
                }
            }
        }
    }

    pub fn add(&self, node: Node) -> Arc<Node> {
        let node = Arc::new(node);
        self.variants.write().unwrap_or_else(PoisonError::into_inner).push(node.clone());
        node
    }
}

/// Makes the calls in order, up to the first that is answered differently. None is made twice.
fn replay(calls: &[Call], asked: &mut Vec<Call>, outside: &mut dyn Answers) -> Result<bool, Stop> {
    for (index, Call { name, request, answer }) in calls.iter().enumerate() {
        if asked.get(index).is_none_or(|known| known.name != *name || known.request != *request) {
            asked.truncate(index);
            asked.push(Call { name: name.clone(), request: request.clone(), answer: outside.answer(name, request)? });
        }
        if asked[index].answer != *answer {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Stands between a stage and its task's gate.
pub(super) struct Recorder<'a> {
    stage: &'a Stage,
    right: Option<MutexGuard<'a, ()>>,
    outside: &'a mut dyn Answers,
    pub calls: Vec<Call>,
}

impl<'a> Recorder<'a> {
    pub fn new(stage: &'a Stage, right: Option<MutexGuard<'a, ()>>, outside: &'a mut dyn Answers) -> Self {
        Self { stage, right, outside, calls: Vec::new() }
    }

    pub fn may_keep(&self) -> bool {
        self.right.is_some()
    }
}

impl Answers for Recorder<'_> {
    fn answer(&mut self, call: &str, request: &Message) -> Result<Message, Stop> {
        if !is_observation(call) || self.calls.len() >= MOST_CALLS {
            self.vary();
        }
        let answer = self.outside.answer(call, request)?;
        let is_known = |known: &Call| known.name == call && known.request == *request && known.answer == answer;
        if self.may_keep() && !self.calls.iter().any(is_known) {
            self.calls.push(Call { name: call.to_owned(), request: request.clone(), answer: answer.clone() });
        }
        Ok(answer)
    }

    fn check_cancelled(&self) -> Result<(), Stop> {
        self.outside.check_cancelled()
    }

    /// Also lets other hosts go on, since what comes next may take long.
    fn vary(&mut self) {
        self.stage.is_spoiled.store(true, Relaxed);
        self.right = None;
    }

    fn sleep(&mut self, duration: Duration) -> Result<(), Stop> {
        self.vary();
        self.outside.sleep(duration)
    }
}
