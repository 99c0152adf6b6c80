//! Observing and changing files.

use std::io::{self, Read};

use playbox_agent::protocol::*;
use playbox_transport::{Cancel, Failure};

use crate::support::*;

#[test]
fn a_replaced_file_keeps_its_owner_and_mode_and_its_readers_see_the_old_one() {
    both(|bench| {
        bench.sh("echo old >file; chown 4321:4322 file; chmod 640 file");
        let reader = std::fs::File::open(bench.root.join("file")).unwrap();
        let change = Change::Write(Write { backup: true, ..write("file", "new") });
        let first = apply(&bench.open(), change.clone()).unwrap().unwrap();
        let entry = first.entry.unwrap();
        assert_eq!((entry.uid, entry.gid, entry.mode, entry.size, entry.owner), (4321, 4322, 0o640, 3, None));
        assert_eq!(io::read_to_string(reader).unwrap(), "old\n");
        let (first, second) = (first.backup.unwrap(), apply(&bench.open(), change).unwrap().unwrap().backup.unwrap());
        assert_eq!(
            bench.sh(&format!("cat {first} {second}; stat -c ' %u %a' {first}; ls -A | wc -l")),
            "old\nnew 4321 640\n3"
        );
    });
}

#[test]
fn a_write_that_stops_leaves_nothing() {
    both(|bench| {
        bench.sh("echo old >file.conf");
        let session = bench.open();
        let stopped = |write| apply(&session, Change::Write(write)).unwrap().unwrap_err();
        let validate = ["sh", "-c", "case $0 in *.conf) cat $0; esac; exit 3", "%s"].map(Into::into).into();
        let rejection = stopped(Write { validate, backup: true, ..write("file.conf", "new") }).rejection.unwrap();
        assert_eq!((rejection.status, rejection.stdout), (3, b"new".into()));
        assert_eq!(
            stopped(Write { exclusive: true, ..write("file.conf", "new") }).error.kind,
            ErrorKind::AlreadyExists
        );
        let attributes = Attributes { owner: Some("no-such-user".into()), ..Attributes::default() };
        assert_eq!(stopped(Write { attributes, ..write("file.conf", "new") }).error.kind, ErrorKind::Invalid);
        assert_eq!(
            stopped(write("missing/file", "new")).error.message,
            "Could not write missing/file: No such file or directory"
        );

        let streamed = vec![Change::Write(Write { content: Content::Source(0), ..write("file.conf", "") })];
        let mut broken = Made(|_| io::repeat(1).take(1 << 20).chain(Reading(|| Err(io::Error::other("disk on fire")))));
        assert!(
            session.apply(streamed.clone(), &mut broken).unwrap().unwrap_err().error.message.contains("disk on fire")
        );
        let cancel = Cancel::new();
        let mut endless = Made(|_| {
            let cancel = cancel.clone();
            io::repeat(1).take(1 << 20).chain(Reading(move || {
                cancel.cancel();
                Ok(1)
            }))
        });
        assert_eq!(
            bench.machine.session(writing(Scope::tree(".")), cancel.clone()).apply(streamed, &mut endless),
            Err(Failure::Cancelled)
        );
        eventually(|| bench.sh("ls -A; cat file.conf") == "file.conf\nold");
    });
}

#[test]
fn many_and_large_files_stream_both_ways() {
    both(|bench| {
        let size = |number: u32| if number == 7 { 20 << 20 } else { u64::from(number) };
        let changes: Vec<_> = (0..300)
            .map(|number| Change::Write(Write { content: Content::Source(number), ..write(&number.to_string(), "") }))
            .collect();
        let mut sources = Made(|number| io::Cursor::new(vec![number as u8; size(number) as usize]));
        let session = bench.open();
        let applied = session.apply(changes.clone(), &mut sources).unwrap().unwrap();
        assert!(applied.into_iter().map(|applied| applied.entry.unwrap().size).eq((0..300).map(size)));
        let mut bytes = Vec::new();
        session.download("7".into()).unwrap().unwrap().read_to_end(&mut bytes).unwrap();
        assert!(bytes == vec![7; 20 << 20]);

        // The sources behind a change that fails are dropped, and the connection goes on.
        bench.sh("rm 3 4; mkdir 3");
        assert_eq!(session.apply(changes, &mut sources).unwrap().unwrap_err().index, 3);
        assert_eq!(inspect(&session, content_of("4")).unwrap(), None);
    });
}

