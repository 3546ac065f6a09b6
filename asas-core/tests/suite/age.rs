//! The limit on an input's age, under a stream that goes on.

use std::collections::VecDeque;
use std::num::NonZeroU64;

use asas_core::{AgeLimit, Operator, Slot, Upstream, UpstreamBackup};
use sample_path_fixtures::cluster::{Sliding, Tumbling};

use crate::rig::{P, Rig, S, settings};

const LIMIT: u64 = 800;

fn limit() -> AgeLimit {
    AgeLimit::new(NonZeroU64::new(LIMIT).unwrap())
}

/// Pushes each tuple at the tick that it names. With no standby, only trims lower the age.
fn check_ages(operator: impl Operator<Input = u64, Output = u64> + Clone, gap: u64, error: u64) {
    let (mut rig, mut age) = (Rig::new(operator, UpstreamBackup::new(), 256), limit());
    rig.upstream.detach_standby(rig.now);
    for now in (0..3000).step_by(10) {
        rig.now.0 = now;
        if now % gap == 0 {
            rig.push(now..=now);
        }
        age.poll(rig.now, &mut rig.upstream);
        let truth = rig.upstream.queue().get(rig.trim_point()).map_or(0, |pushed| now - pushed);
        let most = if truth <= LIMIT { truth + error } else { now };
        assert!((truth..=most).contains(&age.age_ticks()), "{age:?} at {now}, not {truth}");
        assert_eq!(age.alert().is_some(), age.age_ticks() > LIMIT);
        rig.run(&[P]);
    }
}

#[test]
fn the_age_is_never_too_low_and_within_the_limit_at_most_an_eighth_of_it_too_high() {
    for window in [5, 30, 75, 120] {
        check_ages(Sliding::new(window), 10, LIMIT / 8);
        check_ages(Tumbling::new(window), 10, LIMIT / 8);
    }
}

#[test]
fn the_age_is_exact_for_inputs_that_are_far_apart_or_find_the_queue_empty() {
    check_ages(Sliding::new(4), 170, 0);
    check_ages(Tumbling::new(3), 30, 0);
}

#[test]
fn inputs_are_shipped_two_confirmation_delays_and_an_interval_before_the_limit() {
    for delay in [10, 100, 250] {
        let (mut rig, mut age) =
            (Rig::new(Tumbling::new(999), UpstreamBackup::new(), 999), limit());
        let (mut answers, mut oldest) = (VecDeque::new(), 0);
        for now in (0..8000).step_by(10) {
            rig.now.0 = now;
            rig.push(now..=now);
            while answers.front().is_some_and(|(at, _)| *at <= now) {
                rig.upstream.receive(rig.now, answers.pop_front().unwrap().1).unwrap();
            }
            age.poll(rig.now, &mut rig.upstream);
            for feed in rig.feeds().into_iter().filter(|feed| feed.to == S) {
                rig.replica(S).receive(feed).unwrap();
                answers.extend(rig.replica(S).poll_status().map(|status| (now + delay, status)));
            }
            // By then the delay has been learnt.
            oldest = if now > 6000 { age.age_ticks().max(oldest) } else { 0 };
        }
        // The last poll before a confirmation comes an interval short of one delay.
        assert_eq!(oldest, LIMIT - (2 * delay + 10) + (delay - 10), "{delay}");
    }
}

#[test]
fn a_resumed_stream_ships_no_old_input_until_the_primary_has_answered() {
    let (mut rig, mut age) = (Rig::new(Tumbling::new(9), UpstreamBackup::new(), 8), limit());
    let (record, rule) = (rig.upstream.record(), UpstreamBackup::new().into());
    rig.upstream = Upstream::resume(settings(), rule, vec![Slot::EMPTY; 8], &record, 1..2).unwrap();
    rig.push(1..=1);
    let unshipped = [&[][..], &[], &[P]].map(|alive| {
        rig.run(alive);
        age.poll(rig.now, &mut rig.upstream);
        rig.now.0 += LIMIT;
        rig.upstream.report().unshipped
    });
    assert_eq!(unshipped, [1, 1, 0]);
}
