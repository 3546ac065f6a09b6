//! What each role promises on its own.

use std::num::NonZeroU64;

use asas_core::{Ack, ActiveStandby, Checkpoint, Downstream, Epoch, Feed, MembershipError};
use asas_core::{Operator, OutputId, Refusal, Replica, Role, Slot, Status, Tick, UpstreamBackup};
use sample_path_fixtures::cluster::{Filter, Sliding, Tumbling};

use crate::rig::{Node, P, Rig, S, SPARE, source};

#[test]
fn a_closed_window_is_kept_until_its_result_is_delivered() {
    let mut rig = Rig::new(Tumbling::new(4), UpstreamBackup::new(), 64);
    rig.push(1..=6);
    rig.feed(&[P]);
    assert_eq!((rig.trim_point(), rig.upstream.is_settled()), (1, false));
    rig.run(&[P]);
    assert_eq!((rig.trim_point(), rig.upstream.is_settled()), (5, true));
}

#[test]
fn the_standby_holds_its_output_until_a_trim_notice_frees_it() {
    let mut rig = Rig::new(Filter::new(1), ActiveStandby::new(), 64);
    rig.push(1..=3);
    rig.feed(&[P, S]);
    assert_eq!((rig.outputs(S).len(), rig.replica(S).held()), (0, 3));
    rig.run(&[P, S]);
    rig.next_heartbeat();
    rig.feed(&[S]);
    assert_eq!(rig.replica(S).held(), 0);
}

#[test]
fn a_replacement_standby_survives_a_second_failure() {
    let mut rig = Rig::new(Tumbling::new(4), ActiveStandby::new(), 64);
    rig.push(1..=6);
    rig.run(&[P, S]);
    rig.upstream.fail_over(rig.now).unwrap();
    assert!(rig.upstream.report().at_risk);
    assert_eq!(rig.upstream.fail_over(rig.now), Err(MembershipError::NoStandby));
    assert_eq!(rig.upstream.attach_standby(rig.now, S), Err(MembershipError::AlreadyPrimary));

    rig.upstream.attach_standby(rig.now, SPARE).unwrap();
    rig.push(7..=10);
    rig.run(&[S, SPARE]);
    assert!(!rig.upstream.report().at_risk);
    rig.push(11..=12);
    assert_eq!(rig.upstream.fail_over(rig.now), Ok(11..13));
    rig.run(&[SPARE]);
    assert_eq!((rig.upstream.epoch().term, rig.delivered), (2, vec![10, 26, 42]));
}

#[test]
fn a_standby_that_restarts_is_shipped_everything_again() {
    let mut rig = Rig::new(Tumbling::new(9), ActiveStandby::new(), 64);
    rig.push(1..=6);
    rig.run(&[P, S]);
    *rig.replica(S) = Replica::new(S, Tumbling::new(9), vec![Slot::EMPTY; 4]);
    rig.next_heartbeat();
    rig.feed(&[S]);
    assert_eq!(rig.upstream.queue().to_replay(), 1..7);
    assert_eq!(rig.feed(&[S]), Some(vec![1, 2, 3, 4, 5, 6]));
}

#[test]
fn one_lost_feed_is_sent_again_once() {
    let mut rig = Rig::new(Filter::new(1), UpstreamBackup::new(), 64);
    let mut feeds = Vec::new();
    for tuple in 1..=4 {
        rig.push(tuple..=tuple);
        feeds.extend(rig.feeds());
    }
    let mut repeats = Vec::new();
    for feed in feeds.drain(1..) {
        assert_eq!(rig.replica(P).receive(feed), Err(Refusal::Gap));
        rig.report(P);
        repeats.extend(rig.feeds().into_iter().map(|feed| feed.tuples));
    }
    assert_eq!(repeats, [[1, 2, 3, 4]]);
}

#[test]
fn a_heartbeat_repeats_one_output_and_a_gap_repeats_the_rest_once() {
    let mut rig = Rig::new(Filter::new(1), UpstreamBackup::new(), 64);
    rig.push(1..=3);
    rig.feed(&[P]);
    assert_eq!(rig.outputs(P).len(), 3);
    rig.next_heartbeat();
    rig.feed(&[P]);
    let [probe] = rig.outputs(P)[..] else { panic!("one output is repeated") };
    for repeated in [3, 0] {
        assert_eq!(rig.deliver(probe), Err(Refusal::Gap));
        rig.acknowledge();
        assert_eq!(rig.outputs(P).len(), repeated);
    }
}

#[test]
fn an_input_may_have_more_outputs_than_a_replica_holds() {
    let upstream = source(ActiveStandby::new(), 64, Epoch::first_of(1), 0);
    let mut rig = Rig::with(Sliding::new(1), upstream, 1);
    rig.push(2..=3);
    rig.run(&[P, S]);
    assert_eq!(rig.delivered, [2, 3, 3, 4, 5]);
}

