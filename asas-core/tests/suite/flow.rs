//! How much is sent at once, and what it is counted as.

use asas_core::{ActiveStandby, Alert, AnyRule, Epoch, Refusal, Role, Settings, UpstreamBackup};
use asas_core::{Adaptive, FixedBatch, Slack};
use sample_path_fixtures::cluster::{Filter, Tumbling};

use crate::rig::{P, Rig, S, SPARE, settings, source};

/// A portion is ten tuples' work.
fn paced() -> Settings {
    settings().with_limits(200, 1_000_000).unwrap().with_detection(80).unwrap()
}

fn rig_with(rule: impl Into<AnyRule>, settings: Settings) -> Rig<Tumbling> {
    let mut upstream = source(rule, 4000, Epoch::first_of(1), 1);
    upstream.set_settings(settings);
    Rig::with(Tumbling::new(4000), upstream, 8)
}

/// Answers the primary's feeds `ticks` after they left, and returns how many tuples each had.
fn round(rig: &mut Rig<Tumbling>, ticks: u64) -> Vec<usize> {
    let feeds = Vec::from_iter(rig.feeds().into_iter().filter(|feed| feed.to == P));
    rig.now.0 += ticks;
    let lengths = feeds.iter().map(|feed| feed.tuples.len()).filter(|length| *length > 0).collect();
    for feed in feeds {
        rig.replica(P).receive(feed).unwrap();
        rig.report(P);
    }
    lengths
}

#[test]
fn three_feeds_are_unanswered_at_most_and_heartbeats_pass_them_empty() {
    let mut rig = rig_with(UpstreamBackup::new(), paced());
    rig.push(1..=100);
    let mut feeds = rig.feeds();
    assert_eq!(Vec::from_iter(feeds.iter().map(|feed| feed.tuples.len())), [10, 10, 10]);
    rig.next_heartbeat();
    let heartbeat = rig.feeds().remove(0);
    assert_eq!((heartbeat.to, heartbeat.first, heartbeat.tuples.len()), (P, 31, 0));

    rig.replica(P).receive(feeds.remove(0)).unwrap();
    rig.report(P);
    assert_eq!(Vec::from_iter(rig.feeds().iter().map(|feed| feed.first)), [31]);
}

#[test]
fn feeds_grow_while_answers_are_prompt_and_shrink_while_they_are_late() {
    let mut rig = rig_with(UpstreamBackup::new(), paced());
    rig.push(1..=4000);
    let in_each = [1, 1, 20, 41, 41, 20].map(|ticks| round(&mut rig, ticks).iter().sum::<usize>());
    assert_eq!(in_each, [30, 60, 120, 120, 60, 30]);
}

#[test]
fn no_feed_passes_a_quarter_of_the_detection_time_by_its_own_estimates() {
    let mut rig = rig_with(UpstreamBackup::new(), paced());
    rig.push(1..=4000);
    assert_eq!([1; 5].map(|ticks| round(&mut rig, ticks)[0]), [10, 20, 20, 20, 20]);
}

#[test]
fn a_link_of_unknown_speed_starts_with_a_kilobyte_at_a_time() {
    for (settings, tuples) in [(paced(), 3), (paced().with_resend(1), 5)] {
        let mut rig = rig_with(UpstreamBackup::new(), settings);
        (0..100).for_each(|tuple| _ = rig.upstream.push(rig.now, tuple, 300, Some(1)));
        assert_eq!(round(&mut rig, 1), [tuples; 3]);
    }
}

#[test]
fn tuples_of_unknown_cost_are_not_held_to_three_in_a_round_trip() {
    let mut rig = rig_with(UpstreamBackup::new(), paced());
    (0..1000).for_each(|tuple| _ = rig.upstream.push(rig.now, tuple, 10, None));
    assert_eq!([1; 6].map(|ticks| round(&mut rig, ticks)[0]), [1, 2, 4, 8, 16, 32]);
}

#[test]
fn a_path_that_has_become_longer_is_filled_again() {
    let mut rig = rig_with(UpstreamBackup::new(), paced());
    rig.push(1..=4000);
    let first_of_each = [45; 12].map(|ticks| round(&mut rig, ticks)[0]);
    assert_eq!((first_of_each[3], first_of_each[11]), (1, 20), "{first_of_each:?}");
}

