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
    let headers = "stdio stdlib string unistd fcntl signal pthread dirent sys/mman sys/socket sys/shm sys/stat sys/syscall sys/ptrace sys/prctl sched netinet/in";
    let includes: String = headers
        .split(' ')
        .map(|header| format!("#include <{header}.h>\n"))
        .collect();
    format!(
        "#define _GNU_SOURCE\n{includes}void *rest(void *_) {{ pause(); return 0; }}
         void *hog(void *_) {{ usleep(50000); for (int i = 0; i < 300; i++) {{ volatile char *p = malloc(1 << 20); for (int j = 0; j < 1 << 20; j += 4096) p[j] = 1; }} pause(); return 0; }}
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
            "return creat(\"/tmp/x\", 0600) < 0 && creat(\"/x\", 0600) < 0 && creat(\"/usr/judged-test\", 0600) < 0 && creat(\"/dev/x\", 0600) < 0;",
            // The second test would find what the first one left.
            "return open(\"left\", O_CREAT | O_EXCL | O_WRONLY, 0600) >= 0;",
            "return unshare(CLONE_NEWUSER) < 0 && syscall(SYS_mount, \"t\", \"/box\", \"tmpfs\", 0, 0) < 0 && ptrace(PTRACE_TRACEME, 0, 0, 0) < 0;",
        ] {
            self.gives(&attempt(held), "accepted");
        }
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
        for (held, verdict) in [
            (
                "int child = fork(); if (!child) _exit(0); return child < 0;",
                "accepted",
            ),
            (
                "pthread_t t; for (int i = 0; i < 2000; i++) if (pthread_create(&t, 0, rest, 0)) return 1; return 0;",
                "accepted",
            ),
            (
                "return mmap(0, 4096, 3, MAP_SHARED | MAP_ANONYMOUS, -1, 0) == MAP_FAILED && memfd_create(\"m\", 0) < 0 && shmget(IPC_PRIVATE, 4096, 0600) < 0;",
                "accepted",
            ),
            (
                "static char b[1 << 19]; char n[9]; for (int i = 0; i < 40; i++) { sprintf(n, \"%d\", i); if (write(creat(n, 0600), b, sizeof b) < 1) return 1; } return 0;",
                "accepted",
            ),
            (
                "pthread_t t; pthread_create(&t, 0, hog, 0); pthread_exit(0);",
                "memory_limit_exceeded",
            ),
            // Reading untouched memory takes page tables and nothing else.
            (
                "volatile char *p = mmap(0, 1L << 37, 1, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0); for (long i = 0; i < 1L << 37; i += 1 << 21) p[i]; return usleep(300000) < 0;",
                "memory_limit_exceeded",
            ),
        ] {
            self.gives(&attempt(held), verdict);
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
        let name = format!("left{}", fastrand::u32(..));
        let is_alive = || {
            fs::read_dir("/proc")
                .unwrap()
                .flatten()
                .any(|process| fs::read_to_string(process.path().join("comm")).is_ok_and(|comm| comm.trim() == name))
        };
        self.judge.write(
            "a.c",
            attempt(&format!(
                "prctl(PR_SET_NAME, \"{name}\"); prctl(PR_SET_PDEATHSIG, 0); return sleep(200);"
            )),
        );
        let worker = Background::start(&mut self.command(self.judge.path("judged"), "submit sum a.c --wait"));
        eventually("the program runs", is_alive);
        drop(worker);
        eventually("the program has ended with its worker", || !is_alive());
    }

    fn check_all(&self) {
        self.gives(&attempt("return 0;"), "wrong_answer");
        self.check_files();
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
