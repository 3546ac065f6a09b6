//! Timers, the end of the stream, and the limit on age.

use std::num::NonZeroU64;

use asas_core::{Adaptive, AgeLimit, Alert, Downstream, Epoch, InlineQueue, Replica, Slot, Tick};
use asas_core::{Timed, Timer, Upstream, UpstreamBackup};
use sample_path_fixtures::cluster::{PerPeriod, Tumbling};

use crate::rig::{P, Rig, S, settings};

/// Data comes at ticks 10, 20 and 250, and ends at 270. Returns each sum with its time of delivery.
fn sums_per_hundred_ticks(crash_at: u64) -> Vec<(u64, u64)> {
    let queue = InlineQueue::<Timed<u64>, 8>::inline(settings(), Adaptive::new(), 0);
    let mut upstream = Upstream::new(queue, Epoch::first_of(1), P);
    upstream.attach_standby(Tick(0), S).unwrap();
    let mut replicas = [P, S].map(|id| Replica::new(id, PerPeriod::default(), [Slot::EMPTY; 4]));
    let (mut timer, mut downstream) =
        (Timer::every(NonZeroU64::new(100).unwrap()), Downstream::new());
    let mut sums = Vec::new();
    for now in 0..400 {
        let data = [10, 20, 250].contains(&now).then_some(Timed::Data(now));
        let time = timer.poll(Tick(now)).filter(|_| now <= 270);
        for input in [time, data, (now == 270).then_some(Timed::End)].into_iter().flatten() {
            upstream.push(Tick(now), input, 8, Some(1)).unwrap();
        }
        while let Some(feed) = upstream.poll_feed(Tick(now)) {
            let (to, replica) = (feed.to, &mut replicas[feed.to.0 as usize]);
            if to == P && now > crash_at {
                continue;
            }
            _ = replica.receive(feed);
            while let Some(output) = replica.poll_output() {
                sums.extend(downstream.receive(output.cloned()).map(|sum| (sum, now)));
            }
            // The primary dies with its last output delivered, but not known to be.
            if to == S || now < crash_at {
                downstream.poll_ack().map(|ack| replica.acknowledge(ack));
                _ = upstream.receive(Tick(now), replica.poll_status().unwrap());
            }
        }
        if upstream.primary().missed_heartbeats >= 3 {
            upstream.fail_over(Tick(now)).unwrap();
        }
    }
    assert!(upstream.is_settled());
    sums
}

#[test]
fn a_window_closes_on_time_with_no_data_and_the_end_flushes_the_last() {
    assert_eq!(sums_per_hundred_ticks(u64::MAX), [(30, 100), (250, 270)]);
}

#[test]
fn a_window_closes_exactly_once_whenever_the_primary_dies() {
    for crash_at in 0..300 {
        let [(30, first), (250, last)] = sums_per_hundred_ticks(crash_at)[..] else {
            panic!("a crash at {crash_at}");
        };
        assert!((100..=131).contains(&first) && (270..=301).contains(&last));
    }
}

#[test]
fn a_timer_repeats_no_period_when_the_clock_steps_back() {
    let mut timer = Timer::every(NonZeroU64::new(100).unwrap());
    let times = [250, 150, 260, 300].map(|now| timer.poll::<()>(Tick(now)));
    assert_eq!(times, [Some(Timed::Time(200)), None, None, Some(Timed::Time(300))]);
}

#[test]
fn a_timer_is_idle_until_its_next_period() {
    let mut timer = Timer::every(NonZeroU64::new(100).unwrap());
    timer.poll::<()>(Tick(250));
    assert_eq!([250, 299, 300, 450].map(|now| timer.idle_ticks(Tick(now))), [50, 1, 0, 0]);
}

#[test]
fn an_input_is_shipped_before_it_is_too_old_and_an_age_over_the_limit_is_reported() {
    for (alive, oldest) in [(&[P, S][..], 390), (&[P], 1000)] {
        let mut rig = Rig::new(Tumbling::new(9), UpstreamBackup::new(), 16);
        let (mut age, mut ages) = (AgeLimit::new(NonZeroU64::new(800).unwrap()), Vec::new());
        rig.push(1..=1);
        for _ in 0..=100 {
            age.poll(rig.now, &mut rig.upstream);
            ages.push(age.age_ticks());
            rig.run(alive);
            rig.next_heartbeat();
        }
        assert_eq!(ages.into_iter().max(), Some(oldest));
        let is_over = matches!(age.alert(), Some(Alert::OverAge { limit_ticks: 800, .. }));
        assert_eq!(is_over, oldest > 800);
    }
}
