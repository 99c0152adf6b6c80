//! The `user` module: works out what differs, and leaves the making of changes to the machine's tools.

use playbox_sdk::files::{self, Answer, Query};
use playbox_sdk::process::Command;
use playbox_sdk::system::{Group, User};
use playbox_sdk::{Result, Task, fail, spelling};

use crate::arguments::{AccountState, User as Arguments, UserUpdatePassword};
use crate::database::{self, GROUP, PASSWD, SHADOW, Table, find_group};
use crate::{Tools, busybox, check_field, home, key, refuse, run, shadow_tools};

/// What the machine has now.
pub struct Current {
    pub user: Option<User>,
    pub groups: Vec<Group>,
    /// The password, as the files have it.
    pub hash: String,
    /// The user's row in `/etc/shadow`, if it matters and there is one.
    shadow: Vec<String>,
    /// A likely place for the home, and whether anything is there.
    likely_home: (String, bool),
}

/// What has to be set. For a new user, that is all that the task gave.
#[derive(Default, PartialEq)]
pub struct Settings {
    pub uid: Option<i64>,
    pub group: Option<(String, u32)>,
    pub comment: Option<String>,
    pub home: Option<String>,
    pub shell: Option<String>,
    pub join: Vec<String>,
    pub leave: Vec<String>,
    pub hash: Option<String>,
    /// Locking or unlocking the password that is there.
    pub lock: Option<bool>,
    pub aging: Aging,
}

/// Days, or -1 for none, in the order of `/etc/shadow`: minimum, maximum, warning, inactivity, expiry.
pub type Aging = [Option<i64>; 5];

/// The field of `/etc/shadow` at which [`Aging`] begins.
pub const FIRST_AGING_FIELD: usize = 3;

pub fn user(task: &mut Task, mut arguments: Arguments) -> Result {
    check(task, &mut arguments)?;
    task.set("name", arguments.name.as_str());
    task.set("state", arguments.account.state.as_str());
    let mut current = Current::observe(&arguments)?;
    if arguments.account.state == AccountState::Absent {
        return if current.user.is_some() { remove(task, &arguments) } else { Ok(()) };
    }

    for (parameter, value) in [("comment", &arguments.comment), ("home", &arguments.home), ("shell", &arguments.shell)]
    {
        check_field(parameter, value.as_deref())?;
    }
    let existed = current.user.is_some();
    if !existed && task.check {
        // Its groups need not exist: the tasks that would have made them were only checked too.
        return task.change(|_| Ok(())).map(drop);
    }
    let settings = current.differences(&arguments)?;
    let differs = !existed || settings != Settings::default();
    if differs && task.change(|task| apply(task, &arguments, &current, &settings))?.is_some() {
        current = Current::observe(&arguments)?;
    }
    let Some(user) = &current.user else { return Ok(()) };
    report(task, &arguments, user, &current.groups, existed);
    let folder = arguments.home.as_ref().unwrap_or(&user.home);
    // By convention, `/nonexistent` is the home of all who have none, and must never exist.
    if arguments.create_home && !matches!(folder.as_str(), "" | "/nonexistent") && !current.has(folder)? {
        task.change(|task| home::create(task, folder, user, &arguments))?;
    }
    if arguments.generate_ssh_key {
        key::provide(task, &arguments, user)?;
    }
    Ok(())
}

fn check(task: &mut Task, arguments: &mut Arguments) -> Result {
    check_field("name", Some(&arguments.name))?;
    if arguments.password.as_deref().is_some_and(|password| !looks_hashed(password)) {
        task.warn("The input password appears not to have been hashed. Put it through the `password_hash` filter.");
    }
    if arguments.account.local {
        let given = [
            ("umask", arguments.umask.is_some()),
            ("uid_min", arguments.uid_min.is_some()),
            ("uid_max", arguments.uid_max.is_some()),
        ];
        refuse(&given, "with 'local'")?;
    }
    if let Some(seuser) = &arguments.seuser
        && !files::exists("/sys/fs/selinux/enforce")?
    {
        task.warn(format!(
            "'seuser' is set to '{seuser}' but SELinux is not enabled on this system, so it is ignored."
        ));
        arguments.seuser = None;
    }
    // An element may itself be a list with commas, and `groups: ""` means none.
    if let Some(groups) = &mut arguments.groups {
        let names = groups.iter().flat_map(|names| names.split(',')).map(str::trim);
        *groups = names.filter(|name| !name.is_empty()).map(str::to_owned).collect();
    }
    Ok(())
}

