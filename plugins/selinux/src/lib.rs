//! The modules that configure SELinux.

mod boolean;
mod mode;

playbox_sdk::modules! { selinux => mode::selinux, seboolean => boolean::seboolean }

/// It exists while SELinux is on, and holds `1` while it is enforcing.
const ENFORCE: &str = "/sys/fs/selinux/enforce";
