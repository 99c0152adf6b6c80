//! `uri` and `get_url`: HTTP requests from the task's machine.

mod authentication;
mod body;
mod checksum;
mod client;
mod cookies;
mod get_url;
mod reply;
mod uri;

playbox_sdk::modules! { uri => uri::uri, get_url => get_url::get_url }
