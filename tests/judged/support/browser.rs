//! Real Chromium or Firefox, driven over WebDriver.

use std::process::Command;

use serde_json::{Value, json};

use super::eventually;
use super::http::{Client, word_after};
use super::process::Background;

pub struct Browser {
    session: Client,
    site: String,
    _driver: Background,
}

impl Browser {
    pub fn open(site: &str) -> Self {
        let driver = Background::start(Command::new("chromedriver").arg("--port=0"));
        driver.logs("successfully on port ");
        let port = word_after(&driver.log(), "successfully on port ");
        let client = Client::of(&format!("http://127.0.0.1:{}", port.trim_end_matches('.')));
        let mut flags = vec![
            "--headless",
            "--disable-gpu",
            "--disable-background-networking",
            "--disable-component-update",
        ];
        flags.extend([
            "--no-first-run",
            "--disable-sync",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ]);
        // Chromium does not start its own sandbox as root.
        flags.extend(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let wishes = json!({ "goog:chromeOptions": { "args": flags }, "goog:loggingPrefs": { "browser": "SEVERE" }, "timeouts": { "implicit": 60_000 } });
        let browser = Self::start(site, driver, client, wishes);
        browser.emulate(1180, "light");
        browser
    }

    /// It cannot be inspected.
    pub fn firefox(site: &str) -> Self {
        let driver = Background::start(Command::new("geckodriver").args(["--port=0", "--websocket-port=0"]));
        driver.logs("Listening on ");
        let client = Client::of(&format!("http://{}", word_after(&driver.log(), "Listening on ")));
        let settings = json!({ "network.dns.disabled": true, "network.proxy.type": 0 });
        let wishes = json!({ "moz:firefoxOptions": { "args": ["-headless"], "prefs": settings }, "timeouts": { "implicit": 60_000 } });
        Self::start(site, driver, client, wishes)
    }

    fn start(site: &str, driver: Background, client: Client, wishes: Value) -> Self {
        let session = client
            .post_json("/session", json!({ "capabilities": { "alwaysMatch": wishes } }))
            .is(200)
            .json();
        let id = session["value"]["sessionId"].as_str().unwrap();
        Self {
            session: Client::of(&format!("{}/session/{id}", client.url)),
            site: site.into(),
            _driver: driver,
        }
    }

    pub fn sign_in(&self, token: &str) {
        self.visit("/");
        self.fill("token", &format!("{token}\u{e007}"));
        self.shows("Sign out");
    }

    pub fn signed_in(site: &str, token: &str) -> Self {
        let browser = Self::open(site);
        browser.sign_in(token);
        browser
    }

    pub fn back(&self) {
        self.ask("/back", json!({}));
    }

    #[track_caller]
    fn ask(&self, path: &str, body: Value) -> Value {
        self.session.post_json(path, body).is(200).json()["value"].take()
    }

    pub fn emulate(&self, width: u32, scheme: &str) {
        let screen = json!({ "width": width, "height": 860, "deviceScaleFactor": 1, "mobile": false });
        let media = json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] });
        for (command, params) in [("setDeviceMetricsOverride", screen), ("setEmulatedMedia", media)] {
            self.ask(
                "/goog/cdp/execute",
                json!({ "cmd": format!("Emulation.{command}"), "params": params }),
            );
        }
    }

    pub fn visit(&self, path: &str) {
        self.ask("/url", json!({ "url": format!("{}{path}", self.site) }));
    }

    #[track_caller]
    pub fn run(&self, script: &str) -> Value {
        self.ask("/execute/sync", json!({ "script": script, "args": [] }))
    }

    #[track_caller]
    fn element(&self, path: &str) -> String {
        let found = self.ask("/element", json!({ "using": "xpath", "value": path }));
        format!(
            "/element/{}",
            found.as_object().unwrap().values().next().unwrap().as_str().unwrap()
        )
    }

    /// Types into the field of that name. For a file, the text is its path.
    #[track_caller]
    pub fn fill(&self, name: &str, text: &str) {
        self.ask(
            &format!(
                "{}/value",
                self.element(&format!("//main//*[@name='{name}' or starts-with(@name, '{name}.')]"))
            ),
            json!({ "text": text }),
        );
    }

    /// Presses Enter on the link or button with these words, so that no step needs a mouse.
    #[track_caller]
    pub fn press(&self, words: &str) {
        let element = self.element(&format!("//*[self::a or self::button][normalize-space()='{words}']"));
        self.ask(&format!("{element}/value"), json!({ "text": "\u{e007}" }));
    }

    /// Waits until the page shows `words`, and returns all its text.
    #[track_caller]
    pub fn shows(&self, words: &str) -> String {
        let mut text = String::new();
        eventually(&format!("the page shows {words:?}"), || {
            let script = json!({ "script": "return document.readyState == 'complete' ? document.body.innerText : ''", "args": [] });
            text = self.session.post_json("/execute/sync", script).json()["value"]
                .as_str()
                .unwrap_or_default()
                .into();
            text.contains(words)
        });
        text
    }

    /// What axe-core finds serious or critical.
    fn barriers(&self) -> Value {
        let axe = std::env::var("JUDGED_TEST_AXE").expect("JUDGED_TEST_AXE names axe.min.js");
        let report = "return axe.run({ resultTypes: ['violations'] }).then(found => found.violations
            .filter(rule => ['serious', 'critical'].includes(rule.impact))
            .map(rule => [rule.id, rule.nodes.map(node => node.html.slice(0, 200))]))";
        self.run(&format!("{}\n;{report}", std::fs::read_to_string(axe).unwrap()))
    }

    /// Holds the page to axe-core and to a phone's width, and leaves pictures of it in `target/tmp/screenshots`.
    #[track_caller]
    pub fn inspect(&self, name: &str) {
        let folder = concat!(env!("CARGO_TARGET_TMPDIR"), "/screenshots");
        std::fs::create_dir_all(folder).unwrap();
        for (width, scheme) in [(375, "dark"), (1180, "light")] {
            self.emulate(width, scheme);
            assert_eq!(
                self.run("return document.documentElement.scrollWidth <= innerWidth"),
                true,
                "{name} is too wide"
            );
            assert_eq!(self.barriers(), json!([]), "{name} in {scheme}");
            let picture = self.session.get("/screenshot").json()["value"]
                .as_str()
                .unwrap()
                .to_owned();
            let bytes = base64::Engine::decode(&base64::prelude::BASE64_STANDARD, picture).unwrap();
            std::fs::write(format!("{folder}/{name}-{scheme}.png"), bytes).unwrap();
        }
        let log = self.ask("/se/log", json!({ "type": "browser" }));
        assert!(
            log.as_array().unwrap().iter().all(|entry| entry["source"] == "network"),
            "{log:#}"
        );
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.session.send("DELETE", "", b"");
    }
}
