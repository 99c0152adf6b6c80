//! `get_url`: makes sure that a file is what a URL serves.

use playbox_sdk::files::{self, Attributes, Content, Entry, Plan, Query, Wanted, Writing};
use playbox_sdk::types::Algorithm;
use playbox_sdk::{Failure, Result, Task, Value, clock, fail, path};

use crate::arguments::GetUrl;
use crate::checksum;
use crate::client::{Client, Taking};
use crate::reply::Reply;

/// Where the download goes, and what is there now.
struct Target {
    path: String,
    existing: Option<Entry>,
    writing: Writing,
}

pub fn get_url(task: &mut Task, arguments: GetUrl) -> Result {
    let wanted = Wanted::new(&arguments.file_attributes)?;
    let writing = Writing { wanted, backup: arguments.backup, ..Writing::default() };
    let checksum = checksum::parse(&arguments.checksum)?;
    let dest = &arguments.dest;
    let queries = [
        Some(writing.wanted.query(dest).follow(true).checksum(checksum.map(|(algorithm, _)| algorithm))),
        Some(Query::new(path::parent(dest)).follow(true)),
        arguments.tmp_dest.as_ref().map(|folder| Query::new(folder).follow(true)),
    ];
    let (client, [existing, parent, temporary]) =
        Client::new(task, &arguments.client, arguments.timeout, None, queries)?;
    task.set("url", client.url.as_str());
    task.set("dest", dest.as_str());
    task.set("elapsed", 0);
    task.set("checksum_src", Value::Null);
    task.set("checksum_dest", Value::Null);
    let missing = arguments.tmp_dest.as_ref().filter(|_| !temporary.as_ref().is_some_and(Entry::is_directory));
    if existing.is_none() && (parent.is_none() || dest.ends_with('/')) {
        let folder = if dest.ends_with('/') { dest } else { path::parent(dest) };
        task.missing(Failure::of("dest", format!("Destination {folder} does not exist")))?;
    }

    let expected =
        checksum.map(|(algorithm, value)| checksum::resolve(&client, value).map(|digest| (algorithm, digest)));
    let expected = expected.transpose()?;
    let mut target = Target { path: dest.clone(), existing, writing };
    if !arguments.client.force && target.has(expected.as_ref()) {
        target.keep(task)?;
        task.set(
            "msg",
            ["file already exists", if task.changed { " but file attributes changed" } else { "" }].concat(),
        );
        return Ok(());
    }

    // A file with the wrong digest is wrong, however new it is.
    let dated = target.existing.as_ref().filter(|_| expected.is_none());
    let sent = client.send(client.request("GET", &client.url, dated), Taking::Stream, &|_, _| true);
    let mut reply = sent.map_err(|error| crate::reply::unanswered(&error))?;
    task.set("status_code", Some(reply.head.status).filter(|_| !client.url.starts_with("file:")));
    task.set("msg", reply.message());
    if let Some(folder) = missing.filter(|_| reply.head.status == 200) {
        fail!(parameter: "tmp_dest", "{folder} directory does not exist.");
    }
    match reply.head.status {
        200 => target.download(task, &mut reply, expected.as_ref())?,
        304 if dated.is_some() => target.keep(task)?,
        _ => {
            task.set("response", reply.message());
            fail!("Request failed: {}", reply.message());
        }
    }
    task.set("elapsed", clock::elapsed() / 1000);
    Ok(())
}

impl Target {
    fn has(&self, expected: Option<&(Algorithm, String)>) -> bool {
        let found = self.existing.as_ref().and_then(|entry| entry.checksum.as_ref());
        expected.is_some_and(|(_, digest)| found == Some(digest))
    }

    /// Leaves the content, and sees to the attributes.
    fn keep(&self, task: &mut Task) -> Result {
        let mut plan = Plan::about(task, &self.path, self.existing.as_ref());
        if let Some(entry) = &self.existing
            && self.writing.wanted.differences(entry)? != Attributes::NONE
        {
            // What a link leads to is some other file, such as an older release.
            let own = if entry.path == self.path { None } else { self.writing.wanted.query(&self.path).inspect()? };
            plan.update(&self.path, own.as_ref().unwrap_or(entry), &self.writing.wanted)?;
        }
        plan.apply(task).map(drop)
    }

    fn download(&mut self, task: &mut Task, reply: &mut Reply, expected: Option<&(Algorithm, String)>) -> Result {
        let in_folder = self.existing.as_ref().is_some_and(Entry::is_directory);
        if in_folder {
            self.path = path::join(&self.path, &reply.file_name());
            task.set("dest", self.path.as_str());
        }
        // Check mode only downloads when there is something to compare with.
        if task.check && (self.existing.is_none() || in_folder && !files::exists(&self.path)?) {
            task.changed = true;
            return Ok(());
        }
        let file = reply.body.save()?;
        let hashed = |algorithm: Option<Algorithm>| Query::new(&file).follow(true).checksum(algorithm);
        let [existing, sha1, md5, promised] = files::inspect([
            self.writing.wanted.query(&self.path).follow(true).checksum(Algorithm::Sha1),
            hashed(Some(Algorithm::Sha1)),
            hashed(Some(Algorithm::Md5)),
            hashed(expected.map(|(algorithm, _)| *algorithm)),
        ]);
        self.existing = existing?;
        let [sha1, md5, promised] = [sha1?, md5?, promised?].map(|entry| entry.and_then(|entry| entry.checksum));
        let before = self.existing.as_ref().and_then(|entry| entry.checksum.clone());
        let is_same = before.is_some() && before == sha1;
        task.set("checksum_src", sha1);
        task.set("checksum_dest", before);
        task.set("md5sum", md5);
        task.set("src", file.as_str());
        let promised = promised.unwrap_or_default();
        if let Some((_, digest)) = expected.filter(|(_, digest)| *digest != promised) {
            fail!(parameter: "checksum", "The checksum for {} did not match {digest}; it was {promised}.", self.path);
        }
        if self.existing.as_ref().is_some_and(Entry::is_null_device) {
            return Ok(());
        }
        if is_same {
            return self.keep(task);
        }
        let mut plan = Plan::about(task, &self.path, self.existing.as_ref());
        plan.replace(&self.path, self.existing.as_ref(), Content::File(file), &self.writing)?;
        plan.apply(task).map(drop)
    }
}
