//! Sorting by comparisons that can fail.

use std::cmp::Ordering;

use super::Value;
use crate::Result;

/// A stable merge sort. The standard one may panic when a comparison fails half way.
pub fn sort_by<T: Clone>(items: &mut [T], compare: &impl Fn(&T, &T) -> Result<Ordering>) -> Result<()> {
    if items.len() < 2 {
        return Ok(());
    }
    let middle = items.len() / 2;
    sort_by(&mut items[..middle], compare)?;
    sort_by(&mut items[middle..], compare)?;
    let (mut written, mut next) = (0, middle);
    let first_half = items[..middle].to_vec();
    for left in first_half {
        while next < items.len() && compare(&items[next], &left)?.is_lt() {
            items.swap(written, next);
            (written, next) = (written + 1, next + 1);
        }
        items[written] = left;
        written += 1;
    }
    Ok(())
}

/// Sorts entries by their first halves, keeping equal ones in their order.
pub fn sort_by_keys<T: Clone>(mut entries: Vec<(Value, T)>, reverse: bool) -> Result<Vec<(Value, T)>> {
    sort_by(&mut entries, &|(left, _), (right, _)| if reverse { right.compare(left) } else { left.compare(right) })?;
    Ok(entries)
}
