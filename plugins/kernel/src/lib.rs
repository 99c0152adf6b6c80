//! The modules that configure the kernel.

mod modprobe;
mod sysctl;

playbox_sdk::modules! { sysctl => sysctl::sysctl, modprobe => modprobe::modprobe }
