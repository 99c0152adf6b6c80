//! Works out how to reach a task's host, and as whom: variables win over keywords, and keywords over settings.

use std::time::Duration;

use playbox_language::playbook::{Keywords, short_name};
use playbox_language::template::Scope;
use playbox_language::{Error, Result, Value};
use playbox_transport::{Become, BecomeMethod, Connection, ContainerEngine, Machine, Secret, Settings, Ssh};

use crate::keyword::{self, Keyword};
use crate::variables::Variables;

/// What follows `ansible_` in the names of variables that decide how a host is reached.
const STEERING: &str = "connection host port user password pass timeout pipelining private_key private_key_file \
    private_key_passphrase host_key_checking become executable shell_type shell_executable module_compression \
    network_os rsync_path playbook_python facts facts_modules async_dir remote_tmp system_tmpdirs";
const STEERING_FAMILIES: &str = "ssh become sudo su doas local winrm psrp paramiko docker podman kubectl scp sftp \
    connection control_path";

/// Whether a variable has a say in how a host is reached, so that no fact may set it.
pub fn is_steering_variable(name: &str) -> bool {
    let Some(name) = name.strip_prefix("ansible_") else { return false };
    let is_of_family = |family| name.strip_prefix(family).is_some_and(|rest: &str| rest.starts_with('_'));
    // Network interfaces and the host's public keys are facts whose names happen to look alike.
    let is_plain_fact = name.ends_with("bridge") || (name.starts_with("ssh_host_key_") && name.contains("_public"));
    STEERING.split(' ').any(|steering| steering == name)
        || name.ends_with("_interpreter")
        || (!is_plain_fact && STEERING_FAMILIES.split(' ').any(is_of_family))
}

/// The machine that a task with these variables runs on. Nothing connects yet.
pub fn machine(variables: &Variables) -> Result<Machine> {
    let default = Keywords::default();
    let keywords = variables.task.as_ref().map_or(&default, |task| &task.keywords);
    let target = variables.target();
    let reader = Reader { target, of_target: target.scope(), of_task: variables.scope(), keywords };
    let settings = Settings { connection: reader.connection()?, escalation: reader.escalation()? };
    Ok(variables.run.machines.machine(&settings))
}

/// The controller itself, without `become`.
pub fn controller(variables: &Variables) -> Machine {
    variables.run.machines.machine(&Settings::local(&*variables.run.hosts.folder.read().to_str()))
}