#[test]
fn entries_say_what_is_there() {
    both(|bench| {
        bench.sh(r"printf abc >file; ln -s file link; mkfifo fifo; ln -s loop loop; printf x >$(printf 'caf\351')");
        let session = bench.open();
        let entry =
            inspect(&session, Query { checksum: Some(Algorithm::Sha1), ..content_of("link") }).unwrap().unwrap();
        assert_eq!((entry.content, entry.owner.as_deref()), (Some(b"abc".into()), Some("root")));
        assert_eq!(entry.checksum.unwrap(), "a9993e364706816aba3e25717850c26c9cd0d89d");
        let link = inspect(&session, Query { path: "link".into(), ..Query::default() }).unwrap().unwrap();
        assert_eq!((link.kind, link.link_target.as_deref()), (Kind::Symlink, Some("file")));
        assert_eq!(inspect(&session, content_of("fifo")).unwrap().unwrap().content, None);
        for absent in ["missing", "file/below", "file/", ""] {
            assert_eq!(inspect(&session, content_of(absent)).unwrap(), None, "{absent}");
        }
        assert_eq!(session.inspect(vec![content_of("loop")]).unwrap()[0].as_ref().unwrap_err().code, Some(libc::ELOOP));
        let names = session.glob("caf*".into()).unwrap().unwrap();
        assert_eq!(names, ["caf\u{10FFE9}"]);
        assert_eq!(inspect(&session, content_of(&names[0])).unwrap().unwrap().size, 1);
        assert!(session.measure(vec![".".into()]).unwrap()[0].as_ref().unwrap().blocks > 0);
    });
}

#[test]
fn walks_and_globs_are_sorted_and_end() {
    both(|bench| {
        bench
            .sh("mkdir -p t/a/b t/a-b; touch t/a/b/f t/.hidden 't/[x'; ln -s .. t/a/up; ln -s a/b t/z; ln -s gone t/y");
        let session = bench.open();
        let walk = |follow, depth| {
            let root = Query { path: "t".into(), details: Details { follow, ..Details::default() }, checksum: None };
            Vec::from_iter(session.walk(root, depth).unwrap().unwrap().entries.into_iter().map(|entry| entry.path))
                .join(" ")
        };
        assert_eq!(walk(false, Some(1)), ".hidden [x a a-b y z");
        assert_eq!(walk(false, None), ".hidden [x a a/b a/b/f a/up a-b y z");
        assert_eq!(walk(true, None), ".hidden [x a a/b a/b/f a/up a-b y z z/f");
        let glob = |pattern: &str| session.glob(pattern.into()).unwrap().unwrap().join(" ");
        assert_eq!(
            ["t/*", "t/**/f", "t/[!a]", "t/[x", "t/a*/", "none/*"].map(glob),
            ["t/[x t/a t/a-b t/y t/z", "t/z/f", "t/y t/z", "t/[x", "t/a-b/ t/a/", ""]
        );
    });
}

#[test]
fn accounts_are_found_by_name_and_number() {
    both(|bench| {
        let keys: Vec<_> = ["root", "0", "no-such-name", "--help"].map(Into::into).into();
        let (users, groups) = bench.open().accounts(keys.clone(), keys).unwrap();
        assert!(users.iter().map(|user| user.as_ref().map(|user| user.uid)).eq([Some(0), Some(0), None, None]));
        assert!(groups.iter().map(|group| group.as_ref().map(|group| group.gid)).eq([Some(0), Some(0), None, None]));
        let identity = bench.open().identify().unwrap();
        assert_eq!(
            format!("{} {:04o} {}", identity.node_name, identity.umask, identity.directory),
            bench.sh("echo $(uname -n) $(umask) $(pwd -P)")
        );
    });
}
