//! `playbox vault`: makes, shows and changes encrypted files and strings.

mod editor;
mod files;
mod passwords;

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use playbox_value::Error;
use playbox_value::vault::{self, Keyring, Opened};

use crate::failure::{Failure, Result};
use crate::flags::VaultFlags;
use crate::prompt;
use files::{Mode, STANDARD_STREAM};
use passwords::Passwords;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Args)]
struct Flags {
    #[command(flatten)]
    vault: VaultFlags,
    /// The id of the password to encrypt with, when several are given
    #[arg(long, value_name = "ID", help_heading = "Vault")]
    encrypt_vault_id: Option<String>,
    #[arg(short, long, action = clap::ArgAction::Count, hide = true)]
    verbose: u8,
}

#[derive(clap::Args)]
struct Conversion {
    /// The files to change in place [default: standard input to standard output]
    files: Vec<PathBuf>,
    /// Write here instead; `-` is standard output
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(clap::Args)]
struct Strings {
    /// The strings to encrypt; `-` or none reads standard input
    strings: Vec<String>,
    /// The variable's name, for each string in turn (repeatable)
    #[arg(short, long = "name", value_name = "NAME")]
    names: Vec<String>,
    /// The variable's name for standard input
    #[arg(long, value_name = "NAME")]
    stdin_name: Option<String>,
    /// Ask for a name and a string
    #[arg(short, long)]
    prompt: bool,
    /// Show the string as it is typed
    #[arg(long)]
    show_input: bool,
    /// Write here instead of to standard output
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(clap::Args)]
struct Files {
    #[arg(required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write a new encrypted file in your editor
    Create {
        file: PathBuf,
        /// Start the editor even without a terminal
        #[arg(long)]
        skip_tty_check: bool,
        #[command(flatten)]
        flags: Flags,
    },
    /// Change encrypted files in your editor
    Edit(Files),
    /// Print encrypted files
    View(Files),
    /// Encrypt files
    Encrypt(Conversion),
    /// Decrypt files
    Decrypt(Conversion),
    /// Encrypt strings, as YAML to paste among variables
    #[command(name = "encrypt_string", alias = "encrypt-string")]
    EncryptString(Strings),
    /// Change the password of encrypted files
    Rekey {
        #[command(flatten)]
        files: Files,
        /// The new password as [ID@]SOURCE [default: ask]
        #[arg(long, value_name = "ID@SOURCE")]
        new_vault_id: Option<String>,
        /// A file or a script that gives the new password
        #[arg(long, value_name = "FILE", conflicts_with = "new_vault_id")]
        new_vault_password_file: Option<String>,
    },
}

pub fn run(arguments: Arguments) -> Result<u8> {
    match arguments.action {
        Action::Create { file, skip_tty_check, flags } => create(&file, skip_tty_check, flags),
        Action::Edit(files) => edit(files),
        Action::View(Files { files, flags }) => view(&files, flags),
        Action::Encrypt(conversion) => encrypt(conversion),
        Action::Decrypt(conversion) => decrypt(conversion),
        Action::EncryptString(strings) => encrypt_strings(strings),
        Action::Rekey { files, new_vault_id, new_vault_password_file } => {
            rekey(files, new_vault_id, new_vault_password_file)
        }
    }
    .map(|()| 0)
}

fn open<'a>(keyring: &'a Keyring, path: &Path, content: &[u8]) -> Result<Opened<'a>> {
    Ok(keyring.open(content).map_err(|error| Error::from(error).context(path.display()))?)
}

fn announce(message: &str) {
    if std::io::stdout().is_terminal() {
        eprintln!("{message}");
    }
}

fn create(path: &Path, skip_tty_check: bool, flags: Flags) -> Result<()> {
    if !skip_tty_check && !std::io::stdout().is_terminal() {
        return Err(Failure::options(
            Error::new("there is no terminal for the editor").with_hint("use --skip-tty-check"),
        ));
    }
    if path.exists() {
        return Err(Error::new(format!("{} exists", path.display())).with_hint("use `playbox vault edit`").into());
    }
    let passwords = Passwords::new(flags)?;
    let sealer = passwords.sealer()?;
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).map_err(|error| Error::io("cannot create", folder.display(), &error))?;
    }
    editor::edit(&passwords.settings().editor, path, None, false, |plain| sealer.seal(plain))
}

