//! The agent as a program, which a controller starts on a managed host.

use std::os::fd::AsFd;
use std::process::ExitCode;

use playbox_agent::remote::{bootstrap, job, serve};

fn main() -> ExitCode {
    let result = match std::env::args_os().nth(1) {
        None => {
            limit_name_services();
            serve().map(drop)
        }
        Some(flag) if flag == "--checksum" => {
            bootstrap::own_file().and_then(bootstrap::checksum).map(|checksum| println!("{checksum}"))
        }
        Some(flag) if flag == job::FLAG => {
            std::io::stdin().as_fd().try_clone_to_owned().and_then(|starter| job::keep(starter.into()))
        }
        Some(_) => Err(std::io::Error::other("this program is started by playbox, and takes no arguments")),
    };
    result.map_or_else(
        |error| {
            eprintln!("playbox agent: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// A static glibc would load the host's name-service libraries, which crash it if they are of another
/// version. These two services are built in.
#[allow(unsafe_code)]
fn limit_name_services() {
    #[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
    {
        use std::ffi::{c_char, c_int};
        unsafe extern "C" {
            fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
        }
        // SAFETY: both strings end in NUL, and no other thread runs yet.
        unsafe { __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr()) };
    }
}
