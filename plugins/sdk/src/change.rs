//! The ways in which a task makes a change. Check mode and `changed` are decided here and in [`Plan`].
//!
//! A step counts once it is made, so a task that fails at a later step still reports `changed`.

use crate::files::{Change, Plan};
use crate::http::{self, Head, Request};
use crate::process::Command;
use crate::types::Effect;
use crate::{Failure, Result, Task, fail};

impl Task {
    /// Reports the task as changed, and unless in check mode, makes the change.
    ///
    /// If `change` fails, only what it did through the task or a [`Plan`] counts.
    pub fn change<T>(&mut self, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        let made = self.unless_check(change)?;
        self.changed = true;
        Ok(made)
    }

    /// Like [`Self::change`], for one that counts even if it fails, as it may have got half way.
    pub fn attempt<T>(&mut self, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        self.changed = true;
        self.unless_check(change)
    }

    /// For work that may turn out to change nothing. `change` does it, and in check mode `predict`
    /// takes its place. Each says whether there is a change, and so does this.
    pub fn change_or_predict(
        &mut self,
        change: impl FnOnce(&mut Self) -> Result<bool>,
        predict: impl FnOnce(&mut Self) -> Result<bool>,
    ) -> Result<bool> {
        let differs = if self.check { predict(self) } else { change(self) }?;
        self.changed |= differs;
        Ok(differs)
    }

    /// For work that goes with a change but is not counted as one, such as refreshing a cache or waiting.
    pub fn unless_check<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        if self.check { Ok(None) } else { work(self).map(Some) }
    }

    /// Takes back all that the task has changed. If `undo` fails, the task stays changed.
    pub fn undo(&mut self, undo: impl FnOnce(&mut Self) -> Result) -> Result {
        self.unless_check(undo)?;
        self.changed = false;
        Ok(())
    }

    /// Makes changes to files, as a [`Plan`] of them does.
    pub fn apply(&mut self, changes: impl IntoIterator<Item = Change>) -> Result {
        let mut plan = Plan::new(self);
        changes.into_iter().for_each(|change| plan.push(change));
        plan.apply(self).map(drop)
    }

    /// Reports the task as changed, and unless in check mode, sends the request, which must succeed.
    /// If it does not, its `status` goes in the result. It follows no redirect.
    pub fn send(&mut self, request: &Request) -> Result<Option<(Head, Vec<u8>)>> {
        self.change(|task| {
            let (head, body) = request.fetch()?;
            if !head.succeeded() {
                task.set("status", head.status);
                // The rest of the URL may hold a secret.
                let (server, _) = http::split_login(http::origin(&request.url));
                fail!("{server} answered {} with status {}", request.method, head.status);
            }
            Ok((head, body))
        })
    }

    /// Gives `command` as it is, or in check mode with `flag`, which must keep the program from changing anything.
    pub fn dry_run(&self, command: Command, flag: &str) -> Command {
        Command { effect: self.effect(), ..command }.flag(flag, self.check)
    }

    /// The effect of a program or request that is told of check mode in some other way, and heeds it.
    pub fn effect(&self) -> Effect {
        if self.check { Effect::Observes } else { Effect::Changes }
    }

    /// Fails for want of something that the change needs. In check mode it does not, as the task
    /// that makes that thing has only been checked too.
    pub fn missing(&self, failure: impl Into<Failure>) -> Result {
        if self.check { Ok(()) } else { Err(failure.into()) }
    }
}
