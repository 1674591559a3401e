//! Clients that hold connections open take nothing from the others.

use std::io::{Read, Write};
use std::net::TcpStream;

use rustix::process::{Resource, getrlimit, setrlimit};

use crate::support::http::{Client, Server};
use crate::support::process::Background;
use crate::support::*;

const INPUTS: &str = "/api/v1/problems/big/inputs";

/// Its zip of inputs is more than the kernel holds for a connection.
fn with_large_download() -> Judge {
    let judge = Judge::small();
    let mut noise = vec![0; 12 << 20];
    fastrand::Rng::with_seed(7).fill(&mut noise);
    judge.write("problems/big/problem.toml", "accepts = ['answers']");
    judge.write("problems/big/data/secret/1.in", noise);
    judge.write("problems/big/data/secret/1.ans", "1");
    judge.ok("problem publish big");
    judge
}

fn stalled_download(client: &Client) -> TcpStream {
    let mut stream = client.open(&format!("GET {INPUTS}"));
    let mut status = [0; 12];
    stream.read_exact(&mut status).unwrap();
    assert!(status.ends_with(b"200"));
    stream
}

#[test]
fn revoking_a_user_ends_their_downloads_even_if_they_read_nothing() {
    let judge = with_large_download();
    let server = judge.serve("");
    let [eve, ada] = ["eve", "ada"].map(|user| server.client(&judge.token(user)));
    let streams = [(); 16].map(|()| stalled_download(&eve));
    let mut others = stalled_download(&ada);
    eve.get(INPUTS).is(429).shows("16 downloads");
    judge.ok("user revoke eve");
    for stream in streams {
        eventually("the connection is reset", || stream.take_error().unwrap().is_some());
    }
    assert!(others.read_to_end(&mut Vec::new()).unwrap() > 12 << 20);
}

#[test]
#[ignore = "needs Linux, and half a minute"]
fn a_reader_that_stalls_is_dropped() {
    let judge = with_large_download();
    let server = judge.serve("--no-worker");
    let eve = server.client(&judge.token("eve"));
    let _streams = [(); 16].map(|()| stalled_download(&eve));
    let held = server.process.open_files();
    eventually("each connection and its file are closed", || {
        server.process.open_files() <= held - 28
    });
}

#[test]
#[ignore = "needs prlimit, Python and user namespaces"]
fn idle_connections_neither_starve_the_worker_nor_lock_others_out() {
    let mut own_limit = getrlimit(Resource::Nofile);
    own_limit.current = own_limit.maximum;
    setrlimit(Resource::Nofile, own_limit).unwrap();

    let judge = Judge::sum().setting("max_attempts = 1\nslots = 2");
    let mut command = judge.program("prlimit");
    judge.offer_all();
    command.args(["--nofile=1024", BINARY, "serve", "--listen", "127.0.0.1:0"]);
    let server = Server::of(Background::start(&mut command));
    let ada = server.client(&judge.token("ada"));
    let mut events = ada.events();
    let dawdles = [
        "",
        "GET /login HTTP/1.1\r\nHo",
        "POST /login HTTP/1.1\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: 99\r\n\r\nt",
    ];
    let connect = |number: usize| {
        let mut stream = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
        stream.write_all(dawdles[number / 400].as_bytes()).unwrap();
        stream
    };
    let idle: Vec<_> = (0..1200).map(connect).collect();
    assert_eq!(ada.judged("sum", "a.py", SUM_PY)["verdict"], "accepted");
    assert_eq!(events.verdict()["verdict"], "accepted");
    // A form that had been waited for in vain would have got an answer.
    assert!(!matches!((&idle[800]).read(&mut [0]), Ok(1)));
    assert!(server.process.open_files() < 512);
    assert!(!server.process.log().contains("WARN"), "{}", server.process.log());
}
