//! A file's metadata under the names that `stat` and `find` give it.

use super::{Entry, Kind};
use crate::types::{Algorithm, Timestamp};
use crate::{Map, Value};

const KINDS: [(&str, Kind); 7] = [
    ("isdir", Kind::Directory),
    ("ischr", Kind::CharacterDevice),
    ("isblk", Kind::BlockDevice),
    ("isreg", Kind::File),
    ("isfifo", Kind::Fifo),
    ("islnk", Kind::Symlink),
    ("issock", Kind::Socket),
];

/// From the highest bit to the lowest, but for the sticky bit.
const PERMISSIONS: [&str; 11] =
    ["isuid", "isgid", "rusr", "wusr", "xusr", "rgrp", "wgrp", "xgrp", "roth", "woth", "xoth"];

pub(super) fn seconds(time: Timestamp) -> Value {
    Value::from(time.seconds as f64 + f64::from(time.nanoseconds) * 1e-9)
}

impl Entry {
    pub fn status(&self, path: &str) -> Map {
        let fields = [
            ("path", path.into()),
            ("mode", format!("{:04o}", self.mode).into()),
            ("uid", self.uid.into()),
            ("gid", self.gid.into()),
            ("size", self.size.into()),
            ("blocks", self.blocks.into()),
            ("disk_usage_bytes", (self.blocks * 512).into()),
            ("inode", self.inode.into()),
            ("dev", self.device.into()),
            ("nlink", self.links.into()),
            ("atime", seconds(self.accessed)),
            ("mtime", seconds(self.modified)),
            ("ctime", seconds(self.status_changed)),
        ];
        let kinds = KINDS.map(|(key, kind)| (key, (self.kind == kind).into()));
        let bits = (0..12).rev().filter(|&bit| bit != 9);
        let permissions = PERMISSIONS.into_iter().zip(bits.map(|bit| (self.mode >> bit & 1 == 1).into()));
        let texts = [("pw_name", &self.owner), ("gr_name", &self.group), ("checksum", &self.checksum)];
        let texts = texts.into_iter().filter_map(|(key, text)| Some((key, text.as_deref()?.into())));
        fields
            .into_iter()
            .chain(kinds)
            .chain(permissions)
            .chain(texts)
            .map(|(key, value)| (key.to_owned(), value))
            .collect()
    }
}

impl Algorithm {
    /// By its usual name, such as `sha256`.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "md5" => Self::Md5,
            "sha1" => Self::Sha1,
            "sha224" => Self::Sha224,
            "sha256" => Self::Sha256,
            "sha384" => Self::Sha384,
            "sha512" => Self::Sha512,
            _ => return None,
        })
    }
}
