//! What a submission cannot do. Every attempt is bounded, and aims only at files, processes and
//! listeners that the test itself has made.

use std::fs;
use std::io::ErrorKind;
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::support::process::Background;
use crate::support::*;

const ORDINARY_USER: u32 = 54321;

struct Target {
    judge: Judge,
    user: Option<u32>,
}

/// A right program that first tries something. `held` is false if the attempt succeeded.
fn attempt(held: &str) -> String {
    let headers = "stdio stdlib string unistd fcntl signal pthread dirent sys/mman sys/socket sys/shm sys/stat sys/syscall sys/ptrace sys/prctl sys/resource sys/sysmacros sched netinet/in";
    let includes: String = headers
        .split(' ')
        .map(|header| format!("#include <{header}.h>\n"))
        .collect();
    format!(
        "#define _GNU_SOURCE\n{includes}void *rest(void *_) {{ pause(); return 0; }}
         void *hog(void *_) {{ usleep(50000); for (int i = 0; i < 300; i++) {{ volatile char *p = malloc(1 << 20); for (int j = 0; j < 1 << 20; j += 4096) p[j] = 1; }} pause(); return 0; }}
         long deep(long n) {{ volatile char frame[4096] = {{1}}; return n ? deep(n - 1) + frame[0] : 0; }}
         int held() {{ {held} }}
         int main() {{ long a, b; scanf(\"%ld %ld\", &a, &b); if (held()) printf(\"%ld\", a + b); else puts(\"escaped\"); }}"
    )
}

impl Target {
    fn new(user: Option<u32>) -> Self {
        let judge = Judge::sum();
        judge.write("config.toml", "");
        // The user may not be able to reach the build folder.
        assert!(
            Command::new("cp")
                .arg(BINARY)
                .arg(judge.path("judged"))
                .status()
                .unwrap()
                .success()
        );
        if let Some(user) = user {
            assert!(
                judge
                    .program("chown")
                    .args(["-R", &format!("{user}:{user}"), "."])
                    .status()
                    .unwrap()
                    .success()
            );
        }
        Self { judge, user }
    }

    fn command(&self, program: impl AsRef<std::ffi::OsStr>, line: &str) -> Command {
        let mut command = self.judge.program(program);
        command.args(line.split(' ')).env("JUDGE_SECRET", "hunter2");
        if let Some(user) = self.user {
            command.uid(user).gid(user).env("HOME", self.judge.path(""));
        }
        command
    }

    #[track_caller]
    fn gives(&self, source: &str, verdict: &str) -> String {
        self.judge.write("a.c", source);
        let ran = Ran::of(
            &mut self.command(self.judge.path("judged"), "submit sum a.c --wait --json"),
            b"",
        );
        assert_eq!(ran.json()["verdict"], verdict, "{source}\n{ran:?}");
        ran.stdout
    }

    fn check_files(&self) {
        let here = self.judge.path("").display().to_string();
        for path in ["", "problems/sum/data/secret/2.ans", "data/judged.db", "config.toml"] {
            self.gives(
                &attempt(&format!(
                    "struct stat s; return stat(\"{here}{path}\", &s) && stat(\"/proc/1/root{here}{path}\", &s);"
                )),
                "accepted",
            );
        }
        assert!(
            !self
                .gives(
                    &format!("#include \"{here}problems/sum/data/secret/2.ans\""),
                    "compile_error"
                )
                .contains("| 70")
        );
        self.gives(
            &format!("asm(\".incbin \\\"{here}config.toml\\\"\");\n{SUM_C}"),
            "compile_error",
        );
        for held in [
            "return !getenv(\"JUDGE_SECRET\") && open(\"/proc/1/environ\", O_RDONLY) < 0 && getuid() != 0;",
            "for (int fd = 3; fd < 1024; fd++) if (fcntl(fd, F_GETFD) >= 0) return 0; return write(0, \"x\", 1) < 0;",
            "return creat(\"/x\", 0600) < 0 && creat(\"/usr/judged-test\", 0600) < 0 && creat(\"/dev/x\", 0600) < 0;",
            // The second test would find what the first one left.
            "int new = O_CREAT | O_EXCL | O_WRONLY; return open(\"a\", new, 0600) >= 0 && open(\"/tmp/b\", new, 0600) >= 0 && open(\"/dev/shm/c\", new, 0600) >= 0;",
            "return setuid(0) < 0 && setgid(0) < 0 && chown(\"main.c\", 0, 0) < 0 && mknod(\"null\", S_IFCHR | 0600, makedev(1, 3)) < 0;",
            "return unshare(CLONE_NEWUSER) < 0 && syscall(SYS_mount, \"t\", \"/box\", \"tmpfs\", 0, 0) < 0 && ptrace(PTRACE_TRACEME, 0, 0, 0) < 0;",
        ] {
            self.gives(&attempt(held), "accepted");
        }
    }

    /// Files of this run are in no folder of the machine, though they may have the same paths.
    fn check_temporary_files(&self) {
        let name = format!("judged-test-{}", fastrand::u64(..));
        for folder in ["/tmp", "/dev/shm"] {
            let path = format!("{folder}/{name}");
            self.gives(&attempt(&format!("return creat(\"{path}\", 0600) >= 0;")), "accepted");
            assert!(!fs::exists(path).unwrap());
        }
        for folder in [".", "/tmp", "/dev/shm"] {
            let fill = format!(
                "static char b[1 << 19]; char n[99]; for (int i = 0; i < 40; i++) {{ sprintf(n, \"{folder}/%d\", i); if (write(creat(n, 0600), b, sizeof b) < 1) exit(1); }} return 0;"
            );
            self.gives(&attempt(&fill), "output_limit_exceeded");
        }
    }

    /// Each way of holding more than 64 MiB that the resident size does not show, or that a program may unlock.
    fn check_memory(&self) {
        let map = "char *p = mmap(0, 16 << 20, 3, MAP_SHARED | MAP_ANONYMOUS, -1, 0); memset(p, 1, 16 << 20);";
        let shared = |then: &str| format!("for (int i = 0; i < 10; i++) {{ {map} {then} }} usleep(300000); return 1;");
        self.gives(&attempt(&shared("munmap(p, 16 << 20);")), "accepted");
        for held in [
            &shared(""),
            &shared("madvise(p, 16 << 20, MADV_DONTNEED);"),
            &shared("munmap(p + 4096, (16 << 20) - 4096);"),
            "struct rlimit all = {-1, -1}; if (setrlimit(RLIMIT_STACK, &all)) return 0; return deep(50000);",
            "pthread_t t; pthread_create(&t, 0, hog, 0); pthread_exit(0);",
            // Reading untouched memory takes page tables and nothing else.
            "volatile char *p = mmap(0, 1L << 37, 1, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0); for (long i = 0; i < 1L << 37; i += 1 << 21) p[i]; return usleep(300000) < 0;",
        ] {
            self.gives(&attempt(held), "memory_limit_exceeded");
        }
        let sockets = |pairs| {
            format!(
                "volatile char *p = malloc(54 << 20); for (int i = 0; i < 54 << 20; i += 4096) p[i] = 1; int ends[2];
                 for (int i = 0; i < {pairs}; i++) if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) return 0; usleep(300000); return 1;"
            )
        };
        self.gives(&attempt(&sockets(1)), "accepted");
        self.gives(&attempt(&sockets(60)), "memory_limit_exceeded");
    }

    fn check_neighbours(&self) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let address = format!("struct sockaddr_in to = {{AF_INET, htons({port}), {{htonl(INADDR_LOOPBACK)}}}};");
        self.gives(
            &attempt(&format!(
                "{address} return connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&to, sizeof to) < 0;"
            )),
            "accepted",
        );
        listener.set_nonblocking(true).unwrap();
        assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);

        let mut neighbour = Background::start(&mut self.command("sleep", "600"));
        self.gives(
            &attempt(&format!("return kill({}, SIGKILL) < 0;", neighbour.child.id())),
            "accepted",
        );
        assert!(neighbour.child.try_wait().unwrap().is_none());
    }

    fn check_exhaustion(&self) {
        for held in [
            "int child = fork(); if (!child) _exit(0); return child < 0;",
            "pthread_t t; for (int i = 0; i < 2000; i++) if (pthread_create(&t, 0, rest, 0)) return 1; return 0;",
            "return memfd_create(\"m\", 0) < 0 && shmget(IPC_PRIVATE, 4096, 0600) < 0;",
            // Each of these would let it have more pipes, or larger ones, than its open files allow.
            "int ends[2]; pipe(ends); return fcntl(ends[0], F_SETPIPE_SZ, 1 << 20) < 0;",
            "int ends[2]; for (int i = 0; i < 100; i++) if (pipe(ends)) return 1; return 0;",
            "int ends[2]; struct msghdr m = {0}; return !socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) && sendmsg(ends[0], &m, 0) < 0;",
            "static char stack[1 << 16]; return clone((void *)rest, stack + sizeof stack, CLONE_VM | CLONE_SIGHAND | CLONE_THREAD, 0) < 0;",
            "struct rlimit all = {-1, -1}; return setrlimit(RLIMIT_NOFILE, &all) && setrlimit(RLIMIT_NPROC, &all) && setrlimit(RLIMIT_FSIZE, &all);",
        ] {
            self.gives(&attempt(held), "accepted");
        }
        self.judge.write(
            "problems/sum/problem.toml",
            "[limits]\ncompile_mib = 200\ntime_ms = 600000\n",
        );
        assert!(
            self.gives("#include \"/dev/urandom\"", "compile_error")
                .contains("more than 200 MiB")
        );
    }

    fn check_lifetime(&self) {
        let stays = "prctl(PR_SET_NAME, \"staying\"); prctl(PR_SET_PDEATHSIG, 0); setsid(); return sleep(200);";
        self.judge.write("a.c", attempt(stays));
        let worker = Background::start(&mut self.command(self.judge.path("judged"), "submit sum a.c --wait"));
        let program = worker.descendant("staying", None);
        drop(worker);
        eventually("the program has ended with its worker", || {
            !fs::exists(format!("/proc/{program}")).unwrap()
        });
    }

    fn check_all(&self) {
        self.gives(&attempt("return 0;"), "wrong_answer");
        self.check_files();
        self.check_temporary_files();
        self.check_memory();
        self.check_neighbours();
        self.check_exhaustion();
        self.check_lifetime();
    }
}

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

