//! Limits on a whole job, by a cgroup of its own inside one that was delegated to the operator.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::format::Limits;

/// It is removed on drop.
pub struct Cgroup(PathBuf);

impl Cgroup {
    pub fn create(limits: &Limits) -> Result<Option<Self>> {
        let Some(parent) = &limits.cgroup else {
            let lacking = "cannot be enforced without a delegated cgroup (version 2); name one in `limits.cgroup`";
            ensure!(limits.memory_mib.is_none(), "`limits.memory_mib` {lacking}");
            // The kernel exempts root from the limit that is used otherwise.
            ensure!(
                limits.processes.is_none() || !rustix::process::getuid().is_root(),
                "for root, `limits.processes` {lacking}"
            );
            return Ok(None);
        };
        let unusable =
            || format!("`limits.cgroup`: {} is not a cgroup (version 2) delegated to this user", parent.display());
        ensure!(rustix::fs::statfs(parent).is_ok_and(|system| system.f_type == libc::CGROUP2_SUPER_MAGIC), unusable());
        let path = parent.join(format!("playbox-{}-{}", std::process::id(), jiff::Timestamp::now().as_microsecond()));
        fs::create_dir(&path).with_context(unusable)?;
        let cgroup = Self(path);
        if let Some(mebibytes) = limits.memory_mib {
            cgroup.set("memory.max", mebibytes.get().saturating_mul(1 << 20))?;
            cgroup.set("memory.oom.group", 1)?;
            if cgroup.0.join("memory.swap.max").exists() {
                cgroup.set("memory.swap.max", 0)?;
            }
        }
        limits.processes.map_or(Ok(()), |count| cgroup.set("pids.max", count.get()))?;
        Ok(Some(cgroup))
    }

    pub fn admit(&self, process: u32) -> Result<()> {
        self.set("cgroup.procs", process.into())
    }

    pub fn ran_out_of_memory(&self) -> bool {
        let events = fs::read_to_string(self.0.join("memory.events")).unwrap_or_default();
        events.lines().filter_map(|line| line.strip_prefix("oom_kill ")).any(|count| count != "0")
    }

    fn set(&self, name: &str, value: u64) -> Result<()> {
        let file = File::options().write(true).open(self.0.join(name));
        file.and_then(|mut file| file.write_all(value.to_string().as_bytes())).with_context(|| {
            format!("cannot set {name} in `limits.cgroup`, which must be delegated, with its controllers in cgroup.subtree_control")
        })
    }
}

impl Drop for Cgroup {
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.0);
    }
}
