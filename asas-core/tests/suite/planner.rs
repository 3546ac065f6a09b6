//! The snapshot planner on its own, with receipts made by the test.

use std::num::NonZeroU64;

use asas_core::{Alert, Epoch, Image, Part, Progress, Receipt, Refusal, ReplicaId, Settings};
use asas_core::{SnapshotError, SnapshotPlanner, SnapshotPolicy, UpstreamBackup};
use sample_path_fixtures::cluster::Totals;

use crate::rig::{P, Rig, S, SPARE, settings};

const ALWAYS: SnapshotPolicy = SnapshotPolicy::Every(NonZeroU64::MIN);

struct Planned {
    rig: Rig<Totals>,
    planner: SnapshotPlanner,
    /// That of the latest part asked for.
    serial: u64,
}

impl Planned {
    /// The queue is full of 80 bytes, the state was measured at 16, and the first chunk is asked for.
    fn new(policy: SnapshotPolicy, settings: Settings) -> Self {
        let mut rig = Rig::new(Totals::new(1), UpstreamBackup::new(), 8);
        rig.upstream.set_settings(settings);
        rig.push(1..=8);
        rig.run(&[P, S]);
        let mut all = Self { rig, planner: SnapshotPlanner::new().with_policy(policy), serial: 0 };
        all.tell(P, Progress::Measured { length: 16, room: u64::MAX }).unwrap();
        assert_eq!(all.lengths_after(1), [1024]);
        all
    }

    /// The lengths of the parts that are asked for once `ticks` have passed.
    fn lengths_after(&mut self, ticks: u64) -> Vec<u32> {
        self.rig.now.0 += ticks;
        let poll = || self.planner.poll_fetch(self.rig.now, &mut self.rig.upstream);
        let parts: Vec<Part> = std::iter::from_fn(poll).filter_map(|fetch| fetch.part).collect();
        self.serial = parts.last().map_or(self.serial, |part| part.serial);
        parts.iter().map(|part| part.length).collect()
    }

    fn tell(&mut self, from: ReplicaId, progress: Progress) -> Result<(), Refusal> {
        let receipt = Receipt { from, epoch: self.rig.upstream.epoch(), progress };
        self.planner.receive(self.rig.now, &mut self.rig.upstream, receipt)
    }

    /// The standby answers the latest part, and has `offset` bytes of `length`.
    fn has(&mut self, offset: u64, length: u64) {
        self.tell(S, received(self.serial, offset, length)).unwrap();
    }

    fn error(&self) -> Option<SnapshotError> {
        match self.planner.alert(&self.rig.upstream)? {
            Alert::SnapshotFailed { error, .. } => Some(error),
            other => panic!("{other}"),
        }
    }
}

fn received(serial: u64, offset: u64, length: u64) -> Progress {
    let image = Image { next: 9, settled: 9, length, checksum: 0 };
    Progress::Received { serial, image, offset, gap: false }
}

fn failed(transfer: u64) -> Progress {
    Progress::Failed { transfer, error: SnapshotError::Damaged }
}

#[test]
fn the_planner_refuses_a_receipt_that_it_cannot_have_caused() {
    let mut all = Planned::new(ALWAYS, settings());
    let measured = Progress::Measured { length: 2, room: 1 };
    for (from, stream, progress, refusal) in [
        (P, 0, measured, Refusal::OldEpoch),
        (P, 2, measured, Refusal::Ahead),
        (S, 1, measured, Refusal::Stranger),
        (P, 1, received(1, 16, 16), Refusal::Stranger),
        (SPARE, 1, failed(1), Refusal::Stranger),
        (S, 1, received(2, 16, 16), Refusal::Ahead),
        (S, 1, received(1, 17, 16), Refusal::Ahead),
    ] {
        let receipt = Receipt { from, epoch: Epoch::first_of(stream), progress };
        let answer = all.planner.receive(all.rig.now, &mut all.rig.upstream, receipt);
        assert_eq!((answer, all.error()), (Err(refusal), None), "{receipt:?}");
    }
    assert_eq!(all.tell(S, received(0, 16, 16)), Ok(()), "an old one is harmless");
}

