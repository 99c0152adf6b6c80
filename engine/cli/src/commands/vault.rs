//! `playbox vault`: makes, shows and changes encrypted files and strings.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use playbox::value::Error;
use playbox::value::vault::is_encrypted;
use playbox::vault::{self, Editor, Keys, Mode, STANDARD_STREAM, convert};
use playbox::{Failure, Result};

use crate::flags::VaultFlags;
use crate::terminal::Terminal;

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

impl Flags {
    fn keys(self, terminal: &Terminal) -> Result<Keys> {
        Keys::new(terminal.setup()?, self.vault.options(), self.encrypt_vault_id)
    }
}

pub fn run(arguments: Arguments, terminal: &Terminal) -> Result<u8> {
    match arguments.action {
        Action::Create { file, skip_tty_check, flags } => create(&file, skip_tty_check, flags, terminal),
        Action::Edit(Files { files, flags }) => {
            let editor = Editor { keys: &flags.keys(terminal)?, cancellation: &|| terminal.cancellation() };
            files.iter().try_for_each(|path| editor.edit(path))
        }
        Action::View(Files { files, flags }) => view(&files, &flags.keys(terminal)?),
        Action::Encrypt(conversion) => encrypt(conversion, terminal),
        Action::Decrypt(conversion) => decrypt(conversion, terminal),
        Action::EncryptString(strings) => encrypt_strings(strings, terminal),
        Action::Rekey { files: Files { files, flags }, new_vault_id, new_vault_password_file } => {
            rekey(files, &flags.keys(terminal)?, new_vault_id, new_vault_password_file)
        }
    }
    .map(|()| 0)
}

fn announce(message: &str) {
    if std::io::stdout().is_terminal() {
        eprintln!("{message}");
    }
}

fn create(path: &Path, skip_tty_check: bool, flags: Flags, terminal: &Terminal) -> Result<()> {
    if !skip_tty_check && !std::io::stdout().is_terminal() {
        return Err(Failure::options(
            Error::new("there is no terminal for the editor").with_hint("use --skip-tty-check"),
        ));
    }
    if path.exists() {
        return Err(Error::new(format!("{} exists", path.display())).with_hint("use `playbox vault edit`").into());
    }
    Editor { keys: &flags.keys(terminal)?, cancellation: &|| terminal.cancellation() }.create(path)
}

fn view(paths: &[PathBuf], keys: &Keys) -> Result<()> {
    paths.iter().try_for_each(|path| {
        let mut plain = keys.open(path, &vault::read(path)?)?.plain;
        plain.extend((!plain.ends_with(b"\n")).then_some(b'\n'));
        show(&keys.settings().pager, &plain)
    })
}

/// On a terminal this goes through `pager`, so that the text stays out of the scrollback.
fn show(pager: &str, content: &[u8]) -> Result<()> {
    let words = shlex::split(pager).filter(|_| std::io::stdout().is_terminal()).unwrap_or_default();
    let start = |(program, arguments): (&String, &[String])| {
        Command::new(program).args(arguments).stdin(Stdio::piped()).spawn().ok()
    };
    let Some(mut child) = words.split_first().and_then(start) else {
        return vault::write(Path::new(STANDARD_STREAM), content, Mode::Private);
    };
    if let Some(mut input) = child.stdin.take() {
        // The user may leave the pager before it has read everything.
        let _ = input.write_all(content);
    }
    child.wait().map_err(|error| Error::io("cannot run", pager, &error))?;
    Ok(())
}

fn encrypt(Conversion { files, output, flags }: Conversion, terminal: &Terminal) -> Result<()> {
    let sealer = flags.keys(terminal)?.sealer()?;
    let mode = if output.is_none() { Mode::Erasing } else { Mode::Private };
    convert(files, output, mode, |path, plain| {
        if is_encrypted(plain) {
            return Err(Error::new(format!("{} is already encrypted", path.display())).into());
        }
        sealer.seal(plain).map(String::into_bytes)
    })?;
    announce("Encryption successful");
    Ok(())
}

fn decrypt(Conversion { files, output, flags }: Conversion, terminal: &Terminal) -> Result<()> {
    let keys = flags.keys(terminal)?;
    convert(files, output, Mode::Private, |path, content| Ok(keys.open(path, content)?.plain))?;
    announce("Decryption successful");
    Ok(())
}

fn rekey(files: Vec<PathBuf>, keys: &Keys, new_id: Option<String>, new_file: Option<String>) -> Result<()> {
    let sealer = keys.new_sealer(new_id.as_deref(), new_file.as_deref())?;
    convert(files, None, Mode::Kept, |path, content| {
        sealer.seal(&keys.open(path, content)?.plain).map(String::into_bytes)
    })?;
    announce("Rekey successful");
    Ok(())
}

fn encrypt_strings(arguments: Strings, terminal: &Terminal) -> Result<()> {
    let sealer = arguments.flags.keys(terminal)?.sealer()?;
    let mut entries = Vec::new();
    if arguments.prompt {
        let name = terminal.prompts.answer("Variable name (enter for no name): ", true, "--name")?;
        let text = terminal.prompts.answer("String to encrypt: ", arguments.show_input, "standard input")?;
        entries.push((Some(name).filter(|name| !name.is_empty()), text.into_bytes()));
    } else if arguments.strings.is_empty()
        || arguments.stdin_name.is_some()
        || arguments.strings.iter().any(|text| text == STANDARD_STREAM)
    {
        let only_name =
            arguments.names.first().filter(|_| arguments.strings.iter().all(|text| text == STANDARD_STREAM));
        entries.push((arguments.stdin_name.or(only_name.cloned()), vault::read(Path::new(STANDARD_STREAM))?));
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
    vault::write(&arguments.output.unwrap_or_else(|| STANDARD_STREAM.into()), yaml.as_bytes(), Mode::Private)?;
    announce("Encryption successful");
    Ok(())
}