#[test]
fn feeds_that_a_bad_spell_has_shrunk_grow_again_though_answers_stay_slower() {
    let mut rig = rig_with(UpstreamBackup::new(), paced());
    rig.push(1..=4000);
    let spell = [1, 45, 45, 45, 20].map(|ticks| round(&mut rig, ticks)[0]);
    let after = [20; 24].map(|ticks| round(&mut rig, ticks)[0]);
    assert_eq!((spell[4], after[23]), (2, 20), "{spell:?}, {after:?}");
}

#[test]
fn small_feeds_go_at_once_until_one_is_lost() {
    let mut rig = rig_with(UpstreamBackup::new(), paced());
    let one_by_one = |rig: &mut Rig<_>| {
        let mut feeds = Vec::new();
        for tuple in 0..12 {
            rig.push(tuple..=tuple);
            feeds.extend(rig.feeds());
        }
        feeds
    };
    let mut feeds = one_by_one(&mut rig);
    assert_eq!(feeds.len(), 12);
    assert_eq!(rig.replica(P).receive(feeds.pop().unwrap()), Err(Refusal::Gap));
    rig.report(P);
    rig.run(&[P]);
    assert_eq!(one_by_one(&mut rig).len(), 3);
}

#[test]
fn a_replica_with_no_room_for_outputs_is_sent_no_more_tuples() {
    let mut upstream = source(UpstreamBackup::new(), 1000, Epoch::first_of(1), 1);
    upstream.set_settings(paced());
    let mut rig = Rig::with(Filter::new(1), upstream, 4);
    rig.push(1..=200);
    assert_eq!(rig.feed(&[P]).unwrap().len(), 30);
    assert_eq!(rig.feed(&[P]), None);
    rig.run(&[P]);
    assert_eq!(rig.delivered, Vec::from_iter(1..=200));
}

#[test]
fn a_replay_comes_before_a_new_standby() {
    let mut rig = rig_with(ActiveStandby::new(), paced());
    rig.push(1..=100);
    rig.upstream.fail_over(rig.now).unwrap();
    rig.upstream.attach_standby(rig.now, SPARE).unwrap();
    let shipped = |rig: &Rig<_>| rig.upstream.report().shipped_bytes;
    rig.feed(&[S, SPARE]);
    assert_eq!(shipped(&rig), 0);
    rig.run(&[S, SPARE]);
    assert_eq!(shipped(&rig), 1000);
}

#[test]
fn an_answer_from_before_its_promotion_shows_that_a_replica_is_alive() {
    let mut rig = rig_with(ActiveStandby::new(), paced());
    rig.push(1..=1);
    let shipment = rig.feeds().pop().unwrap();
    rig.upstream.fail_over(rig.now).unwrap();
    rig.feeds();
    assert_eq!(rig.upstream.primary().missed_heartbeats, 1);
    rig.replica(S).receive(shipment).unwrap();
    let status = rig.replica(S).poll_status().unwrap();
    assert_eq!(rig.upstream.receive(rig.now, status), Err(Refusal::OldEpoch));
    assert_eq!(rig.upstream.primary().missed_heartbeats, 0);
}

#[test]
fn each_loss_halves_the_outputs_that_are_sent_again() {
    let mut rig = Rig::new(Filter::new(1), UpstreamBackup::new(), 256);
    rig.push(1..=200);
    rig.feed(&[P]);
    let mut sent = Vec::new();
    for _ in 0..7 {
        let outputs = rig.outputs(P);
        sent.push(outputs.len());
        // The second is lost.
        rig.deliver(outputs[0]).unwrap();
        assert_eq!(rig.deliver(outputs[2]), Err(Refusal::Gap));
        rig.acknowledge();
    }
    assert_eq!(sent, [200, 99, 49, 24, 11, 8, 8]);
    rig.run(&[P]);
    assert_eq!(rig.delivered, Vec::from_iter(1..=200));
}

