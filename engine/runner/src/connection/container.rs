//! The variables of the `docker`, `podman` and `kubectl` connections.

use std::time::Duration;

use playbox_transport::{Container, ContainerEngine};
use playbox_value::{Error, Result, Value};

use crate::connection::Reader;
use crate::keyword;

/// Each of kubectl's options, with its environment variables and then its variables, the strongest first.
const KUBECTL_OPTIONS: [(&str, &str, &[&str]); 8] = [
    ("container", "K8S_AUTH_CONTAINER", &["ansible_kubectl_container"]),
    ("namespace", "K8S_AUTH_NAMESPACE", &["ansible_kubectl_namespace"]),
    ("context", "K8S_AUTH_CONTEXT", &["ansible_kubectl_context"]),
    ("kubeconfig", "K8S_AUTH_KUBECONFIG", &["ansible_kubectl_config", "ansible_kubectl_kubeconfig"]),
    ("server", "K8S_AUTH_SERVER K8S_AUTH_HOST", &["ansible_kubectl_server", "ansible_kubectl_host"]),
    ("certificate-authority", "K8S_AUTH_SSL_CA_CERT", &["ansible_kubectl_ca_cert", "ansible_kubectl_ssl_ca_cert"]),
    ("client-certificate", "K8S_AUTH_CERT_FILE", &["ansible_kubectl_client_cert", "ansible_kubectl_cert_file"]),
    ("client-key", "K8S_AUTH_KEY_FILE", &["ansible_kubectl_client_key", "ansible_kubectl_key_file"]),
];

/// kubectl takes these only as arguments, which every user of the controller can read.
const KUBECTL_SECRETS: [(&str, &str); 5] = [
    ("K8S_AUTH_USERNAME", "ansible_kubectl_username"),
    ("K8S_AUTH_USERNAME", "ansible_kubectl_user"),
    ("K8S_AUTH_TOKEN", "ansible_kubectl_token"),
    ("K8S_AUTH_API_KEY", "ansible_kubectl_api_key"),
    ("K8S_AUTH_PASSWORD", "ansible_kubectl_password"),
];

impl Reader<'_> {
    pub(crate) fn container(&self, engine: ContainerEngine) -> Result<Container> {
        let container = Container {
            engine,
            executable: engine.name().to_owned(),
            name: self.host_name(),
            user: None,
            extra_args: String::new(),
            options: Vec::new(),
            local_environment: Vec::new(),
            timeout: Duration::from_secs(self.target.run.settings.timeout),
        };
        match engine {
            ContainerEngine::Docker => self.docker(container),
            ContainerEngine::Podman => self.podman(container),
            ContainerEngine::Kubectl => self.pod(container),
        }
    }

    fn docker(&self, container: Container) -> Result<Container> {
        let settings = &self.target.run.settings;
        let privileged = self.variable(&["ansible_docker_privileged"], Value::to_boolean)?;
        let privileged = privileged.unwrap_or(settings.docker_privileged).then(|| "--privileged".to_owned());
        let folder = self.text_or_set("ansible_docker_working_dir", &settings.docker_working_dir)?;
        Ok(Container {
            name: self.text(&["ansible_docker_host", "ansible_host"])?.unwrap_or(container.name),
            user: self.remote_user(&["ansible_docker_user", "ansible_user"])?,
            extra_args: self.text_or_set("ansible_docker_extra_args", &settings.docker_extra_args)?.unwrap_or_default(),
            options: privileged.into_iter().chain(self.options(folder, "ansible_docker_extra_env")?).collect(),
            timeout: self.timeout("ansible_docker_timeout", settings.docker_timeout)?.unwrap_or(container.timeout),
            ..container
        })
    }

    fn podman(&self, container: Container) -> Result<Container> {
        let settings = &self.target.run.settings;
        self.refuse(&["ansible_podman_privilege_escalation"], &["auto"], "use `become`")?;
        let executable = self.text_or_set("ansible_podman_executable", &settings.podman_executable)?;
        let folder = self.text_or_set("ansible_podman_working_directory", &None)?;
        Ok(Container {
            executable: executable.unwrap_or(container.executable),
            name: self.text(&["ansible_podman_host", "ansible_host"])?.unwrap_or(container.name),
            user: self.remote_user(&["ansible_user"])?,
            extra_args: self.text_or_set("ansible_podman_extra_args", &settings.podman_extra_args)?.unwrap_or_default(),
            options: self.options(folder, "ansible_podman_extra_env")?,
            timeout: self.timeout("ansible_podman_timeout", settings.podman_timeout)?.unwrap_or(container.timeout),
            ..container
        })
    }

    /// Those that docker and podman share. `environment` is the name of a variable.
    fn options(&self, folder: Option<String>, environment: &str) -> Result<Vec<String>> {
        let variables = self.pairs(environment)?.into_iter().map(|(name, value)| format!("--env={name}={value}"));
        Ok(folder.map(|folder| format!("--workdir={folder}")).into_iter().chain(variables).collect())
    }

    fn timeout(&self, name: &str, set: Option<u64>) -> Result<Option<Duration>> {
        let timeout = self.variable(&[name], keyword::seconds)?.or(set.map(Duration::from_secs));
        Ok(timeout.filter(|timeout| !timeout.is_zero()))
    }

    fn pod(&self, mut container: Container) -> Result<Container> {
        for (environment, name) in KUBECTL_SECRETS {
            if self.setting(&[name], environment)?.is_some() {
                return Err(Error::new(format!(
                    "playbox does not put `{name}` or {environment} on kubectl's command line"
                ))
                .with_hint("put the credential in a kubeconfig file, and name that in ansible_kubectl_kubeconfig"));
            }
        }
        for (option, environment, names) in KUBECTL_OPTIONS {
            container.options.extend(self.setting(names, environment)?.map(|value| format!("--{option}={value}")));
        }
        let verify =
            self.switch(&["ansible_kubectl_validate_certs", "ansible_kubectl_verify_ssl"], "K8S_AUTH_VERIFY_SSL")?;
        container.options.extend(verify.map(|verify| format!("--insecure-skip-tls-verify={}", !verify)));
        Ok(Container {
            name: self
                .setting(&["ansible_kubectl_pod"], "K8S_AUTH_POD")?
                .or(self.text(&["ansible_host"])?)
                .unwrap_or(container.name),
            extra_args: self.setting(&["ansible_kubectl_extra_args"], "K8S_AUTH_EXTRA_ARGS")?.unwrap_or_default(),
            local_environment: self.pairs("ansible_kubectl_local_env_vars")?,
            ..container
        })
    }

    /// A variable, or else the controller's environment.
    fn setting(&self, names: &[&str], environment: &str) -> Result<Option<String>> {
        let given = |text: &String| !text.is_empty();
        let inherited = || environment.split(' ').find_map(|name| self.target.engine.controller.env(name));
        Ok(self.text(names)?.or_else(inherited).filter(given))
    }

    fn switch(&self, names: &[&str], environment: &str) -> Result<Option<bool>> {
        let read = |text: String| {
            Value::from(text)
                .to_boolean()
                .ok_or_else(|| Error::new(format!("`{}` or {environment} must be true or false", names[0])))
        };
        self.setting(names, environment)?.map(read).transpose()
    }

    fn pairs(&self, name: &str) -> Result<Vec<(String, String)>> {
        let convert = |value: &Value| {
            value
                .to_map()?
                .iter()
                .map(|(name, value)| Some((keyword::scalar_text(name)?, keyword::scalar_text(value)?)))
                .collect()
        };
        Ok(self.variable(&[name], convert)?.unwrap_or_default())
    }
}
