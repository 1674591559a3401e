//! A PostgreSQL server and some machines, each in a network namespace that ends with the test.

use std::fs;
use std::process::Command;

use rustix::process::Signal;

use super::database::postgres_sql;
use super::process::Background;
use super::{BINARY, Judge, Ran, eventually};

pub const PASSWORD: &str = "hunter2-hunter2";

struct Network(Background);

impl Network {
    fn new() -> Self {
        let holder = Background::start(Command::new("unshare").args(["--net", "sh", "-c", "echo made && exec cat"]));
        holder.logs("made");
        Self(holder)
    }

    fn enter(&self, mut nsenter: Command) -> Command {
        nsenter.args(["--net", "--target", &self.0.child.id().to_string()]);
        nsenter
    }

    fn ip(&self, line: &str) {
        Ran::of(self.enter(Command::new("nsenter")).arg("ip").args(line.split(' ')), b"").exits(0);
    }
}

pub struct Cluster {
    server: Option<Background>,
    hub: Network,
    machines: Vec<Network>,
    folder: tempfile::TempDir,
}

impl Cluster {
    /// The server takes only TLS and a password from the machines, and anyone on its socket.
    pub fn start(machines: usize) -> Self {
        let (hub, folder) = (Network::new(), tempfile::tempdir().unwrap());
        hub.ip("link set lo up");
        hub.ip("address add 10.26.12.1/32 dev lo");
        let machine = |number: usize| {
            let network = Network::new();
            hub.ip(&format!(
                "link add to{number} type veth peer name eth0 netns {}",
                network.0.child.id()
            ));
            hub.ip(&format!("address add 10.26.{number}.1/24 dev to{number}"));
            hub.ip(&format!("link set to{number} up"));
            network.ip(&format!("address add 10.26.{number}.2/24 dev eth0"));
            network.ip("link set eth0 up");
            network.ip(&format!("route add default via 10.26.{number}.1"));
            network
        };
        let mut cluster = Self {
            server: None,
            machines: (0..machines).map(machine).collect(),
            hub,
            folder,
        };
        Ran::of(Command::new("chown").arg("postgres").arg(cluster.folder.path()), b"").exits(0);
        let key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
        let set_up = format!(
            "initdb --no-sync --encoding UTF8 --locale C.UTF-8 data
             openssl req -x509 {key} -subj /CN=authority -keyout ca.key -out ca.crt
             openssl req -x509 {key} -subj /CN=stranger -keyout other.key -out other.crt
             openssl req -x509 {key} -subj /CN=db -CA ca.crt -CAkey ca.key -keyout data/server.key -out data/server.crt \
                 -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:10.26.12.1
             printf 'local all all trust\\nhostssl all all 10.26.0.0/16 scram-sha-256\\n' > data/pg_hba.conf"
        );
        Ran::of(&mut cluster.as_postgres(&set_up), b"").exits(0);
        cluster.start_server();
        for statement in [
            format!("CREATE USER judged PASSWORD '{PASSWORD}'"),
            "CREATE DATABASE judged OWNER judged".into(),
        ] {
            postgres_sql(&cluster.local_url("postgres"), &statement).unwrap();
        }
        cluster
    }

    fn as_postgres(&self, script: &str) -> Command {
        let programs = fs::read_dir("/usr/lib/postgresql")
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path()
            .join("bin");
        let mut command = self.hub.enter(Command::new("nsenter"));
        command.args([
            "setpriv",
            "--reuid=postgres",
            "--regid=postgres",
            "--clear-groups",
            "sh",
            "-ec",
            script,
        ]);
        command
            .current_dir(self.folder.path())
            .env("PATH", format!("{}:/usr/bin:/bin", programs.display()));
        command
    }

    fn start_server(&mut self) {
        let script = "exec postgres -D data -h 10.26.12.1 -p 5432 -k \"$PWD\" -c ssl=on";
        self.server = Some(Background::start(&mut self.as_postgres(script)));
        eventually("PostgreSQL answers", || {
            postgres_sql(&self.local_url("postgres"), "SELECT 1").is_ok()
        });
    }

    /// SIGINT shuts it down in order, and SIGQUIT is as good as a crash.
    pub fn restart_server(&mut self, signal: Signal) {
        self.stop_server(signal);
        self.start_server();
    }

    fn stop_server(&mut self, signal: Signal) {
        if let Some(mut server) = self.server.take() {
            server.signal(signal);
            server.ends();
        }
    }

    /// Through the server's socket, as the user of the same name.
    pub fn local_url(&self, name: &str) -> String {
        format!(
            "postgres://{name}@localhost:5432/{name}?host={}",
            self.folder.path().display()
        )
    }

    pub fn certificate(&self, authority: &str) -> std::path::PathBuf {
        self.folder.path().join(authority).with_extension("crt")
    }

    /// From a machine, trusting the authority `ca` or the stranger `other`.
    pub fn remote_url(&self, authority: &str) -> String {
        let certificate = self.certificate(authority);
        format!(
            "postgres://judged:{PASSWORD}@10.26.12.1/judged?sslmode=verify-full&sslrootcert={}",
            certificate.display()
        )
    }

    /// `judged` on a machine, in the folder of `judge`.
    pub fn on_machine(&self, number: usize, judge: &Judge, line: &str) -> Command {
        let mut command = self.machines[number].enter(judge.program("nsenter"));
        command.arg(BINARY).args(line.split(' '));
        command
    }

    /// While a machine is cut off, whatever it sends is lost without a word.
    pub fn cut_off(&self, number: usize, is_cut: bool) {
        let verb = if is_cut { "add" } else { "delete" };
        self.hub.ip(&format!("route {verb} blackhole 10.26.{number}.2/32"));
        self.hub
            .ip(&format!("link set to{number} {}", if is_cut { "down" } else { "up" }));
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.stop_server(Signal::QUIT);
    }
}
