//! Creating or replacing a file atomically: it is built under a private name, checked, then renamed.

use std::ffi::{OsStr, OsString};
use std::fs::{File, FileTimes};
use std::io::{self, Read, Seek, Write as _};
use std::os::unix::fs::fchown;
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, Metadata, MetadataExt};
use playbox_spelling::{path_text, text_path};
use rustix::fs::{OFlags, fchmod};
use rustix::io::Errno;

use super::attributes::{SETUID_BITS, Wanted, require_setuid};
use super::change::Batch;
use super::flush::settle;
use super::inspect::{kind, open_regular};
use super::labels::Making;
use super::turns;
use crate::context::{Context, open_scratch};
use crate::halt::{Describe, Halt, Outcome, fail};
use crate::paths::place::{Place, open_in, permissions};
use crate::paths::unfinished::{Temporary, Unnamed, create_private};
use crate::paths::{access, extended};
use crate::protocol::{Applied, Command, Content, Error, ErrorKind, Kind, Need, Rejection, Write};
use crate::{Sources, process, system};

/// Content that is ready to be read.
pub(crate) enum Incoming<'a> {
    Bytes(&'a [u8]),
    File(File),
    Stream(Box<dyn Read + 'a>, Option<u64>),
}

impl<'a> Incoming<'a> {
    pub fn open(context: Context, content: &'a Content, sources: &'a mut dyn Sources) -> Outcome<Self> {
        Ok(match content {
            Content::Bytes(bytes) => Self::Bytes(bytes),
            Content::File(path) => Self::File(open_regular(&context.scopes.to_change(path, true, Need::Read)?, path)?),
            Content::Source(number) => {
                let (reader, length) = sources.open(*number).describe("read", "the source")?;
                Self::Stream(reader, length)
            }
        })
    }

    /// The bytes, and how many there are if that is known.
    pub fn into_reader(self) -> (Box<dyn Read + 'a>, Option<u64>) {
        match self {
            Self::Bytes(bytes) => (Box::new(bytes), Some(bytes.len() as u64)),
            Self::File(file) => {
                let length = file.metadata().ok().map(|metadata| metadata.len());
                (Box::new(file), length)
            }
            Self::Stream(reader, length) => (reader, length),
        }
    }

    fn takes_time(&self) -> bool {
        !matches!(self, Self::Bytes(_) | Self::Stream(_, Some(..=65_536)))
    }

    fn copy_to(self, context: Context, destination: &mut File, asked: &str) -> Outcome<()> {
        match self {
            Self::Bytes(bytes) => destination.write_all(bytes).describe("write", asked),
            Self::File(file) => {
                // In the kernel, a step at a time so that it can be cancelled.
                while io::copy(&mut (&file).take(32 << 20), destination).describe("write", asked)? > 0 {
                    context.check()?;
                }
                Ok(())
            }
            Self::Stream(mut reader, length) => {
                let mut buffer = vec![0; length.unwrap_or(u64::MAX).clamp(4 << 10, 256 << 10) as usize];
                loop {
                    match reader.read(&mut buffer) {
                        Ok(0) => return Ok(()),
                        Ok(count) => destination.write_all(&buffer[..count]).describe("write", asked)?,
                        Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                        Err(error) => return Err(error).describe("read the source of", asked),
                    }
                    context.check()?;
                }
            }
        }
    }
}

/// The file that is being replaced.
struct Old {
    metadata: Metadata,
    extended: Vec<(Vec<u8>, Vec<u8>)>,
}

impl Old {
    fn at(place: &Place, metadata: Option<Metadata>) -> Option<Self> {
        let metadata = metadata.filter(Metadata::is_file)?;
        let (folder, name) = place.at().ok()?;
        let opened = place.open(OFlags::RDONLY);
        let extended = opened.map_or_else(|_| extended::read_unopened(folder, name), |file| extended::read_all(&file));
        Some(Self { metadata, extended })
    }

    /// The file behind a link that is being replaced, if the task may read it and a copy would grant nothing.
    fn behind(context: Context, link: &str) -> Option<(Place, Self)> {
        let place = context.scopes.to_change(link, true, Need::Read).ok()?;
        let old = Self::at(&place, place.metadata().ok()?)?;
        let grants = old.metadata.mode() & SETUID_BITS != 0 || old.has_capabilities();
        (!grants).then_some((place, old))
    }

    fn has_capabilities(&self) -> bool {
        self.extended.iter().any(|(name, _)| name == extended::CAPABILITIES)
    }
}

/// One write, once it is known to be allowed.
struct Job<'a> {
    context: Context<'a>,
    write: &'a Write,
    place: &'a Place,
    at: (&'a Dir, &'a OsStr),
    wanted: Wanted<'a>,
    existing: Option<Kind>,
    old: Option<Old>,
    making: Making,
}

