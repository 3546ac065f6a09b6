//! The planner and the stores, with every message passed by the test.

use std::num::{NonZeroU32, NonZeroU64};
use std::ops::RangeInclusive;

use asas_core::{ActiveStandby, SnapshotPolicy};
use asas_core::{Alert, Chunk, MembershipError, Operator, QueueError, Replica, ReplicaId, Slot};
use asas_core::{Snapshot, SnapshotError, SnapshotPlanner, SnapshotStore, UpstreamBackup};
use sample_path_fixtures::cluster::Totals;

use crate::rig::{P, Rig, S, SPARE};

struct Snapshots<O: Operator> {
    rig: Rig<O>,
    planner: SnapshotPlanner,
    stores: [SnapshotStore<Vec<u8>>; 3],
    /// The size of each chunk so far.
    chunks: Vec<usize>,
    /// Sees each chunk, and says whether it arrives.
    link: fn(&mut Chunk<Vec<u8>>) -> bool,
}

impl<O: Snapshot<Input = u64, Output = u64> + Clone> Snapshots<O> {
    /// A queue of 8, chunks of 100 bytes, and stores of these sizes.
    fn new(operator: O, rooms: [usize; 3]) -> Self {
        let planner = SnapshotPlanner::new().with_chunk_bytes(NonZeroU32::new(100).unwrap());
        let stores = rooms.map(|room| SnapshotStore::new(vec![0; room]));
        let rig = Rig::new(operator, UpstreamBackup::new(), 8);
        let mut all = Self { rig, planner, stores, chunks: Vec::new(), link: |_| true };
        all.run(&[P, S]);
        all
    }

    fn run(&mut self, alive: &[ReplicaId]) {
        for _ in 0..4 {
            self.pass_fetches(alive);
            self.rig.run(alive);
            alive.iter().for_each(|&id| self.answer(id));
        }
    }

    fn pass_fetches(&mut self, alive: &[ReplicaId]) {
        while let Some(fetch) = self.planner.poll_fetch(self.rig.now, &mut self.rig.upstream) {
            if !alive.contains(&fetch.to) {
                continue;
            }
            let served = self.stores[fetch.to.0 as usize].serve(self.rig.replica(fetch.to), fetch);
            if let Ok(Some(mut chunk)) = served.map(|it| it.map(|it| it.map(<[u8]>::to_vec))) {
                let to = chunk.to;
                self.chunks.push(chunk.bytes.len());
                if alive.contains(&to) && (self.link)(&mut chunk) {
                    _ = self.stores[to.0 as usize].receive(self.rig.replica(to), chunk);
                    self.answer(to);
                }
            }
            self.answer(fetch.to);
        }
    }

    fn answer(&mut self, id: ReplicaId) {
        if let Some(receipt) = self.stores[id.0 as usize].poll_receipt(self.rig.replica(id)) {
            self.planner.receive(self.rig.now, &mut self.rig.upstream, receipt).unwrap();
        }
        self.rig.report(id);
    }

    fn stream(&mut self, tuples: RangeInclusive<u64>, alive: &[ReplicaId]) {
        for tuple in tuples {
            self.rig.push(tuple..=tuple);
            self.rig.now.0 += 1;
            self.run(alive);
        }
    }

    fn heartbeats(&mut self, count: usize, alive: &[ReplicaId]) {
        for _ in 0..count {
            self.rig.next_heartbeat();
            self.run(alive);
        }
    }

    /// Forty inputs, and then an empty standby in place of the first.
    fn join(mut self) -> Self {
        self.stream(1..=40, &[P, S]);
        self.chunks.clear();
        self.rig.upstream.attach_standby(self.rig.now, SPARE).unwrap();
        self
    }

    fn failure(&self) -> Option<(ReplicaId, SnapshotError)> {
        match self.planner.alert(&self.rig.upstream)? {
            Alert::SnapshotFailed { replica, error, .. } => Some((replica, error)),
            other => panic!("{other}"),
        }
    }
}

