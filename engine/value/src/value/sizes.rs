//! Refuses a computed value before it is made, if it would pass a limit.

use crate::limits::{ITEMS, TEXT_SIZE};
use crate::{Error, Result};

/// Refuses to make a string of this many bytes.
pub fn check_text(bytes: usize) -> Result<()> {
    if bytes > TEXT_SIZE {
        return Err(Error::limit(format!("the text would be larger than {} MiB", TEXT_SIZE >> 20)));
    }
    Ok(())
}

/// Refuses to make a list of this many items.
pub fn check_items(items: usize) -> Result<()> {
    if items > ITEMS {
        return Err(Error::limit(format!("the list would have more than {} items", ITEMS)));
    }
    Ok(())
}