pub(super) fn write(batch: &mut Batch, write: &Write, sources: &mut dyn Sources) -> Outcome<Applied> {
    let (context, asked) = (batch.describer.context, write.path.as_str());
    let place = context.scopes.to_change(asked, write.follow, Need::Write)?;
    let wanted = Wanted::resolve(&write.attributes, &mut batch.describer.accounts, asked)?;
    require_setuid(context, wanted.is_privileged(), asked, &place.path)?;
    let at = place.at().describe("write", asked)?;
    let metadata = place.metadata().describe("write", asked)?;
    let existing = metadata.as_ref().map(kind);
    match existing {
        Some(_) if write.exclusive => return Err(Errno::EXIST).describe("create", asked),
        _ if existing == Some(Kind::Directory) || asked.ends_with('/') => {
            return Err(Errno::ISDIR).describe("write", asked);
        }
        _ => {}
    }
    let old = Old::at(&place, metadata);
    if let Some(old) = &old {
        // A backup keeps the old mode even when the new file does not.
        let keeps_bits = (write.attributes.mode.is_none() || write.backup) && old.metadata.mode() & SETUID_BITS != 0;
        require_setuid(context, keeps_bits || old.has_capabilities(), asked, &place.path)?;
    }
    let incoming = Incoming::open(context, &write.content, sources)?;
    let is_touched = write.exclusive || matches!(incoming, Incoming::Bytes([]));
    let making = if is_touched { Making::InPlace } else { batch.making };
    let backup = Job { context, write, place: &place, at, wanted, existing, old, making }.run(incoming, batch)?;
    Ok(Applied { entry: batch.describer.after_change(&place), backup })
}

