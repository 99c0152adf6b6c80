//! A set of secrets, and where they are in a text.

use std::collections::{BTreeMap, HashSet};
use std::ops::{Bound, Range};

use super::reading::{Reading, is_quoting};
use super::shape::Shape;

/// Anything shorter would be found all over the output, which would give it away.
const SHORTEST: usize = 3;
/// A longer secret is known by its pieces, which bounds the work at each character, and finds one that was cut short.
pub const PIECE: usize = 32;
/// In bytes, once it has been escaped a few times.
pub const LONGEST_CHARACTER: usize = 16;
const BUCKETS: usize = 1 << 14;

/// A long text is read a window at a time, to bound the memory that it takes.
const WINDOW: usize = 256 << 10;
const OVERLAP: usize = 8 << 10;

/// Finding them costs about the same however many there are.
#[derive(Default)]
pub struct SecretSet {
    /// As they were given.
    whole: HashSet<String>,
    pieces: BTreeMap<Box<[u32]>, Vec<Piece>>,
    /// By a hash of a piece's first characters, a bit for each length that such pieces have.
    lengths: Vec<u32>,
    /// Those that are nearly all quotes or spaces, so that reading leaves too little of them.
    literal: Vec<String>,
}

#[derive(PartialEq)]
struct Piece {
    shape: Shape,
    gaps: u32,
    /// The secret's own quoting characters, before and after what reading leaves of it.
    edges: (String, String),
}

impl SecretSet {
    pub fn is_empty(&self) -> bool {
        self.whole.is_empty()
    }

    /// Also adds each of its lines, as a diff or `--stream` shows them apart.
    pub fn add(&mut self, secret: &str) {
        let secret = secret.trim();
        // A small number is too often an exit code or a count.
        let is_trivial = secret.len() < 4 && !secret.contains(char::is_alphabetic)
            || ["true", "false", "null", "none"].iter().any(|word| secret.eq_ignore_ascii_case(word));
        if is_trivial || !self.whole.insert(secret.to_owned()) {
            return;
        }
        if playbox_spelling::has_escapes(secret) {
            // Many programs replace the bytes that are not UTF-8.
            self.add(&String::from_utf8_lossy(&playbox_spelling::bytes(secret)));
        }
        if secret.contains(['\n', '\r']) {
            secret.split(['\n', '\r']).filter(|line| line.trim().len() > SHORTEST).for_each(|line| self.add(line));
            // Pieces that span lines only matter where the lines are too short to be known alone.
            if secret.split(['\n', '\r']).all(|line| line.trim().is_empty() || line.trim().len() > SHORTEST) {
                return;
            }
        }
        for reading in Reading::all_of(secret) {
            match reading.codes.len() {
                ..SHORTEST if secret.len() > SHORTEST => self.literal.push(secret.to_owned()),
                ..SHORTEST => {}
                _ => self.add_pieces(secret, &reading),
            }
        }
    }

    fn add_pieces(&mut self, secret: &str, reading: &Reading) {
        let (count, shape) = (reading.codes.len(), Shape::of(secret, reading.codes.len()));
        let length = count.min(PIECE);
        let head = &secret[..secret.len() - secret.trim_start_matches(is_quoting).len()];
        let tail = &secret[secret.trim_end_matches(is_quoting).len()..];
        self.lengths.resize(BUCKETS, 0);
        // Each overlaps the next, so that no quote between two is left showing.
        for start in (0..count - length).step_by(PIECE / 2).chain([count - length]) {
            let codes = &reading.codes[start..start + length];
            let edges =
                (if start == 0 { head } else { "" }.into(), if start + length == count { tail } else { "" }.into());
            let piece = Piece { shape, gaps: reading.gaps(start..start + length), edges };
            self.lengths[bucket(codes)] |= 1 << (length - 1);
            let known = self.pieces.entry(codes.into()).or_default();
            if !known.contains(&piece) {
                known.push(piece);
            }
        }
    }

    pub fn is_whole(&self, text: &str) -> bool {
        self.whole.contains(text.trim())
    }

