//! A session reaches only what its scopes and flags allow.

use playbox_agent::protocol::*;
use playbox_transport::Failure;

use crate::support::*;

#[track_caller]
fn lacks<T: std::fmt::Debug>(result: Result<T, Failure>) -> Need {
    match result {
        Err(Failure::Denied(denial)) => denial.need,
        other => panic!("not denied: {other:?}"),
    }
}

#[test]
fn dots_and_links_do_not_leave_a_scope() {
    both(|bench| {
        bench.sh("mkdir -p in/deep inside out; echo secret >out/key; ln -s ../out in/door; ln -s $PWD/out/key in/key; ln -s ../out/new in/dangling");
        let session = bench.session(writing(Scope::tree("in")));
        for path in [
            "in/../out/key",
            "in/door/key",
            "in/key",
            "in/deep/../../out/key",
            "in/missing/../../out/key",
            "in/door/../out/key",
            "in/dangling",
            "inside/file",
            "out/missing",
        ] {
            assert_eq!(lacks(inspect(&session, content_of(path))), Need::Read, "{path}");
            assert_eq!(lacks(session.reader_open(path.into())), Need::Read, "{path}");
            assert_eq!(lacks(apply(&session, Change::Write(write(path, "x")))), Need::Write, "{path}");
            assert_eq!(lacks(apply(&session, Change::Append((path.into(), vec![1])))), Need::Write, "{path}");
            let copy = Write { content: Content::File(path.into()), ..write("in/copy", "") };
            assert_eq!(lacks(apply(&session, Change::Write(copy))), Need::Read, "{path}");
        }
        assert_eq!(lacks(session.walk(content_of("in"), None)), Need::Read);
        assert_eq!(lacks(session.glob("in/door/*".into())), Need::ReadTree);
        let Err(Failure::Denied(denial)) = inspect(&session, content_of("in/key")) else { panic!() };
        assert_eq!((denial.path.as_str(), denial.resolved.as_ref()), ("in/key", bench.root.join("out/key").as_path()));
        apply(&session, Change::RemoveTree("in".into())).unwrap().unwrap();
        assert_eq!(bench.sh("ls . out; cat out/key"), ".:\ninside\nout\n\nout:\nkey\nsecret");
    });
}

#[test]
fn a_scope_is_resolved_once_and_covers_a_link_and_its_target() {
    both(|bench| {
        bench.sh("mkdir real; ln -s real run; echo old >real/target; ln -s target real/link; echo secret >real/other");
        let session = bench.session(writing(Scope::file("run/link")));
        apply(&session, Change::Write(write("run/link", "new"))).unwrap().unwrap();
        assert_eq!(bench.sh("cat real/target; readlink real/link"), "newtarget");
        assert!(inspect(&session, Query { path: "run".into(), ..Query::default() }).unwrap().is_some());
        bench.sh("ln -sf other real/link");
        assert_eq!(lacks(inspect(&session, content_of("run/link"))), Need::Read);
        apply(&session, Change::Remove("run/link".into())).unwrap().unwrap();
    });
}

#[test]
fn folders_above_a_scope_can_be_seen_and_made_but_no_more() {
    both(|bench| {
        let session = bench.session(writing(Scope::file("a/b/file")));
        apply(&session, Change::MakeDirectory(("a/b".into(), mode(0o750)))).unwrap().unwrap();
        assert_eq!(inspect(&session, content_of("a")).unwrap().unwrap().mode, 0o750);
        assert_eq!(lacks(session.walk(content_of("a"), None)), Need::ReadTree);
        assert_eq!(lacks(apply(&session, Change::MakeDirectory(("a/c".into(), mode(0o750))))), Need::Write);
        let update = Update { path: "a".into(), attributes: mode(0o777), follow: true };
        assert_eq!(lacks(apply(&session, Change::Update(update))), Need::Write);
        bench.sh("mkdir a/b/file; touch a/b/file/inner");
        assert_eq!(lacks(apply(&session, Change::RemoveTree("a/b/file".into()))), Need::WriteTree);
        assert_eq!(lacks(inspect(&bench.session(writing(Scope::tree(""))), content_of("a"))), Need::Read);
    });
}

#[test]
fn a_change_does_not_follow_a_planted_link() {
    both(|bench| {
        bench.sh("mkdir etc theirs; echo safe >etc/shadow; touch theirs/file; ln -s etc/shadow file; ln -s etc folder; ln -s etc/new dangling; ln -s theirs own");
        bench.sh("chown -hR 4321 theirs file folder dangling own");
        let session = bench.open();
        let update = Update { path: "file".into(), attributes: mode(0o666), follow: true };
        let writes = ["file", "folder/shadow", "dangling"].map(|path| Change::Write(write(path, "x")));
        for change in writes.into_iter().chain([
            Change::Update(update),
            Change::Remove("folder/shadow".into()),
            Change::MakeDirectory(("folder/new".into(), mode(0o777))),
        ]) {
            assert_eq!(apply(&session, change).unwrap().unwrap_err().error.kind, ErrorKind::PermissionDenied);
        }
        apply(&session, Change::Write(write("own/file", "fine"))).unwrap().unwrap();
        assert_eq!(bench.sh("ls etc; cat etc/shadow theirs/file"), "shadow\nsafe\nfine");
    });
}

