//! The kernel, the machine's names, the acting user, the time, and the host's own Python.

use playbox_sdk::time::Civil;
use playbox_sdk::{Map, Value, env};

use crate::host::{Facts, Host, field, object, put};

pub fn platform(host: &Host, facts: &mut Facts) {
    let machine_id = host.text("/var/lib/dbus/machine-id").or(host.text("/etc/machine-id"));
    if let Some(id) = machine_id.and_then(|text| text.lines().next()) {
        facts.set("machine_id", id);
    }
    if let Some((_, version)) = find_python(host) {
        facts.set("python_version", version);
    }
    let (Some(identity), network) = (host.identity(), host.network()) else { return };
    let full_name = network.map_or(&identity.node_name, |network| &network.fully_qualified_name);
    facts.set("system", identity.system.as_str());
    facts.set("kernel", identity.release.as_str());
    facts.set("kernel_version", identity.version.as_str());
    facts.set("machine", identity.machine.as_str());
    facts.set("nodename", identity.node_name.as_str());
    facts.set("hostname", identity.node_name.split('.').next());
    facts.set("fqdn", full_name.as_str());
    facts.set("domain", full_name.split_once('.').map_or("", |(_, domain)| domain));

    let architecture = match identity.machine.as_str() {
        "i386" | "i486" | "i586" | "i686" => "i386",
        machine => machine,
    };
    // A 64-bit kernel may run a 32-bit system, as Raspberry Pi OS does.
    let narrow_system = host.exists("/usr/lib/arm-linux-gnueabihf") & !host.exists("/usr/lib/aarch64-linux-gnu")
        | host.exists("/usr/lib/i386-linux-gnu") & !host.exists("/usr/lib/x86_64-linux-gnu");
    let wide = (architecture.contains("64") || architecture == "s390x") && !narrow_system;
    facts.set("architecture", architecture);
    facts.set("userspace_bits", if wide { "64" } else { "32" });
    if matches!(architecture, "x86_64" | "i386") {
        facts.set("userspace_architecture", if wide { "x86_64" } else { "i386" });
    }
}

/// The path and version of the Python that Ansible would use. `-V` answers before the
/// interpreter starts up, so it costs no more than any small program.
fn find_python(host: &Host) -> Option<(String, &str)> {
    // The last word is the program, as in `/usr/bin/env python3`.
    let chosen = host.interpreter.as_deref().and_then(|words| words.split(' ').rfind(|word| !word.starts_with('-')));
    let newest = (9..=14).rev().map(|minor| format!("python3.{minor}"));
    let others = ["/usr/bin/python3", "/usr/libexec/platform-python", "/usr/local/bin/python3", "/usr/bin/python"];
    let names = chosen.map(str::to_owned).into_iter().chain(newest).chain(others.map(str::to_owned));
    let mut paths =
        names.flat_map(|name| ["/usr/local/bin", "/usr/bin"].map(|folder| playbox_sdk::path::join(folder, &name)));
    let path = paths.find(|path| host.exists(path))?;
    let version = host.output(&path, &["-V"])?.split_whitespace().nth(1)?;
    Some((path, version))
}

pub fn python(host: &Host, facts: &mut Facts) {
    let Some((path, version)) = find_python(host) else { return };
    let mut numbers = version.split(|character: char| !character.is_ascii_digit()).flat_map(str::parse::<u32>);
    let [major, minor, micro, serial] = std::array::from_fn(|_| Value::from(numbers.next().unwrap_or(0)));
    let levels = [("rc", "candidate"), ("b", "beta"), ("a", "alpha")];
    let level = levels.into_iter().find(|(mark, _)| version.contains(mark)).map_or("final", |(_, level)| level);
    let parts =
        [("major", major), ("minor", minor), ("micro", micro), ("releaselevel", level.into()), ("serial", serial)];
    let python = object([
        ("version_info", parts.iter().map(|(_, part)| part.clone()).collect()),
        ("version", object(parts).into()),
        ("executable", path.into()),
        ("has_sslcontext", true.into()),
        ("type", "cpython".into()),
    ]);
    facts.set("python", python);
}

