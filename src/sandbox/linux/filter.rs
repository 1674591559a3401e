//! Which system calls a program may make.
//!
//! The long allow-list is installed once, in the helper, and so must also let through what
//! setting up a run needs. A short filter for each run then takes that away again.

use std::collections::BTreeMap;

use libc::*;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

use crate::sandbox::{Result, Step};

#[rustfmt::skip]
const ALLOWED: &[c_long] = &[
    // Files and descriptors. The mounts decide which files there are.
    SYS_read, SYS_write, SYS_readv, SYS_writev, SYS_pread64, SYS_pwrite64, SYS_preadv, SYS_pwritev, SYS_lseek,
    SYS_openat, SYS_close, SYS_close_range, SYS_dup, SYS_dup3, SYS_pipe2, SYS_fcntl, SYS_ioctl, SYS_flock,
    SYS_fstat, SYS_newfstatat, SYS_statx, SYS_statfs, SYS_fstatfs, SYS_faccessat, SYS_faccessat2, SYS_getdents64,
    SYS_readlinkat, SYS_getcwd, SYS_chdir, SYS_fchdir, SYS_mkdirat, SYS_unlinkat, SYS_renameat2, SYS_symlinkat,
    SYS_linkat, SYS_ftruncate, SYS_truncate, SYS_fsync, SYS_fdatasync, SYS_umask, SYS_utimensat, SYS_fchmod,
    SYS_fchmodat, SYS_copy_file_range, SYS_fallocate,
    // Memory.
    SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_msync, SYS_membarrier,
    // Threads, processes and signals. `clone3` is absent because a filter cannot read its flags.
    SYS_clone, SYS_execve, SYS_exit, SYS_exit_group, SYS_wait4, SYS_waitid, SYS_futex, SYS_set_tid_address,
    SYS_set_robust_list, SYS_rseq, SYS_sched_yield, SYS_sched_getaffinity, SYS_sched_getparam,
    SYS_sched_getscheduler, SYS_getcpu, SYS_prctl, SYS_prlimit64, SYS_getrusage, SYS_getpriority,
    SYS_kill, SYS_tkill, SYS_tgkill, SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigsuspend,
    SYS_rt_sigtimedwait, SYS_rt_sigpending, SYS_sigaltstack, SYS_restart_syscall,
    // Waiting and time.
    SYS_ppoll, SYS_pselect6, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_eventfd2, SYS_nanosleep,
    SYS_clock_nanosleep, SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday, SYS_times, SYS_setitimer,
    SYS_getitimer, SYS_timer_create, SYS_timer_settime, SYS_timer_gettime, SYS_timer_delete,
    // Facts about itself.
    SYS_getpid, SYS_getppid, SYS_gettid, SYS_getpgid, SYS_getsid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid,
    SYS_getresuid, SYS_getresgid, SYS_getgroups, SYS_uname, SYS_sysinfo, SYS_getrandom,
    // With no `socket`, these reach only the other end of a pair.
    SYS_socketpair, SYS_sendmsg, SYS_recvmsg, SYS_sendto, SYS_recvfrom,
];

/// The older forms of some of those, which only x86-64 has.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const OLDER: &[c_long] = &[
    SYS_open, SYS_creat, SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_getdents, SYS_mkdir, SYS_rmdir,
    SYS_unlink, SYS_rename, SYS_renameat, SYS_symlink, SYS_link, SYS_chmod, SYS_pipe, SYS_dup2, SYS_poll, SYS_select,
    SYS_epoll_create, SYS_epoll_wait, SYS_pause, SYS_alarm, SYS_time, SYS_getpgrp, SYS_getrlimit, SYS_setrlimit,
    SYS_arch_prctl, SYS_fadvise64, SYS_fork, SYS_vfork,
];
#[cfg(target_arch = "x86_64")]
const FORKS: &[c_long] = &[SYS_fork, SYS_vfork];
#[cfg(not(target_arch = "x86_64"))]
const OLDER: &[c_long] = &[];
#[cfg(not(target_arch = "x86_64"))]
const FORKS: &[c_long] = &[];

/// What only the helper and init may do.
const SET_UP: &[c_long] = &[SYS_mount, SYS_seccomp, SYS_setsid, SYS_pidfd_open, SYS_memfd_create];

const NAMESPACES: [c_int; 7] = [
    CLONE_NEWUSER,
    CLONE_NEWNS,
    CLONE_NEWPID,
    CLONE_NEWNET,
    CLONE_NEWIPC,
    CLONE_NEWUTS,
    CLONE_NEWCGROUP,
];

pub struct Filters {
    pub shared: BpfProgram,
    pub threads_only: BpfProgram,
    pub with_processes: BpfProgram,
}

/// For each call, the conditions of which any makes it match. With none, it always does.
type Rules = BTreeMap<c_long, Vec<(u8, SeccompCmpOp, c_int)>>;

fn always(lists: &[&[c_long]]) -> Rules {
    lists.concat().into_iter().map(|call| (call, Vec::new())).collect()
}

fn compile(
    rules: Rules,
    matching: SeccompAction,
    otherwise: SeccompAction,
) -> std::result::Result<BpfProgram, seccompiler::BackendError> {
    let rule = |(argument, test, value): (u8, SeccompCmpOp, c_int)| {
        SeccompRule::new(vec![SeccompCondition::new(
            argument,
            SeccompCmpArgLen::Dword,
            test,
            value as u64,
        )?])
    };
    let mut compiled = BTreeMap::new();
    for (call, conditions) in rules {
        compiled.insert(
            call,
            conditions
                .into_iter()
                .map(rule)
                .collect::<std::result::Result<_, _>>()?,
        );
    }
    SeccompFilter::new(compiled, otherwise, matching, std::env::consts::ARCH.try_into()?)?.try_into()
}

impl Filters {
    pub fn build() -> Result<Self> {
        let has = |argument, bits: c_int| (argument, SeccompCmpOp::MaskedEq(bits as u64), bits);
        let mut denied = always(&[SET_UP]);
        denied.extend([
            (SYS_clone, NAMESPACES.map(|flag| has(0, flag)).into()),
            (SYS_prlimit64, vec![(0, SeccompCmpOp::Ne, 0)]),
            // Both hold memory that the resident size does not show.
            (SYS_mmap, vec![has(3, MAP_SHARED | MAP_ANONYMOUS)]),
            (SYS_fcntl, vec![(1, SeccompCmpOp::Eq, F_SETPIPE_SZ)]),
        ]);
        let mut threads_only = denied.clone();
        threads_only.extend(always(&[FORKS, &[SYS_socketpair]]));
        threads_only
            .entry(SYS_clone)
            .or_default()
            .push((0, SeccompCmpOp::MaskedEq(CLONE_THREAD as u64), 0));

        let deny = |rules| compile(rules, SeccompAction::Errno(EPERM as u32), SeccompAction::Allow);
        // Libraries take "no such call" as a cue to try an older one.
        let shared = compile(
            always(&[ALLOWED, OLDER, SET_UP]),
            SeccompAction::Allow,
            SeccompAction::Errno(ENOSYS as u32),
        );
        let step = "build its seccomp filters";
        Ok(Self {
            shared: shared.step(step)?,
            threads_only: deny(threads_only).step(step)?,
            with_processes: deny(denied).step(step)?,
        })
    }
}