impl Job<'_> {
    /// Gives the path of the backup, if one was made.
    fn run(&self, incoming: Incoming, batch: &mut Batch) -> Outcome<Option<String>> {
        let (asked, (folder, name)) = (self.write.path.as_str(), self.at);
        let may_overwrite = self.write.in_place_fallback && self.existing.is_some_and(|kind| kind != Kind::Symlink);
        let suffix = self.suffix();
        let stage = |folder| Temporary::create(folder, &suffix, |name| create_private(folder, name));
        let scratch;
        let mut incoming = Some(incoming);
        let mut unnamed =
            incoming.as_ref().filter(|incoming| incoming.takes_time()).and_then(|_| Unnamed::create(folder));
        if let Some((unnamed, incoming)) = unnamed.as_mut().and_then(|unnamed| Some((unnamed, incoming.take()?))) {
            incoming.copy_to(self.context, &mut unnamed.0, asked)?;
        }
        let staged = match unnamed {
            Some(unnamed) => Temporary::create(folder, &suffix, |name| unnamed.name(folder, name)),
            None => stage(folder),
        };
        let ((mut temporary, mut file), path, beside) = match staged {
            Ok(staged) => (staged, self.place.path.parent().unwrap_or(Path::new("/")), true),
            Err(error) if may_overwrite && is_fixed(error) && incoming.is_some() => {
                scratch = open_scratch(self.context)?;
                (stage(&scratch.0).describe("write", asked)?, scratch.1.as_path(), false)
            }
            Err(error) => return Err(error).describe("write", asked),
        };
        incoming.map_or(Ok(()), |incoming| incoming.copy_to(self.context, &mut file, asked))?;
        // NFS reports a full disk only when a descriptor is closed.
        file.try_clone().and_then(|copy| Ok(nix::unistd::close(copy)?)).describe("write", asked)?;
        if beside {
            if self.old.is_none() {
                batch.labels.give(
                    self.context,
                    (folder, &temporary.name),
                    &self.place.path,
                    Kind::File,
                    self.making,
                )?;
            }
            self.dress(&file)?;
            self.wanted.set_context_and_times((folder, &temporary.name))?;
        }
        self.validate(path.join(&temporary.name))?;
        // Otherwise a power cut could keep the rename and not the content, and lose both versions.
        if beside && self.old.is_some() {
            settle(&file).describe("write", asked)?;
        }
        // Writers that take no turns are looked for as late as can be.
        let index = Some(batch.index);
        let verify = || turns::verify(self.context, self.context.premises.iter().filter(|it| it.write == index));
        verify()?;
        let backup = self.back_up(batch)?;
        if backup.is_some() {
            verify()?;
        }
        self.context.check()?;
        let renamed = match (beside, self.write.exclusive) {
            (false, _) => Err(Errno::XDEV),
            (true, false) => temporary.rename(folder, name),
            (true, true) => temporary.rename_exclusively(folder, name),
        };
        match renamed {
            Ok(()) => self.wanted.set_flags(self.at, Kind::File)?,
            Err(error) if may_overwrite && is_fixed(error) => file = self.overwrite(&mut file)?,
            Err(error) => return Err(error).describe("replace", asked),
        }
        batch.flush_later(self.place, file);
        Ok(backup)
    }

    /// Validators such as `promtool` go by a file's extension.
    fn suffix(&self) -> OsString {
        let extension =
            self.place.path.extension().filter(|extension| !self.write.validate.is_empty() && extension.len() < 32);
        extension.map(|extension| [".".as_ref(), extension].join(OsStr::new(""))).unwrap_or_default()
    }

    /// Gives the new file its owner and mode.
    fn dress(&self, file: &File) -> Outcome<()> {
        let asked = &self.write.path;
        let old = self.old.as_ref().map(|old| &old.metadata);
        let mut kept_mode = match old {
            Some(old) => access::disinherit(file).map(|()| old.mode()),
            None => self.inherit(file),
        }
        .describe("change the access list of", asked)?;
        if let Some(old) = old
            && !keep_owner(file, old)
        {
            kept_mode &= !SETUID_BITS;
        }
        if self.wanted.uid.is_some() || self.wanted.gid.is_some() {
            fchown(file, self.wanted.uid, self.wanted.gid).describe("change the owner of", asked)?;
            // As `chown` does: the bits were granted for the old owner.
            if old.is_some_and(|old| {
                self.wanted.uid.is_some_and(|uid| uid != old.uid())
                    || self.wanted.gid.is_some_and(|gid| gid != old.gid())
            }) {
                kept_mode &= !SETUID_BITS;
            }
        }
        if let Some(old) = &self.old {
            extended::write_all(file, &old.extended);
        }
        extended::write_all(file, &super::attributes::of_original(self.context, &self.write.attributes)?);
        match (fchmod(file, permissions(self.write.attributes.mode.unwrap_or(kept_mode))), self.write.attributes.mode) {
            // FAT and some network file systems have no modes, which only matters if one was asked for.
            (Err(Errno::PERM | Errno::NOTSUP), None) => Ok(()),
            (result, _) => result.describe("change the mode of", asked),
        }
    }

    /// Leaves a new file what it gets of its folder's default access list under Ansible, and gives its mode.
    fn inherit(&self, file: &File) -> rustix::io::Result<u32> {
        let (usual, folder) = (0o666 & !self.context.host.umask, self.at.0);
        let Some(allowed) = access::default_mode(folder) else { return Ok(usual) };
        if self.making == Making::InPlace {
            return Ok(0o666 & allowed);
        }
        if self.write.attributes.original.is_some() {
            return Ok(usual);
        }
        // Ansible makes it below the home. Only to another file system is it copied, and so made in the folder.
        let home = Dir::open_ambient_dir(
            text_path(&self.context.host.info.home).into_os_string(),
            cap_std::ambient_authority(),
        );
        let device = |folder: &Dir| folder.dir_metadata().ok().map(|metadata| metadata.dev());
        if home.is_ok_and(|home| device(&home) == device(folder)) {
            access::disinherit(file)?;
        }
        Ok(usual)
    }

    fn validate(&self, path: PathBuf) -> Outcome<()> {
        let Some((program, arguments)) = self.write.validate.split_first() else { return Ok(()) };
        let path = path_text(path);
        // The program itself is as the gate checked it.
        let arguments = [program.clone()]
            .into_iter()
            .chain(arguments.iter().map(|argument| argument.replace("%s", &path)))
            .collect();
        let output = process::run(self.context, Command { arguments, ..Command::default() }, None)?;
        if output.status == 0 {
            return Ok(());
        }
        let message =
            format!("{program} rejected the new content of {}, with status {}", self.write.path, output.status);
        let rejection = Rejection { status: output.status, stdout: output.stdout, stderr: output.stderr };
        Err(Halt::Rejected(Error::new(ErrorKind::Invalid, message), rejection))
    }

    /// Copies the old file to `NAME.PID.DATE@TIME~`, which is how Ansible names backups.
    fn back_up(&self, batch: &mut Batch) -> Outcome<Option<String>> {
        let (asked, (folder, name)) = (self.write.path.as_str(), self.at);
        let is_link = self.write.backup && self.existing == Some(Kind::Symlink);
        let behind = is_link.then(|| Old::behind(self.context, asked)).flatten();
        let own = self.old.as_ref().filter(|_| self.write.backup).map(|old| (self.place, old));
        let Some((source, old)) = own.or(behind.as_ref().map(|(place, old)| (place, old))) else { return Ok(None) };
        let (mut temporary, mut copy) =
            Temporary::create(folder, "".as_ref(), |name| create_private(folder, name)).describe("back up", asked)?;
        Incoming::File(source.open(OFlags::RDONLY).describe("back up", asked)?).copy_to(
            self.context,
            &mut copy,
            asked,
        )?;
        let mode =
            if keep_owner(&copy, &old.metadata) { old.metadata.mode() } else { old.metadata.mode() & !SETUID_BITS };
        access::disinherit(&copy).describe("back up", asked)?;
        extended::write_all(&copy, &old.extended);
        let _ = fchmod(&copy, permissions(mode));
        if let (Ok(accessed), Ok(modified)) = (old.metadata.accessed(), old.metadata.modified()) {
            let _ =
                copy.set_times(FileTimes::new().set_accessed(accessed.into_std()).set_modified(modified.into_std()));
        }
        // One agent serves many tasks, so it may back a file up twice in a second.
        let moment = system::backup_stamp();
        for number in std::process::id().. {
            let suffix = format!(".{number}.{moment}~");
            match temporary.rename_exclusively(folder, &[name, suffix.as_ref()].join(OsStr::new(""))) {
                Err(Errno::EXIST) => {}
                result => {
                    result.describe("back up", asked)?;
                    batch.flush_later(self.place, copy);
                    let direct = self.place.links.is_empty() || !self.write.follow;
                    return Ok(Some(if direct {
                        format!("{asked}{suffix}")
                    } else {
                        path_text(&self.place.path) + &suffix
                    }));
                }
            }
        }
        fail(ErrorKind::AlreadyExists, format!("Could not find a name for the backup of {asked}"))
    }

    fn overwrite(&self, staged: &mut File) -> Outcome<File> {
        let asked = &self.write.path;
        if let Some(old) = &self.old {
            require_setuid(self.context, old.metadata.mode() & SETUID_BITS != 0, asked, &self.place.path)?;
        }
        let mut file = open_in(self.at.0, self.at.1, OFlags::WRONLY | OFlags::TRUNC, 0).describe("overwrite", asked)?;
        staged.rewind().and_then(|()| io::copy(staged, &mut file)).describe("overwrite", asked)?;
        self.wanted.set(self.at, self.existing.unwrap_or(Kind::File)).map(|()| file)
    }
}

/// Gives a new file the old one's owner and group, as far as the user may, and says whether it has both.
fn keep_owner(file: &File, old: &Metadata) -> bool {
    fchown(file, Some(old.uid()), Some(old.gid())).inspect_err(|_| drop(fchown(file, None, Some(old.gid())))).is_ok()
}

/// Whether an error says that a name cannot be replaced, as in a bind mount, /proc or another's folder.
fn is_fixed(error: Errno) -> bool {
    matches!(
        error,
        Errno::BUSY | Errno::XDEV | Errno::ACCESS | Errno::PERM | Errno::ROFS | Errno::NOENT | Errno::TXTBSY
    )
}
