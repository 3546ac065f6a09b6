//! Four processes on a real server, with real signals. Each test runs itself again as the roles.

#[path = "../examples/failover/roles.rs"]
mod roles;
mod server;
#[path = "../examples/failover/trial.rs"]
#[allow(dead_code, reason = "times are the demo's to report")]
mod trial;

use std::time::Duration;

use trial::{Findings, Strike, Trial};

/// `Trial::run` compares the sink's output with a failure-free run's.
fn survive(rule: &str, seed: u64, strikes: &[Strike]) -> Findings {
    roles::play_if_asked();
    let (server, test) = (server::Server::start(), std::thread::current());
    let arguments = &[test.name().unwrap(), "--exact", "--ignored", "--nocapture"];
    // So short that some strikes come while the new standby is still catching up.
    let rest = Duration::from_millis(100);
    let found = Trial { url: &server.url(), arguments, rule, seed, rest }.run(strikes);
    assert!(found.outputs >= strikes.len(), "{rule}: the stream hardly ran");
    found
}

#[test]
#[ignore = "needs nats-server"]
fn twenty_kills_of_the_primary_lose_and_repeat_nothing() {
    for (rule, seed) in roles::RULES.into_iter().zip(1..) {
        let bytes = survive(rule, seed, &[Strike::Kill; 5]).backup_bytes_per_tuple;
        match rule {
            "upstream" => assert_eq!(bytes, 0.0),
            "active" => assert!(bytes > 0.0 && bytes < 1000.0, "{bytes}"),
            _ => {}
        }
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_primary_that_resumes_after_its_replacement_is_fenced_and_serves_again() {
    survive("adaptive", 5, &[Strike::Pause; 4]);
}