#[test]
fn the_report_counts_every_byte_sent_to_the_standby() {
    let mut rig = rig_with(ActiveStandby::new(), paced().with_overhead(21));
    let mut sent = rig.upstream.report().shipped_bytes;
    assert_eq!(sent, 21);
    let mut count = 0;
    for step in 0..60 {
        rig.push(1..=step % 4 * 9);
        rig.next_heartbeat();
        for feed in rig.feeds() {
            let to = feed.to;
            sent += u64::from(feed.role == Role::Standby) * (21 + 10 * feed.tuples.len() as u64);
            count += 1;
            if count % 7 > 0 {
                _ = rig.replica(to).receive(feed);
                rig.report(to);
            }
        }
        assert_eq!(rig.upstream.report().shipped_bytes, sent);
    }
    // 810 tuples, some of them twice.
    assert!((10_000..20_000).contains(&sent), "{sent}");
}

#[test]
fn heartbeats_that_pass_the_bandwidth_limit_alone_are_reported() {
    let limited = |limit| settings().with_limits(50, limit).unwrap().with_overhead(21);
    assert_eq!(rig_with(UpstreamBackup::new(), limited(2100)).alerts(), []);
    let alerts = rig_with(UpstreamBackup::new(), limited(1000)).alerts();
    assert!(matches!(
        alerts[..],
        [Alert::HeartbeatsOverLimit { bandwidth: 2100, limit: 1000, .. }]
    ));
    assert!(alerts[0].to_string().contains("2100 B/s"));
}

#[test]
fn a_silent_standby_puts_recovery_at_risk_until_it_answers() {
    let mut rig = rig_with(UpstreamBackup::new(), paced());
    let at_risk = [&[P][..], &[P], &[P], &[P, S]].map(|alive| {
        rig.next_heartbeat();
        rig.run(alive);
        let is_silent = matches!(rig.alerts()[..], [Alert::StandbySilent { standby: S, .. }]);
        assert_eq!(rig.upstream.report().at_risk, is_silent);
        is_silent
    });
    assert_eq!(at_risk, [false, false, true, false]);
    rig.upstream.detach_standby(rig.now);
    assert_eq!(rig.alerts(), [Alert::NoStandby]);
}

#[test]
fn a_standby_is_not_silent_while_it_should_be_at_work() {
    // With a detection time, and with none.
    for settings in [paced(), settings()] {
        let mut rig = rig_with(ActiveStandby::new(), settings);
        rig.upstream.push(rig.now, 1, 10, Some(20)).unwrap();
        rig.run(&[P]);
        let is_silent = [(); 5].map(|()| {
            rig.next_heartbeat();
            rig.run(&[P]);
            !rig.alerts().is_empty()
        });
        assert_eq!(is_silent, [false, false, false, false, true], "{settings:?}");
    }
}

#[test]
fn the_adaptive_rule_plans_with_what_heartbeats_leave_of_the_limit() {
    // 1,000 B/s of tuples, and with an overhead of 10, as much again of heartbeats.
    let needed = |overhead| {
        let settings = settings().with_limits(2, 500).unwrap().with_overhead(overhead);
        let settings =
            settings.with_priority(asas_core::Priority::Bandwidth).with_chunk(1000).unwrap();
        let mut rig = rig_with(Adaptive::new(), settings);
        for tuple in 0..300 {
            rig.push(tuple..=tuple);
            rig.next_heartbeat();
            rig.run(&[P, S]);
        }
        rig.upstream.report().decision.conflict.unwrap().bandwidth
    };
    let ratio = needed(10) / needed(0);
    assert!((1.9..2.1).contains(&ratio), "{ratio}");
}

#[test]
fn the_fastest_recovery_is_bought_with_what_heartbeats_leave_of_the_limit() {
    // 1,000 B/s lie evenly over 40 ticks of work, and 894 of the limit are usable.
    for (overhead, left) in [(2, 694), (6, 294)] {
        let settings = settings().with_limits(50, 1000).unwrap().with_overhead(overhead);
        let settings = settings.with_slack(Slack::FastestRecovery).with_chunk(1000).unwrap();
        let mut rig = Rig::new(Tumbling::new(40), Adaptive::new(), 64);
        rig.upstream.set_settings(settings);
        for tuple in 0..800 {
            rig.push(tuple..=tuple);
            rig.next_heartbeat();
            rig.run(&[P, S]);
        }
        let threshold = rig.upstream.report().decision.threshold_ticks().unwrap();
        assert!(threshold.abs_diff(40 * (1000 - left) / 1000) <= 1, "{threshold} for {overhead}");
    }
}

