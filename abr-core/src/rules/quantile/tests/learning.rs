//! Which windows are remembered, and what idleness and backlogs do.

use super::super::source::Source;
use super::*;

fn resilience(rule: &mut Quantile<f32>, buffer: &Observer, level: u32, demands: u32) -> u32 {
    rule.choose(&window(buffer, [level], demands)).0
}

/// A window with no demand, of so many ticks.
fn pause<const N: usize>(buffer: &Observer, levels: [u32; N], ticks: f32) -> Sample<'_, f32> {
    let mut sample = window(buffer, levels, 0);
    sample.seen.time = spread(levels, ticks);
    sample
}

#[test]
fn demand_that_only_drains_a_surplus_teaches_nothing() {
    for (stock, age, expected) in [(10, 8, 6), (11, 0, 10)] {
        let (buffer, mut rule) = (buffer(settings(GOAL), 10, stock), Quantile::EMPTY);
        assert_eq!((resilience(&mut rule, &buffer, 6, 8), rule.regime.age), (expected, age));
    }
}

#[test]
fn a_change_to_or_from_whole_demands_starts_afresh_and_nothing_has_settled_until_then() {
    let (buffer, mut rule) = (buffer(settings(Goal::WholeHitRate(0.75)), 10, 4), knowing([6], 200));
    let (resilience, plan) = rule.choose(&window(&buffer, [6], 0));
    assert_eq!((resilience, plan.settled, plan.whole, rule.regime.age), (10, 0, true, 0));
}

#[test]
fn a_given_start_is_not_lowered_for_128_demands() {
    let buffer = buffer(settings(GOAL).with_start(40).unwrap(), 40, 0);
    let mut rule = knowing([6], 119);
    assert_eq!([8, 1].map(|demands| resilience(&mut rule, &buffer, 6, demands)), [40, 6]);
}

#[test]
fn idleness_in_the_first_16_demands_does_not_make_a_source_a_queue() {
    for (demands, source) in [(16, Source::Parallel), (17, Source::Queue)] {
        let (buffer, mut rule) = (empty(), Quantile::EMPTY);
        let mut sample = window(&buffer, [6], demands);
        sample.idle_share = 0.5;
        rule.choose(&sample);
        assert_eq!(rule.regime.source(), source);
    }
}

#[test]
fn a_queue_is_remembered_for_four_times_its_age_and_a_parallel_source_for_once() {
    for (idle_share, horizon) in [(0.0, 100.0), (0.5, 400.0)] {
        let mut rule = Quantile { regime: regime([20], 50, idle_share), ..Quantile::EMPTY };
        resilience(&mut rule, &empty(), 6, 50);
        let kept = horizon / (horizon + 50.0);
        assert_near(rule.regime.seen.time.share_from(20), kept / (kept + 1.0));
    }
}

#[test]
fn a_change_that_is_proved_makes_the_windows_since_it_began_the_regime() {
    // At level 0 each demand adds 5.5 to a sum, whose threshold is 71.
    let (buffer, mut rule) = (empty(), knowing([6], 100_000));
    let ages = [(0, 4), (6, 100), (0, 4), (0, 8), (0, 1)].map(|(level, demands)| {
        resilience(&mut rule, &buffer, level, demands);
        rule.regime.age
    });
    assert_eq!(ages, [100_004, 100_104, 100_108, 100_116, 4 + 8 + 1]);
    assert_eq!((rule.regime.peak, rule.change.evidence()), (0, 0.0));
}

#[test]
fn a_pause_is_learnt_once_with_the_next_demands_and_for_at_most_twice_all_that_is_known() {
    // 1,000 ticks are known, and 100 more come with the demands.
    for (ticks, counted, is_tested) in
        [(1900.0, 2000.0, true), (1e6, 2000.0, false), (300.0, 400.0, true)]
    {
        let (buffer, mut rule) = (empty(), knowing([6], 100));
        rule.choose(&pause(&buffer, [0], ticks));
        assert_eq!(rule.regime.seen.time.total(), 1000.0);
        resilience(&mut rule, &buffer, 6, 10);
        assert_near(rule.regime.seen.time.total(), 1000.0 * 110.0 / 120.0 + counted);
        assert_eq!((rule.pause.total(), rule.candidate.age > 0), (0.0, is_tested));
    }
}

#[test]
fn an_idle_buffer_never_needs_more_and_at_last_nothing_unless_demands_wait() {
    for (in_force, stock, ticks, expected) in
        [(10, 0, 4000.0, 6), (4, 0, 4000.0, 4), (4, 0, 4001.0, 0), (4, -1, 4001.0, 6)]
    {
        let buffer = buffer(settings(GOAL), in_force, stock);
        assert_eq!(knowing([6], 200).choose(&pause(&buffer, [0], ticks)).0, expected);
    }
}

#[test]
fn a_source_has_hung_if_demands_wait_through_an_overdue_pause_and_nothing_lands() {
    for (stock, levels, ticks, hung) in [
        (-1, [7, 7], 4001.0, true),
        (-1, [7, 7], 4000.0, false),
        (-1, [8, 7], 4001.0, false),
        (0, [7, 7], 4001.0, false),
    ] {
        let (buffer, mut rule) = (buffer(settings(GOAL), 6, stock), knowing([6], 200));
        rule.choose(&pause(&buffer, levels, ticks));
        assert_eq!(rule.is_hung(), hung);
    }
}

#[test]
fn a_source_is_saturated_after_2048_demands_of_unbroken_backlog_below_the_maximum() {
    let capped = settings(GOAL).with_maximum(10).unwrap();
    let (free, stuck, clear) =
        (buffer(capped, 9, -1), buffer(capped, 10, -1), buffer(capped, 9, 0));
    let mut rule = knowing([6], 200);
    for (buffer, demands, saturated) in [
        (&free, 2047, false),
        (&stuck, 8, false),
        (&free, 1, true),
        (&clear, 8, false),
        (&free, 8, false),
    ] {
        resilience(&mut rule, buffer, 6, demands);
        assert_eq!(rule.is_saturated(), saturated);
    }
}

#[test]
fn an_outage_is_forgotten_after_1024_demands_in_a_row_at_under_a_64th_of_its_top() {
    // The windows fill the regime's wide bins as it does, so the change test sees nothing.
    let (buffer, levels) = (empty(), [0, 0, 0, 0, 0, 0, 0, 0, 0, 1023]);
    for (windows, is_forgotten) in [
        (&[(14, 1023)][..], false),
        (&[(14, 1023), (14, 1)], true),
        (&[(14, 1023), (15, 1), (14, 1)], false),
    ] {
        let mut rule = knowing(levels, 1_000_000);
        let decisions = windows.iter().map(|&(peak, demands)| {
            let mut sample = window(&buffer, levels, demands);
            (sample.last, sample.peak) = (0, peak);
            rule.choose(&sample)
        });
        let (resilience, plan) = decisions.fold(None, |_, decision| Some(decision)).unwrap();
        assert_eq!(rule.regime.age == 0, is_forgotten);
        assert_eq!((resilience, plan.bins) == (14, Bins::widening(28)), is_forgotten);
    }
}
