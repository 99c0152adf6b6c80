//! `uri`: one request, and its response as a result.

use playbox_sdk::files::{self, Attributes, Content, Encoding, Entry, Plan, Query, Wanted, Writing};
use playbox_sdk::http::{self, Route};
use playbox_sdk::types::Algorithm;
use playbox_sdk::{Map, Result, Task, Value, clock, fail, path, python, serde_json, spelling};

use crate::arguments::{Uri, UriFollowRedirects as Follow};
use crate::body;
use crate::client::{Client, Taking, set_header};
use crate::reply::{self, Reply, parameter};

/// Words in a body's type that mean JSON.
static JSON: [&str; 2] = ["json", "javascript"];

pub fn uri(task: &mut Task, arguments: Uri) -> Result {
    let method = arguments.method.to_ascii_uppercase();
    if method.is_empty() || !method.bytes().all(|byte| byte.is_ascii_uppercase()) {
        fail!(parameter: "method", "Parameter 'method' needs to be a single word in uppercase, like GET or POST.");
    }
    let writing = Writing { wanted: Wanted::new(&arguments.file_attributes)?, ..Writing::default() };
    let paths = [&arguments.creates, &arguments.removes, &arguments.dest];
    let queries = paths.map(|path| path.as_ref().map(|path| writing.wanted.query(path).follow(true)));
    let (mut client, [created, removable, existing]) =
        Client::new(task, &arguments.client, arguments.timeout, arguments.ca_path.as_ref(), queries)?;
    let made = arguments.creates.as_ref().filter(|_| created.is_some()).map(|path| format!("'{path}' exists"));
    let gone =
        arguments.removes.as_ref().filter(|_| removable.is_none()).map(|path| format!("'{path}' does not exist"));
    if let Some(reason) = made.or(gone) {
        task.set("stdout", format!("skipped, since {reason}"));
        return Ok(());
    }

    if let Some(socket) = &arguments.unix_socket {
        client.template.route = Route::UnixSocket(socket.clone());
    }
    let mut request = client.request(&method, &client.url, existing.as_ref());
    let kind;
    (request.body, kind) = body::encode(&arguments)?;
    if let Some(kind) = kind {
        set_header(&mut request, "Content-Type", kind);
    }
    let taking = match (&arguments.dest, arguments.return_content) {
        (Some(_), _) => Taking::Stream,
        (None, true) => Taking::Whole,
        // Only the status tells whether the body is wanted.
        (None, false) if arguments.status_code.iter().any(|status| *status >= 300) => Taking::Stream,
        (None, false) => Taking::Typed(&JSON),
    };
    let sent = client.send(request, taking, &|method, status| follows(arguments.follow_redirects, method, status));

    let status = sent.as_ref().map_or(-1, |reply| i64::from(reply.head.status));
    let message = sent.as_ref().map_or_else(reply::unanswered, Reply::message);
    let accepted = arguments.status_code.contains(&status);
    task.set("url", client.url.as_str());
    task.set("redirected", false);
    task.set("status", status);
    if arguments.return_content {
        task.set("content", "");
    }
    if let Ok(mut reply) = sent {
        describe(task, &reply);
        if let Some(dest) = &arguments.dest {
            save(task, &mut reply, dest, existing, &writing, accepted && status != 304)?;
        }
        read(task, reply, arguments.return_content, accepted)?;
    }
    task.set("elapsed", clock::elapsed() / 1000);
    if !accepted {
        fail!("Status code was {status} and not {:?}: {message}", arguments.status_code);
    }
    task.set("msg", message);
    Ok(())
}

fn follows(policy: Follow, method: &str, status: u16) -> bool {
    let is_safe = matches!(method, "GET" | "HEAD");
    match policy {
        Follow::All | Follow::Yes => true,
        Follow::None | Follow::No => false,
        Follow::Safe => is_safe,
        Follow::Urllib2 => is_safe || (method == "POST" && status <= 303),
    }
}

/// The names that a server cannot choose, since the result or the engine gives them a meaning.
fn is_reserved(key: &str) -> bool {
    key.starts_with("ansible_")
        || key.starts_with('_')
        || ["content", "json", "path", "rc", "results", "status"].contains(&key)
}

fn describe(task: &mut Task, reply: &Reply) {
    let mut headers = Map::new();
    for (name, value) in &reply.head.headers {
        let key = name.replace('-', "_");
        let value = match headers.get(&key).and_then(Value::as_str) {
            _ if is_reserved(&key) => continue,
            _ if key == "location" => http::resolve(&reply.url, value),
            Some(earlier) => format!("{earlier}, {value}"),
            None => value.clone(),
        };
        headers.insert(key, value.into());
    }
    task.data.extend(headers);
    task.set("url", reply.url.as_str());
    task.set("redirected", reply.redirected);
    task.set("cookies", reply.cookies.by_name());
    task.set("cookies_string", reply.cookies.text());
}

fn save(
    task: &mut Task,
    reply: &mut Reply,
    dest: &str,
    existing: Option<Entry>,
    writing: &Writing,
    writes: bool,
) -> Result {
    let (mut dest, mut existing) = (dest.to_owned(), existing);
    if existing.as_ref().is_some_and(Entry::is_directory) {
        dest = path::join(&dest, &reply.file_name());
        existing = writing.wanted.query(&dest).follow(true).inspect()?;
    }
    let mut plan = Plan::about(task, &dest, existing.as_ref());
    let writes = writes && !existing.as_ref().is_some_and(Entry::is_null_device);
    if writes {
        let file = reply.body.save()?;
        match existing.as_ref() {
            // A file that is right keeps its times. What a link leads to is some other file, and gets no attributes.
            Some(entry)
                if (entry.path == dest || writing.wanted.differences(entry)? == Attributes::NONE)
                    && have_same_content(&entry.path, &file) =>
            {
                plan.update(&dest, entry, &writing.wanted)?;
            }
            old => plan.replace(&dest, old, Content::File(file), writing)?,
        }
    }
    task.set("path", dest);
    plan.apply(task)?;
    task.changed |= writes;
    Ok(())
}

fn have_same_content(first: &str, second: &str) -> bool {
    let queries = [first, second].map(|path| Query::new(path).checksum(Algorithm::Sha1));
    let [first, second] = files::inspect(queries).map(|answer| answer.ok()??.checksum);
    first.is_some() && first == second
}

fn read(task: &mut Task, reply: Reply, returns_content: bool, accepted: bool) -> Result {
    let kind = reply.head.header("content-type").unwrap_or_default().to_ascii_lowercase();
    let subtype = kind.split([';', ',']).next().and_then(|kind| kind.trim().rsplit(['/', '+']).next());
    let is_json = matches!(subtype, Some("json" | "x-json" | "javascript" | "x-javascript"));
    // Ansible gives the text of an error that the task expects, under a name of its own.
    let is_expected_error = accepted && !reply.head.succeeded();
    if !is_json && !returns_content && !is_expected_error {
        return Ok(());
    }
    let mut bytes = reply.body.read()?;
    // Servers name character sets that do not exist, which is no reason to fail the request.
    if let Some(Ok(converted)) =
        parameter(&kind, ';', "charset").map(|name| Encoding::of(name, &bytes).decode(bytes.clone()))
    {
        bytes = converted;
    }
    let text = spelling::into_text(bytes);
    if is_json
        && let Ok(value) = serde_json::from_str::<Value>(&python::spell_surrogates(text.trim_start_matches('\u{feff}')))
    {
        task.set("json", value);
    }
    if returns_content {
        task.set("content", text);
    } else if !is_json {
        task.set("body", text);
    }
    Ok(())
}