pub(crate) struct Reader<'a> {
    /// Under `delegate_to`, variables are the delegate's, but keywords are rendered for the task's own host.
    pub target: &'a Variables,
    of_target: Scope<'a>,
    of_task: Scope<'a>,
    keywords: &'a Keywords,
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

    fn text_or(&self, names: &[&str], keyword: &impl Keyword) -> Result<Option<String>> {
        self.text(names)?.map_or_else(|| keyword.text(&self.of_task), |text| Ok(Some(text)))
    }

    fn password(&self, names: &[&str], given: Option<&String>) -> Result<Option<Secret>> {
        let password = self.text(names)?.or_else(|| given.cloned());
        // Masking one that is also the login's name, as on many test machines, would give it away.
        if let Some(password) = &password
            && self.remote_user("ansible_ssh_user").ok().flatten().as_ref() != Some(password)
        {
            self.target.run.emit(crate::events::Event::Secret(password));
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
            _ => Err(Error::new(format!("playbox does not support the connection `{kind}`"))
                .with_hint("use ssh, local, docker, podman or kubectl")),
        }
    }

    pub fn host_name(&self) -> String {
        self.target.host.as_ref().map(|host| host.name.to_string()).unwrap_or_default()
    }

    /// `own` is the connection's own variable for it.
    pub fn remote_user(&self, own: &str) -> Result<Option<String>> {
        let user = self.text_or(&[own, "ansible_user"], &self.keywords.remote_user)?;
        Ok(user.or_else(|| self.target.run.settings.remote_user.clone()).filter(|user| !user.is_empty()))
    }

    fn ssh(&self) -> Result<Ssh> {
        let (run, settings) = (&self.target.run, &self.target.run.settings);
        let whole = |value: &Value| value.to_str().trim().parse::<u16>().ok();
        let port = match self.variable(&["ansible_ssh_port", "ansible_port"], whole)? {
            Some(port) => Some(port),
            None => self.keywords.port.read(&self.of_task, "a port", whole)?.or(settings.remote_port),
        };
        let words = |name, set: &Option<String>| {
            Ok::<_, Error>(self.text(&[name])?.or_else(|| set.clone()).unwrap_or_default())
        };
        let key = self.text(&["ansible_ssh_private_key_file", "ansible_private_key_file"])?;
        let key = key.or_else(|| settings.private_key_file.as_ref().map(|path| path.to_string_lossy().into_owned()));
        if self
            .target
            .defined("ansible_private_key")
            .or_else(|| self.target.defined("ansible_ssh_private_key"))
            .is_some()
        {
            return Err(Error::new("playbox does not support a private key in a variable")
                .with_hint("use ansible_private_key_file, or an SSH agent"));
        }
        let passwords = ["ansible_ssh_password", "ansible_ssh_pass", "ansible_password"];
        let checking =
            self.variable(&["ansible_ssh_host_key_checking", "ansible_host_key_checking"], Value::to_boolean)?;
        let timeout = self.variable(&["ansible_ssh_timeout", "ansible_timeout"], keyword::seconds)?;
        Ok(Ssh {
            host: self.text(&["ansible_ssh_host", "ansible_host"])?.unwrap_or_else(|| self.host_name()),
            port,
            user: self.remote_user("ansible_ssh_user")?,
            private_key_file: key.filter(|path| !path.is_empty()),
            password: self.password(&passwords, run.options.connection_password.as_ref())?,
            args: words("ansible_ssh_args", &settings.ssh_args)?,
            common_args: words("ansible_ssh_common_args", &settings.ssh_common_args)?,
            extra_args: words("ansible_ssh_extra_args", &settings.ssh_extra_args)?,
            executable: self.text(&["ansible_ssh_executable"])?.unwrap_or_else(|| settings.ssh_executable.clone()),
            host_key_checking: checking.unwrap_or(settings.host_key_checking),
            timeout: timeout.unwrap_or(Duration::from_secs(settings.timeout)),
            retries: self.variable(&["ansible_ssh_retries"], whole)?.map_or(settings.ssh_retries, u32::from),
        })
    }

    fn escalation(&self) -> Result<Option<Become>> {
        let (settings, keywords) = (&self.target.run.settings, self.keywords);
        let is_wanted = match self.variable(&["ansible_become"], Value::to_boolean)? {
            Some(is_wanted) => is_wanted,
            None => keywords.becomes.flag(&self.of_task)?.unwrap_or(settings.r#become),
        };
        if !is_wanted {
            return Ok(None);
        }
        let method = self.text_or(&["ansible_become_method"], &keywords.become_method)?;
        let method = method.as_deref().unwrap_or(&settings.become_method);
        let methods = [BecomeMethod::Sudo, BecomeMethod::Su, BecomeMethod::Doas];
        let Some(method) = methods.into_iter().find(|known| method.rsplit('.').next() == Some(known.name())) else {
            return Err(Error::new(format!("playbox does not support the become method `{method}`"))
                .with_hint("use sudo, su or doas"));
        };
        // Each method also has variables of its own, such as `ansible_sudo_pass`.
        let own = |part: &str| format!("ansible_{}_{part}", method.name());
        let option = |part, keyword| self.text_or(&[&own(part), &format!("ansible_become_{part}")], keyword);
        let passwords = [&own("pass"), "ansible_become_pass", "ansible_become_password"];
        Ok(Some(Become {
            method,
            user: option("user", &keywords.become_user)?.unwrap_or_else(|| settings.become_user.clone()),
            password: self.password(&passwords, settings.become_password.as_ref())?,
            flags: option("flags", &keywords.become_flags)?.or_else(|| settings.become_flags.clone()),
            executable: option("exe", &keywords.become_exe)?.or_else(|| settings.become_exe.clone()),
            directory: self.text(&["ansible_sudo_chdir"])?.filter(|_| method == BecomeMethod::Sudo),
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::is_steering_variable;

    #[test]
    fn facts_that_would_steer_a_connection_are_told_from_ordinary_ones() {
        let steering = "host user become become_pass ssh_common_args ssh_host_key_checking python_interpreter sudo_exe";
        let ordinary = "hostname user_id local ssh_host_key_rsa_public ssh_host_key_rsa_public_keytype docker_gwbridge";
        for (names, expected) in [(steering, true), (ordinary, false)] {
            for name in names.split(' ') {
                assert_eq!(is_steering_variable(&format!("ansible_{name}")), expected, "{name}");
            }
        }
    }
}