fn looks_hashed(password: &str) -> bool {
    let fields: Vec<&str> = password.split('$').collect();
    let encoded = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"./=".contains(&byte));
    match fields[..] {
        _ if ["", "*", "!", "*************"].contains(&password) => true,
        _ if password.contains([':', '*', '!']) => false,
        [_, "1", .., digest] => digest.len() == 22 && encoded(digest),
        [_, "5", .., digest] => digest.len() == 43 && encoded(digest),
        [_, "6", .., digest] => digest.len() == 86 && encoded(digest),
        [_, _, .., digest] => encoded(digest),
        _ => false,
    }
}

fn wanted_aging(arguments: &Arguments) -> Aging {
    let expiry = arguments.expires.map(|seconds| if seconds < 0.0 { -1 } else { seconds as i64 / 86_400 });
    [
        arguments.password_expire_min,
        arguments.password_expire_max,
        arguments.password_expire_warn,
        arguments.password_expire_account_disable,
        expiry,
    ]
}

impl Current {
    fn observe(arguments: &Arguments) -> Result<Self> {
        let name = arguments.name.as_str();
        let usual_home = || if name == "root" { "/root".to_owned() } else { format!("/home/{name}") };
        let likely_home = arguments.home.clone().unwrap_or_else(usual_home);
        let mut queries = vec![Table::query(PASSWD), Table::query(GROUP), Query::new(&likely_home)];
        // Everybody's hashes stay on the machine, unless the task is about them.
        if arguments.password.is_some() || arguments.password_lock.is_some() || wanted_aging(arguments) != [None; 5] {
            queries.push(Table::query(SHADOW));
        }
        let mut answers = files::inspect_all(&queries).into_iter();
        let [passwd, groups, home, shadow]: [Answer; 4] = std::array::from_fn(|_| answers.next().unwrap_or(Ok(None)));
        let (passwd, mut groups, shadow) = (Table::new(passwd)?, Table::new(groups)?.groups(), Table::new(shadow)?);

        let user = passwd.user(name);
        let mut wanted: Vec<&str> =
            arguments.groups.iter().flatten().chain(&arguments.group).map(|key| &**key).collect();
        wanted.extend(user.is_none().then_some(name));
        let elsewhere = (user.is_none() && !arguments.account.local).then_some(name);
        let user = database::complete(elsewhere, &mut groups, &wanted).or(user);
        let shadow: Vec<String> = shadow.row(name).into_iter().flatten().map(str::to_owned).collect();
        let hash = shadow.get(1).cloned().or_else(|| Some((*passwd.row(name)?.get(1)?).to_owned())).unwrap_or_default();
        Ok(Self { user, groups, hash, shadow, likely_home: (likely_home, matches!(home, Ok(Some(_)))) })
    }

    fn has(&self, folder: &str) -> Result<bool> {
        match &self.likely_home {
            (likely, true) if likely == folder => Ok(true),
            _ => Ok(Query::new(folder).inspect()?.is_some()),
        }
    }

    /// The groups that list `name` as a member.
    pub fn memberships(&self, name: &str) -> impl Iterator<Item = &String> {
        self.groups.iter().filter(move |group| is_member(group, name)).map(|group| &group.name)
    }

    fn differences(&self, arguments: &Arguments) -> Result<Settings> {
        let user = self.user.as_ref();
        let group = |parameter: &str, key: &str| match find_group(&self.groups, key) {
            Some(group) => Ok(group),
            None => fail!(parameter: parameter, "Group {key} does not exist"),
        };
        let other =
            |wanted: &Option<String>, current: Option<&String>| wanted.clone().filter(|text| Some(text) != current);
        let primary = arguments.group.as_deref().map(|key| group("group", key)).transpose()?;
        let primary = primary.filter(|group| Some(group.gid) != user.map(|user| user.gid));
        let mut settings = Settings {
            uid: arguments.uid.filter(|uid| Some(*uid) != user.map(|user| user.uid.into())),
            group: primary.map(|group| (group.name.clone(), group.gid)),
            comment: other(&arguments.comment, user.map(|user| &user.comment)),
            home: other(&arguments.home, user.map(|user| &user.home)),
            shell: other(&arguments.shell, user.map(|user| &user.shell)),
            aging: wanted_aging(arguments),
            ..Settings::default()
        };

        if let Some(keys) = &arguments.groups {
            let wanted = keys.iter().map(|key| group("groups", key)).collect::<Result<Vec<_>>>()?;
            for group in &self.groups {
                match (wanted.contains(&group), user.is_some() && is_member(group, &arguments.name)) {
                    (true, false) => settings.join.push(group.name.clone()),
                    (false, true) if !arguments.append => settings.leave.push(group.name.clone()),
                    _ => {}
                }
            }
        }
        if user.is_some() {
            for (index, days) in settings.aging.iter_mut().enumerate() {
                let current = self.shadow.get(FIRST_AGING_FIELD + index).and_then(|field| field.parse().ok());
                *days = days.filter(|days| (*days).max(-1) != current.unwrap_or(-1));
            }
        }
        (settings.hash, settings.lock) = self.password_change(arguments);
        check_field("password", settings.hash.as_deref())?;
        Ok(settings)
    }