fn totals() -> Snapshots<Totals> {
    Snapshots::new(Totals::new(20), [320; 3])
}

fn expected(last: u64) -> Vec<u64> {
    let mut alone = Totals::new(20);
    (1..=last).flat_map(|n| alone.process(n, &n)).collect()
}

#[test]
fn a_new_standby_joins_from_bounded_chunks_and_cannot_be_promoted_before() {
    let mut all = totals().join();
    assert!(matches!(all.rig.alerts()[..], [Alert::StandbyNotReady { standby: SPARE, .. }]));
    assert_eq!(all.rig.upstream.fail_over(all.rig.now), Err(MembershipError::StandbyNotReady));
    let before = all.rig.upstream.report().shipped_bytes;
    all.run(&[P, SPARE]);
    assert_eq!(all.chunks, [100, 100, 100, 20]);
    assert_eq!((all.rig.upstream.report().shipped_bytes - before, all.rig.alerts()), (320, vec![]));

    all.rig.upstream.fail_over(all.rig.now).unwrap();
    all.stream(41..=45, &[SPARE]);
    assert_eq!(all.rig.delivered, expected(45));
}

#[test]
fn nothing_is_trimmed_that_only_the_primary_has_unless_the_user_allows_it() {
    let mut all = totals();
    all.stream(1..=40, &[P, S]);
    let has = all.rig.upstream.standby().unwrap().next;
    all.rig.upstream.detach_standby(all.rig.now);
    all.stream(41..=has + 7, &[P]);
    let refused = all.rig.upstream.push(all.rig.now, 0, 10, None).unwrap_err();
    assert_eq!((refused.error, all.rig.trim_point()), (QueueError::Full, has));

    all.planner = all.planner.clone().with_single_copy();
    all.run(&[P]);
    all.stream(has + 8..=100, &[P]);
    assert_eq!(all.rig.delivered, expected(100));
}

#[test]
fn a_half_received_snapshot_replaces_nothing_and_is_finished_when_the_link_mends() {
    let mut all = totals().join();
    all.link = |chunk| chunk.offset < 200;
    all.heartbeats(3, &[P, SPARE]);
    assert_eq!(all.rig.replica(SPARE).operator().snapshot_bytes(), 0);
    all.link = |_| true;
    all.heartbeats(2, &[P, SPARE]);
    assert_eq!(
        (all.rig.replica(SPARE).operator().snapshot_bytes(), all.rig.alerts()),
        (320, vec![])
    );
}

#[test]
fn a_snapshot_too_large_for_either_store_is_an_error_that_names_both_sizes() {
    for (rooms, replica) in [([319, 320, 320], P), ([320, 320, 319], SPARE)] {
        let mut all = Snapshots::new(Totals::new(20), rooms).join();
        all.run(&[P, SPARE]);
        let error = SnapshotError::TooLarge { length: 320, room: 319 };
        assert_eq!(all.failure(), Some((replica, error)));
        assert!(error.to_string().contains("320 bytes, and its storage has 319"));
        all.stream(41..=42, &[P, SPARE]);
        assert_eq!(all.rig.delivered, expected(42));
    }
}

#[test]
fn a_damaged_snapshot_is_refused_and_tried_again_after_a_second() {
    let mut all = totals().join();
    all.link = |chunk| {
        chunk.bytes.iter_mut().take(1).for_each(|byte| *byte ^= 1);
        true
    };
    all.run(&[P, SPARE]);
    all.link = |_| true;
    all.heartbeats(99, &[P, SPARE]);
    assert_eq!(all.failure(), Some((SPARE, SnapshotError::Damaged)));
    all.heartbeats(1, &[P, SPARE]);
    assert_eq!((all.failure(), all.rig.alerts()), (None, vec![]));
}

