//! Works out how to reach a task's host, and as whom: variables win over keywords, and keywords over settings.

mod container;

use std::cell::Cell;
use std::time::Duration;

use playbox_project::config::{PasswordMechanism, USUAL_REMOTE_TMP};
use playbox_project::playbook::Keywords;
use playbox_project::short_name;
use playbox_template::Scope;
use playbox_transport::protocol::{Folder, Shell, TemporaryFolders};
use playbox_transport::{Become, BecomeMethod, Connection, ContainerEngine, Machine, Secret, Settings, Ssh};
use playbox_value::{Error, Result, Value};

use crate::keyword::{self, Keyword, Render};
use crate::variables::Variables;

const SSH_USER: [&str; 2] = ["ansible_ssh_user", "ansible_user"];

/// Each way to become a user: the names of its plugin, and its own variables for the user, password, flags and program.
const METHODS: [(BecomeMethod, &str, [&str; 4]); 3] = [
    (BecomeMethod::Sudo, "sudo", ["ansible_sudo_user", "ansible_sudo_pass", "ansible_sudo_flags", "ansible_sudo_exe"]),
    (BecomeMethod::Su, "su", ["ansible_su_user", "ansible_su_pass", "ansible_su_flags", "ansible_su_exe"]),
    (
        BecomeMethod::Doas,
        "doas community.general.doas",
        ["ansible_doas_user", "ansible_doas_pass", "ansible_doas_flags", "ansible_doas_exe"],
    ),
];

/// The machine that a task with these variables runs on. Nothing connects yet.
pub fn machine(variables: &Variables) -> Result<Machine> {
    let (of_target, of_task) = (variables.target().scope(), variables.scope());
    Ok(variables
        .run
        .machines
        .machine(&settings(variables, &of_target, &of_task, &Cell::default())?, variables.context()))
}

fn settings(
    variables: &Variables,
    of_target: &dyn Render,
    of_task: &dyn Render,
    lack: &Cell<Lack>,
) -> Result<Settings> {
    let default = Keywords::default();
    let keywords = variables.task.as_ref().map_or(&default, |task| &task.keywords);
    let reader = Reader { target: variables.target(), of_target, of_task, keywords, lack };
    reader.refuse_unsupported()?;
    let connection = reader.connection()?;
    let shell = reader.shell(&connection)?;
    Ok(Settings { escalation: reader.escalation(&connection, &shell)?, connection, shell })
}

/// The kind and the name of what playbox does not support.
type Lack = Option<(&'static str, String)>;

/// Why [`machine`] would fail.
pub struct Refusal {
    pub error: Error,
    pub lack: Lack,
    /// All that was read up to then could be rendered.
    pub is_sure: bool,
}

/// Ahead of a run, takes what cannot be rendered yet as unset.
struct SoFar<'a> {
    scope: Scope<'a>,
    has_gaps: Cell<bool>,
}

impl Render for SoFar<'_> {
    fn render(&self, value: &Value) -> Result<Value> {
        Ok(self.scope.render(value).inspect_err(|_| self.has_gaps.set(true)).unwrap_or_default())
    }
}

pub fn foresee_refusal(variables: &Variables) -> Option<Refusal> {
    let [of_target, of_task] =
        [variables.target(), variables].map(|own| SoFar { scope: own.scope(), has_gaps: Cell::default() });
    let lack = Cell::default();
    let error = settings(variables, &of_target, &of_task, &lack).err()?;
    Some(Refusal { error, lack: lack.take(), is_sure: !of_target.has_gaps.get() && !of_task.has_gaps.get() })
}

/// Whether the host's SSH connection is set to give what it runs a terminal.
pub fn has_terminal(machine: &Machine, variables: &Variables) -> Result<bool> {
    if !matches!(machine.settings().connection, Connection::Ssh(_)) {
        return Ok(false);
    }
    let chosen = variables.target().scope().variable("ansible_ssh_use_tty")?.and_then(|value| value.to_boolean());
    Ok(chosen.unwrap_or(variables.run.settings.use_tty))
}

