//! The modules that configure SELinux.

mod boolean;
mod context;
mod mode;
mod port;
mod store;

playbox_sdk::modules! {
    selinux => mode::selinux,
    seboolean => boolean::seboolean,
    seport => port::seport,
    sefcontext => context::sefcontext,
}

/// It exists while SELinux is on, and holds `1` while it is enforcing.
const ENFORCE: &str = "/sys/fs/selinux/enforce";
