//! The user's say over what sandboxed Python asks for beyond its grant: `--learn`, a question, or the line to add.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use playbox_packages::{LockFile, Outside};
use playbox_python::Bridge;
use playbox_sandbox::manifest::Needs;
use playbox_sandbox::{Entry, Grantor, LOCK_FILE, Module, Petition, merge};
use playbox_value::{Diagnostic, Result};

use crate::surroundings::Frontend;

/// How a denial is met.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Manner {
    Learn,
    /// If anyone is there.
    Ask,
    /// Under a policy.
    Refuse,
}

#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Once,
    Record,
    Refuse,
}

/// A module, its task unless the answer holds for all, an entry, and where a link leads.
type Question = (String, Option<String>, Entry, Option<String>);

pub(crate) struct PythonGrants {
    manner: Manner,
    /// Those whose locks count, with the current one first.
    folders: Vec<PathBuf>,
    outside: Outside,
    frontend: Arc<dyn Frontend>,
    bridge: Weak<Bridge>,
    /// Held while a question is open, so that hosts ask one at a time, and the same thing once.
    answers: Mutex<HashMap<Question, Answer>>,
    recorded: Mutex<BTreeMap<String, Needs>>,
    words: Mutex<HashMap<String, HashSet<String>>>,
}

impl PythonGrants {
    pub fn new(
        manner: Manner,
        folders: Vec<PathBuf>,
        outside: Outside,
        frontend: Arc<dyn Frontend>,
        bridge: Weak<Bridge>,
    ) -> Self {
        let (answers, recorded, words) = Default::default();
        Self { manner, folders, outside, frontend, bridge, answers, recorded, words }
    }

    /// The folder of the lock that has an entry for `name`, or else of the first that there is.
    fn folder_for(&self, name: &str) -> &PathBuf {
        let has_entry =
            |folder: &&PathBuf| LockFile::open(&self.outside, folder).is_ok_and(|it| it.lock.grants.contains_key(name));
        let has_lock = |folder: &&PathBuf| self.outside.controller.is_file(&folder.join(LOCK_FILE));
        let folders = || self.folders.iter();
        folders().find(has_entry).or_else(|| folders().find(has_lock)).unwrap_or(&self.folders[0])
    }

    fn has_changed(&self, module: &Module) -> bool {
        let file = LockFile::open(&self.outside, self.folder_for(module.name())).ok();
        let digest = file.and_then(|mut file| file.lock.grants.remove(module.name())?.digest);
        digest.is_some_and(|digest| digest != module.locked_digest())
    }

    fn ask(&self, petition: &Petition, has_changed: bool) -> Answer {
        let Petition { module, attempt, entry, context, .. } = petition;
        let place = context.activity().map(|it| format!(", in \"{}\" on {}", it.task, it.host)).unwrap_or_default();
        let mut question = format!("`{}` asks to {attempt}{place}.\n", module.name());
        if has_changed {
            question += "Its code has changed since its grant was recorded.\n";
        }
        if entry.list == "run" {
            question += "A program runs outside the sandbox.\n";
        }
        if entry.allows_any_command() {
            question += "Recording it allows any command.\n";
        }
        question += &match petition.is_unrecordable {
            true => "Allow it [o]nce, or [N]ot? ".to_owned(),
            false => format!("Allow it [o]nce, [r]ecord `{entry}` in {LOCK_FILE}, or [N]ot? "),
        };
        loop {
            let Ok(Some(line)) = self.frontend.ask(&question, true) else { return Answer::Refuse };
            match line.trim().to_lowercase().as_str() {
                "o" | "once" => return Answer::Once,
                "r" | "record" if !petition.is_unrecordable => return Answer::Record,
                "" | "n" | "no" | "not" | "refuse" => return Answer::Refuse,
                _ => {}
            }
        }
    }

    fn record(&self, Petition { module, entry, context, .. }: &Petition) -> Result<()> {
        let (name, needs) = (module.name(), entry.to_needs().unwrap_or_default());
        let folder = self.folder_for(name);
        let path = folder.join(LOCK_FILE);
        // Another run may be learning too.
        let _turn = self.outside.controller.lock_for_writing(&path);
        let mut file = LockFile::open(&self.outside, folder)?;
        let grant = file.lock.grants.entry(name.to_owned()).or_default();
        grant.digest = Some(module.locked_digest());
        grant.add(&needs);
        file.save()?;
        merge(lock(&self.recorded).entry(name.to_owned()).or_default(), &needs);
        let reach = if entry.allows_any_command() { ", which allows any command" } else { "" };
        context.warn(Diagnostic::warning(format!("`{name}` now has `{entry}` in {}{reach}", path.display())));
        Ok(())
    }

    fn advice(&self, Petition { module, entry, is_unrecordable, .. }: &Petition, has_changed: bool) -> String {
        let line = format!("add `{}: {{{entry}}}` under `grants` in {LOCK_FILE}", module.name());
        match self.manner {
            _ if *is_unrecordable => format!("To allow it, {line}, with its folder or an argument for what is masked"),
            _ if has_changed => format!(
                "Its code has changed since its grant was recorded. If you trust the new code, {line}, \
                 or delete its `digest` there and run with `--learn`"
            ),
            Manner::Refuse => format!("To allow it, {line}. The policy's ceiling must allow that too"),
            Manner::Learn | Manner::Ask => format!("To allow it, {line}, or run with `--learn`"),
        }
    }
}

impl Grantor for PythonGrants {
    fn recorded(&self, name: &str) -> Option<Needs> {
        lock(&self.recorded).get(name).cloned()
    }

    fn is_in_code(&self, module: &Module, word: &str) -> bool {
        let read = || self.bridge.upgrade().map(|bridge| bridge.words_of(module)).unwrap_or_default();
        lock(&self.words).entry(module.name().to_owned()).or_insert_with(read).contains(word)
    }

    fn decide(&self, petition: &Petition) -> Result<(), String> {
        let Petition { module, attempt, entry, context, .. } = *petition;
        let is_particular = petition.is_detour || petition.is_unrecordable;
        let question =
            |task| (module.name().to_owned(), task, entry.clone(), is_particular.then(|| attempt.to_owned()));
        let in_task = question(Some(context.activity().map(|activity| activity.task.clone()).unwrap_or_default()));
        let mut answers = lock(&self.answers);
        let known = answers.get(&question(None)).or(answers.get(&in_task)).copied();
        if known.is_some_and(|answer| answer != Answer::Refuse) {
            return Ok(());
        }
        let has_changed = self.has_changed(module);
        let answer = known.unwrap_or_else(|| match self.manner {
            Manner::Refuse => Answer::Refuse,
            Manner::Learn if !has_changed && petition.is_unrecordable => {
                let message =
                    format!("`{}` may {attempt} in this run only, as {LOCK_FILE} cannot hold `{entry}`", module.name());
                context.warn(Diagnostic::warning(message));
                Answer::Once
            }
            Manner::Learn if !has_changed => Answer::Record,
            Manner::Learn | Manner::Ask => self.ask(petition, has_changed),
        });
        if answer == Answer::Record {
            self.record(petition).map_err(|error| format!("The grant could not be recorded: {}", error.message))?;
        }
        answers.insert(if answer == Answer::Record { question(None) } else { in_task }, answer);
        if answer == Answer::Refuse { Err(self.advice(petition, has_changed)) } else { Ok(()) }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
