//! Which system calls a program may make.
//!
//! The long allow-list is installed once, in the helper, and so must also let through what
//! setting up a run needs. A short filter for each run then takes that away again.

use std::collections::BTreeMap;
use std::io;
use std::os::fd::{FromRawFd, OwnedFd};

use libc::*;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

use crate::sandbox::{Result, RunLimits, Step};

#[rustfmt::skip]
const ALLOWED: &[c_long] = &[
    // Files and descriptors. The mounts decide which files there are.
    SYS_read, SYS_write, SYS_readv, SYS_writev, SYS_pread64, SYS_pwrite64, SYS_preadv, SYS_pwritev, SYS_lseek,
    SYS_openat, SYS_close, SYS_close_range, SYS_dup, SYS_dup3, SYS_pipe2, SYS_fcntl, SYS_ioctl, SYS_flock,
    SYS_fstat, SYS_newfstatat, SYS_statx, SYS_statfs, SYS_fstatfs, SYS_faccessat, SYS_faccessat2, SYS_getdents64,
    SYS_readlinkat, SYS_getcwd, SYS_chdir, SYS_fchdir, SYS_mkdirat, SYS_unlinkat, SYS_renameat2, SYS_symlinkat,
    SYS_linkat, SYS_ftruncate, SYS_truncate, SYS_fsync, SYS_fdatasync, SYS_umask, SYS_utimensat, SYS_fchmod,
    SYS_fchmodat, SYS_copy_file_range, SYS_fallocate, SYS_fadvise64, SYS_preadv2, SYS_pwritev2, SYS_sendfile,
    SYS_splice, SYS_tee, SYS_fchown, SYS_fchownat, SYS_getxattr, SYS_lgetxattr, SYS_fgetxattr, SYS_listxattr,
    SYS_llistxattr, SYS_flistxattr,
    // Without capabilities, this makes named pipes and no devices.
    SYS_mknodat,
    // Memory.
    SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_msync, SYS_membarrier, SYS_mincore,
    // Threads, processes and signals. `clone3` is absent because a filter cannot read its flags.
    SYS_clone, SYS_execve, SYS_exit, SYS_exit_group, SYS_wait4, SYS_waitid, SYS_futex, SYS_set_tid_address,
    SYS_set_robust_list, SYS_rseq, SYS_sched_yield, SYS_sched_getaffinity, SYS_sched_getparam,
    SYS_sched_getscheduler, SYS_getcpu, SYS_prctl, SYS_prlimit64, SYS_getrusage, SYS_getpriority,
    SYS_kill, SYS_tkill, SYS_tgkill, SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigsuspend,
    SYS_rt_sigtimedwait, SYS_rt_sigpending, SYS_sigaltstack, SYS_restart_syscall, SYS_signalfd4, SYS_execveat,
    SYS_setpgid, SYS_setsid, SYS_sched_get_priority_min, SYS_sched_get_priority_max,
    // It has one user and one group to choose from. `make` sets them for each command.
    SYS_setresuid, SYS_setresgid, SYS_setuid, SYS_setgid, SYS_setreuid, SYS_setregid,
    // Waiting and time.
    SYS_ppoll, SYS_pselect6, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_eventfd2, SYS_nanosleep,
    SYS_clock_nanosleep, SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday, SYS_times, SYS_setitimer,
    SYS_getitimer, SYS_timer_create, SYS_timer_settime, SYS_timer_gettime, SYS_timer_delete, SYS_timerfd_create,
    SYS_timerfd_settime, SYS_timerfd_gettime, SYS_epoll_pwait2,
    // Facts about itself.
    SYS_getpid, SYS_getppid, SYS_gettid, SYS_getpgid, SYS_getsid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid,
    SYS_getresuid, SYS_getresgid, SYS_getgroups, SYS_uname, SYS_sysinfo, SYS_getrandom,
    // With no `socket`, these reach only the other end of a pair.
    SYS_socketpair, SYS_sendmsg, SYS_recvmsg, SYS_sendto, SYS_recvfrom, SYS_getsockname, SYS_getpeername,
    SYS_getsockopt, SYS_shutdown,
];

/// The older forms of some of those, which differ by architecture.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const OLDER: &[c_long] = &[
    SYS_open, SYS_creat, SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_getdents, SYS_mkdir, SYS_rmdir,
    SYS_unlink, SYS_rename, SYS_renameat, SYS_symlink, SYS_link, SYS_chmod, SYS_pipe, SYS_dup2, SYS_poll, SYS_select,
    SYS_epoll_create, SYS_epoll_wait, SYS_pause, SYS_alarm, SYS_time, SYS_getpgrp, SYS_getrlimit, SYS_setrlimit,
    SYS_arch_prctl, SYS_fork, SYS_vfork, SYS_mknod, SYS_chown, SYS_lchown, SYS_utimes,
];
#[cfg(target_arch = "x86_64")]
const FORKS: &[c_long] = &[SYS_fork, SYS_vfork];
/// `renameat`, `getrlimit` and `setrlimit`, for which the libc crate has no names there.
#[cfg(target_arch = "aarch64")]
const OLDER: &[c_long] = &[38, 163, 164];
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
const OLDER: &[c_long] = &[];
#[cfg(not(target_arch = "x86_64"))]
const FORKS: &[c_long] = &[];

