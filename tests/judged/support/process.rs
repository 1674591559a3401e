//! Processes that run beside a test, and never outlive it.

use std::fs;
use std::process::{Child, Command, ExitStatus, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use super::{Judge, eventually};

pub struct Background {
    pub child: Child,
    log: tempfile::NamedTempFile,
}

pub fn parent_of(process: &Pid) -> Option<Pid> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    Pid::from_raw(stat.rsplit(')').next()?.split_whitespace().nth(1)?.parse().ok()?)
}

impl Background {
    pub fn start(command: &mut Command) -> Self {
        let log = tempfile::NamedTempFile::new().unwrap();
        let sink = || fs::File::options().append(true).open(log.path()).unwrap();
        Self {
            child: command
                .stdin(Stdio::piped())
                .stdout(sink())
                .stderr(sink())
                .spawn()
                .unwrap(),
            log,
        }
    }

    /// All that it has printed.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log.path()).unwrap()).into()
    }

    #[track_caller]
    pub fn logs(&self, text: &str) {
        eventually(&format!("the log says {text:?}"), || self.log().contains(text));
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(self.pid(), signal).unwrap();
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    pub fn open_files(&self) -> usize {
        fs::read_dir(format!("/proc/{}/fd", self.pid())).unwrap().count()
    }

    /// The processes that it has started, and theirs in turn.
    pub fn descendants(&self) -> Vec<Pid> {
        let own = self.pid();
        let names = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.file_name());
        let all = names.filter_map(|name| Pid::from_raw(name.to_str()?.parse().ok()?));
        all.filter(|process| std::iter::successors(parent_of(process), parent_of).any(|ancestor| ancestor == own))
            .collect()
    }

    /// Waits for a descendant that passes a test.
    #[track_caller]
    pub fn descendant_where(&self, what: &str, passes: impl Fn(&Pid) -> bool) -> Pid {
        let mut found = None;
        eventually(&format!("{what} runs"), || {
            found = self.descendants().into_iter().find(&passes);
            found.is_some()
        });
        found.unwrap()
    }

    /// The descendants that have given themselves this name.
    pub fn all_named(&self, name: &str) -> Vec<Pid> {
        let mut found = self.descendants();
        found.retain(|process| {
            fs::read_to_string(format!("/proc/{process}/comm")).is_ok_and(|own| own.trim_end() == name)
        });
        found
    }

    /// Waits for a descendant that has given itself this name.
    #[track_caller]
    pub fn descendant(&self, name: &str, other_than: Option<Pid>) -> Pid {
        let mut found = None;
        eventually(&format!("{name} runs"), || {
            found = self
                .all_named(name)
                .into_iter()
                .find(|&process| Some(process) != other_than);
            found.is_some()
        });
        found.unwrap()
    }

    #[track_caller]
    pub fn ends(&mut self) -> ExitStatus {
        eventually("the process ends", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap()
    }

    #[track_caller]
    pub fn stops_cleanly(&mut self, signal: Signal) {
        self.signal(signal);
        assert!(self.ends().success(), "{}", self.log());
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Judge {
    pub fn spawn(&self, line: &str) -> Background {
        Background::start(&mut self.command(line))
    }

    /// A daemon that has started and looked at the problems.
    pub fn worker(&self) -> Background {
        let worker = self.spawn("worker");
        worker.logs("in force");
        eventually("the worker is listed", || self.json("queue")["workers"][0].is_object());
        worker
    }
}

impl Judge {
    /// Suspends a process at a moment when it is not writing. Nobody can write past one that is.
    pub fn freeze(&self, process: &Background) {
        eventually("the process is frozen outside a transaction", || {
            process.signal(Signal::STOP);
            let options = rustix::process::WaitOptions::UNTRACED;
            rustix::process::waitpid(Some(Pid::from_child(&process.child)), options).unwrap();
            let is_free = self.try_sql("DELETE FROM turns WHERE lane < 0").is_ok();
            if !is_free {
                process.signal(Signal::CONT);
            }
            is_free
        });
    }
}
