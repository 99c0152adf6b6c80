//! The modules that configure PAM.

mod limits;
mod rule;
mod service;

playbox_sdk::modules! { pam_limits => limits::pam_limits, pamd => service::pamd }
