//! Which passwords open a vault, and which one seals it.

use playbox_project::config::Settings;
use playbox_value::Error;
use playbox_value::vault::{Keyring, Opened, Secret};

use crate::failure::{Failure, Result};
use crate::options::VaultOptions;
use crate::passwords;
use crate::setup::Setup;

pub struct Keys {
    setup: Setup,
    options: VaultOptions,
    /// The id of the password to encrypt with.
    encrypt_id: Option<String>,
    keyring: Keyring,
}

/// A password to encrypt with.
pub struct Sealer {
    secret: Secret,
    salt: Option<String>,
}

impl Sealer {
    pub fn seal(&self, plain: &[u8]) -> Result<String> {
        let sealed = match &self.salt {
            Some(salt) => self.secret.encrypt_with_salt(plain, salt.as_bytes()),
            None => self.secret.encrypt(plain),
        };
        Ok(sealed.map_err(Error::from)?)
    }
}

impl Keys {
    /// Asks for a password if neither the options nor the settings give one.
    pub fn new(setup: Setup, mut options: VaultOptions, encrypt_id: Option<String>) -> Result<Self> {
        let settings = &setup.configuration.settings;
        options.asks |= passwords::vault_sources(settings, &options).is_empty();
        let keyring = passwords::keyring(&setup, &options)?;
        Ok(Self { setup, options, encrypt_id, keyring })
    }

    pub fn settings(&self) -> &Settings {
        &self.setup.configuration.settings
    }

    /// Decrypts the `content` of the file at `path`.
    pub fn open(&self, path: &std::path::Path, content: &[u8]) -> Result<Opened<'_>> {
        Ok(self.keyring.open(content).map_err(|error| Error::from(error).context(path.display()))?)
    }

    pub(super) fn names_an_id(&self) -> bool {
        self.encrypt_id.is_some()
    }

    fn wanted_id(&self) -> Option<&str> {
        self.encrypt_id.as_deref().or(self.settings().vault_encrypt_identity.as_deref())
    }

    fn seal_with(&self, secret: Secret) -> Sealer {
        Sealer { secret, salt: self.settings().vault_encrypt_salt.clone().filter(|salt| !salt.is_empty()) }
    }

    /// The only password, or the one that `--encrypt-vault-id` names.
    pub fn sealer(&self) -> Result<Sealer> {
        let (known, sources) = (self.keyring.secrets(), passwords::vault_sources(self.settings(), &self.options));
        // By what was asked for, not what was read: another password must not stand in for one that failed.
        let chosen = match self.wanted_id() {
            Some(id) => known.iter().find(|secret| secret.id() == id),
            None => known.first().filter(|_| sources.len() == 1),
        };
        let Some(secret) = chosen else {
            let ids = sources.iter().map(|(id, _)| *id).collect::<Vec<_>>().join(", ");
            let error = Error::new(format!("cannot tell which password to encrypt with; the vault ids are {ids}"));
            return Err(Failure::options(error.with_hint("name one of them with --encrypt-vault-id")));
        };
        if sources.iter().find(|(id, _)| *id == secret.id()).is_some_and(|(_, source)| passwords::is_prompt(source)) {
            self.confirm(secret)?;
        }
        Ok(self.seal_with(secret.clone()))
    }

    /// An edited file keeps its password and its id, unless `--encrypt-vault-id` is given.
    pub fn sealer_after(&self, opened: &Opened) -> Result<Sealer> {
        if self.names_an_id() { self.sealer() } else { Ok(self.seal_with(opened.secret_for_resealing())) }
    }

    /// The new password of `rekey`.
    pub fn new_sealer(&self, identity: Option<&str>, file: Option<&str>) -> Result<Sealer> {
        let default_id = &*self.settings().vault_identity;
        let (id, source) = match (identity, file) {
            (Some(identity), _) => passwords::split_identity(identity, default_id),
            (None, Some(file)) => (default_id, file),
            (None, None) if self.wanted_id().is_some() => return self.sealer(),
            (None, None) => (default_id, "prompt"),
        };
        if !passwords::is_prompt(source) {
            let password = passwords::vault_password(
                &self.setup.surroundings,
                &**self.setup.controller(),
                id,
                source,
                self.keyring.secrets(),
            )?;
            return Ok(self.seal_with(Secret::new(id, password)));
        }
        let password = self.setup.surroundings.password("New vault password: ", "--new-vault-password-file")?;
        if password.trim().is_empty() {
            return Err(Error::new("the new vault password is empty").into());
        }
        let secret = Secret::new(id, password.trim());
        self.confirm(&secret).map(|()| self.seal_with(secret))
    }

    /// A slip in a typed password would lock the file for good.
    fn confirm(&self, secret: &Secret) -> Result<()> {
        let again = self.setup.surroundings.password("Confirm the password: ", "--vault-password-file")?;
        if Secret::new(secret.id(), again.trim()) == *secret {
            Ok(())
        } else {
            Err(Error::new("the passwords do not match").into())
        }
    }
}
