//! Prints what the C program of that name must print, from the Rust controllers alone.

mod examples;
mod replay;

type Result = std::result::Result<(), Box<dyn std::error::Error>>;

fn main() -> Result {
    match std::env::args().nth(1).as_deref() {
        Some("examples/prefetch") => examples::prefetch(),
        Some("examples/standby") => examples::standby(),
        Some("tests/replay") => replay::all(),
        _ => Err("usage: reference examples/prefetch|examples/standby|tests/replay".into()),
    }
}