#[test]
fn feeds_are_split_at_the_byte_limit_and_a_larger_tuple_travels_alone() {
    let upstream = source(UpstreamBackup::new(), 64, Epoch::first_of(1), 1).with_feed_bytes(30);
    let mut rig = Rig::with(Filter::new(1), upstream, 8);
    rig.push(1..=4);
    rig.upstream.push(rig.now, 5, 31, None).unwrap();
    rig.push(6..=6);
    let feeds = Vec::from_iter(rig.feeds().into_iter().map(|feed| feed.tuples));
    assert_eq!(feeds, [vec![1, 2, 3], vec![4], vec![5], vec![6]]);
}

#[test]
fn heartbeats_keep_their_beat_and_a_stall_of_upstream_costs_only_one() {
    let every = NonZeroU64::new(25).unwrap();
    let upstream = source(UpstreamBackup::new(), 8, Epoch::first_of(1), 1).with_heartbeat(every);
    let mut rig = Rig::with(Filter::new(1), upstream, 8);
    for (at, missed, idle) in [(24, 0, 1), (28, 1, 10), (50, 2, 10), (5000, 3, 10), (5022, 3, 3)] {
        rig.now = Tick(at);
        rig.feeds();
        assert_eq!(rig.upstream.primary().missed_heartbeats, missed);
        assert_eq!(rig.upstream.idle_ticks(), idle);
    }
}

#[test]
fn every_role_starts_from_a_given_epoch_and_sequence_number() {
    let (epoch, last) = (Epoch { stream: 3, term: 9 }, Some(OutputId { input: 480, index: 2 }));
    let mut rig = Rig::with(Filter::new(1), source(ActiveStandby::new(), 8, epoch, 500), 8);
    let checkpoint = Checkpoint::new(500, 500, last);
    let storage = vec![Slot::EMPTY; 8];
    *rig.replica(S) = Replica::starting_at(S, Filter::new(1), storage, epoch, checkpoint);
    rig.downstream = Downstream::starting_at(epoch, last);

    let earlier = Feed::new(S, Role::Primary, Epoch { term: 8, ..epoch }, 1, 0, [7]);
    assert_eq!(rig.replica(S).receive(earlier), Err(Refusal::OldEpoch));
    rig.push(1..=2);
    rig.run(&[P, S]);
    assert_eq!(rig.downstream.delivered(), Some(OutputId { input: 501, index: 0 }));
    assert_eq!(rig.delivered, [1, 2]);
}

#[test]
fn terms_never_wrap() {
    let mut upstream = source(ActiveStandby::new(), 8, Epoch { stream: 1, term: u32::MAX }, 0);
    assert_eq!(upstream.fail_over(Tick(0)), Err(MembershipError::TermsExhausted));
    assert_eq!(upstream.primary().id, P);
}

#[test]
fn upstream_refuses_a_status_that_it_cannot_have_caused() {
    let mut rig = Rig::new(Filter::new(1), UpstreamBackup::new(), 8);
    rig.push(1..=2);
    rig.feeds();
    let good = Status::new(P, rig.upstream.epoch(), 3, 3, false, Checkpoint::start(3));
    let spoilers: [(fn(&mut Status), _); 6] = [
        (|status| status.from = SPARE, Refusal::Stranger),
        (|status| status.epoch.term = 1, Refusal::Ahead),
        (|status| status.serial = 4, Refusal::Ahead),
        (|status| status.next = 4, Refusal::Ahead),
        (|status| status.checkpoint.settled = 2, Refusal::Ahead),
        (|s| s.checkpoint.delivered = Some(OutputId { input: 3, index: 0 }), Refusal::Ahead),
    ];
    for (spoil, refusal) in spoilers {
        let mut status = good;
        spoil(&mut status);
        assert_eq!((rig.upstream.receive(rig.now, status), rig.trim_point()), (Err(refusal), 1));
    }
    let from_standby = Status::new(S, good.epoch, 3, 3, false, good.checkpoint);
    assert_eq!((rig.upstream.receive(rig.now, from_standby), rig.trim_point()), (Ok(()), 1));
    assert_eq!((rig.upstream.receive(rig.now, good), rig.trim_point()), (Ok(()), 3));
}

