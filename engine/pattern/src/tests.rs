//! Results that Python's `re` gives, and properties that must hold for any input.

use crate::{Error, Flags, compile, escape, fnmatch};

fn substitute(pattern: &str, replacement: &str, subject: &str) -> String {
    compile(pattern, Flags::default()).unwrap().substitute(subject, replacement, 0).unwrap().0
}

fn random_text(random: &mut fastrand::Rng, parts: &[&str], most: usize) -> String {
    (0..random.usize(..=most)).map(|_| parts[random.usize(..parts.len())]).collect()
}

#[test]
fn substitutes_as_python_does() {
    for (pattern, replacement, subject, expected) in [
        ("x*", "-", "abxd", "-a-b--d-"),
        ("(.*)", r"[\1]", "ab", "[ab][]"),
        ("|a", "-", "aa", "-----"),
        ("$", "!", "a\n", "a!\n!"),
        (r"a\Z", "!", "a\n", "a\n"),
        ("a$", "!", "a\n\n", "a\n\n"),
        ("(?m)^", ">", "a\nb\n", ">a\n>b\n>"),
        (r"(?P<w>\w)(?P=w)", r"\g<w>\g<1>0\g<0>", "ééb", "éé0ééb"),
        ("(a)|b", r"<\1>", "ab", "<a><>"),
        ("a{,2}b{}{x}", "!", "aaab{}{x}", "a!"),
        ("[[:alpha:]]", "!", "a] b", "! b"),
        ("[]a&&b-]+", "!", "]&-c", "!c"),
        (r"\<a\>", r"\n\.\101", "<a>", "\n\\.A"),
        ("(?x) a [ ] b # note", "!", "a b", "!"),
        ("(?i:a)b", "!", "AbAB", "!AB"),
        (r"(?a)\w+\b", "!", "aé", "!é"),
        (r"(<)?a(?(1)>|!)", "_", "<a> a! a>", "_ _ a>"),
        (r"(?:^)?(?=a)*a++", "!", "baa", "b!"),
        (r"(?<=\d)(?=(\d{3})+$)", ",", "1234567", "1,234,567"),
    ] {
        assert_eq!(substitute(pattern, replacement, subject), expected, "{pattern}");
    }
}

#[test]
fn refuses_what_python_refuses() {
    for pattern in ["(", ")", "[a", "*", "a**", "^*", r"\p{L}", r"\1", "(?<n>a)", "a(?i)", "[z-a]", "a{2,1}", "\\"] {
        assert!(matches!(compile(pattern, Flags::default()), Err(Error::Syntax { .. })), "{pattern}");
    }
    let pattern = compile("(a)", Flags::default()).unwrap();
    for replacement in [r"\2", r"\g<b>", r"\d", "\\", r"\g<1"] {
        assert!(matches!(pattern.template(replacement), Err(Error::Replacement(_))), "{replacement}");
    }
}

#[test]
fn anchors_and_splits() {
    let pattern = compile("a|ab", Flags::default()).unwrap();
    assert_eq!(pattern.match_whole("ab").unwrap().unwrap().span(), 0..2);
    assert_eq!(pattern.match_start("ba").unwrap(), None);
    let pieces = compile("(,)|;", Flags::default()).unwrap().split("a,b;c;d", 2).unwrap();
    assert_eq!(pieces, [Some(0..1), Some(1..2), Some(2..3), None, Some(4..7)]);
}

#[test]
fn a_bytes_pattern_sees_single_bytes() {
    let pattern = compile(r"^..é[\x80-\xff]\W$", Flags { bytes: true, ..Flags::default() }).unwrap();
    assert!(pattern.is_found("üéß").unwrap());
}

#[test]
fn runaway_backtracking_is_an_error() {
    let pattern = compile(r"^(a|a|aa)*\1(?=c)b", Flags::default()).unwrap();
    assert_eq!(pattern.is_found("a".repeat(60) + "cb"), Err(Error::TooMuchBacktracking));
}

#[test]
fn wildcards_follow_fnmatch() {
    for (glob, name, expected) in [
        ("*.y?l", "a/b.yml", true),
        ("[!a-c]x", "dx", true),
        ("[]]", "]", true),
        ("[z-a]", "z", false),
        ("[^a]", "^", true),
        ("a[", "a[", true),
        ("a*", "ba", false),
    ] {
        assert_eq!(fnmatch(glob, name), expected, "{glob}");
    }
}

#[test]
fn any_bytes_survive_replacing_each_match_by_itself() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..500 {
        let subject: Vec<u8> = (0..random.usize(..20)).map(|_| b"ab\n\xc3\xa9\xff\x80"[random.usize(..7)]).collect();
        let flags = Flags { bytes: round % 2 == 0, ..Flags::default() };
        let copy = compile("(.)(b*)", flags).unwrap().substitute_bytes(&subject, br"\1\2", 0).unwrap().0;
        assert_eq!(copy, subject);
        let changed = compile("a", flags).unwrap().substitute_bytes(&subject, b"b", 0).unwrap().0;
        assert_eq!(changed, subject.iter().map(|&byte| if byte == b'a' { b'b' } else { byte }).collect::<Vec<_>>());
    }
}

#[test]
fn any_pattern_is_refused_with_a_position_or_runs() {
    let parts = [
        "a", "é", " ", "#", "\n", "(", ")", ")", "(?:", "(?=", "(?i:", "[", "]", "^", "$", "|", "*", "+", "?", "{",
        "}", "2", ",", "-", "\\", r"\b", r"\1", ".", "&&",
    ];
    let mut random = fastrand::Rng::with_seed(2);
    for round in 0..1500 {
        let source = random_text(&mut random, &parts, 7);
        let flags = Flags { verbose: round % 2 == 0, ..Flags::default() };
        assert!(compile(&escape(&source), flags).unwrap().match_whole(&source).unwrap().is_some(), "{source:?}");
        match compile(&source, flags) {
            Ok(pattern) => assert_eq!(pattern.substitute("aé 2\n", r"\g<0>", 0).unwrap().0, "aé 2\n", "{source:?}"),
            Err(error) => assert!(matches!(error, Error::Syntax { .. }), "{source:?}: {error}"),
        }
    }
}
