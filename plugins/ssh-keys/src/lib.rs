//! The modules that manage SSH keys.

mod authorized;
mod key;
mod known;
mod pair;

playbox_sdk::modules! {
    authorized_key => authorized::authorized_key,
    known_hosts => known::known_hosts,
    openssh_keypair => pair::openssh_keypair,
}
