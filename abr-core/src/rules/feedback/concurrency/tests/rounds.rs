//! How windows become rounds and trials, and what the limit hands on.

use core::num::NonZeroU32;

use super::Phase::{Borrowed, Climb, Probe};
use super::*;
use crate::memory::SourceMemory;
use crate::plan::Earlier;

fn memory(concurrency: u32, base_latency_ticks: u64) -> SourceMemory {
    SourceMemory { depth: 0, concurrency, base_latency_ticks }
}

/// Too few fetches for a hold to be judged by.
fn glimpse() -> Sample<f32> {
    sample(trial(110.0, 137.5, 2.0))
}

#[test]
fn windows_add_up_until_a_round_is_whole() {
    let rule = after(Rule::NONE, Sample { whole: false, ..sample(trial(20.0, 50.0, 3.0)) });
    assert_eq!((rule.limit, rule.base_latency()), (0.0, None));
    assert_eq!(after(rule, sample(trial(20.0, 150.0, 1.0))).base_latency(), Some(75.0));
}

#[test]
fn running_fetches_are_discounted_only_in_the_first_round_under_a_limit() {
    let round = Trial { area: 9000.0, ..trial(40.0, 100.0, 6.0) };
    for (rule, latency) in [
        (Rule::NONE, 120.0),
        (Rule { settling: 1, ..climbing(40.0) }, 120.0),
        (climbing(40.0), 150.0),
    ] {
        let rule = after(rule, Sample { still_running: 30.0, ..sample(round) });
        assert_eq!(rule.base_latency(), Some(latency));
    }
}

#[test]
fn a_new_limit_settles_until_the_earlier_fetches_have_ended_or_for_eight_rounds() {
    for (has_earlier, rounds) in [(false, 1), (true, 8)] {
        let mut rule = climbing(160.0);
        rule.start_hold(110.0, 80.0);
        assert_eq!(rule.plan(160.0).earlier, Earlier::AllRunning);
        for _ in 0..rounds {
            assert_eq!(rule.plan(110.0).earlier, Earlier::Same);
            rule.update(&Sample { has_earlier, ..glimpse() });
        }
        assert_eq!((rule.plan(110.0).earlier, rule.trial.fetches), (Earlier::None, 0.0));
        assert_eq!(after(after(rule, glimpse()), glimpse()).trial.fetches, 4.0);
    }
}

#[test]
fn the_spread_fades_over_64_fetches() {
    let rule = after(holding(), sample(uneven(0.2, trial(110.0, 137.5, 32.0))));
    let rule = after(rule, sample(uneven(0.1, trial(110.0, 137.5, 192.0))));
    assert_near(rule.spread.mean().unwrap(), (0.2 * 8.0 + 0.1 * 192.0) / (8.0 + 192.0));
}

#[test]
fn a_limit_is_bounded_and_rounded_once_there_is_one() {
    for (limit, kept, planned) in
        [(0.0, None, 0), (5.0, Some(10.0), 10), (20.5, Some(20.5), 21), (90.0, Some(50.0), 50)]
    {
        let mut rule = climbing(limit);
        assert_eq!(rule.keep_within(10.0, 50.0), kept);
        assert_eq!(rule.plan(0.0).concurrency, NonZeroU32::new(planned));
    }
}

#[test]
fn the_memory_has_the_knee_once_one_is_found_and_the_limit_until_then() {
    assert_eq!(Rule::NONE.memory(), memory(0, 0));
    assert_eq!(climbing(160.0).memory(), memory(160, 100));
    assert_eq!(Rule { phase: Probe, ..holding() }.memory(), memory(80, 100));
}

#[test]
fn a_remembered_latency_that_has_held_may_fall_but_does_not_creep_up() {
    for (measured, remembered) in [(120.0, 100), (89.4, 89), (89.6, 90)] {
        let mut rule = holding();
        rule.recall(memory(60, 100));
        assert_eq!((rule.phase, rule.memory()), (Climb, memory(60, 100)));
        assert_eq!(
            after(rule, sample(trial(60.0, measured, 6.0))).memory(),
            memory(240, remembered)
        );
    }
}

#[test]
fn a_borrowed_limit_is_left_alone_and_comes_with_what_the_source_knows() {
    let mut rule = Rule { base: risen(40.0, 1.0), ..climbing(160.0) };
    rule.borrow(&holding(), 30);
    let rule = after(rule, sample(risen(30.0, 2.0)));
    assert_at(&rule, Borrowed, 30.0);
    assert_eq!((rule.saturated, rule.memory()), (true, memory(30, 100)));
}
