//! The modules that manage a firewall.

mod firewalld;
mod iptables;
mod ufw;

playbox_sdk::modules! { iptables => iptables::iptables, ufw => ufw::ufw, firewalld => firewalld::firewalld }
