//! The manual's nginx block, run by a real nginx. Only its ports and paths are changed.

use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::time::Duration;

use crate::manual::blocks;
use crate::support::http::Server;
use crate::support::process::Background;
use crate::support::*;

const HOST: &str = "judge.example.org";

struct Proxy<'a> {
    judge: &'a Judge,
    port: u16,
    _nginx: Background,
}

impl<'a> Proxy<'a> {
    fn start(judge: &'a Judge, server: &Server) -> Self {
        let certify = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN={HOST} -keyout privkey.pem -out fullchain.pem"
        );
        Ran::of(judge.program("openssl").args(certify.split(' ')), b"").exits(0);
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let block = blocks("docs/http.md", "nginx")
            .replace("listen 443", &format!("listen 127.0.0.1:{port}"))
            .replace("/etc/ssl/judged/", "")
            .replace("http://127.0.0.1:2612", &server.url);
        let scratch =
            ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path {kind};"));
        let scratch = scratch.concat();
        judge.write(
            "nginx.conf",
            format!("daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {scratch} {block} }}"),
        );
        let mut nginx = judge.program("/usr/sbin/nginx");
        let nginx = Background::start(
            nginx
                .args(["-e", "stderr", "-c", "nginx.conf", "-p"])
                .arg(judge.path("")),
        );
        eventually("nginx listens", || {
            assert!(!nginx.log().contains("[emerg]"), "{}", nginx.log());
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        Self {
            judge,
            port,
            _nginx: nginx,
        }
    }

    fn origin(&self) -> String {
        format!("https://{HOST}:{}", self.port)
    }

    /// It prints the response's head and body.
    fn curl(&self, path: &str, options: &[&str]) -> Command {
        let mut curl = self.judge.program("curl");
        curl.args(["-isSN", "--noproxy", "*", "--cacert", "fullchain.pem", "--resolve"]);
        curl.arg(format!("{HOST}:{}:127.0.0.1", self.port));
        curl.arg(self.origin() + path).args(options);
        curl
    }

    #[track_caller]
    fn ask(&self, path: &str, options: &[&str]) -> Ran {
        Ran::of(&mut self.curl(path, options), b"").exits(0)
    }
}

#[test]
#[ignore = "needs nginx, curl and openssl, and over a minute"]
fn signing_in_large_uploads_long_waits_and_events_pass_through() {
    let judge = Judge::small().setting(&blocks("docs/http.md", "toml"));
    let server = judge.serve("--no-worker");
    let proxy = Proxy::start(&judge, &server);
    let token = judge.token("ada");

    let origin = format!("Origin: {}", proxy.origin());
    let sign_in = ["-H", &origin, "-d", &format!("token={token}"), "-c", "cookies"];
    proxy.ask("/login", &sign_in).prints("303 See Other").prints("; Secure");
    judge.write("all.txt", format!("22 33 44{}", " ".repeat(3 << 20)));
    let form = ["-H", &origin, "-b", "cookies", "-F", "file=@all.txt"];
    proxy.ask("/problems/small", &form).prints("303 See Other");

    let bearer = format!("Authorization: Bearer {token}");
    let events = Background::start(&mut proxy.curl("/api/v1/events", &["-H", &bearer]));
    events.logs("retry: ");
    let submit = "/api/v1/problems/small/submissions?wait=true";
    let waiting = Background::start(&mut proxy.curl(submit, &["-H", &bearer, "-F", "file=@all.txt"]));
    eventually("both are stored", || judge.count("queue") == 2);
    // By default nginx gives up after a minute.
    std::thread::sleep(Duration::from_secs(63));
    judge.ok("worker --drain");
    waiting.logs(r#""verdict":"accepted""#);
    events.logs("event: verdict");
}

#[test]
#[ignore = "needs nginx, curl and openssl"]
fn a_refusal_reaches_a_client_that_is_still_sending() {
    let judge = Judge::small().setting("[limits]\nsubmission_mib = 1");
    let server = judge.serve("");
    let proxy = Proxy::start(&judge, &server);
    let bearer = format!("Authorization: Bearer {}", judge.token("ada"));
    judge.write("huge.txt", " ".repeat(40 << 20));
    for _ in 0..10 {
        let upload = ["-H", &bearer, "-H", "Expect:", "-F", "file=@huge.txt"];
        let refusal = proxy.ask("/api/v1/problems/small/submissions", &upload);
        refusal.prints("limits.submission_mib");
    }
}

#[test]
#[ignore = "needs nginx, curl and openssl"]
fn each_client_has_its_own_address_but_only_by_the_word_of_a_named_proxy() {
    let limit = "[limits]\nrequests_per_minute = 1";
    for (setting, first, second) in [
        (blocks("docs/http.md", "toml"), "from 127.0.0.2", "401 Unauthorized"),
        (String::new(), "from 127.0.0.1", "from 127.0.0.1"),
    ] {
        let judge = Judge::small().setting(&setting).setting(limit);
        let server = judge.serve("");
        let proxy = Proxy::start(&judge, &server);
        let fail = |address, claim: &str| {
            let claim = format!("X-Forwarded-For: {claim}");
            proxy.ask("/api/v1/problems", &["--interface", address, "-H", &claim])
        };
        fail("127.0.0.2", "192.0.2.1").prints("401 Unauthorized");
        fail("127.0.0.2", "192.0.2.2, 127.0.0.1")
            .prints("429 Too Many")
            .prints(first);
        fail("127.0.0.3", "127.0.0.2").prints(second);
    }
}
