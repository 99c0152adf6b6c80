//! `openssh_keypair`.

use playbox_sdk::files::{self, Attributes, Change, Content, Entry, Mode, Plan, Reader, Wanted, Write, Writing};
use playbox_sdk::process::{self, Command};
use playbox_sdk::{Failure, Map, Result, Task, fail, path, spelling};

use crate::arguments::{
    OpensshKeypair as Arguments, OpensshKeypairPrivateKeyFormat as Format, OpensshKeypairRegenerate as Regenerate,
    OpensshKeypairState as State, OpensshKeypairType as Type,
};
use crate::key::Key;

pub fn openssh_keypair(task: &mut Task, arguments: Arguments) -> Result {
    let wanted = Wanted::new(&arguments.file_attributes)?;
    let (path, public_path) = (arguments.path.as_str(), format!("{}.pub", arguments.path));
    let request = Request::new(&arguments)?;
    let [private, public, folder] = files::inspect([
        wanted.query(path).follow(true),
        wanted.query(&public_path).follow(true).content(),
        files::Query::new(path::parent(path)).follow(true),
    ]);
    let (private, public) = (private?, public?);
    if private.iter().chain(&public).any(Entry::is_directory) {
        fail!(parameter: "path", "{path} or its public key is a directory. Give the path of a file");
    }
    let published = public.as_ref().and_then(|entry| Key::parse(entry.content.as_ref()?));
    let mut plan = Plan::new(task);
    if arguments.state == State::Absent {
        let doomed = [(path, &private), (&public_path, &public)].into_iter().filter(|(_, entry)| entry.is_some());
        doomed.for_each(|(path, _)| plan.push(Change::Remove(path.to_owned())));
        if !plan.is_empty() {
            task.diff_state(published.as_ref().map(Key::summary).unwrap_or_default(), Map::new());
        }
        request.report(task, published.as_ref());
        return plan.apply(task).map(drop);
    }
    if folder?.is_none() {
        task.missing(Failure::of("path", format!("The directory {} does not exist", path::parent(path))))?;
    }

    let kept = if private.is_some() { request.keepable()? } else { None };
    // In check mode, the result describes the key that is there.
    let standing = published.clone().filter(|_| task.check && private.is_some());
    let published = published.filter(|old| kept.as_ref().is_some_and(|key| key.data == old.data));
    let old_comment = published.as_ref().or(kept.as_ref()).map(|key| key.comment.clone());
    let comment =
        arguments.comment.as_deref().map(|text| text.trim().to_owned()).or(old_comment.clone()).unwrap_or_default();
    let before = kept.clone().zip(old_comment.clone()).map(|(key, comment)| Key { comment, ..key });
    let (made, key) = match kept {
        Some(key) if old_comment.as_ref() == Some(&comment) => (None, Some(key)),
        Some(key) => (task.change(|task| request.recomment(task, &comment))?.flatten(), Some(key)),
        None => task.change(|task| request.generate(task, &comment))?.unzip(),
    };
    let key = key.map(|key| Key { comment, ..key });

    let [before, after] = [&before, &key].map(|key| key.as_ref().map(Key::summary).unwrap_or_default());
    task.diff_state(before, after);

    let line = key.as_ref().map(|key| key.line() + "\n");
    let is_published = published.map(|old| old.line()) == key.as_ref().map(Key::line);
    let text = line.filter(|_| !is_published).map(|line| Content::Bytes(spelling::into_bytes(line)));
    for (path, existing, content, mode) in
        [(path, private, made.map(Content::File), 0o600), (&public_path, public, text, 0o644)]
    {
        match (content, existing) {
            (Some(content), existing) => {
                // A symbolic mode starts from a key's own, and not from that of any new file, which all can read.
                let new = || wanted.mode.as_ref().map_or(mode, |wanted| wanted.applied_to(mode, false, files::umask));
                let mode = if existing.is_none() { Some(Mode::Exact(new())) } else { wanted.mode.clone() };
                let writing = Writing::new(Wanted { mode, ..wanted.clone() }, false, None)?;
                plan.write(path, existing.as_ref(), content, &writing);
            }
            (None, Some(existing)) => drop(plan.update(path, &existing, &wanted)?),
            (None, None) => {}
        }
    }
    request.report(task, if task.changed { standing.or(key) } else { key }.as_ref());
    plan.apply(task).map(drop)
}

/// The key that the task asks for.
struct Request<'a> {
    arguments: &'a Arguments,
    size: i64,
    passphrase: &'a str,
}

