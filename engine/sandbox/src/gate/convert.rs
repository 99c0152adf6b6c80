//! Moves values between the WIT's generated types and their twins in the agent's protocol.

use playbox_transport::protocol;

use super::wit::{archives, clock, files, net, process, system, types};

/// Like `Into`, but it reaches through lists, options, results and pairs.
pub trait Convert<T> {
    fn convert(self) -> T;
}

macro_rules! unchanged {
    ($($kind:ty),+) => {$(
        impl Convert<$kind> for $kind {
            fn convert(self) -> $kind {
                self
            }
        }
    )+};
}

unchanged!((), bool, u8, u16, u32, u64, i32, i64, String);

impl<T: Convert<U>, U> Convert<Vec<U>> for Vec<T> {
    fn convert(self) -> Vec<U> {
        self.into_iter().map(T::convert).collect()
    }
}

impl<T: Convert<U>, U> Convert<Option<U>> for Option<T> {
    fn convert(self) -> Option<U> {
        self.map(T::convert)
    }
}

impl<T: Convert<U>, U, E: Convert<F>, F> Convert<Result<U, F>> for Result<T, E> {
    fn convert(self) -> Result<U, F> {
        self.map(T::convert).map_err(E::convert)
    }
}

impl<A: Convert<C>, B: Convert<D>, C, D> Convert<(C, D)> for (A, B) {
    fn convert(self) -> (C, D) {
        (self.0.convert(), self.1.convert())
    }
}

/// Converts a record both ways. Fields after `;` are bytes, which move as they are.
macro_rules! records {
    ($($interface:ident::$name:ident { $($field:ident),* $(; $($bytes:ident),+)? })+) => {$(
        records!(@one $interface::$name => protocol::$name { $($field),* $(; $($bytes),+)? });
        records!(@one protocol::$name => $interface::$name { $($field),* $(; $($bytes),+)? });
    )+};
    (@one $from:ty => $to:path { $($field:ident),* $(; $($bytes:ident),+)? }) => {
        impl Convert<$to> for $from {
            fn convert(self) -> $to {
                $to { $($field: self.$field.convert(),)* $($($bytes: self.$bytes,)+)? }
            }
        }
    };
}

/// Converts an enum or a variant both ways.
macro_rules! cases {
    ($($interface:ident::$name:ident $cases:tt)+) => {$(
        cases!(@one $interface => protocol $name $cases);
        cases!(@one protocol => $interface $name $cases);
    )+};
    (@one $from:ident => $to:ident $name:ident { $($case:ident $(($value:ident))?),+ }) => {
        impl Convert<$to::$name> for $from::$name {
            fn convert(self) -> $to::$name {
                match self {
                    $(Self::$case $(($value))? => $to::$name::$case $(($value))?,)+
                }
            }
        }
    };
}

impl Convert<protocol::Attributes> for files::Attributes {
    fn convert(self) -> protocol::Attributes {
        let Self { mode, owner, group, accessed, modified, inode_flags, selinux_context } = self;
        let (accessed, modified) = (accessed.convert(), modified.convert());
        protocol::Attributes { mode, owner, group, accessed, modified, inode_flags, selinux_context, original: None }
    }
}

records!(@one files::Update => protocol::Update { path, attributes, follow });
records!(@one files::Node => protocol::Node { path, kind, special_device, attributes });

records! {
    types::Timestamp { seconds, nanoseconds }
    types::Error { kind, message, code }
    files::Access { readable, writable, executable }
    files::Extended { inode_flags, version, selinux_context }
    files::Entry {
        path, kind, mode, uid, gid, owner, group, size, inode, device, special_device, links, blocks, block_size,
        accessed, modified, status_changed, link_target, checksum, access, extended; content
    }
    files::Listing { entries, skipped }
    files::Usage { block_size, fragment_size, blocks, blocks_free, blocks_available, inodes, inodes_free, inodes_available }
    files::Link { path, target }
    files::Applied { entry, backup }
    files::Rejection { status; stdout, stderr }
    files::Stopped { index, error, rejection }
    archives::Format { container, compression }
    archives::Member { name, kind, mode, uid, gid, owner, group, size, modified, link_target, special_device, checksum }
    process::Output { status, started, ended, utc_offset; stdout, stderr }
    net::Tls { verify, server_name; authorities, client_certificate, client_key }
    net::Head { status, headers }
    system::User { name, uid, gid, comment, home, shell, groups }
    system::Group { name, gid, members }
    system::Identity { system, node_name, release, version, machine, uid, gid, user, umask, directory, processors }
    system::Address { device, address, prefix, broadcast }
    system::Network { fully_qualified_name, addresses, default_ipv4, default_ipv6 }
    system::Findings { identity, time, entries, usages, network }
    clock::LocalTime { time, utc_offset, zone, summer_zone }
}

cases! {
    types::Effect { Observes, Changes }
    types::Algorithm { Md5, Sha1, Sha224, Sha256, Sha384, Sha512 }
    types::ErrorKind {
        NotFound, PermissionDenied, AlreadyExists, NotEmpty, NotADirectory, IsADirectory, ConnectionFailed, TimedOut,
        TooLarge, Invalid, Other
    }
    files::Kind { File, Directory, Symlink, Fifo, Socket, CharacterDevice, BlockDevice }
    archives::Container { Tar, Zip, Bare }
    archives::Compression { None, Gzip, Bzip2, Xz, Zstd }
    process::Event { Stdout(bytes), Stderr(bytes), Exited(status) }
    net::Route { Environment, Direct, Proxy(url), UnixSocket(path) }
}

impl Convert<protocol::Details> for files::Details {
    fn convert(self) -> protocol::Details {
        protocol::Details {
            follow: self.contains(Self::FOLLOW),
            content: self.contains(Self::CONTENT),
            access: self.contains(Self::ACCESS),
            extended: self.contains(Self::EXTENDED),
        }
    }
}

impl Convert<protocol::Query> for files::Query {
    fn convert(self) -> protocol::Query {
        protocol::Query { path: self.path, details: self.details.convert(), checksum: self.checksum.convert() }
    }
}
