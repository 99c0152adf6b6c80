//! `unarchive`: getting the archive to the machine, and choosing its members.

use playbox_sdk::archives::{self, Compression, Container, Format};
use playbox_sdk::files::{self, Attributes, Change, Plan, Query, Wanted, Write};
use playbox_sdk::http::Request;
use playbox_sdk::sources::Source;
use playbox_sdk::{Result, Task, fail, path};

use crate::arguments::Unarchive;
use crate::extract;
use crate::options::Options;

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

    let (format, members) = archives::examine(&archive)?;
    let Some(handler) = handler(format) else {
        fail!(parameter: "src", "Failed to find handler for \"{}\": it is neither a tar nor a zip archive", arguments.src);
    };
    let options = Options::new(&arguments, format.container)?;
    let members = options.select(members)?;
    task.set("handler", handler);
    task.set("dest", arguments.dest.as_str());
    task.set("src", arguments.src.as_str());
    if arguments.list_files {
        task.set_long_list("files", members.iter().map(|(_, member)| member.name.as_str().into()));
    }

    let mut plan = Plan::about(task, &dest.path, Some(&dest));
    let written = extract::plan(&mut plan, &dest.path, members, &options, &wanted)?;
    if !written.is_empty() {
        task.diff_prepared(written.join("\n") + "\n");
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

/// Ansible's name for a format.
fn handler(format: Format) -> Option<&'static str> {
    Some(match (format.container, format.compression) {
        (Container::Bare, _) => return None,
        (Container::Zip, _) => "ZipArchive",
        (Container::Tar, Compression::None) => "TarArchive",
        (Container::Tar, Compression::Gzip) => "TgzArchive",
        (Container::Tar, Compression::Bzip2) => "TarBzipArchive",
        (Container::Tar, Compression::Xz) => "TarXzArchive",
        (Container::Tar, Compression::Zstd) => "TarZstdArchive",
    })
}
