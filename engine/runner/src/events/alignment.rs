//! Lines up two texts as Ansible's diffs do: around their longest common run of lines, and then likewise on
//! each side of it. That is not always the shortest edit, but it is the one that users have seen.

use std::collections::HashMap;
use std::ops::Range;
use std::time::Instant;

use similar::DiffOp;

/// In a text of this many lines, one that makes up more than a hundredth of it cannot start a run.
const LONG: usize = 200;

/// Lines that are the same in both texts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Run {
    old: usize,
    new: usize,
    length: usize,
}

struct Texts<'a> {
    old: &'a [&'a str],
    new: &'a [&'a str],
    /// Where the new text has each line.
    places: HashMap<&'a str, Vec<usize>>,
}

/// What is not lined up by the `deadline` counts as replaced.
pub fn edits(old: &[&str], new: &[&str], deadline: Instant) -> Vec<DiffOp> {
    let mut places: HashMap<&str, Vec<usize>> = HashMap::new();
    new.iter().enumerate().for_each(|(index, line)| places.entry(*line).or_default().push(index));
    places.retain(|_, places| new.len() < LONG || places.len() <= new.len() / 100 + 1);
    let texts = Texts { old, new, places };

    let (mut runs, mut pending) = (Vec::new(), vec![(0..old.len(), 0..new.len())]);
    while let Some((old, new)) = pending.pop().filter(|_| Instant::now() < deadline) {
        let run = texts.longest_run(&old, &new, deadline);
        if run.length > 0 {
            runs.push(run);
            pending.push((old.start..run.old, new.start..run.new));
            pending.push((run.old + run.length..old.end, run.new + run.length..new.end));
        }
    }
    runs.sort_unstable();
    runs.push(Run { old: old.len(), new: new.len(), length: 0 });

    let (mut edits, mut old_index, mut new_index) = (Vec::new(), 0, 0);
    for Run { old, new, length } in runs {
        if (old, new) != (old_index, new_index) {
            edits.push(DiffOp::Replace { old_index, old_len: old - old_index, new_index, new_len: new - new_index });
        }
        match edits.last_mut() {
            Some(DiffOp::Equal { len, .. }) => *len += length,
            _ if length > 0 => edits.push(DiffOp::Equal { old_index: old, new_index: new, len: length }),
            _ => {}
        }
        (old_index, new_index) = (old + length, new + length);
    }
    edits
}

impl Texts<'_> {
    /// Of equally long runs, the earliest.
    fn longest_run(&self, old: &Range<usize>, new: &Range<usize>, deadline: Instant) -> Run {
        let mut best = Run { old: old.start, new: new.start, length: 0 };
        // The lengths of the runs that end on the last old line, by the new line that would go on with each.
        let mut open: HashMap<usize, usize> = HashMap::new();
        for index in old.clone().take_while(|_| Instant::now() < deadline) {
            let places = self.places.get(self.old[index]).into_iter().flatten().filter(|place| new.contains(*place));
            let mut longer = HashMap::new();
            for place in places {
                let length = open.get(place).unwrap_or(&0) + 1;
                longer.insert(place + 1, length);
                if length > best.length {
                    best = Run { old: index + 1 - length, new: place + 1 - length, length };
                }
            }
            open = longer;
        }
        // Common lines may still lengthen it.
        let before = self.old[old.start..best.old].iter().rev().zip(self.new[new.start..best.new].iter().rev());
        let after = self.old[best.old + best.length..old.end].iter().zip(&self.new[best.new + best.length..new.end]);
        let before = before.take_while(|(old, new)| old == new).count();
        let after = after.take_while(|(old, new)| old == new).count();
        Run { old: best.old - before, new: best.new - before, length: before + best.length + after }
    }
}