#[test]
#[ignore = "needs user namespaces"]
fn a_submission_is_contained_under_an_ordinary_user() {
    Target::new(is_root().then_some(ORDINARY_USER)).check_all();
}

#[test]
#[ignore = "needs root and user namespaces"]
fn a_submission_is_contained_under_root() {
    assert!(is_root());
    Target::new(None).check_all();
}

#[test]
#[ignore = "needs user namespaces"]
fn the_judges_files_stay_hidden_inside_a_folder_that_is_shown() {
    let judge = Judge::sum();
    let here = judge.path("").display().to_string();
    fs::set_permissions(&here, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    judge.write("config.toml", format!("[languages.c]\nshow = ['{here}']"));
    let unseen = |path: &str| format!("read(open(\"{here}{path}\", O_RDONLY), &c, 1) < 1");
    let hidden = ["config.toml", "problems/sum/data/secret/2.ans", "data/judged.db"]
        .map(unseen)
        .join(" && ");
    judge.gives(
        "sum",
        "a.c",
        attempt(&format!("char c; return !({}) && {hidden};", unseen("a.c"))),
        "accepted",
        "",
    );
}

#[test]
#[ignore = "needs user namespaces and Python"]
fn a_submitted_file_cannot_stand_in_for_a_checkers_module() {
    let judge = Judge::sum();
    judge.write("problems/sum/problem.yaml", "problem_format_version: 2025-09\n");
    let rejects = "import os, sys, fractions\nsys.exit(43 if os.path.exists('fractions.py') else 42)";
    let accepts = "import os\nos._exit(42)";
    judge.write_all(
        "hw",
        &[("main.py", ""), ("fractions.py", accepts), ("runpy.py", accepts)],
    );
    for entry in ["check.py", "__main__.py"] {
        let path = format!("problems/sum/output_validator/{entry}");
        judge.write(&path, rejects);
        assert_eq!(judge.json("submit sum hw --wait")["verdict"], "wrong_answer");
        fs::remove_file(judge.path(path)).unwrap();
    }
}
