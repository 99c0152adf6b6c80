//! `apt`: packages on Debian and its kin.

mod apt_get;
mod file;
mod installed;
mod lists;
mod request;
mod resolve;
mod version;

use playbox_sdk::{Result, Task, fail, process};

use crate::apt_get::AptGet;
use crate::arguments::{Apt as Arguments, AptState as State, AptUpgrade as Upgrade};
use crate::installed::Installed;
use crate::lists::Lists;
use crate::request::Request;

playbox_sdk::modules! { apt => apt }

fn apt(task: &mut Task, mut arguments: Arguments) -> Result {
    arguments.deb.take_if(|text| text.is_empty());
    let names = arguments.name.iter().flatten().map(|name| name.trim()).filter(|name| !name.is_empty());
    let requests = names.map(Request::parse).collect::<Result<Vec<_>>>()?;
    let everything = arguments.state == State::Latest && requests.iter().any(|request| request.text == "*");
    let upgrade = if everything { Upgrade::Safe } else { arguments.upgrade };
    if upgrade != Upgrade::No && (requests.len() > usize::from(everything) || arguments.deb.is_some()) {
        fail!(parameter: "name", "a task that upgrades every package cannot also name packages");
    }
    let has_work = !requests.is_empty() || upgrade != Upgrade::No || arguments.deb.is_some();
    let apt = AptGet::new(&arguments);
    if arguments.clean {
        apt.clean(task, has_work)?;
        if !has_work {
            return Ok(());
        }
    }

    let mut outputs = process::run(&[Installed::query(&requests), Lists::query()]).into_iter();
    let (Some(records), Some(times)) = (outputs.next(), outputs.next()) else { fail!("the host did not answer") };
    let installed = Installed::parse(&records?, &requests)?;
    let lists = Lists::parse(&times?).refresh(task, &arguments)?;
    if !has_work && (arguments.update_cache == Some(true) || arguments.cache_valid_time != 0) {
        task.changed = lists.updated;
        lists.report(task);
        if !arguments.autoremove && !arguments.autoclean {
            return Ok(());
        }
    }

    match (&arguments.deb, arguments.state) {
        _ if upgrade != Upgrade::No => apt.upgrade(task, upgrade),
        (Some(files), State::Present) => file::install(task, &apt, &arguments, files),
        (Some(_), _) => fail!(parameter: "state", "deb only supports state=present"),
        _ if !has_work && (arguments.autoclean || arguments.autoremove) => apt.tidy(task),
        (None, State::Absent) => apt.remove(task, resolve::removals(&requests, installed, arguments.purge)?),
        (None, State::BuildDep) => {
            lists.report(task);
            apt.prepare_build(task, requests.iter().map(|request| request.text).collect())
        }
        (None, _) => {
            lists.report(task);
            let plan = resolve::installations(&requests, installed, &arguments)?;
            apt.install(task, plan.install, arguments.install_recommends)?;
            apt.mark_manual(task, plan.keep)
        }
    }
}