/// Totals whose snapshots no replica can read.
#[derive(Clone)]
struct Unreadable(Totals);

impl Operator for Unreadable {
    type Input = u64;
    type Output = u64;
    type Outputs = Option<u64>;

    fn process(&mut self, sequence: u64, input: &u64) -> Option<u64> {
        self.0.process(sequence, input)
    }

    fn oldest_needed(&self) -> Option<u64> {
        Some(0)
    }

    fn reset(&mut self) {
        self.0.reset();
    }
}

impl Snapshot for Unreadable {
    fn snapshot_bytes(&self) -> usize {
        1
    }

    fn save(&self, _: &mut [u8]) -> Option<usize> {
        Some(1)
    }

    fn restore(&mut self, saved: &[u8]) -> bool {
        self.0.restore(saved)
    }
}

#[test]
fn a_standby_that_cannot_restore_keeps_its_state_and_gets_inputs() {
    let mut all = Snapshots::new(Unreadable(Totals::new(20)), [320; 3]);
    all.stream(1..=40, &[P, S]);
    assert_eq!((all.failure(), all.chunks.len()), (Some((S, SnapshotError::NotRestored)), 1));
    all.rig.upstream.fail_over(all.rig.now).unwrap();
    all.stream(41..=42, &[S]);
    assert_eq!(all.rig.delivered, expected(42));
}

#[test]
fn a_primary_that_restarts_empty_counts_as_silent_and_lost_state_is_reported() {
    let mut all = totals();
    all.stream(1..=40, &[P, S]);
    let empty = |id| Replica::new(id, Totals::new(20), vec![Slot::EMPTY; 8]);
    *all.rig.replica(P) = empty(P);
    all.rig.push(41..=41);
    all.heartbeats(4, &[P, S]);
    assert_eq!((all.rig.upstream.primary().missed_heartbeats, all.rig.alerts()), (4, vec![]));

    *all.rig.replica(S) = empty(S);
    all.heartbeats(1, &[P, S]);
    assert_eq!((all.rig.alerts()[0], all.rig.delivered), (Alert::StateLost, expected(40)));
}

#[test]
fn replicas_without_a_store_are_reported_and_no_input_is_trimmed_for_them() {
    let mut rig = Rig::new(Totals::new(20), UpstreamBackup::new(), 8);
    let mut planner = SnapshotPlanner::new();
    rig.push(1..=8);
    for _ in 0..20 {
        rig.next_heartbeat();
        while planner.poll_fetch(rig.now, &mut rig.upstream).is_some() {}
        rig.run(&[P, S]);
    }
    let alert = planner.alert(&rig.upstream).unwrap();
    assert!(matches!(alert, Alert::SnapshotFailed { error: SnapshotError::Unanswered, .. }));
    assert_eq!(rig.trim_point(), 1);
}

#[test]
fn without_snapshots_a_window_that_outgrows_the_queue_is_an_error_that_names_both_sizes() {
    let mut rig = Rig::new(Totals::new(20), UpstreamBackup::new(), 8);
    rig.push(1..=8);
    rig.run(&[P, S]);
    let refused = rig.upstream.push(rig.now, 9, 10, None).unwrap_err();
    assert!(refused.to_string().contains("at least 9 inputs, and the queue holds 8"), "{refused}");
    assert!(matches!(rig.alerts()[..], [Alert::WindowTooLarge { window: 9, capacity: 8, .. }]));
}

#[test]
fn chunks_that_never_arrive_are_reported_and_inputs_go_in_their_place() {
    let mut all = Snapshots::new(Totals::new(1), [320; 3]);
    all.link = |_| false;
    all.stream(1..=8, &[P, S]);
    all.heartbeats(98, &[P, S]);
    assert_eq!((all.failure(), all.rig.trim_point()), (None, 1));
    all.heartbeats(2, &[P, S]);
    // No push is refused, though snapshots are tried again.
    all.stream(9..=3000, &[P, S]);
    assert_eq!(all.failure(), Some((S, SnapshotError::Unanswered)));

    all.link = |_| true;
    all.stream(3001..=5100, &[P, S]);
    assert_eq!(all.failure(), None);
}

