//! Set operations on lists.
//!
//! Ansible returns these in the order of a Python `set`. For strings that order changes from run to
//! run, so we keep the order of the input. For integers it is always the same and ends up in users'
//! files, so it is reproduced.

use indexmap::IndexSet;
use playbox_value::{List, Value};

use crate::jinja::{Library, Takes};

#[derive(Clone, Copy)]
enum Operation {
    Union,
    Intersect,
    Difference,
    SymmetricDifference,
}

pub fn register(library: &mut Library) {
    for (name, operation) in [
        ("union", Operation::Union),
        ("intersect", Operation::Intersect),
        ("difference", Operation::Difference),
        ("symmetric_difference", Operation::SymmetricDifference),
    ] {
        let filter = library.filter(name, move |_, input, args| {
            let members = |value: &Value| Value::List(value.iterate()?).fully_defined()?.iterate();
            let (left, right) = (members(input)?, members(args.require(["b"])?[0])?);
            Ok(match IntegerSet::from_list(&left).zip(IntegerSet::from_list(&right)) {
                Some((left, right)) => left.apply(operation, right).members().collect(),
                None => in_input_order(operation, &left, &right),
            })
        });
        filter.takes(Takes::Containers);
    }
}

fn in_input_order(operation: Operation, left: &List, right: &List) -> Value {
    let [left, right] = [left, right].map(|list| list.iter().collect::<IndexSet<_, foldhash::fast::RandomState>>());
    match operation {
        Operation::Union => left.union(&right).copied().collect(),
        Operation::Intersect => left.intersection(&right).copied().collect(),
        Operation::Difference => left.difference(&right).copied().collect(),
        Operation::SymmetricDifference => left.symmetric_difference(&right).copied().collect(),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Empty,
    Removed,
    Member(i128),
}

/// A hash table that probes and grows as CPython's does.
struct IntegerSet {
    slots: Vec<Slot>,
    length: usize,
    /// Slots that are not empty.
    filled: usize,
}

/// Python's `hash()` of an integer.
fn hash(number: i128) -> usize {
    match number % ((1 << 61) - 1) {
        -1 => -2_isize as usize,
        hash => hash as usize,
    }
}

impl IntegerSet {
    fn with_room(least: usize) -> Self {
        Self { slots: vec![Slot::Empty; (least + 1).next_power_of_two().max(8)], length: 0, filled: 0 }
    }

    fn of(numbers: impl IntoIterator<Item = i128>) -> Self {
        let mut set = Self::with_room(0);
        numbers.into_iter().for_each(|number| set.add(number));
        set
    }

    fn from_list(list: &List) -> Option<Self> {
        let numbers = list.iter().map(|item| if let Value::Int(number) = item { Some(*number) } else { None });
        numbers.collect::<Option<Vec<_>>>().map(Self::of)
    }

    fn members(&self) -> impl Iterator<Item = i128> + '_ {
        self.slots.iter().filter_map(|slot| if let Slot::Member(number) = slot { Some(*number) } else { None })
    }

    /// The slot that holds a number, or else the one where it would go.
    fn locate(&self, number: i128) -> usize {
        let mask = self.slots.len() - 1;
        let (mut start, mut perturb, mut reusable) = (hash(number) & mask, hash(number), None);
        loop {
            for index in start..=if start + 9 <= mask { start + 9 } else { start } {
                match self.slots[index] {
                    Slot::Empty => return reusable.unwrap_or(index),
                    Slot::Member(member) if member == number => return index,
                    Slot::Removed => reusable = Some(index),
                    Slot::Member(_) => {}
                }
            }
            perturb >>= 5;
            start = (start * 5 + 1).wrapping_add(perturb) & mask;
        }
    }

    fn contains(&self, number: i128) -> bool {
        self.slots[self.locate(number)] == Slot::Member(number)
    }

    fn place(&mut self, number: i128) {
        let index = self.locate(number);
        let previous = std::mem::replace(&mut self.slots[index], Slot::Member(number));
        self.length += usize::from(previous != Slot::Member(number));
        self.filled += usize::from(previous == Slot::Empty);
    }

    fn is_crowded(&self, more: usize) -> bool {
        (self.filled + more) * 5 >= (self.slots.len() - 1) * 3
    }

    fn resize(&mut self, least: usize) {
        let old = std::mem::replace(self, Self::with_room(least));
        old.members().for_each(|number| self.place(number));
    }

    fn grow(&mut self) {
        self.resize(self.length * if self.length > 50_000 { 2 } else { 4 });
    }

    fn add(&mut self, number: i128) {
        self.place(number);
        if self.is_crowded(0) {
            self.grow();
        }
    }

    fn remove(&mut self, number: i128) -> bool {
        let index = self.locate(number);
        let found = self.slots[index] == Slot::Member(number);
        if found {
            self.slots[index] = Slot::Removed;
            self.length -= 1;
        }
        found
    }

    fn merged(mut self, other: &Self) -> Self {
        if other.length > 0 && self.is_crowded(other.length) {
            self.resize((self.length + other.length) * 2);
        }
        if self.filled == 0 && self.slots.len() == other.slots.len() {
            return Self { slots: other.slots.clone(), ..*other };
        }
        other.members().for_each(|number| self.add(number));
        self
    }

    fn copy(&self) -> Self {
        Self::with_room(0).merged(self)
    }

    fn apply(self, operation: Operation, other: Self) -> Self {
        match operation {
            Operation::Union => self.copy().merged(&other),
            Operation::Intersect => {
                let (small, large) = if other.length > self.length { (self, other) } else { (other, self) };
                Self::of(small.members().filter(|&number| large.contains(number)))
            }
            Operation::Difference if self.length >> 2 > other.length => {
                let mut result = self.copy();
                other.members().for_each(|number| _ = result.remove(number));
                if result.filled - result.length > (result.slots.len() - 1) / 4 {
                    result.grow();
                }
                result
            }
            Operation::Difference => Self::of(self.members().filter(|&number| !other.contains(number))),
            Operation::SymmetricDifference => {
                let mut result = other.copy();
                for number in self.members() {
                    if !result.remove(number) {
                        result.add(number);
                    }
                }
                result
            }
        }
    }
}