fn edit(Files { files, flags }: Files) -> Result<()> {
    let passwords = Passwords::new(flags)?;
    for path in &files {
        let content = files::read(path)?;
        let opened = open(&passwords.keyring, path, &content)?;
        let sealer = passwords.sealer_after(&opened)?;
        let original = editor::Original { sealed: &content, plain: &opened.plain };
        editor::edit(&passwords.settings().editor, path, Some(original), passwords.names_an_id(), |plain| {
            sealer.seal(plain)
        })?;
    }
    Ok(())
}

fn view(paths: &[PathBuf], flags: Flags) -> Result<()> {
    let passwords = Passwords::new(flags)?;
    paths.iter().try_for_each(|path| {
        let mut plain = open(&passwords.keyring, path, &files::read(path)?)?.plain;
        plain.extend((!plain.ends_with(b"\n")).then_some(b'\n'));
        files::show(&passwords.settings().pager, &plain)
    })
}

/// Converts every file before it writes any, so that a fault in one leaves them all as they were.
fn convert(
    mut paths: Vec<PathBuf>,
    output: Option<PathBuf>,
    mode: Mode,
    change: impl Fn(&Path, &[u8]) -> Result<Vec<u8>>,
) -> Result<()> {
    if paths.len() > 1 && output.is_some() {
        return Err(Failure::options(Error::new("--output takes only one input file")));
    }
    paths.extend(paths.is_empty().then(|| STANDARD_STREAM.into()));
    let contents = paths.iter().map(|path| change(path, &files::read(path)?)).collect::<Result<Vec<_>>>()?;
    paths
        .iter()
        .zip(contents)
        .try_for_each(|(path, content)| files::write(output.as_ref().unwrap_or(path), &content, mode))
}

fn encrypt(Conversion { files, output, flags }: Conversion) -> Result<()> {
    let sealer = Passwords::new(flags)?.sealer()?;
    let mode = if output.is_none() { Mode::Erasing } else { Mode::Private };
    convert(files, output, mode, |path, plain| {
        if vault::is_encrypted(plain) {
            return Err(Error::new(format!("{} is already encrypted", path.display())).into());
        }
        sealer.seal(plain).map(String::into_bytes)
    })?;
    announce("Encryption successful");
    Ok(())
}

fn decrypt(Conversion { files, output, flags }: Conversion) -> Result<()> {
    let passwords = Passwords::new(flags)?;
    convert(files, output, Mode::Private, |path, content| Ok(open(&passwords.keyring, path, content)?.plain))?;
    announce("Decryption successful");
    Ok(())
}

fn rekey(Files { files, flags }: Files, new_id: Option<String>, new_file: Option<String>) -> Result<()> {
    let passwords = Passwords::new(flags)?;
    let sealer = passwords.new_sealer(new_id.as_deref(), new_file.as_deref())?;
    convert(files, None, Mode::Kept, |path, content| {
        sealer.seal(&open(&passwords.keyring, path, content)?.plain).map(String::into_bytes)
    })?;
    announce("Rekey successful");
    Ok(())
}

fn encrypt_strings(arguments: Strings) -> Result<()> {
    let sealer = Passwords::new(arguments.flags)?.sealer()?;
    let mut entries = Vec::new();
    if arguments.prompt {
        let name = prompt::answer("Variable name (enter for no name): ", true, "--name")?;
        let text = prompt::answer("String to encrypt: ", arguments.show_input, "standard input")?;
        entries.push((Some(name).filter(|name| !name.is_empty()), text.into_bytes()));
    } else if arguments.strings.is_empty()
        || arguments.stdin_name.is_some()
        || arguments.strings.iter().any(|text| text == STANDARD_STREAM)
    {
        let only_name =
            arguments.names.first().filter(|_| arguments.strings.iter().all(|text| text == STANDARD_STREAM));
        entries.push((arguments.stdin_name.or(only_name.cloned()), files::read(Path::new(STANDARD_STREAM))?));
    }
    let mut names = arguments.names.into_iter();
    entries.extend(
        arguments
            .strings
            .into_iter()
            .filter(|text| text != STANDARD_STREAM)
            .map(|text| (names.next(), text.into_bytes())),
    );

    let mut yaml = String::new();
    for (name, plain) in entries {
        if plain.is_empty() {
            return Err(Failure::options(Error::new("the string to encrypt is empty")));
        }
        yaml += &format!("{}!vault |\n", name.map(|name| name + ": ").unwrap_or_default());
        yaml.extend(sealer.seal(&plain)?.lines().map(|line| format!("          {line}\n")));
    }
    files::write(&arguments.output.unwrap_or_else(|| STANDARD_STREAM.into()), yaml.as_bytes(), Mode::Private)?;
    announce("Encryption successful");
    Ok(())
}
