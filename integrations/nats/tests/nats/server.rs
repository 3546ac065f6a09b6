//! A private `nats-server` on loopback, for tests, demos and benchmarks.
#![allow(dead_code, reason = "each program uses only some of this")]

use std::io::{self, BufRead, BufReader};
use std::net::SocketAddr;
use std::process::{Child, Command, Stdio};
use std::thread;

use tempfile::TempDir;

/// A server with JetStream and a store of its own. Dropping it ends the process.
pub(crate) struct Server {
    process: Child,
    address: SocketAddr,
    store: TempDir,
}

impl Server {
    /// Starts the `nats-server` on `PATH` on a free port, and waits until it is ready.
    pub(crate) fn start() -> Self {
        let store = TempDir::new().expect("a temporary directory");
        let (process, address) = launch(&store, "-1");
        Self { process, address, store }
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.address
    }

    pub(crate) fn url(&self) -> String {
        format!("nats://{}", self.address)
    }

    /// Ends the process without warning, as a crash would. The store stays.
    pub(crate) fn kill(&mut self) {
        // Both fail only if the process is already gone.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }

    /// Kills the server if it runs, and starts it again with the same port and store.
    pub(crate) fn restart(&mut self) {
        self.kill();
        (self.process, _) = launch(&self.store, &self.address.port().to_string());
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

fn launch(store: &TempDir, port: &str) -> (Child, SocketAddr) {
    let mut process = Command::new("nats-server")
        .args(["--addr", "127.0.0.1", "--port", port, "--jetstream", "--store_dir"])
        .arg(store.path())
        .stderr(Stdio::piped())
        .spawn()
        .expect("nats-server must be on PATH; `.ci/nats COMMAND` provides it");
    let mut log = BufReader::new(process.stderr.take().expect("stderr is piped"));
    let lines: Vec<String> = (&mut log)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.ends_with("Server is ready"))
        .collect();
    let address = lines
        .iter()
        .find_map(|line| line.split_once("Listening for client connections on ")?.1.parse().ok())
        .unwrap_or_else(|| panic!("nats-server did not start:\n{}", lines.join("\n")));
    // The server would block on a full pipe.
    thread::spawn(move || io::copy(&mut log, &mut io::sink()));
    (process, address)
}