    /// A lock is a `!` in front of the hash, which a new password drops unless the task asks for it.
    fn password_change(&self, arguments: &Arguments) -> (Option<String>, Option<bool>) {
        let is_new = self.user.is_none();
        let applies = is_new || arguments.update_password == UserUpdatePassword::Always;
        let differs =
            |password: &&String| is_new || password.trim_start_matches('!') != self.hash.trim_start_matches('!');
        // With an empty password anybody may log in, so that is never taken to match a bare `!`.
        let closes = |password: &&String| self.hash.is_empty() && !password.is_empty();
        match arguments.password.as_ref().filter(|password| applies && (differs(password) || closes(password))) {
            Some(password) if arguments.password_lock == Some(true) => (Some(format!("!{password}")), None),
            Some(password) => (Some(password.clone()), None),
            None if is_new => (None, None),
            // Unlocking a bare `!` would leave no password, which `usermod` declines to do.
            None if self.hash.bytes().all(|byte| byte == b'!') && arguments.password_lock == Some(false) => {
                (None, None)
            }
            None => (None, arguments.password_lock.filter(|lock| *lock != self.hash.starts_with('!'))),
        }
    }
}

fn is_member(group: &Group, name: &str) -> bool {
    group.members.iter().any(|member| member == name)
}

fn apply(task: &mut Task, arguments: &Arguments, current: &Current, settings: &Settings) -> Result {
    let moves_in = if current.user.is_some() { arguments.move_home } else { arguments.create_home };
    if let Some(folder) = settings.home.as_ref().filter(|_| moves_in) {
        home::create_parents(folder)?;
    }
    let tools = Tools::find(arguments.account.local);
    if tools == Tools::BusyBox {
        busybox::apply(task, arguments, current, settings)?;
    } else {
        shadow_tools::apply(task, tools, arguments, current, settings)?;
    }
    settings.hash.as_ref().map_or(Ok(()), |hash| set_password(task, &arguments.name, hash))
}

/// `usermod -p` shows the hash to everybody who can list processes, so it is the last resort. From shadow 4.19 on,
/// `chpasswd` refuses what it does not take for a hash, such as `!!`.
fn set_password(task: &mut Task, name: &str, hash: &str) -> Result {
    let line = spelling::into_bytes(format!("{name}:{hash}\n"));
    let output = Command::changing("chpasswd").untranslated().argument("-e").stdin(line).output()?;
    if output.succeeded() {
        return Ok(());
    }
    if !output.stderr_text().contains("invalid password hash") {
        task.set_output(&output);
        fail!("chpasswd failed with status {}: {}", output.status, output.stderr_text().trim());
    }
    run(task, &Command::changing("usermod").arguments(["-p", hash]).operands([name]))
}

fn remove(task: &mut Task, arguments: &Arguments) -> Result {
    task.set("force", arguments.force);
    task.set("remove", arguments.remove);
    let removal = task.change(|task| {
        let command = match Tools::find(arguments.account.local) {
            Tools::BusyBox => {
                let command = Command::changing("deluser").flag("--remove-home", arguments.remove);
                return busybox::delete(task, command, &[&arguments.name]);
            }
            tools => tools.command("userdel").flag("-f", arguments.force && tools == Tools::Shadow),
        };
        run(task, &command.flag("-r", arguments.remove).operands([&arguments.name]))
    });
    removal.map(drop)
}

fn report(task: &mut Task, arguments: &Arguments, user: &User, groups: &[Group], existed: bool) {
    let supplementary = groups.iter().filter(|group| group.gid != user.gid && is_member(group, &user.name));
    task.set("groups", supplementary.map(|group| group.name.as_str()).collect::<Vec<_>>().join(","));
    task.set("uid", user.uid);
    task.set("group", user.gid);
    task.set("comment", user.comment.as_str());
    task.set("home", user.home.as_str());
    task.set("shell", user.shell.as_str());
    if existed {
        task.set("append", arguments.append);
        task.set("move_home", arguments.move_home);
    } else {
        task.set("system", arguments.account.system);
        task.set("create_home", arguments.create_home);
    }
    if arguments.password.is_some() {
        task.set("password", "NOT_LOGGING_PASSWORD");
    }
}
