//! `unarchive`: getting the archive to the machine, and choosing its members.

use playbox_sdk::archives::{self, Compression, Container, Format, Member};
use playbox_sdk::files::{self, Attributes, Change, Plan, Query, Wanted, Write};
use playbox_sdk::http::Request;
use playbox_sdk::sources::Source;
use playbox_sdk::types::ErrorKind;
use playbox_sdk::{Result, Task, fail, path};

use crate::arguments::Unarchive;
use crate::options::Options;
use crate::{extract, program};

pub fn unarchive(task: &mut Task, arguments: Unarchive) -> Result {
    let wanted = Wanted::new(&arguments.file_attributes)?;
    let creates = arguments.creates.as_deref().filter(|creates| !creates.is_empty());
    let [dest, created] =
        files::inspect([&arguments.dest, creates.unwrap_or(&arguments.dest)].map(|path| Query::new(path).follow(true)));
    if let (Some(creates), Ok(Some(_))) = (creates, created) {
        task.skip(format!("skipped, since {creates} exists"));
        return Ok(());
    }
    let Some(dest) = dest?.filter(|dest| dest.is_directory()) else {
        fail!(parameter: "dest", "dest '{}' must be an existing dir", arguments.dest);
    };
    let archive = obtain(&arguments)?;
    task.set("dest", arguments.dest.as_str());
    task.set("src", arguments.src.as_str());
    let (format, members, options) = match read(&arguments, &archive)? {
        Reading::Own(format, members, options) => (format, members, options),
        Reading::ByProgram(container) => return program::unpack(task, &arguments, &archive, container, &dest, &wanted),
    };
    let members = options.select(members)?;
    task.set("handler", handler(format.container, format.compression == Compression::Gzip));
    if arguments.list_files {
        task.set_long_list("files", members.iter().map(|(_, member)| member.name.as_str().into()));
    }

    let mut plan = Plan::about(task, &dest.path, Some(&dest));
    let written = extract::plan(&mut plan, &dest.path, members, &options, &wanted)?;
    if !written.is_empty() {
        task.diff_prepared(written.join("\n") + "\n");
    }
    if !plan.is_empty() && !task.check {
        // No program is run, but playbooks read its exit code.
        task.set("extract_results", playbox_sdk::json!({"cmd": [], "rc": 0, "out": "", "err": ""}));
    }
    plan.apply_through(task, |changes| archives::extract(&archive, changes)).map(drop)
}

/// The archive's path on the machine.
fn obtain(arguments: &Unarchive) -> Result<String> {
    if arguments.remote_src != Some(true) && arguments.copy != Some(false) {
        let path = path::join(&files::scratch()?, "archive");
        files::apply(&[Change::Write(Write::new(&path, Source::of("src").file("").content(), Attributes::NONE))])?;
        return Ok(path);
    }
    if !arguments.src.contains("://") {
        return Ok(arguments.src.clone());
    }
    let mut request = Request { decompress: false, ..Request::new("GET", &arguments.src) };
    request.tls.verify = arguments.validate_certs;
    let (head, response) = request.follow(Request::open)?;
    if !head.succeeded() {
        fail!(parameter: "src", "Failure downloading the archive: the server answered with status {}", head.status);
    }
    Ok(response.save(request.timeout)?)
}

enum Reading {
    Own(Format, Vec<Member>, Options),
    /// With the container, if that is known.
    ByProgram(Option<Container>),
}

/// What the agent cannot read, or cannot do as the options say, is left to the host's program for the whole job.
fn read(arguments: &Unarchive, archive: &str) -> Result<Reading> {
    if [Container::Tar, Container::Zip].iter().all(|container| Options::new(arguments, *container).is_none()) {
        return Ok(Reading::ByProgram(None));
    }
    let (format, members) = match archives::examine(archive) {
        Err(error) if error.kind == ErrorKind::Invalid => return Ok(Reading::ByProgram(None)),
        examined => examined?,
    };
    Ok(match (format.container, Options::new(arguments, format.container)) {
        // `tar` knows more kinds of compression, such as lzip.
        (Container::Bare, _) if format.compression == Compression::None => Reading::ByProgram(None),
        (Container::Bare, _) => {
            fail!(parameter: "src", "Failed to find handler for \"{}\": it is neither a tar nor a zip archive", arguments.src)
        }
        (_, Some(options)) => Reading::Own(format, members, options),
        (container, None) => Reading::ByProgram(Some(container)),
    })
}

/// Ansible's name for a format. It leaves every compression but gzip for `tar` to tell.
pub fn handler(container: Container, is_gzip: bool) -> &'static str {
    match container {
        Container::Zip => "ZipArchive",
        _ if is_gzip => "TgzArchive",
        _ => "TarArchive",
    }
}
