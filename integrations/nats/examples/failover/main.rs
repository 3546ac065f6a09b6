//! Runs upstream, two replicas and a sink as four processes, and under each rule kills the primary
//! 19 times and pauses it once. `roles.rs` is the part to copy.
//!
//! `.ci/nats cargo run -p pathtune-nats --example failover`

mod roles;
#[path = "../../tests/server/mod.rs"]
mod server;
mod trial;

use std::time::Duration;

use trial::{Recovery, Strike, Trial};

/// Long enough for a new standby to catch up.
const REST: Duration = Duration::from_millis(500);

fn main() {
    roles::play_if_asked();
    let server = server::Server::start();
    let mut strikes = [Strike::Kill; 20];
    strikes[10] = Strike::Pause;

    println!("Times in ms, as mean / longest. Every run's output equals a failure-free run's.");
    let titles =
        ["detection", "replay", "estimate", "recovery"].map(|title| format!("{title:>16}"));
    println!("rule    {}  backup B/tuple  outputs", titles.concat());
    for rule in roles::RULES {
        let trial = Trial { url: &server.url(), arguments: &[], rule, seed: 1, rest: REST };
        let found = trial.run(&strikes);
        // Filling each new standby would swamp what a rule ships in normal running.
        let bytes = Trial { rest: 10 * REST, ..trial }.run(&[]).backup_bytes_per_tuple;
        let columns: [fn(&Recovery) -> Duration; 4] =
            [|it| it.detection, |it| it.replay, |it| it.estimate, |it| it.detection + it.replay];
        let columns = columns.map(|time| {
            let millis = found.recoveries.iter().map(|it| time(it).as_secs_f64() * 1e3);
            let mean = millis.clone().sum::<f64>() / strikes.len() as f64;
            format!("{mean:8.1} / {:5.1}", millis.fold(0.0, f64::max))
        });
        let outputs = found.outputs;
        println!("{rule:8}{}{bytes:16.1}{outputs:9}", columns.concat());
    }
}