pub fn user(host: &Host, facts: &mut Facts) {
    let Some(identity) = host.identity() else { return };
    if let Some(user) = &identity.user {
        facts.set("user_gecos", user.comment.as_str());
        facts.set("user_dir", user.home.as_str());
        facts.set("user_shell", user.shell.as_str());
    }
    facts.set("user_id", identity.user.as_ref().map_or_else(|| identity.uid.to_string(), |user| user.name.clone()));
    facts.set("user_uid", identity.uid);
    facts.set("user_gid", identity.user.as_ref().map_or(identity.gid, |user| user.gid));
    let status = host.text_or_empty("/proc/self/status");
    for (key, noun, effective) in [("Uid", "user", identity.uid), ("Gid", "group", identity.gid)] {
        let real = field(status, key, ':').and_then(|ids| ids.split_whitespace().next()?.parse().ok());
        facts.set(&format!("real_{noun}_id"), real.unwrap_or(effective));
        facts.set(&format!("effective_{noun}_id"), effective);
    }
}

pub fn environment(_: &Host, facts: &mut Facts) {
    let mut variables = Map::new();
    for (name, value) in env::all() {
        put(&mut variables, &name, value.into());
    }
    facts.set("env", variables);
}

pub fn date_time(host: &Host, facts: &mut Facts) {
    const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
    let Some(now) = host.time() else { return };
    let (utc, local) = (Civil::at(now.time.seconds), Civil::at(now.time.seconds + i64::from(now.utc_offset)));
    let microseconds = format!("{:06}", now.time.nanoseconds / 1000);
    let basic = format!("{}T{}", local.date(), local.time()).replace(['-', ':'], "");
    let day_of_year = local.days() - Civil { month: 1, day: 1, ..local }.days();
    let (sign, offset) = (if now.utc_offset < 0 { '-' } else { '+' }, now.utc_offset.abs() / 60);
    let two_digits = |number: i64| format!("{number:02}");
    let fields = [
        ("year", local.year.to_string()),
        ("month", two_digits(local.month)),
        ("weekday", WEEKDAYS[local.weekday() as usize].to_owned()),
        ("weekday_number", local.weekday().to_string()),
        // Weeks begin on Monday, and the days before the year's first are week 0.
        ("weeknumber", two_digits((day_of_year + 7 - (local.weekday() + 6) % 7) / 7)),
        ("day", two_digits(local.day)),
        ("hour", two_digits(local.hour)),
        ("minute", two_digits(local.minute)),
        ("second", two_digits(local.second)),
        ("epoch", now.time.seconds.to_string()),
        ("epoch_int", now.time.seconds.to_string()),
        ("date", local.date()),
        ("time", local.time()),
        ("iso8601_micro", format!("{}T{}.{microseconds}Z", utc.date(), utc.time())),
        ("iso8601", format!("{}T{}Z", utc.date(), utc.time())),
        ("iso8601_basic", format!("{basic}{microseconds}")),
        ("iso8601_basic_short", basic),
        ("tz", now.zone.clone()),
        ("tz_dst", now.summer_zone.clone()),
        ("tz_offset", format!("{sign}{:02}{:02}", offset / 60, offset % 60)),
    ];
    facts.set("date_time", object(fields.map(|(name, text)| (name, text.into()))));
}

/// `cmdline` keeps the last value of a repeated option, and `proc_cmdline` lists them all.
pub fn command_line(host: &Host, facts: &mut Facts) {
    let Some(text) = host.text("/proc/cmdline") else { return };
    let (mut last, mut all) = (Map::new(), Map::new());
    for word in playbox_sdk::process::split("cmdline", text).unwrap_or_default() {
        let (name, value) = word.split_once('=').map_or((&*word, true.into()), |(name, value)| (name, value.into()));
        put(&mut last, name, Value::clone(&value));
        match all.get_mut(name).filter(|_| value.is_string()) {
            Some(Value::Array(values)) => values.push(value),
            Some(first) => *first = vec![first.take(), value].into(),
            None => put(&mut all, name, value),
        }
    }
    facts.set("cmdline", last);
    facts.set("proc_cmdline", all);
}
