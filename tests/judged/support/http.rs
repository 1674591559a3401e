//! A running `judged serve`, and its clients.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::Value;
use ureq::http::{HeaderMap, Request};

use super::Judge;
use super::process::Background;

pub struct Server {
    pub process: Background,
    pub url: String,
}

#[derive(Clone)]
pub struct Client {
    pub url: String,
    headers: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub bytes: Vec<u8>,
}

impl Judge {
    /// Puts every folder's problem into `practice`. Unlike `round set`, it leaves them to be published by the server.
    pub fn offer_all(&self) {
        self.ok("round list");
        for folder in std::fs::read_dir(self.path("problems")).into_iter().flatten() {
            let name = folder.unwrap().file_name().into_string().unwrap();
            self.sql(&format!("INSERT INTO round_problems (round_id, problem, position) VALUES (1, '{name}', 9) ON CONFLICT DO NOTHING"));
        }
    }

    /// With every problem open to students.
    pub fn serve(&self, options: &str) -> Server {
        self.offer_all();
        self.serve_rounds(options)
    }

    /// With only what rounds offer. It has published the problems by the time that it listens.
    pub fn serve_rounds(&self, options: &str) -> Server {
        Server::of(self.spawn(&format!("serve --listen 127.0.0.1:0 {options}")))
    }

    /// `line` is a name, and perhaps `--admin`.
    pub fn token(&self, line: &str) -> String {
        self.ok(&format!("user add {line}")).stdout.trim().into()
    }
}

#[track_caller]
pub fn word_after(text: &str, start: &str) -> String {
    text.split_once(start)
        .unwrap()
        .1
        .split([' ', '\n', ';', '"'])
        .next()
        .unwrap()
        .into()
}

impl Server {
    pub fn of(process: Background) -> Self {
        process.logs("Listening on ");
        Self {
            url: word_after(&process.log(), "Listening on "),
            process,
        }
    }

    pub fn stranger(&self) -> Client {
        Client::of(&self.url)
    }

    pub fn client(&self, token: &str) -> Client {
        self.stranger().with("authorization", &format!("Bearer {token}"))
    }

    /// A browser that has signed in.
    pub fn visitor(&self, token: &str) -> Client {
        let browser = self.stranger().with("origin", &self.url);
        let reply = browser.form("/login", &format!("token={token}")).is(303);
        browser.with("cookie", &word_after(reply.header("set-cookie"), ""))
    }
}

/// Parts called `file` with these names, or fields where the name starts with `=`.
pub fn multipart(parts: &[(&str, &[u8])]) -> Vec<u8> {
    let mut body = Vec::new();
    for (name, bytes) in parts {
        let names = name
            .strip_prefix('=')
            .map_or(format!("name=\"file\"; filename=\"{name}\""), |field| {
                format!("name=\"{field}\"")
            });
        body.extend(
            [
                format!("--cut\r\nContent-Disposition: form-data; {names}\r\n\r\n").as_bytes(),
                bytes,
                b"\r\n",
            ]
            .concat(),
        );
    }
    [&body[..], b"--cut--\r\n"].concat()
}

impl Client {
    pub fn of(url: &str) -> Self {
        Self {
            url: url.into(),
            headers: Vec::new(),
        }
    }

    pub fn with(&self, name: &str, value: &str) -> Self {
        let others = self.headers.iter().filter(|(known, _)| known != name).cloned();
        Self {
            url: self.url.clone(),
            headers: others.chain([(name.into(), value.into())]).collect(),
        }
    }

    #[track_caller]
    pub fn send(&self, method: &str, path: &str, body: &[u8]) -> Reply {
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = self
            .headers
            .iter()
            .fold(request, |request, (name, value)| request.header(name, value));
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None);
        let agent = config.timeout_global(Some(Duration::from_secs(60))).build().new_agent();
        let response = if matches!(method, "POST" | "PATCH") {
            agent.run(request.body(body).unwrap())
        } else {
            agent.run(request.body(()).unwrap())
        };
        let (parts, mut body) = response.unwrap().into_parts();
        let is_endless = body.mime_type() == Some("text/event-stream");
        Reply {
            status: parts.status.as_u16(),
            headers: parts.headers,
            bytes: if is_endless {
                Vec::new()
            } else {
                body.read_to_vec().unwrap()
            },
        }
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, b"")
    }

    #[track_caller]
    pub fn form(&self, path: &str, fields: &str) -> Reply {
        self.with("content-type", "application/x-www-form-urlencoded")
            .send("POST", path, fields.as_bytes())
    }

    #[track_caller]
    pub fn post_json(&self, path: &str, value: Value) -> Reply {
        self.with("content-type", "application/json")
            .send("POST", path, value.to_string().as_bytes())
    }

    #[track_caller]
    pub fn upload(&self, path: &str, parts: &[(&str, &[u8])]) -> Reply {
        self.with("content-type", "multipart/form-data; boundary=cut")
            .send("POST", path, &multipart(parts))
    }

    /// Submits one file and waits for its verdict.
    #[track_caller]
    pub fn judged(&self, problem: &str, name: &str, text: &str) -> Value {
        self.upload(
            &format!("/api/v1/problems/{problem}/submissions?wait=true"),
            &[(name, text.as_bytes())],
        )
        .is(201)
        .json()
    }

    /// Sends the head of a request, and leaves the rest to the caller.
    pub fn open(&self, line: &str) -> TcpStream {
        let mut stream = TcpStream::connect(self.url.trim_start_matches("http://")).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let headers: String = self
            .headers
            .iter()
            .map(|(name, value)| format!("{name}: {value}\r\n"))
            .collect();
        write!(stream, "{line} HTTP/1.0\r\n{headers}\r\n").unwrap();
        stream
    }

    pub fn events(&self) -> Events {
        self.events_at("/api/v1/events")
    }

    pub fn events_at(&self, path: &str) -> Events {
        let mut events = self.stream(path);
        events.field("id");
        events
    }

    pub fn stream(&self, path: &str) -> Events {
        Events(BufReader::new(self.open(&format!("GET {path}"))))
    }
}

pub struct Events(BufReader<TcpStream>);

impl Events {
    /// The next value of a field, unless the stream ends first.
    pub fn field(&mut self, name: &str) -> Option<String> {
        self.0
            .by_ref()
            .lines()
            .find_map(|line| Some(line.unwrap().strip_prefix(name)?.strip_prefix(": ")?.into()))
    }

    #[track_caller]
    pub fn verdict(&mut self) -> Value {
        serde_json::from_str(&self.field("data").unwrap()).unwrap()
    }
}

impl Reply {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into()
    }

    /// Each copy of a form has a random key.
    pub fn text_without_keys(&self) -> String {
        regex_lite::Regex::new("once=[0-9a-f]+")
            .unwrap()
            .replace_all(&self.text(), "")
            .into()
    }

    #[track_caller]
    pub fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.bytes).unwrap()
    }

    #[track_caller]
    pub fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text());
        self
    }

    #[track_caller]
    pub fn shows(self, text: &str) -> Self {
        assert!(self.text().contains(text), "no {text:?} in:\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn hides(self, text: &str) -> Self {
        assert!(!self.text().contains(text), "{text:?} is in:\n{}", self.text());
        self
    }
}
