//! Which reason is given for a depth.

use super::super::Feedback;
use super::super::sample::Sample;
use super::{sample, settings, trial, window_of};
use crate::decision::Reason::{self, *};
use crate::event::Kind::{Started, Tick};
use crate::settings::Goal;

/// The goal allows 0.125 unserved. The depth may reach 100, and 40 may run.
#[derive(Clone, Copy, Debug)]
struct Case {
    unserved: f32,
    depth: f32,
    wish: f32,
    limit: f32,
    saturated: bool,
    /// Whether the latest round missed the goal, and for how long no fetch has ended. One takes 10.
    short: bool,
    unanswered_ticks: u64,
}

const MET: Case = Case {
    unserved: 0.125,
    depth: 50.0,
    wish: 50.0,
    limit: 20.0,
    saturated: false,
    short: true,
    unanswered_ticks: 1,
};
const MISSED: Case = Case { unserved: 0.13, ..MET };

fn assert_reasons(cases: &[(Case, Reason)]) {
    let settings = settings(Goal::Weight(0.875), 1).with_maximum(100).unwrap();
    let settings = settings.with_maximum_concurrency(40).unwrap();
    for &(case, reason) in cases {
        let mut rule = Feedback::<f32>::EMPTY;
        rule.latency.add(10.0, 1.0);
        rule.unserved_share.add(case.unserved, 1.0);
        (rule.concurrency.limit, rule.concurrency.saturated) = (case.limit, case.saturated);
        rule.depth.units = case.depth;
        let (frame, round) =
            window_of(settings, &[(0, Started, 1), (case.unanswered_ticks, Tick, 0)]);
        let sample = Sample { short: case.short, ..sample(trial(20.0, 10.0, 2.0)) };
        assert_eq!(rule.reason(&frame, &round, &sample, case.wish), reason, "{case:?}");
    }
}

#[test]
fn a_source_is_unresponsive_when_demands_have_waited_through_16_latencies() {
    assert_reasons(&[
        (Case { unanswered_ticks: 160, ..MET }, Tuned),
        (Case { unanswered_ticks: 161, ..MET }, Unresponsive),
        (Case { unanswered_ticks: 161, short: false, ..MET }, Tuned),
    ]);
}

#[test]
fn a_saturated_source_is_named_only_while_the_goal_is_missed() {
    assert_reasons(&[
        (Case { saturated: true, ..MET }, Tuned),
        (Case { saturated: true, ..MISSED }, Saturated),
    ]);
}

#[test]
fn a_setting_is_named_only_while_it_holds_the_rule_back() {
    assert_reasons(&[
        (Case { depth: 100.0, wish: 100.0, ..MET }, Tuned),
        (Case { depth: 100.0, wish: 101.0, ..MET }, AtMaximum),
        (Case { depth: 99.5, wish: 99.5, ..MISSED }, AtMaximum),
        (Case { depth: 99.4, wish: 99.4, ..MISSED }, Tuned),
        (Case { limit: 40.0, ..MET }, Tuned),
        (Case { limit: 40.0, ..MISSED }, AtMaximum),
        (Case { wish: 51.0, ..MET }, AtLongestAge),
        (Case { wish: 49.0, ..MET }, AtMinimum),
    ]);
}

#[test]
fn the_rule_is_adapting_past_twice_the_allowed_shortfall_and_five_percent() {
    assert_reasons(&[
        (Case { unserved: 0.25 + 0.05, ..MET }, Tuned),
        (Case { unserved: 0.31, ..MET }, Adapting),
    ]);
}
