//! Landlock and seccomp, which hold for the job and all that it starts.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use landlock::{
    ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, Scope, path_beneath_rules,
};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
    sock_filter,
};

use crate::Policy;
use crate::folders::{CACHE_HOME, SCRATCH, SYSTEM};

/// What an older kernel lacks of this version, the mounts and the namespaces enforce as well.
const LANDLOCK: ABI = ABI::V9;

/// Calls that reach other processes, the user's keyrings, the job's own walls, or much of the kernel for little use.
const FORBIDDEN: [libc::c_long; 24] = [
    libc::SYS_ptrace,
    libc::SYS_process_vm_readv,
    libc::SYS_process_vm_writev,
    libc::SYS_pidfd_getfd,
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
    libc::SYS_unshare,
    libc::SYS_setns,
    libc::SYS_mount,
    libc::SYS_umount2,
    libc::SYS_pivot_root,
    libc::SYS_open_tree,
    libc::SYS_move_mount,
    libc::SYS_fsopen,
    libc::SYS_mount_setattr,
    libc::SYS_open_by_handle_at,
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
    libc::SYS_io_uring_setup,
    libc::SYS_io_uring_enter,
    libc::SYS_io_uring_register,
    libc::SYS_syslog,
];

pub fn restrict_files(policy: &Policy) -> Result<()> {
    let mut reading = AccessFs::ReadFile | AccessFs::ReadDir;
    if policy.allows_programs() {
        reading |= AccessFs::Execute;
    }
    let writing = reading | AccessFs::from_write(LANDLOCK) & !(AccessFs::MakeChar | AccessFs::MakeBlock);
    let status = Ruleset::default()
        .handle_access(AccessFs::from_all(LANDLOCK))?
        .scope(Scope::from_all(LANDLOCK))?
        .create()?
        .add_rules(path_beneath_rules(["/"], AccessFs::ReadDir))?
        .add_rules(path_beneath_rules(SYSTEM.split(' ').chain(["/proc", CACHE_HOME]), reading))?
        .add_rules(path_beneath_rules(&policy.folders.read, reading))?
        .add_rules(path_beneath_rules(["/dev", SCRATCH], writing))?
        .add_rules(path_beneath_rules(&policy.folders.write, writing))?
        .restrict_self()?;
    ensure!(status.ruleset != RulesetStatus::NotEnforced, "this kernel does not have it");
    Ok(())
}

pub fn restrict_calls(policy: &Policy) -> Result<()> {
    let first_argument =
        |test, value: libc::c_int| SeccompCondition::new(0, SeccompCmpArgLen::Dword, test, value as u64);
    let starting = if policy.allows_programs() { &[][..] } else { &[libc::SYS_execve, libc::SYS_execveat] };
    let mut rules: BTreeMap<_, _> = FORBIDDEN.iter().chain(starting).map(|call| (*call, Vec::new())).collect();
    let new_user = first_argument(SeccompCmpOp::MaskedEq(libc::CLONE_NEWUSER as u64), libc::CLONE_NEWUSER)?;
    rules.insert(libc::SYS_clone, vec![SeccompRule::new(vec![new_user])?]);
    // A network namespace does not hold every family: vsock leads to the hypervisor.
    let families = [libc::AF_UNIX, libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];
    let is_other = families.into_iter().map(|family| first_argument(SeccompCmpOp::Ne, family));
    rules.insert(libc::SYS_socket, vec![SeccompRule::new(is_other.collect::<Result<_, _>>()?)?]);
    let refusal = SeccompAction::Errno(libc::EPERM as u32);
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, refusal, std::env::consts::ARCH.try_into()?)?;
    seccompiler::apply_filter(&BpfProgram::try_from(filter)?)?;
    Ok(seccompiler::apply_filter(&without_detours())?)
}

/// Reports as missing the two ways round the rules: `clone3`, whose flags a filter cannot see, and the second set of
/// numbers that x32 gives the calls. The C library then falls back on `clone`.
fn without_detours() -> BpfProgram {
    const X32: u32 = 0x4000_0000;
    let step = |code: u32, k, jt| sock_filter { code: code as u16, jt, jf: 0, k };
    vec![
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JGE | libc::BPF_K, X32, 2),
        step(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, libc::SYS_clone3 as u32, 1),
        step(libc::BPF_RET | libc::BPF_K, libc::SECCOMP_RET_ALLOW, 0),
        step(libc::BPF_RET | libc::BPF_K, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32, 0),
    ]
}
