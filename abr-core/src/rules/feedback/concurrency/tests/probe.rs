//! What a cut of the limit shows.

use super::Phase::{Climb, Probe};
use super::*;

/// After a cut by half to `running`, at which latency fell by `fall` to `rise` over the base.
fn probed(running: f32, fall: f32, rise: f32) -> Rule {
    let previous = risen(2.0 * running, rise + fall);
    let mut rule = Rule { phase: Probe, limit: running, previous, ..holding() };
    rule.hold.limit = 2.0 * running;
    after(rule, sample(risen(running, rise)))
}

/// A climb resumes a tenth over the limit that this knee would be held at.
fn over(knee: f32) -> f32 {
    (1.25 * knee + 10.0) * 1.1
}

#[test]
fn the_limit_is_halved_again_while_latency_falls_by_three_fifths_of_the_cut() {
    // The cut is ln 2, or 0.693.
    assert_at(&probed(80.0, 0.42, 0.5), Probe, 40.0);
    assert_at(&probed(80.0, 0.41, 0.5), Climb, over(160.0 / f32::exp(0.41)));
}

#[test]
fn a_probe_ends_near_the_known_base() {
    for (rise, phase) in [(-0.26, Probe), (-0.24, Climb), (0.24, Climb), (0.26, Probe)] {
        assert_eq!(probed(80.0, 0.69, rise).phase, phase, "at {rise}");
    }
}

#[test]
fn a_probe_ends_at_about_one_fetch() {
    assert_eq!([14.0, 15.0].map(|running| probed(running, 0.69, 0.5).phase), [Climb, Probe]);
}

#[test]
fn the_latency_under_a_probe_is_the_base_and_the_knee_lies_between_the_two_limits() {
    for (fall, knee) in [(-0.3, 160.0), (0.9, 80.0)] {
        let rule = probed(80.0, fall, 0.2);
        assert_at(&rule, Climb, over(knee));
        assert_near(rule.base.latency(), 100.0 * f32::exp(0.2));
    }
}

#[test]
fn a_base_that_has_doubled_with_no_sign_of_load_is_climbed_from_at_the_greatest_step() {
    // Half of the cut and the noise make 0.361.
    for (fall, rise, step) in [(0.355, 0.61, 4.0), (0.355, 0.59, 1.4), (0.365, 0.61, 1.4)] {
        assert_eq!(probed(80.0, fall, rise).step, step);
    }
}

#[test]
fn a_probe_that_holds_nobody_up_gives_the_held_limit_back() {
    let rule = Rule { phase: Probe, limit: 55.0, ..holding() };
    assert_at(&after(rule, idle(risen(55.0, 0.0))), Climb, 110.0);
}
