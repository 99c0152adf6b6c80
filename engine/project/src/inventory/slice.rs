//! `--slice I/N`: a share of the hosts that depends on nothing but each one's name.

use std::fmt;
use std::str::FromStr;

use sha2::{Digest, Sha256};

/// Shares may be numbered from 0 or from 1, since `0/N` and `N/N` are the same one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slice {
    index: u64,
    count: u64,
}

impl Slice {
    /// Controllers of different releases must agree on this, so it can never change.
    pub fn holds(self, host: &str) -> bool {
        let hash = Sha256::digest(host).iter().take(8).fold(0, |hash, byte| hash << 8 | u64::from(*byte));
        hash % self.count == self.index % self.count
    }
}

impl FromStr for Slice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('/').map(|(index, count)| (index.parse(), count.parse())) {
            Some((Ok(index), Ok(count))) if count > 0 && index <= count => Ok(Self { index, count }),
            _ => Err("expected I/N, such as 2/8, where N is the number of shares and I is at most N"),
        }
    }
}

impl fmt::Display for Slice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
