//! Passwords, from prompts, files and scripts: for vaults, for logging in and for becoming another user.

use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use playbox_project::config::{Settings, absolute};
use playbox_template::controller::{Controller, Program};
use playbox_value::vault::{self, Keyring, Secret};
use playbox_value::{Error, Result};

use crate::options::VaultOptions;
use crate::setup::Setup;
use crate::surroundings::{Surroundings, current_folder};

/// The id and the source of every vault password that the settings and the options name, in Ansible's order.
pub fn vault_sources<'a>(settings: &'a Settings, options: &'a VaultOptions) -> Vec<(&'a str, &'a str)> {
    let default_id = &*settings.vault_identity;
    let identities = settings.vault_identity_list.iter().chain(&options.ids);
    let mut sources: Vec<_> = identities.map(|identity| split_identity(identity, default_id)).collect();
    let configured_file = settings.vault_password_file.as_deref().and_then(Path::to_str);
    let files = options.password_files.iter().map(String::as_str).chain(configured_file);
    sources.extend(files.map(|file| (default_id, file)));
    if options.asks || settings.ask_vault_pass {
        sources.push((default_id, "prompt"));
    }
    sources
}

pub fn is_prompt(source: &str) -> bool {
    matches!(source, "prompt" | "prompt_ask_vault_pass")
}

pub fn keyring(setup: &Setup, options: &VaultOptions) -> Result<Keyring> {
    let (surroundings, controller, settings) =
        (&setup.surroundings, &**setup.controller(), &setup.configuration.settings);
    // One source that works is enough: a team's settings often name passwords that only some of it has.
    let (mut secrets, mut errors) = (Vec::new(), Vec::new());
    let folder = current_folder()?;
    for (id, source) in vault_sources(settings, options) {
        if surroundings.oversight.is_operators_vault(&absolute(controller, &folder, source)) {
            continue;
        }
        match vault_password(surroundings, controller, id, source, &secrets) {
            Ok(password) => secrets.push(Secret::new(id, password)),
            Err(error) => errors.push(error),
        }
    }
    let fatal = errors.pop_if(|_| secrets.is_empty());
    errors.into_iter().for_each(|error| surroundings.context.warn(error));
    fatal.map_or_else(|| Ok(Keyring::new(secrets).with_matching_ids(settings.vault_id_match)), Err)
}

/// The run's own passwords and, under a policy, the operator's. What they open is masked from then on.
pub struct Vaults {
    pub keyring: Keyring,
    pub oversight: playbox_policy::Oversight,
}

impl playbox_template::Vaults for Vaults {
    fn decrypt(&self, ciphertext: &str, context: &playbox_context::Context) -> Result<Vec<u8>> {
        let (plain, is_operators) = match self.keyring.decrypt(ciphertext) {
            Ok(plain) => (plain, false),
            Err(error) => {
                let opened = self.oversight.open_operators_vault(ciphertext, context).ok_or(error)?;
                (opened.map_err(|error| Error::new(error.to_string()))?, true)
            }
        };
        context.secrets.hide_vault(&plain, is_operators);
        Ok(plain)
    }
}

/// The id and the source in `ID@SOURCE` or `SOURCE`.
pub fn split_identity<'a>(identity: &'a str, default_id: &'a str) -> (&'a str, &'a str) {
    identity
        .split_once('@')
        .map_or((default_id, identity), |(id, source)| (if id.is_empty() { default_id } else { id }, source))
}

/// One vault password. Its file may itself be a vault, which one of the `earlier` passwords opens.
pub fn vault_password(
    surroundings: &Surroundings,
    controller: &dyn Controller,
    id: &str,
    source: &str,
    earlier: &[Secret],
) -> Result<Vec<u8>> {
    let password = if is_prompt(source) {
        let label = if id == vault::DEFAULT_ID { String::new() } else { format!(" ({id})") };
        surroundings.password(&format!("Vault password{label}: "), "--vault-password-file")?.trim().into()
    } else {
        let path = absolute(controller, &current_folder()?, source);
        let is_client = path.file_stem().is_some_and(|stem| stem.to_string_lossy().ends_with("-client"));
        let arguments = if is_client { &["--vault-id", id][..] } else { &[] };
        let content = read_password(controller, &path, arguments)?;
        if vault::is_encrypted(&content) {
            let plain = Keyring::new(earlier.to_vec()).decrypt(&content);
            without_line_ends(&plain.map_err(|error| Error::new(format!("{source}: {error}")))?).to_vec()
        } else {
            content
        }
    };
    if password.is_empty() {
        Err(Error::new(format!("the vault password from {source} is empty")))
    } else {
        Ok(password)
    }
}

/// Puts the become password into the settings, and returns the one for logging in.
pub fn for_logins(setup: &mut Setup) -> Result<Option<String>> {
    let (surroundings, controller) = (&setup.surroundings, &*setup.outside.controller);
    let settings = &mut setup.configuration.settings;
    let from_file = |path: &Path| {
        let password = String::from_utf8(read_password(controller, path, &[])?).ok().filter(|text| !text.is_empty());
        password.ok_or_else(|| Error::new(format!("the password from {} is empty, or is not UTF-8", path.display())))
    };
    let login = if settings.ask_pass {
        Some(surroundings.password("SSH password: ", "--connection-password-file")?)
    } else {
        settings.connection_password_file.as_deref().map(from_file).transpose()?
    };
    if settings.become_ask_pass {
        let question =
            if settings.ask_pass { "BECOME password[defaults to SSH password]: " } else { "BECOME password: " };
        let answer =
            Some(surroundings.password(question, "--become-password-file")?).filter(|answer| !answer.is_empty());
        settings.become_password = answer.or_else(|| login.clone().filter(|_| settings.ask_pass));
    } else if let Some(path) = &settings.become_password_file {
        settings.become_password = Some(from_file(path)?);
    }
    for password in login.iter().chain(&settings.become_password) {
        surroundings.context.secrets.hide_password(password, settings.remote_user.as_deref());
    }
    Ok(login.filter(|password| !password.is_empty()))
}

/// What a script prints, without its line ending, or what a file holds, without white space around it.
fn read_password(controller: &dyn Controller, path: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    let unreadable = |error| Error::io("cannot read the password file", path.display(), &error);
    if path == Path::new("-") {
        let mut input = Vec::new();
        std::io::stdin().take(1 << 20).read_to_end(&mut input).map_err(unreadable)?;
        return Ok(without_line_ends(&input).to_vec());
    }
    let metadata = controller.metadata(path).map_err(unreadable)?;
    if !metadata.is_file() || metadata.permissions().mode() & 0o111 == 0 {
        return Ok(controller.read(path).map_err(unreadable)?.trim_ascii().to_vec());
    }
    let program = Program { interactive: true, ..Program::new(Path::new(".").join(path), arguments) };
    let output = controller.run(&program).map_err(|error| {
        Error::io("cannot run the password script", path.display(), &error)
            .with_hint("if the file holds the password itself, it must not be executable")
    })?;
    if !output.status.success() {
        return Err(Error::new(format!("the password script {} ended with {}", path.display(), output.status)));
    }
    Ok(without_line_ends(&output.stdout).to_vec())
}

fn without_line_ends(mut text: &[u8]) -> &[u8] {
    while let [b'\r' | b'\n', rest @ ..] | [rest @ .., b'\r' | b'\n'] = text {
        text = rest;
    }
    text
}
