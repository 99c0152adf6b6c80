//! A file system's size, as the facts have it.

use crate::files::Usage;

impl Usage {
    /// Each of a mount's keys for its size, with the number.
    pub fn facts(&self) -> [(&'static str, u64); 9] {
        [
            ("size_total", self.blocks.saturating_mul(self.fragment_size)),
            ("size_available", self.blocks_available.saturating_mul(self.fragment_size)),
            ("block_size", self.block_size),
            ("block_total", self.blocks),
            ("block_available", self.blocks_available),
            ("block_used", self.blocks.saturating_sub(self.blocks_available)),
            ("inode_total", self.inodes),
            ("inode_available", self.inodes_available),
            ("inode_used", self.inodes.saturating_sub(self.inodes_available)),
        ]
    }
}
