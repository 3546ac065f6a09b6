//! Where the limit goes after a given trial. The base latency is 100 ticks, and a fetch 10 units.

mod climb;
mod errors;
mod evidence;
mod hold;
mod probe;
mod rounds;

use super::{Concurrency, Phase};
use crate::rules::feedback::sample::Sample;
use crate::rules::feedback::tests::{sample, trial};
use crate::rules::feedback::trial::Trial;
use crate::rules::testing::assert_near;

type Rule = Concurrency<f32>;

/// Enough fetches for any trial to be conclusive. At the least spread of 0.2, two such trials
/// differ by 0.014 through chance.
const MANY: f32 = 400.0;

/// A long trial whose latency is e to the power of `rise` times the base.
fn risen(running: f32, rise: f32) -> Trial<f32> {
    trial(running, 100.0 * rise.exp(), MANY)
}

fn uneven(spread: f32, trial: Trial<f32>) -> Trial<f32> {
    Trial { jitter: spread * trial.reported, ..trial }
}

fn idle(trial: Trial<f32>) -> Sample<f32> {
    sample(Trial { idle_ticks: trial.ticks / 2.0, ..trial })
}

/// Trying `limit` at the greatest step, after a base trial of 40 units.
fn climbing(limit: f32) -> Rule {
    let base = risen(40.0, 0.0);
    Rule { limit, step: 4.0, base, previous: base, ..Rule::NONE }
}

/// Holding at 110 over a knee of 80, which explains a rise of 0.318.
fn holding() -> Rule {
    let mut rule = climbing(160.0);
    rule.start_hold(110.0, 80.0);
    Rule { settling: 0, ..rule }
}

fn after(mut rule: Rule, sample: Sample<f32>) -> Rule {
    rule.update(&sample);
    rule
}

#[track_caller]
fn assert_at(rule: &Rule, phase: Phase, limit: f32) {
    assert_eq!(rule.phase, phase, "at {}", rule.limit);
    assert_near(rule.limit, limit);
}