/// What only the helper and init may do.
const SET_UP: &[c_long] = &[SYS_mount, SYS_seccomp, SYS_pidfd_open, SYS_memfd_create];

const NAMESPACES: [c_int; 7] = [
    CLONE_NEWUSER,
    CLONE_NEWNS,
    CLONE_NEWPID,
    CLONE_NEWNET,
    CLONE_NEWIPC,
    CLONE_NEWUTS,
    CLONE_NEWCGROUP,
];

const BUILD: &str = "build its seccomp filters";

pub struct Filters {
    threads_only: BpfProgram,
    with_processes: BpfProgram,
    /// Where the kernel asks about anonymous shared mappings. Without it they are denied.
    pub mapping_requests: Option<OwnedFd>,
}

type Condition = (u8, SeccompCmpOp, c_int);

/// For each call, the conditions of which any makes it match. With none, it always does.
type Rules = BTreeMap<c_long, Vec<Condition>>;

fn always(lists: &[&[c_long]]) -> Rules {
    lists.concat().into_iter().map(|call| (call, Vec::new())).collect()
}

fn compile(
    rules: Rules,
    matching: SeccompAction,
    otherwise: SeccompAction,
) -> std::result::Result<BpfProgram, seccompiler::BackendError> {
    let rule = |(argument, test, value): Condition| {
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

fn has(argument: u8, bits: c_int) -> Condition {
    (argument, SeccompCmpOp::MaskedEq(bits as u64), bits)
}

fn lacks(argument: u8, bit: c_int) -> Condition {
    (argument, SeccompCmpOp::MaskedEq(bit as u64), 0)
}

/// The filter as the kernel takes it. It points into `program`, whose instructions seccompiler lays out as the kernel's.
pub fn for_kernel(program: &BpfProgram) -> sock_fprog {
    sock_fprog {
        len: program.len() as u16,
        filter: program.as_ptr().cast_mut().cast(),
    }
}

/// Has the kernel hold the calls that match until they are answered on the descriptor. A process can
/// have one such filter, so there is no descriptor where a container has installed its own.
fn listen_for(rules: Rules) -> Result<Option<OwnedFd>> {
    // seccompiler has no such action, so another stands in for it.
    let mut program = compile(rules, SeccompAction::Trace(0), SeccompAction::Allow)
        .map_err(io::Error::other)
        .step(BUILD)?;
    for instruction in &mut program {
        if u32::from(instruction.code) == BPF_RET | BPF_K && instruction.k == SECCOMP_RET_TRACE {
            instruction.k = SECCOMP_RET_USER_NOTIF;
        }
    }
    let filter = for_kernel(&program);
    // SAFETY: the filter outlives the call, and a result that is not negative is a new descriptor.
    unsafe {
        let flags = SECCOMP_FILTER_FLAG_NEW_LISTENER;
        let listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &raw const filter);
        Ok((listener >= 0).then(|| OwnedFd::from_raw_fd(listener as c_int)))
    }
}

impl Filters {
    /// Installs the filters that all runs share, and builds those for each.
    pub fn install() -> Result<Self> {
        // Libraries take "no such call" as a cue to try an older one.
        let unknown = SeccompAction::Errno(ENOSYS as u32);
        let allowed = compile(always(&[ALLOWED, OLDER, SET_UP]), SeccompAction::Allow, unknown)
            .map_err(io::Error::other)
            .step(BUILD)?;
        seccompiler::apply_filter(&allowed)
            .map_err(io::Error::other)
            .step("install its seccomp filter")?;
        let shared_mappings = Rules::from([(SYS_mmap, vec![has(3, MAP_SHARED | MAP_ANONYMOUS)])]);
        let mapping_requests = listen_for(shared_mappings.clone())?;

        let mut denied = always(&[SET_UP]);
        denied.extend([
            (SYS_clone, NAMESPACES.map(|flag| has(0, flag)).into()),
            (SYS_prlimit64, vec![(0, SeccompCmpOp::Ne, 0)]),
            // A pipe holds memory that is not counted.
            (SYS_fcntl, vec![(1, SeccompCmpOp::Eq, F_SETPIPE_SZ)]),
        ]);
        if mapping_requests.is_none() {
            denied.extend(shared_mappings);
        }
        // One table of descriptors, and none in flight, keeps the number of pipes to the limit on open files.
        let mut threads_only = denied.clone();
        threads_only.extend(always(&[FORKS, &[SYS_sendmsg]]));
        threads_only.insert(SYS_close_range, vec![has(2, CLOSE_RANGE_UNSHARE as c_int)]);
        let clones = threads_only.entry(SYS_clone).or_default();
        clones.extend([lacks(0, CLONE_THREAD), lacks(0, CLONE_FILES)]);

        let deny = |rules| {
            compile(rules, SeccompAction::Errno(EPERM as u32), SeccompAction::Allow)
                .map_err(io::Error::other)
                .step(BUILD)
        };
        Ok(Self {
            threads_only: deny(threads_only)?,
            with_processes: deny(denied)?,
            mapping_requests,
        })
    }

    pub fn for_run(&self, limits: RunLimits) -> &BpfProgram {
        if limits.processes {
            &self.with_processes
        } else {
            &self.threads_only
        }
    }
}