impl<'a> Request<'a> {
    fn new(arguments: &'a Arguments) -> Result<Self> {
        let size = match (arguments.r#type, arguments.size) {
            (Type::Rsa, None) => 4096,
            (Type::Dsa, None | Some(1024)) => 1024,
            (Type::Ecdsa, None) | (Type::Ed25519, _) => 256,
            (Type::Rsa, Some(size @ 1024..)) | (Type::Ecdsa, Some(size @ (256 | 384 | 521))) => size,
            (kind, Some(size)) => fail!(parameter: "size", "a key of type {} cannot have {size} bits", kind.as_str()),
        };
        if arguments.r#type == Type::Ed25519 && matches!(arguments.private_key_format, Format::Pkcs1 | Format::Pkcs8) {
            fail!(parameter: "private_key_format", "ssh-keygen stores an ed25519 key only in the `ssh` format");
        }
        let passphrase = arguments.passphrase.as_deref().unwrap_or_default();
        if [passphrase, arguments.comment.as_deref().unwrap_or_default().trim()]
            .iter()
            .any(|text| text.contains(['\n', '\r']))
        {
            fail!("`passphrase` and `comment` must be one line each");
        }
        Ok(Self { arguments, size, passphrase })
    }

    /// With no terminal, ssh-keygen asks on its input, twice for a new key.
    fn answering(&self, command: Command) -> Command {
        command
            .variable("SSH_ASKPASS_REQUIRE", "never")
            .stdin(spelling::into_bytes(format!("{0}\n{0}\n", self.passphrase)))
    }

    /// The public half of the key that is there, unless it is to be replaced.
    fn keepable(&self) -> Result<Option<Key>> {
        let Arguments { path, regenerate, force, r#type, .. } = self.arguments;
        if *force || *regenerate == Regenerate::Always {
            return Ok(None);
        }
        let read = Command::observing("ssh-keygen").arguments(["-y", "-f", path]);
        let mut attempts = vec![read.clone().arguments(["-P", ""])];
        attempts.extend((!self.passphrase.is_empty()).then(|| self.answering(read)));
        let mut outputs = process::run(&attempts).into_iter().collect::<std::result::Result<Vec<_>, _>>()?;
        let last = outputs.pop().expect("one result for each command");
        // A key that opens without the passphrase is not the one that was asked for.
        let Some(key) = Key::parse(&last.stdout).filter(|_| outputs.iter().all(|bare| !bare.succeeded())) else {
            if *regenerate == Regenerate::FullIdempotence {
                return Ok(None);
            }
            fail!(
                "Unable to read the key. The key is protected with a passphrase or broken. Will not proceed. \
                 Set `regenerate: full_idempotence` to replace {path}. {}",
                last.stderr_text().trim()
            );
        };
        let has_shape = key.shape() == (r#type.as_str(), self.size);
        let fits = *regenerate == Regenerate::Never || has_shape && self.has_format()?;
        if !fits && *regenerate == Regenerate::Fail {
            let wrong = if has_shape { "format" } else { "type and/or size" };
            fail!("Key has wrong {wrong}. Will not proceed. Set `regenerate: partial_idempotence` to replace {path}");
        }
        Ok(fits.then_some(key))
    }

    fn has_format(&self) -> Result<bool> {
        Ok(self.arguments.private_key_format == Format::Auto || self.arguments.private_key_format == self.format()?)
    }

    fn format(&self) -> Result<Format> {
        // No more than the heading is read.
        let heading = Reader::open(&self.arguments.path)?.read(0, 20)?;
        Ok(match String::from_utf8_lossy(&heading).split(' ').nth(1) {
            Some("OPENSSH") => Format::Ssh,
            Some("RSA" | "DSA" | "EC") => Format::Pkcs1,
            _ => Format::Pkcs8,
        })
    }

    /// The key is made in private and then written into place, so that no planted link is followed.
    fn generate(&self, task: &mut Task, comment: &str) -> Result<(String, Key)> {
        let made = path::join(&files::scratch()?, "key");
        let format = match self.arguments.private_key_format {
            Format::Pkcs1 => Some("PEM"),
            Format::Pkcs8 => Some("PKCS8"),
            Format::Auto | Format::Ssh => None,
        };
        let command = Command::changing("ssh-keygen")
            .arguments([
                "-q",
                "-t",
                self.arguments.r#type.as_str(),
                "-b",
                &self.size.to_string(),
                "-C",
                comment,
                "-f",
                &made,
            ])
            .option("-m", format);
        task.require(&self.answering(command))?;
        let key = files::read(&format!("{made}.pub"))?.and_then(|line| Key::parse(&line));
        Ok((made, key.ok_or("ssh-keygen wrote no public key")?))
    }

    /// A copy of the private key with a new comment. Only OpenSSH's own format holds one.
    fn recomment(&self, task: &mut Task, comment: &str) -> Result<Option<String>> {
        if self.format()? != Format::Ssh {
            return Ok(None);
        }
        let copy = path::join(&files::scratch()?, "key");
        let private = Attributes { mode: Some(0o600), ..Attributes::NONE };
        files::apply(&[Change::Write(Write::new(&copy, Content::File(self.arguments.path.clone()), private))])?;
        task.require(
            &self.answering(Command::changing("ssh-keygen").arguments(["-q", "-c", "-C", comment, "-f", &copy])),
        )?;
        Ok(Some(copy))
    }

    fn report(&self, task: &mut Task, key: Option<&Key>) {
        task.set("size", self.size);
        task.set("type", self.arguments.r#type.as_str());
        task.set("filename", self.arguments.path.as_str());
        task.set("fingerprint", key.map(Key::fingerprint).unwrap_or_default());
        task.set("public_key", key.map(|key| format!("{} {}", key.kind, key.data)).unwrap_or_default());
        task.set("comment", key.map_or("", |key| &key.comment));
    }
}