fn lengths_to_standby(rig: &mut Rig<Tumbling>) -> Vec<usize> {
    rig.feeds().iter().filter(|feed| feed.to == S).map(|feed| feed.tuples.len()).collect()
}

#[test]
fn batches_that_are_due_together_share_a_feed_only_where_feeds_are_paced() {
    for (settings, lengths) in [(settings(), &[2, 2, 2][..]), (paced(), &[6])] {
        let mut rig = rig_with(FixedBatch::new(2).unwrap(), settings);
        rig.push(1..=6);
        assert_eq!(lengths_to_standby(&mut rig), lengths);
    }
}

#[test]
fn tuples_that_wait_for_the_standby_to_answer_count_as_unshipped() {
    let mut rig = rig_with(ActiveStandby::new(), paced());
    rig.push(1..=30);
    assert_eq!(lengths_to_standby(&mut rig), [10, 10, 10]);
    rig.push(31..=35);
    assert_eq!((lengths_to_standby(&mut rig), rig.upstream.queue().unshipped()), (vec![], 31..36));
}

#[test]
fn heartbeats_take_no_room_from_tuples_even_after_a_loss() {
    let mut rig = rig_with(UpstreamBackup::new(), paced().with_overhead(21));
    rig.push(1..=1);
    rig.feeds();
    rig.next_heartbeat();
    rig.run(&[P]);
    for _ in 0..5 {
        rig.next_heartbeat();
        rig.feeds();
    }
    rig.push(2..=100);
    assert_eq!(round(&mut rig, 1), [10, 10, 10]);
}

#[test]
fn an_assumed_cost_bounds_a_feed_only_if_it_is_under_a_quarter_of_the_detection_time() {
    for (reprocess_ticks, lengths) in [(19, [1, 1, 1]), (20, [1, 2, 4])] {
        let mut rig = rig_with(UpstreamBackup::new(), paced().with_reprocess(reprocess_ticks));
        (0..100).for_each(|tuple| _ = rig.upstream.push(rig.now, tuple, 10, None));
        assert_eq!([1; 3].map(|ticks| round(&mut rig, ticks)[0]), lengths);
    }
}

#[test]
fn a_standby_that_has_finished_its_work_is_silent_after_three_heartbeats_again() {
    let mut rig = rig_with(ActiveStandby::new(), paced());
    rig.upstream.push(rig.now, 1, 10, Some(20)).unwrap();
    rig.run(&[P, S]);
    let is_silent = [(); 3].map(|()| {
        rig.next_heartbeat();
        rig.run(&[P]);
        !rig.alerts().is_empty()
    });
    assert_eq!(is_silent, [false, false, true]);
}

#[test]
fn only_a_true_answer_from_before_its_promotion_makes_room_for_a_replay() {
    for (stream, serials_ahead, replayed) in [(1, 0, true), (0, 0, false), (1, 100, false)] {
        let mut rig = rig_with(ActiveStandby::new(), paced());
        rig.push(1..=100);
        let shipments = rig.feeds().into_iter().filter(|feed| feed.to == S);
        shipments.for_each(|feed| rig.replica(S).receive(feed).unwrap());
        rig.upstream.fail_over(rig.now).unwrap();
        assert_eq!(lengths_to_standby(&mut rig), [0]);

        let mut status = rig.replica(S).poll_status().unwrap();
        (status.epoch.stream, status.serial) = (stream, status.serial + serials_ahead);
        assert_eq!(rig.upstream.receive(rig.now, status), Err(Refusal::OldEpoch));
        assert_eq!(!rig.feeds().is_empty(), replayed, "{status:?}");
    }
}

#[test]
fn a_heartbeat_counts_as_a_shipment_only_if_it_has_bytes() {
    for (overhead, shipments) in [(0, 0), (1, 1)] {
        let rig = rig_with(UpstreamBackup::new(), settings().with_overhead(overhead));
        assert_eq!(rig.upstream.report().shipments, shipments);
    }
}
