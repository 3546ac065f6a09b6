//! A replica's snapshot store on its own, with fetches and chunks made by the test.

use asas_core::{Checkpoint, Chunk, Epoch, Feed, Fetch, Part, Progress, Refusal, Replica};
use asas_core::{ReplicaId, Role, Slot, Snapshot, SnapshotStore};
use sample_path_fixtures::cluster::Totals;

use crate::rig::{Node, P, S, SPARE};

const EPOCH: Epoch = Epoch { stream: 1, term: 1 };

struct End {
    replica: Node<Totals>,
    store: SnapshotStore<[u8; 64]>,
}

impl End {
    /// Two inputs are delivered. The primary has had them, and its state takes 32 bytes.
    fn new(id: ReplicaId, role: Role) -> Self {
        let mut replica = Replica::new(id, Totals::new(4), vec![Slot::EMPTY; 4]);
        let inputs = if role == Role::Primary { vec![1, 2] } else { vec![] };
        let mut feed = Feed::new(id, role, EPOCH, 2, 0, inputs);
        feed.checkpoint = Checkpoint::new(0, 2, None);
        replica.receive(feed).unwrap();
        replica.poll_status().unwrap();
        Self { replica, store: SnapshotStore::new([0; 64]) }
    }

    fn take_a_third_input(&mut self) {
        self.replica.receive(Feed::new(P, Role::Primary, EPOCH, 3, 2, [3])).unwrap();
    }

    /// Up to 16 bytes from `offset` on.
    fn chunk(&mut self, transfer: u64, offset: u64) -> Option<Chunk<Vec<u8>>> {
        let part = Some(Part { standby: S, transfer, serial: 1, offset, length: 16 });
        let chunk = self.store.serve(&self.replica, Fetch { to: P, epoch: EPOCH, part });
        Some(chunk.unwrap()?.map(<[u8]>::to_vec))
    }

    /// The byte that it needs next, and whether that one was lost.
    fn receive(&mut self, chunk: Chunk<Vec<u8>>) -> (u64, bool) {
        let refusal = self.store.receive(&self.replica, chunk).err();
        let progress = self.store.poll_receipt(&mut self.replica).unwrap().progress;
        let Progress::Received { offset, gap, .. } = progress else { panic!("{progress:?}") };
        assert_eq!(refusal, gap.then_some(Refusal::Gap));
        (offset, gap)
    }
}

fn ends() -> (End, End) {
    (End::new(P, Role::Primary), End::new(S, Role::Standby))
}

#[test]
fn the_state_is_saved_once_for_each_transfer_and_an_ended_one_gets_nothing() {
    let (mut primary, _) = ends();
    primary.chunk(1, 0).unwrap();
    primary.take_a_third_input();
    let saved = [1, 2, 1].map(|transfer| primary.chunk(transfer, 16).map(|it| it.image.length));
    assert_eq!(saved, [Some(32), Some(48), None]);
    assert!(format!("{:?}", primary.store).contains("length: 48"));
}

#[test]
fn chunks_are_kept_in_order_and_a_whole_snapshot_is_restored_once() {
    let (mut primary, mut standby) = ends();
    let answers = [16, 0, 0, 16].map(|offset| standby.receive(primary.chunk(1, offset).unwrap()));
    assert_eq!(answers, [(0, true), (16, false), (16, false), (32, false)]);
    assert_eq!(standby.replica.operator().snapshot_bytes(), 32);
    assert_eq!(standby.replica.poll_status().map(|status| status.next), Some(2));

    assert_eq!(standby.receive(primary.chunk(1, 0).unwrap()), (32, false));
    assert_eq!(standby.replica.poll_status(), None);
}

#[test]
fn parts_of_two_snapshots_are_never_mixed_even_under_one_number() {
    let (mut primary, mut standby) = ends();
    standby.receive(primary.chunk(1, 0).unwrap());
    // A store that has restarted saves again.
    primary.store = SnapshotStore::new([0; 64]);
    primary.take_a_third_input();
    assert_eq!(standby.receive(primary.chunk(1, 16).unwrap()), (0, true));
}

#[test]
fn a_store_refuses_what_is_for_another_epoch_replica_or_role() {
    let (mut primary, mut standby) = ends();
    let chunk = primary.chunk(1, 0).unwrap();
    // The term, the address, and whether the message reaches the end that it is not for.
    for (term, to, is_crossed, refusal) in [
        (0, [P, S], false, Refusal::OldEpoch),
        (2, [P, S], false, Refusal::Ahead),
        (1, [SPARE, SPARE], false, Refusal::Stranger),
        (1, [S, P], true, Refusal::Stranger),
    ] {
        let (server, receiver) =
            if is_crossed { (&mut standby, &mut primary) } else { (&mut primary, &mut standby) };
        let epoch = Epoch { term, ..EPOCH };
        let fetch = Fetch { to: to[0], epoch, part: None };
        assert_eq!(server.store.serve(&server.replica, fetch), Err(refusal));
        let chunk = Chunk { to: to[1], epoch, ..chunk.clone() };
        assert_eq!(receiver.store.receive(&receiver.replica, chunk), Err(refusal));
        for end in [server, receiver] {
            assert_eq!(end.store.poll_receipt(&mut end.replica), None);
        }
    }
}
