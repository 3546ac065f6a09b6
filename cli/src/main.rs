//! The `pathtune` command. It reads traces and reports; the controllers and the simulators that it
//! drives live in the other crates.

mod demo;
mod output;
mod paper;
mod plot;
mod prefetch;
mod progress;
mod source;
mod standby;
mod table;
mod timeline;
mod trace;
mod units;
mod verdict;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};

/// Replays a trace through prefetch or standby rules, and shows whether adapting pays.
#[derive(Debug, Parser)]
#[command(version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// How much to prefetch, for a trace of demand times and transfer times
    Prefetch(prefetch::Args),
    /// How much to ship to a standby, for a trace of tuple times, sizes and reprocessing times
    Standby(standby::Args),
    /// The two papers' figures and evaluations, with each claim checked
    Paper(paper::Args),
    /// Built-in workloads through both controllers; this runs when no command is given
    Demo(demo::Args),
}

fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(io::stderr(), "error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(cli: Cli) -> Result<()> {
    let report = match cli.command.unwrap_or(Command::Demo(demo::Args::default())) {
        Command::Paper(args) => paper::run(&args)?,
        Command::Demo(args) => demo::run(&args)?,
        Command::Prefetch(args) => prefetch::run(&args)?,
        Command::Standby(args) => standby::run(&args)?,
    };
    match io::stdout().write_all(report.as_bytes()) {
        // A reader such as `head` has seen all that it wants.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write the report"),
    }
}