#[test]
fn only_a_failure_of_the_transfer_under_way_counts() {
    let mut all = Planned::new(ALWAYS, settings());
    let errors = [0, 1].map(|transfer| {
        all.tell(S, failed(transfer)).unwrap();
        all.error()
    });
    assert_eq!(errors, [None, Some(SnapshotError::Damaged)]);
}

#[test]
fn three_chunks_are_unanswered_at_most_and_a_heartbeat_of_silence_brings_an_empty_one() {
    let mut all = Planned::new(ALWAYS, settings());
    all.has(1024, 100_000);
    assert_eq!([0, 9, 1].map(|ticks| all.lengths_after(ticks)), [vec![1024; 3], vec![], vec![0]]);
}

#[test]
fn chunks_shrink_after_half_the_detection_time_or_without_one_a_quarter_of_the_recovery_limit() {
    for (detection_ticks, prompt_ticks) in [(40, 20), (0, 40)] {
        let settings = settings().with_limits(160, 0).unwrap();
        let lengths = [prompt_ticks, prompt_ticks + 1].map(|ticks| {
            let mut all = Planned::new(ALWAYS, settings.with_detection(detection_ticks).unwrap());
            all.has(1024, 100_000);
            all.lengths_after(0);
            all.rig.now.0 += ticks;
            all.has(4096, 100_000);
            all.lengths_after(0)
        });
        assert_eq!(lengths, [[1024; 3], [512; 3]], "{detection_ticks}");
    }
}

#[test]
fn a_transfer_is_given_up_after_a_second_without_progress_unless_it_is_whole() {
    let unanswered = Some(SnapshotError::Unanswered);
    for (first, second, error) in [(100, 100, unanswered), (100, 101, None), (300, 300, None)] {
        let mut all = Planned::new(ALWAYS, settings());
        all.has(first, 300);
        all.lengths_after(999);
        all.has(second, 300);
        assert_eq!(all.error(), None);
        all.lengths_after(1);
        assert_eq!(all.error(), error, "{first}, {second}");
    }
}

#[test]
fn a_snapshot_chosen_for_its_size_is_dropped_if_its_rest_is_larger_than_the_inputs() {
    let fewest = SnapshotPolicy::FewestBytes;
    for (policy, rest, asked) in [(fewest, 80, &[80][..]), (fewest, 81, &[]), (ALWAYS, 81, &[81])] {
        let mut all = Planned::new(policy, settings());
        all.has(1024, 1024 + rest);
        assert_eq!(all.lengths_after(0), asked, "{policy:?}");
    }
}

#[test]
fn the_standby_is_told_at_once_and_only_once_that_its_snapshot_may_be_used() {
    let mut all = Planned::new(ALWAYS, settings());
    assert_eq!(all.rig.feeds(), []);
    all.has(16, 16);
    let notices = [(); 2].map(|()| {
        all.lengths_after(0);
        Vec::from_iter(all.rig.feeds().iter().map(|feed| (feed.to, feed.checkpoint.settled)))
    });
    assert_eq!(notices, [vec![(S, 9)], vec![]]);
}

#[test]
fn a_failure_stands_if_inputs_overtake_the_next_snapshot_before_it_is_whole() {
    for (offset, error) in [(15, Some(SnapshotError::Damaged)), (16, None)] {
        let mut all = Planned::new(ALWAYS, settings());
        all.tell(S, failed(1)).unwrap();
        all.lengths_after(1000);
        all.has(offset, 16);
        for _ in 0..8 {
            all.lengths_after(0);
            all.rig.run(&[P, S]);
        }
        let standby = all.rig.upstream.standby().unwrap();
        assert_eq!((standby.next, all.planner.snapshots(), all.error()), (9, 2, error));
    }
}