    /// The places of the secrets whose shape is `wanted`, in no order, and maybe overlapping.
    pub fn find(&self, text: &str, wanted: fn(Shape) -> bool) -> Vec<Range<usize>> {
        let literally = self.literal.iter().flat_map(|secret| text.match_indices(secret));
        let mut found: Vec<_> = literally.map(|(at, secret)| at..at + secret.len()).collect();
        for start in (0..text.len()).step_by(WINDOW).take_while(|_| !self.pieces.is_empty()) {
            // A window answers for what starts in it. The overlap shows what is around that.
            let from = text.floor_char_boundary(start.saturating_sub(OVERLAP));
            let window = &text[from..text.ceil_char_boundary(text.len().min(start + WINDOW + OVERLAP))];
            for reading in Reading::all_of(window) {
                let is_own = |index: &usize| (start..start + WINDOW).contains(&(from + reading.places[*index].start));
                for first in (0..reading.codes.len().saturating_sub(SHORTEST - 1)).filter(is_own) {
                    self.find_at(window, &reading, first, wanted, |place| {
                        found.push(from + place.start..from + place.end);
                    });
                }
            }
        }
        found
    }

    /// The end of a text, if it is the start of a secret and no ordinary word.
    pub fn find_begun(&self, text: &str) -> Option<Range<usize>> {
        let from = text.floor_char_boundary(text.len().saturating_sub(PIECE * LONGEST_CHARACTER));
        let begun = |reading: Reading| {
            let count = reading.codes.len();
            let first = (count.saturating_sub(PIECE)..count.saturating_sub(SHORTEST)).find(|first| {
                let codes = &reading.codes[*first..];
                let next = self.pieces.range::<[u32], _>((Bound::Excluded(codes), Bound::Unbounded)).next();
                let start = || String::from_iter(codes.iter().filter_map(|code| char::from_u32(*code)));
                next.is_some_and(|(piece, _)| piece.starts_with(codes))
                    && !Shape::of(&start(), codes.len()).is_ordinary()
            })?;
            Some(from + reading.places[first].start..from + reading.places[count - 1].end)
        };
        Reading::all_of(&text[from..]).filter_map(begun).min_by_key(|place| place.start)
    }

    fn find_at(
        &self,
        text: &str,
        reading: &Reading,
        first: usize,
        wanted: fn(Shape) -> bool,
        mut note: impl FnMut(Range<usize>),
    ) {
        let mut lengths = self.lengths[bucket(&reading.codes[first..])];
        while lengths != 0 {
            let stretch = first..first + lengths.trailing_zeros() as usize + 1;
            lengths &= lengths - 1;
            let pieces = reading.codes.get(stretch.clone()).and_then(|codes| self.pieces.get(codes));
            for piece in pieces.into_iter().flatten().filter(|piece| wanted(piece.shape)) {
                piece.place(text, reading, stretch.clone()).map(&mut note);
            }
        }
    }
}

impl Piece {
    /// What to mask, if the characters in `stretch` are this secret and not ordinary text.
    fn place(&self, text: &str, reading: &Reading, stretch: Range<usize>) -> Option<Range<usize>> {
        let place = reading.places[stretch.start].start..reading.places[stretch.end - 1].end;
        let (before, after) = (&text[..place.start], &text[place.end..]);
        // The `n` of a `\n` and the `0` of a `%20` are no part of a word.
        let is_escape = |previous: &Range<usize>| text[previous.clone()].chars().nth(1).is_some();
        let stands_apart =
            reading.follows_gap(stretch.start) || reading.places[..stretch.start].last().is_none_or(is_escape);
        let is_quoted = || before.ends_with(['"', '\'']) && after.trim_start_matches('\\').starts_with(['"', '\'']);
        let is_secret = self.shape == Shape::Distinctive
            || self.gaps == reading.gaps(stretch)
                && (self.shape != Shape::Brief || is_quoted())
                && self.shape.fits(if stands_apart { "" } else { before }, &text[place.clone()], after);
        let (head, tail) = &self.edges;
        let start = before.strip_suffix(head.as_str()).unwrap_or(before).len();
        is_secret.then(|| start..text.len() - after.strip_prefix(tail.as_str()).unwrap_or(after).len())
    }
}

fn bucket(codes: &[u32]) -> usize {
    codes[..SHORTEST].iter().fold(0_usize, |hash, code| hash.wrapping_mul(131).wrapping_add(*code as usize)) % BUCKETS
}