#[test]
fn state_that_outgrows_the_store_is_reported_before_a_snapshot_is_needed() {
    let mut all = Snapshots::new(Totals::new(20), [319; 3]);
    all.stream(1..=100, &[P, S]);
    assert_eq!(all.failure(), Some((P, SnapshotError::TooLarge { length: 320, room: 319 })));

    all.planner = all.planner.clone().with_single_copy();
    all.rig.upstream.attach_standby(all.rig.now, SPARE).unwrap();
    all.stream(101..=200, &[P, SPARE]);
    assert_eq!(all.rig.delivered, expected(200));
}

#[test]
fn the_wait_for_a_first_chunk_doubles_with_each_try_up_to_eight_seconds() {
    let mut all = totals().join();
    all.link = |_| false;
    all.run(&[P, SPARE]);
    for wait_seconds in [1, 2, 4, 8, 8] {
        // The next try comes a second after this one is given up.
        let tries = all.planner.snapshots();
        all.heartbeats(100 * (wait_seconds + 1) - 1, &[P, SPARE]);
        assert_eq!(all.planner.snapshots(), tries, "{wait_seconds}");
        all.heartbeats(1, &[P, SPARE]);
        assert_eq!(all.planner.snapshots(), tries + 1, "{wait_seconds}");
    }
}

#[test]
fn a_silent_primary_is_asked_to_save_again_only_once_it_answers() {
    let mut all = totals().join();
    all.heartbeats(10, &[SPARE]);
    let tries = all.planner.snapshots();
    all.heartbeats(300, &[SPARE]);
    assert_eq!((all.planner.snapshots(), all.rig.alerts()[0]), (tries, Alert::StateLost));
    all.heartbeats(2, &[P, SPARE]);
    assert_eq!((all.planner.snapshots(), all.rig.alerts()), (tries + 1, vec![]));
}

#[test]
fn the_policy_says_how_many_snapshots_are_taken_and_an_idle_stream_gets_none() {
    // One input a tick. A snapshot is smaller than two, and the queue fills four times.
    let every_four = SnapshotPolicy::Every(NonZeroU64::new(4).unwrap());
    for (policy, snapshots) in
        [(SnapshotPolicy::InputsOnly, 0), (SnapshotPolicy::FewestBytes, 4), (every_four, 10)]
    {
        let mut all = Snapshots::new(Totals::new(1), [16; 3]);
        all.planner = all.planner.clone().with_policy(policy);
        all.stream(1..=39, &[P, S]);
        all.heartbeats(5, &[P, S]);
        assert_eq!((all.planner.snapshots(), all.failure()), (snapshots, None), "{policy:?}");
    }
}

#[test]
fn periodic_snapshots_give_way_to_inputs_for_a_second_after_a_failure() {
    let mut all = Snapshots::new(Unreadable(Totals::new(20)), [320; 3]);
    all.planner = all.planner.clone().with_policy(SnapshotPolicy::Every(NonZeroU64::MIN));
    all.stream(1..=1000, &[P, S]);
    assert_eq!((all.planner.snapshots(), &all.rig.delivered), (1, &expected(1000)));
    all.stream(1001..=1001, &[P, S]);
    assert_eq!(all.planner.snapshots(), 2);
}

#[test]
fn inputs_that_both_replicas_have_are_kept_until_they_fill_half_the_queue() {
    let mut all = totals();
    all.rig = Rig::new(Totals::new(20), ActiveStandby::new(), 8);
    all.stream(1..=3, &[P, S]);
    assert_eq!(all.rig.trim_point(), 1);
    all.stream(4..=4, &[P, S]);
    assert_eq!(all.rig.trim_point(), 5);
}
