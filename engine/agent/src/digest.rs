//! Hashing a stream.

use std::io::{self, BufRead, BufReader, Read};

use sha2::Digest;

use crate::protocol::Algorithm;

/// The digest of all that `reader` holds, in lower-case hexadecimal.
pub fn digest(algorithm: Algorithm, reader: &mut dyn Read) -> io::Result<String> {
    match algorithm {
        Algorithm::Md5 => hash::<md5::Md5>(reader),
        Algorithm::Sha1 => hash::<sha1::Sha1>(reader),
        Algorithm::Sha224 => hash::<sha2::Sha224>(reader),
        Algorithm::Sha256 => hash::<sha2::Sha256>(reader),
        Algorithm::Sha384 => hash::<sha2::Sha384>(reader),
        Algorithm::Sha512 => hash::<sha2::Sha512>(reader),
    }
}

fn hash<Hasher: Digest>(reader: &mut dyn Read) -> io::Result<String> {
    let (mut hasher, mut reader) = (Hasher::new(), BufReader::with_capacity(32 << 10, reader));
    loop {
        let block = reader.fill_buf()?;
        let length = block.len();
        if length == 0 {
            return Ok(hex::encode(hasher.finalize()));
        }
        hasher.update(block);
        reader.consume(length);
    }
}