#[test]
fn a_replica_refuses_what_is_not_meant_for_it() {
    let mut replica: Node<_> = Replica::new(S, Filter::new(1), vec![Slot::EMPTY; 4]);
    let epoch = Epoch::first_of(1);
    let feed = |to, head, first| Feed::new(to, Role::Standby, epoch, head, first, [1, 2]);
    assert_eq!(replica.receive(feed(P, 2, 0)), Err(Refusal::Stranger));
    assert_eq!(replica.receive(feed(S, 2, 3)), Err(Refusal::Ahead));
    assert_eq!((replica.role(), replica.poll_status()), (None, None));

    assert_eq!(replica.receive(feed(S, 2, 0)), Ok(()));
    let ack = Ack::new(S, epoch, Some(OutputId { input: 1, index: 0 }), false);
    assert_eq!((replica.acknowledge(ack), replica.held()), (Err(Refusal::Stranger), 2));
}

#[test]
fn upstream_charges_measured_costs_and_a_feed_knows_its_length() {
    let mut upstream = source(UpstreamBackup::new(), 8, Epoch::first_of(1), 0);
    upstream.measure_reprocess(Tick(0), 2, 8);
    upstream.measure_resend(Tick(0), 2, 2);
    for tuple in 0..3 {
        upstream.push(Tick(0), tuple, 10, None).unwrap();
    }
    let tuples = upstream.poll_feed(Tick(0)).unwrap().tuples;
    assert_eq!((tuples.len(), tuples.size_hint()), (3, (3, Some(3))));
    assert_eq!(upstream.report().recovery_ticks, 3 * (4 + 1));
}

#[test]
fn a_heartbeat_that_is_a_whole_interval_late_is_sent_once() {
    let mut upstream = source(UpstreamBackup::new(), 8, Epoch::first_of(1), 0);
    for at in [Tick(0), Tick(20)] {
        assert_eq!(std::iter::from_fn(|| upstream.poll_feed(at).map(drop)).count(), 2);
    }
}

#[test]
fn an_acknowledgement_from_an_epoch_not_yet_heard_of_is_refused() {
    let mut rig = Rig::new(Tumbling::new(3), UpstreamBackup::new(), 8);
    let ack = Ack::new(P, Epoch { stream: 1, term: 1 }, None, false);
    assert_eq!(rig.replica(P).acknowledge(ack), Err(Refusal::Ahead));
    assert!(format!("{:?}", rig.replica(P)).contains("Primary"));
}

#[test]
fn a_standby_that_lost_one_batch_keeps_what_it_confirmed() {
    let mut rig = Rig::new(Tumbling::new(9), ActiveStandby::new(), 64);
    rig.push(1..=3);
    rig.run(&[P, S]);
    rig.push(4..=4);
    rig.feed(&[P]);
    rig.next_heartbeat();
    rig.feed(&[S]);
    let queue = rig.upstream.queue();
    assert_eq!((queue.to_replay(), queue.unshipped()), (4..5, 4..5));
    assert_eq!(rig.feed(&[S]), Some(vec![4]));
}

#[test]
fn an_overtaken_status_without_a_gap_takes_back_no_confirmation() {
    let mut rig = Rig::new(Tumbling::new(9), ActiveStandby::new(), 64);
    rig.push(1..=1);
    let shipment = rig.feeds().pop().unwrap();
    rig.replica(S).receive(shipment).unwrap();
    let mut earlier = rig.report(S).unwrap();
    earlier.next = 1;
    rig.upstream.receive(rig.now, earlier).unwrap();
    assert_eq!(rig.upstream.queue().to_replay(), 2..2);
}

#[test]
fn downstream_may_be_one_input_ahead_of_a_new_primary() {
    let mut replica: Node<_> = Replica::new(S, Filter::new(1), vec![Slot::EMPTY; 4]);
    let epoch = Epoch::first_of(1);
    replica.receive(Feed::new(S, Role::Primary, epoch, 3, 0, [1, 2])).unwrap();
    let ack = |input, index| Ack::new(S, epoch, Some(OutputId { input, index }), false);
    assert_eq!((replica.acknowledge(ack(1, 1)), replica.held()), (Err(Refusal::Ahead), 2));
    assert_eq!((replica.acknowledge(ack(2, 0)), replica.held()), (Ok(()), 0));
}

#[derive(Clone, Default)]
struct CountsResets(u32);

impl Operator for CountsResets {
    type Input = u64;
    type Output = u64;
    type Outputs = Option<u64>;

    fn process(&mut self, _: u64, input: &u64) -> Option<u64> {
        Some(*input)
    }

    fn oldest_needed(&self) -> Option<u64> {
        None
    }

    fn reset(&mut self) {
        self.0 += 1;
    }
}

#[test]
fn an_operator_that_misses_no_input_is_not_reset_by_trims() {
    let mut rig = Rig::new(CountsResets::default(), ActiveStandby::new(), 8);
    let at_start = rig.replica(P).operator().0;
    for tuple in 1..=3 {
        rig.push(tuple..=tuple);
        rig.run(&[P, S]);
    }
    assert_eq!((rig.trim_point(), rig.replica(P).operator().0), (4, at_start));
}