/// The controller itself, without `become`.
pub fn controller(variables: &Variables) -> Machine {
    variables.run.machines.machine(&Settings::local(&*variables.run.hosts.folder.read().to_str()), variables.context())
}

pub(crate) struct Reader<'a> {
    /// Under `delegate_to`, variables are the delegate's, but keywords are rendered for the task's own host.
    pub target: &'a Variables,
    of_target: &'a dyn Render,
    of_task: &'a dyn Render,
    keywords: &'a Keywords,
    lack: &'a Cell<Lack>,
}

impl Reader<'_> {
    /// The first of the variables that is set.
    pub fn variable<T>(&self, names: &[&str], convert: impl Fn(&Value) -> Option<T>) -> Result<Option<T>> {
        for name in names {
            let Some(written) = self.target.defined(name) else { continue };
            let value = self.of_target.render(&written).map_err(|error| error.context(name))?;
            if !value.is_none() && !value.is_omit() {
                let invalid =
                    || Error::new(format!("`{name}` cannot be this {}", value.type_name())).at(written.span());
                return convert(&value).map(Some).ok_or_else(invalid);
            }
        }
        Ok(None)
    }

    pub fn text(&self, names: &[&str]) -> Result<Option<String>> {
        self.variable(names, keyword::scalar_text)
    }

    /// A variable, or else a setting, unless that is empty.
    pub fn text_or_set(&self, name: &str, set: &Option<String>) -> Result<Option<String>> {
        Ok(self.text(&[name])?.or_else(|| set.clone()).filter(|text| !text.is_empty()))
    }

    fn text_or(&self, names: &[&str], keyword: &impl Keyword) -> Result<Option<String>> {
        self.text(names)?.map_or_else(|| keyword.text(self.of_task), |text| Ok(Some(text)))
    }

    /// Fails if one of the variables asks for anything but the `harmless` values.
    pub fn refuse(&self, names: &[&str], harmless: &[&str], hint: &str) -> Result<()> {
        for name in names {
            let value = self.variable(&[name], |value| Some(value.to_str().to_lowercase()))?;
            if value.is_some_and(|value| !value.is_empty() && !harmless.contains(&value.as_str())) {
                self.lack.set(Some(("variable", (*name).to_owned())));
                // Without its position, since the line may hold a secret.
                return Err(Error::new(format!("playbox does not support this `{name}`")).with_hint(hint));
            }
        }
        Ok(())
    }

    fn unsupported(&self, kind: &'static str, name: &str) -> Error {
        self.lack.set(Some((kind, name.to_owned())));
        Error::new(format!("playbox does not support the {kind} `{name}`"))
    }

    fn refuse_unsupported(&self) -> Result<()> {
        self.refuse(&["ansible_shell_type"], &["sh", "csh", "fish"], "hosts need a POSIX shell")?;
        self.refuse(&["ansible_inject_invocation"], &["false", "no", "0"], "results have no `invocation`")?;
        self.refuse(&["ansible_python_module_rlimit_nofile"], &["0"], "set the limit with `pam_limits`")
    }

    fn shell(&self, connection: &Connection) -> Result<Shell> {
        let settings = &self.target.run.settings;
        let executable = self.text(&["ansible_shell_executable"])?;
        let words = match executable.as_deref().unwrap_or(&settings.executable) {
            "/bin/sh" => Vec::new(),
            text => shlex::split(text).ok_or_else(|| Error::new(format!("the shell `{text}` has an open quote")))?,
        };
        let own = self.text(&["ansible_remote_tmp"])?;
        let own = own.or_else(|| (settings.remote_tmp != USUAL_REMOTE_TMP).then(|| settings.remote_tmp.clone()));
        let list = |value: &Value| match value.as_str() {
            Some(text) => Some(text.split(',').map(|folder| folder.trim().to_owned()).collect()),
            None => value.as_list()?.iter().map(keyword::scalar_text).collect(),
        };
        let system: Option<Vec<String>> = self.variable(&["ansible_system_tmpdirs"], list)?;
        let system = system.unwrap_or_else(|| settings.system_tmpdirs.clone());
        let folder = |path: String| (!path.is_empty()).then_some(Folder(path));
        // It is only a hint, so one that cannot be rendered yet is no fault.
        let python = || self.text(&["ansible_python_interpreter"]).ok().flatten();
        let is_local = matches!(connection, Connection::Local { .. });
        let python = (!is_local).then(|| python().unwrap_or_else(|| settings.interpreter_python.clone()));
        Ok(Shell {
            words,
            folders: TemporaryFolders {
                own: own.and_then(folder),
                system: system.into_iter().filter_map(folder).collect(),
            },
            python: python.filter(|python| python.starts_with('/')),
        })
    }

    fn password(&self, names: &[&str], given: Option<&String>) -> Result<Option<Secret>> {
        // One from a block scalar or from `echo` ends in a line break, which ends it at a prompt too.
        let password = self.text(names)?.or_else(|| given.cloned());
        let password = password.map(|password| password.trim_end_matches(['\r', '\n']).to_owned());
        if let Some(password) = &password {
            let login = self.remote_user(&SSH_USER).ok().flatten();
            self.target.context().secrets.hide_password(password, login.as_deref());
        }
        Ok(password.filter(|password| !password.is_empty()).map(Secret))
    }

    fn connection(&self) -> Result<Connection> {
        let run = &self.target.run;
        let kind = self.text_or(&["ansible_connection"], &self.keywords.connection)?;
        let kind = kind.as_deref().unwrap_or(&run.settings.connection);
        let container = |engine| Ok(Connection::Container(Box::new(self.container(engine)?)));
        match short_name(kind) {
            "local" => Ok(Connection::Local { directory: run.hosts.folder.read().to_str().into_owned().into() }),
            "ssh" | "smart" | "paramiko" | "paramiko_ssh" => Ok(Connection::Ssh(Box::new(self.ssh()?))),
            "docker" | "community.docker.docker" | "community.general.docker" => container(ContainerEngine::Docker),
            "podman" | "containers.podman.podman" => container(ContainerEngine::Podman),
            "kubectl" | "kubernetes.core.kubectl" | "community.kubernetes.kubectl" => {
                container(ContainerEngine::Kubectl)
            }
            _ => Err(self.unsupported("connection", kind).with_hint("use ssh, local, docker, podman or kubectl")),
        }
    }

    pub fn host_name(&self) -> String {
        self.target.host.as_ref().map(|host| host.name.to_string()).unwrap_or_default()
    }

    pub fn remote_user(&self, names: &[&str]) -> Result<Option<String>> {
        let user = self.text_or(names, &self.keywords.remote_user)?;
        Ok(user.or_else(|| self.target.run.settings.remote_user.clone()).filter(|user| !user.is_empty()))
    }

    fn ssh(&self) -> Result<Ssh> {
        let (run, settings) = (&self.target.run, &self.target.run.settings);
        let whole = |value: &Value| value.to_str().trim().parse::<u16>().ok();
        let port = match self.variable(&["ansible_ssh_port", "ansible_port"], whole)? {
            Some(port) => Some(port),
            None => self.keywords.port.read(self.of_task, "a port", whole)?.or(settings.remote_port),
        };
        let words = |name, set| self.text_or_set(name, set).map(Option::unwrap_or_default);
        let key = self.text(&["ansible_ssh_private_key_file", "ansible_private_key_file"])?;
        let key = key.or_else(|| settings.private_key_file.as_ref().map(|path| path.to_string_lossy().into_owned()));
        let keys = ["ansible_ssh_private_key", "ansible_private_key"];
        self.refuse(&keys, &[], "use ansible_private_key_file, or an SSH agent")?;
        self.refuse(&["ansible_ssh_pkcs11_provider"], &[], "add the provider to an SSH agent, with `ssh-add -s`")?;
        let is_enabled = |value: &Value| match value.as_str()? {
            "ssh_askpass" | "sshpass" => Some(true),
            mechanism => (mechanism == "disable").then_some(false),
        };
        let gives_password = self.variable(&["ansible_ssh_password_mechanism"], is_enabled)?;
        let gives_password = gives_password.unwrap_or(settings.password_mechanism != PasswordMechanism::Disable);
        let passwords = ["ansible_ssh_password", "ansible_ssh_pass", "ansible_password"];
        let checking =
            self.variable(&["ansible_ssh_host_key_checking", "ansible_host_key_checking"], Value::to_boolean)?;
        let timeout = self.variable(&["ansible_ssh_timeout", "ansible_timeout"], keyword::seconds)?;
        Ok(Ssh {
            host: self.text(&["ansible_ssh_host", "ansible_host"])?.unwrap_or_else(|| self.host_name()),
            port,
            user: self.remote_user(&SSH_USER)?,
            private_key_file: key.filter(|path| !path.is_empty()),
            password: self.password(&passwords, run.options.connection_password.as_ref())?.filter(|_| gives_password),
            password_prompt: self.text_or_set("ansible_sshpass_prompt", &settings.password_prompt)?,
            args: words("ansible_ssh_args", &settings.ssh_args)?,
            common_args: words("ansible_ssh_common_args", &settings.ssh_common_args)?,
            extra_args: words("ansible_ssh_extra_args", &settings.ssh_extra_args)?,
            executable: self.text(&["ansible_ssh_executable"])?.unwrap_or_else(|| settings.ssh_executable.clone()),
            host_key_checking: checking.unwrap_or(settings.host_key_checking),
            timeout: timeout.unwrap_or(Duration::from_secs(settings.timeout)),
            retries: self.variable(&["ansible_ssh_retries"], whole)?.map_or(settings.ssh_retries, u32::from),
        })
    }

    fn escalation(&self, connection: &Connection, shell: &Shell) -> Result<Option<Become>> {
        let (settings, keywords) = (&self.target.run.settings, self.keywords);
        let is_wanted = match self.variable(&["ansible_become"], Value::to_boolean)? {
            Some(is_wanted) => is_wanted,
            None => keywords.becomes.flag(self.of_task)?.unwrap_or(settings.r#become),
        };
        if !is_wanted {
            return Ok(None);
        }
        let method = self.text_or(&["ansible_become_method"], &keywords.become_method)?;
        let method = method.as_deref().unwrap_or(&settings.become_method);
        let known = METHODS.into_iter().find(|(_, names, _)| names.split(' ').any(|name| name == short_name(method)));
        let Some((method, _, [user, password, flags, executable])) = known else {
            return Err(self.unsupported("become method", method).with_hint("use sudo, su or doas"));
        };
        let user = self.text_or(&[user, "ansible_become_user"], &keywords.become_user)?;
        let flags = self.text_or(&[flags, "ansible_become_flags"], &keywords.become_flags)?;
        let executable = self.text_or(&[executable, "ansible_become_exe"], &keywords.become_exe)?;
        let passwords = [password, "ansible_become_pass", "ansible_become_password"];
        let local_patience = match connection {
            Connection::Local { .. } => self.variable(&["ansible_local_become_success_timeout"], keyword::seconds)?,
            Connection::Ssh(_) | Connection::Container(_) => None,
        };
        Ok(Some(Become {
            method,
            user: user.unwrap_or_else(|| settings.become_user.clone()),
            password: self.password(&passwords, settings.become_password.as_ref())?,
            flags: flags.or_else(|| settings.become_flags.clone()),
            executable: executable.or_else(|| settings.become_exe.clone()),
            directory: self.text(&["ansible_sudo_chdir"])?.filter(|_| method == BecomeMethod::Sudo),
            shell: shell.clone(),
            local_patience: local_patience.filter(|patience| !patience.is_zero()),
        }))
    }
}
