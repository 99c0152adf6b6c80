//! The agent finds its own way along a path. On random trees of links, it must end where the kernel does.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use fastrand::Rng;
use playbox_agent::protocol::{Details, Query, Scope, SessionSettings};
use playbox_transport::Failure;

use crate::support::{Bench, content_of, writing};

const TREES: u64 = 150;
const PATHS: usize = 100;
const NAMES: [&str; 3] = ["a", "b", "c"];

/// A relative path, which may have dots, doubled slashes and a last slash.
fn random_path(random: &mut Rng, longest: usize) -> String {
    let mut parts = vec![random.choice(NAMES).unwrap()];
    for _ in 0..random.usize(..longest) {
        parts.push(random.choice(["a", "a", "b", "b", "c", "c", "..", ".", ""]).unwrap());
    }
    parts.join("/")
}

/// Fills `folder` with files, folders and links, of which some dangle and some go round in circles.
fn grow(random: &mut Rng, top: &Path, folder: &Path, depth: u32) {
    fs::create_dir(folder).unwrap();
    for path in NAMES.map(|name| folder.join(name)) {
        match random.u8(..10) {
            0..5 if depth > 0 => grow(random, top, &path, depth - 1),
            0..6 => fs::write(&path, path.to_str().unwrap()).unwrap(),
            _ => {
                let start = random.choice(["", "../", "../", &format!("{}/", top.display())]).unwrap().to_owned();
                symlink(start + &random_path(random, 3), path).unwrap();
            }
        }
    }
}

/// Calls `test` with the top of each tree, and paths into it. A tree's folder is named for its seed.
fn on_random_trees(test: impl Fn(&Bench, &Path, Vec<String>)) {
    let bench = Bench::local();
    for seed in 0..TREES {
        let (mut random, top) = (Rng::with_seed(seed), bench.root.join(format!("seed-{seed}")));
        grow(&mut random, &top, &top, 2);
        test(&bench, &top, (0..PATHS).map(|_| format!("{}/{}", top.display(), random_path(&mut random, 5))).collect());
    }
}

#[test]
fn a_path_leads_to_what_the_kernel_finds_or_fails_as_it_does() {
    on_random_trees(|bench, _, paths| {
        let session = bench.session(SessionSettings { read: vec![Scope::tree("/")], ..SessionSettings::default() });
        for follow in [true, false] {
            let details = Details { follow, ..Details::default() };
            let queries = paths.iter().map(|path| Query { path: path.clone(), details, checksum: None }).collect();
            for (path, ours) in paths.iter().zip(session.inspect(queries).unwrap()) {
                let kernel = match if follow { fs::metadata(path) } else { fs::symlink_metadata(path) } {
                    Ok(metadata) => Ok(Some(metadata.ino())),
                    Err(error) if matches!(error.raw_os_error(), Some(libc::ENOENT | libc::ENOTDIR)) => Ok(None),
                    Err(error) => Err(error.raw_os_error()),
                };
                let found = ours.as_ref().map(|entry| entry.as_ref().map(|entry| entry.inode));
                assert_eq!(found.map_err(|error| error.code), kernel, "{path}, follow: {follow}");
                if let (Ok(Some(entry)), true) = (ours, follow) {
                    assert_eq!(PathBuf::from(entry.path), fs::canonicalize(path).unwrap(), "{path}");
                }
            }
        }
    });
}

#[test]
fn a_file_can_be_read_exactly_if_the_kernel_finds_it_inside_the_scope() {
    let (read, denied) = (std::cell::Cell::new(0), std::cell::Cell::new(0));
    on_random_trees(|bench, top, paths| {
        let Some(scope) = fs::canonicalize(top.join("a")).ok().filter(|scope| scope.is_dir()) else { return };
        let session = bench.session(writing(Scope::tree(top.join("a").to_str().unwrap())));
        for path in paths {
            // Each file holds its own real path.
            let kernel = fs::read_to_string(&path).ok();
            match (session.inspect(vec![content_of(&path)]), kernel) {
                (Err(Failure::Denied(denial)), Some(file)) => {
                    assert!(denial.resolved == file && !Path::new(&file).starts_with(&scope), "{path}: {denial:?}");
                    denied.set(denied.get() + 1);
                }
                (Err(Failure::Denied(_)), None) => {}
                (answer, kernel) => {
                    let content = answer.unwrap().remove(0).ok().flatten().and_then(|entry| entry.content);
                    assert_eq!(content.map(|bytes| String::from_utf8(bytes).unwrap()), kernel, "{path}");
                    assert!(kernel.as_ref().is_none_or(|file| Path::new(file).starts_with(&scope)), "{path}");
                    read.set(read.get() + u32::from(kernel.is_some()));
                }
            }
        }
    });
    assert!(read.get() > 100 && denied.get() > 100, "the trees are too bare: {read:?}, {denied:?}");
}