#[test]
fn links_that_would_point_outside_need_their_flag() {
    both(|bench| {
        bench.sh("mkdir -p in/a/b; ln -s ../../file in/a/b/link");
        let settings = writing(Scope::tree("in"));
        let session = bench.session(settings.clone());
        let rename = |from: &str, to: &str| Change::Rename((from.into(), to.into()));
        for change in [
            symlink("in/l", "/etc"),
            symlink("in/l", "../out"),
            symlink("in/l", "later/../x"),
            rename("in/a/b/link", "in/l"),
            rename("in/a/b", "in/b"),
        ] {
            assert_eq!(lacks(apply(&session, change)), Need::OutsideLinks);
        }
        apply(&session, symlink("in/a/l", "../file")).unwrap().unwrap();
        apply(&session, rename("in/a", "in/c")).unwrap().unwrap();
        apply(&bench.session(SessionSettings { outside_links: true, ..settings }), symlink("in/l", "/etc"))
            .unwrap()
            .unwrap();
    });
}

#[test]
fn privileged_files_need_their_flags() {
    both(|bench| {
        bench.sh("touch plain privileged; chmod 4755 privileged");
        let changes = [
            (Change::Write(Write { attributes: mode(0o4755), ..write("new", "x") }), Need::Setuid),
            (Change::Write(write("privileged", "x")), Need::Setuid),
            (Change::Append(("privileged".into(), vec![1])), Need::Setuid),
            (Change::Update(Update { path: "plain".into(), attributes: mode(0o2755), follow: true }), Need::Setuid),
            (Change::HardLink(Link { path: "second".into(), target: "plain".into() }), Need::HardLinks),
        ];
        let device =
            Node { path: "null".into(), kind: Kind::CharacterDevice, special_device: 0x103, attributes: mode(0o600) };
        assert_eq!(lacks(apply(&bench.open(), Change::MakeNode(device))), Need::Devices);
        let allowed = bench.session(SessionSettings { setuid: true, hard_links: true, ..writing(Scope::tree(".")) });
        for (change, need) in changes {
            assert_eq!(lacks(apply(&bench.open(), change.clone())), need);
            apply(&allowed, change.clone()).unwrap().unwrap();
            apply(&allowed, change).unwrap().unwrap();
        }
        apply(&bench.open(), Change::MakeDirectory(("shared".into(), mode(0o2775)))).unwrap().unwrap();
        assert_eq!(
            bench.sh("ls -A | xargs stat -c '%n %a'"),
            "new 4755\nplain 2755\nprivileged 4755\nsecond 2755\nshared 2775"
        );
    });
}

#[test]
fn check_mode_changes_only_the_scratch_folder_which_then_goes() {
    both(|bench| {
        bench.sh("touch file");
        let session = bench.session(SessionSettings { read_only: true, hard_links: true, ..writing(Scope::tree(".")) });
        let scratch = session.scratch().unwrap().unwrap();
        let inner = format!("{scratch}/link");
        let hard = Change::HardLink(Link { path: inner.clone(), target: "file".into() });
        for change in [
            Change::Write(write("file", "x")),
            Change::MakeDirectory(("new".into(), mode(0o755))),
            Change::Rename(("file".into(), inner.clone())),
            hard,
        ] {
            assert_eq!(lacks(apply(&session, change)), Need::Changes);
        }
        apply(&session, symlink(&inner, bench.root.join("file").to_str().unwrap())).unwrap().unwrap();
        assert_eq!(lacks(apply(&session, Change::Write(write(&inner, "x")))), Need::Changes);
        assert_eq!(bench.sh(&format!("stat -c %a {scratch}")), "700");
        drop(session);
        eventually(|| !std::path::Path::new(&scratch).exists());
    });
}

#[test]
fn a_path_is_described_and_denied_alike_whatever_was_asked_before_it() {
    let bench = Bench::local();
    bench.sh("mkdir -p in/a out; touch in/b in/a/b out/b; ln -s a in/near; ln -s ../out in/far; ln -s no in/a/near");
    let (session, mut random) = (bench.session(writing(Scope::tree("in"))), fastrand::Rng::with_seed(1));
    let names = ["a", "b", "near", "far", "missing", "..", ".", ""];
    let brief = |found: Vec<Result<Option<Entry>, Error>>| {
        Vec::from_iter(found.into_iter().map(|entry| entry.map(|entry| entry.map(|entry| (entry.path, entry.inode)))))
    };
    for _ in 0..3000 {
        let folder: String = (0..random.u8(..3)).map(|_| format!("/{}", random.choice(names).unwrap())).collect();
        let queries = [(); 3].map(|()| Query {
            path: format!("in{folder}/{}", random.choice(names).unwrap()),
            details: Details { follow: random.bool(), ..Details::default() },
            checksum: None,
        });
        let alone: Result<Vec<_>, _> = queries.iter().map(|query| session.inspect(vec![query.clone()])).collect();
        let (alone, together) =
            (alone.map(|found| brief(found.concat())), session.inspect(queries.to_vec()).map(brief));
        assert_eq!(format!("{together:?}"), format!("{alone:?}"), "{queries:?}");
    }
}
