//! `assemble`.

use playbox_sdk::files::{self, Query};
use playbox_sdk::pattern::Pattern;
use playbox_sdk::sources::{MemberKind, Source};
use playbox_sdk::types::Algorithm;
use playbox_sdk::{Result, Task, Value, fail, hashing, path, spelling};

use crate::Job;
use crate::arguments::Assemble;
use crate::item::Item;
use crate::single::{self, Origin};

pub fn assemble(task: &mut Task, arguments: Assemble) -> Result {
    let job = Job::new(arguments.placement.clone(), arguments.file_attributes.clone())?;
    let on_host = arguments.remote_src;
    let job = Job { sees_through_link: on_host, reports_kept: true, reports_validation: on_host, ..job };
    let delimiter = arguments.delimiter.as_deref().unwrap_or_default().split(r"\\");
    let delimiter = delimiter.map(|part| part.replace(r"\n", "\n").replace(r"\t", "\t").replace(r"\r", "\r"));
    let delimiter = delimiter.collect::<Vec<_>>().join(r"\");
    let delimiter = spelling::bytes(&delimiter);

    let mut content = Vec::new();
    for (index, fragment) in fragments(&arguments)?.into_iter().enumerate() {
        if index > 0 {
            content.extend((!content.ends_with(b"\n") && !content.is_empty()).then_some(b'\n'));
            content.extend(
                delimiter.iter().chain((!delimiter.ends_with(b"\n") && !delimiter.is_empty()).then_some(&b'\n')),
            );
        }
        content.extend(fragment);
    }
    task.set("src", arguments.src);
    task.set("msg", "OK");
    task.set("md5sum", hashing::digest(Algorithm::Md5, &content));
    // In a folder, Ansible calls what it joined on the controller `src`.
    single::copy(task, &job, (!on_host).then_some("src"), Origin::Known(Item::from_bytes(content)))?;
    // Unlike `copy`, it registers one diff and not a list.
    if let Some(Value::Array(diffs)) = task.data.get("diff") {
        match diffs.first().cloned() {
            Some(diff) => task.set("diff", diff),
            None => drop(task.data.remove("diff")),
        }
    }
    Ok(())
}

fn fragments(arguments: &Assemble) -> Result<Vec<Vec<u8>>> {
    if arguments.remote_src {
        let entries = Query::new(&arguments.src).walk(Some(1))?.complete()?;
        let names = chosen(arguments, entries.into_iter().map(|entry| entry.path).collect())?;
        let queries: Vec<_> =
            names.iter().map(|name| Query::new(path::join(&arguments.src, name)).follow(true).content()).collect();
        let contents =
            files::inspect_all(&queries).into_iter().map(|answer| Ok(answer?.and_then(|entry| entry.content)));
        return contents.filter_map(Result::transpose).collect();
    }
    let source = Source::of("src");
    let members = source.describe(true)?.members;
    if members[0].kind != MemberKind::Directory {
        fail!(parameter: "src", "Source ({}) is not a directory", arguments.src);
    }
    let files = members.into_iter().filter(|member| member.kind == MemberKind::File && !member.path.contains('/'));
    chosen(arguments, files.map(|member| member.path).collect())?.iter().map(|name| source.file(name).read()).collect()
}

fn chosen(arguments: &Assemble, names: Vec<String>) -> Result<Vec<String>> {
    let source = match &arguments.regexp {
        None => String::new(),
        Some(Value::String(text)) => text.clone(),
        // As text it would match no fragment, and empty `dest`. Ansible takes it so only on the host.
        Some(other) if !arguments.remote_src => fail!(parameter: "regexp", "regexp must be text, got: {other}"),
        Some(other) => spelling::into_text(crate::text(other.clone())),
    };
    let matched = Pattern::of("regexp", &source).matching(&names)?;
    let shown = |name: &str| !(arguments.ignore_hidden && name.starts_with('.'));
    Ok(names.into_iter().zip(matched).filter(|(name, matched)| *matched && shown(name)).map(|(name, _)| name).collect())
}
