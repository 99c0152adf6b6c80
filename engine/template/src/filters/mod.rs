//! The filters of Jinja and of ansible-core, with `json_query` and the `ipaddr` family.

mod combinatorics;
mod comment;
mod crypt;
pub(crate) mod dates;
mod dictionaries;
mod encoding;
mod formats;
mod html;
mod jmespath;
mod logic;
mod network;
pub(crate) mod numbers;
pub(crate) mod paths;
pub(crate) mod random;
pub(crate) mod regex;
mod selection;
pub(crate) mod sequences;
mod sets;
mod sizes;
#[cfg(test)]
mod tests;
mod text;
pub(crate) mod urls;
mod wrap;

use crate::jinja::Library;
pub(crate) use combinatorics::{product, zip_longest};
pub(crate) use crypt::Scheme;
pub(crate) use dictionaries::{dict_to_items, values_or_items};
pub(crate) use encoding::decode_text;
pub(crate) use network::Network;

pub(crate) fn register(library: &mut Library) {
    let groups = [
        combinatorics::register,
        comment::register,
        crypt::register,
        dates::register,
        dictionaries::register,
        encoding::register,
        formats::register,
        html::register,
        jmespath::register,
        logic::register,
        network::register,
        numbers::register,
        paths::register,
        random::register,
        regex::register,
        selection::register,
        sequences::register,
        sets::register,
        sizes::register,
        text::register,
        urls::register,
        wrap::register,
    ];
    groups.iter().for_each(|register| register(library));
}
