//! Decoding that bounds memory. One byte on the wire can stand for a list item of hundreds of
//! bytes, so a limit on a frame's length alone would let a host exhaust the controller's memory.

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// The most that the items of all lists in one message may occupy.
const BUDGET: usize = 1 << 30;

thread_local! {
    static LEFT: Cell<usize> = const { Cell::new(BUDGET) };
}

/// Decodes one message from an untrusted peer.
pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> postcard::Result<T> {
    LEFT.set(BUDGET);
    postcard::from_bytes(bytes)
}

pub(super) fn list<'a, D: Deserializer<'a>, T: Deserialize<'a>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    deserializer.deserialize_seq(List(PhantomData))
}

struct List<T>(PhantomData<T>);

impl<'a, T: Deserialize<'a>> Visitor<'a> for List<T> {
    type Value = Vec<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<Vec<T>, A::Error> {
        // postcard gives no length when it is more than the bytes that are left.
        let length = items.size_hint().ok_or_else(|| A::Error::custom("a list is cut short"))?;
        let left = LEFT.get().checked_sub(length.saturating_mul(size_of::<T>()));
        LEFT.set(left.ok_or_else(|| A::Error::custom("a list is too long"))?);
        let mut list = Vec::with_capacity(length);
        while let Some(item) = items.next_element()? {
            list.push(item);
        }
        Ok(list)
    }
}
