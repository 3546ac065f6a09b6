//! Each condition of the choice, just met and just missed.

use sample_path::Tick;

use super::Choice;
use super::Step::{ShipInputs, TakeSnapshot, Wait};
use crate::load::Load;
use crate::protocol::{Checkpoint, Epoch, ReplicaId, Status, Upstream};
use crate::queue::InlineQueue;
use crate::ring::Slot;
use crate::rules::Adaptive;
use crate::settings::Settings;

/// Inputs of 10 bytes, room for 100 and a lag of 20, so that a snapshot stands in for 800 bytes.
/// The state is long, and no room is left.
fn pressed() -> Choice {
    let recent = [Load::new(10, 100), Load::NONE];
    Choice { recent, room: 100, lag: 20, is_long: true, ..Choice::new() }
}

#[test]
fn a_snapshot_must_be_smaller_than_the_inputs_of_the_room_less_the_lag() {
    let steps = [799, 800].map(|bytes| pressed().step(100, 100, bytes));
    assert_eq!(steps, [TakeSnapshot, ShipInputs(5)]);
}

#[test]
fn a_snapshot_waits_until_the_primary_has_the_inputs_that_make_it_worth_its_bytes() {
    // All that are unshipped or a whole period's, and more than its own 400 bytes.
    for (unshipped, least_covered) in [(60, 60), (90, 80), (41, 41)] {
        let steps = [0, 1].map(|fewer| pressed().step(unshipped, least_covered - fewer, 400));
        assert_eq!(steps, [TakeSnapshot, Wait], "{unshipped}");
    }
    assert_eq!(pressed().step(40, 40, 400), Wait);
}

#[test]
fn a_snapshot_starts_a_lag_before_the_queue_is_full() {
    let step = |left_in_queue| {
        Choice { left_in_queue, left_in_limit: u64::MAX, ..pressed() }.step(80, 80, 400)
    };
    assert_eq!([20, 21].map(step), [TakeSnapshot, Wait]);
}

#[test]
fn a_smaller_snapshot_starts_further_ahead_of_the_recovery_limit_up_to_two_lags() {
    // It may waste 25 bytes, and each input of headstart wastes an 80th of a snapshot.
    for (bytes, headstart) in [(400, 5), (200, 10), (50, 20)] {
        let step = |left_in_limit| {
            Choice { left_in_limit, left_in_queue: u64::MAX, ..pressed() }.step(80, 80, bytes)
        };
        assert_eq!([20 + headstart, 21 + headstart].map(step), [TakeSnapshot, Wait], "{bytes}");
    }
}

#[test]
fn short_state_gets_a_snapshot_only_once_its_inputs_have_cost_as_much() {
    let step = |reach, bytes| Choice { is_long: false, reach, ..pressed() }.step(80, 80, bytes);
    assert_eq!([step(140, 400), step(139, 400)], [TakeSnapshot, Wait]);
    // Nor are its inputs shipped early, since they may yet be trimmed.
    assert_eq!(step(140, u64::MAX), Wait);
}

#[test]
fn inputs_go_from_half_the_room_on_and_no_more_at_once_than_the_room_has_free() {
    let steps = [0, 49, 50, 70, 99].map(|unshipped| pressed().step(unshipped, 0, u64::MAX));
    assert_eq!(steps, [Wait, Wait, ShipInputs(50), ShipInputs(30), ShipInputs(100 / 20)]);
}

#[test]
fn the_lag_rises_at_once_falls_by_an_eighth_and_fades_while_inputs_are_shipped() {
    let mut choice = pressed();
    let lags = [144, 16].map(|inputs| {
        choice.measure_lag(inputs);
        choice.lag
    });
    choice.step(50, 50, u64::MAX);
    assert_eq!((lags, choice.lag), ([144, 144 - 128 / 8], 128 - 128 / 64));
}

type Source<const N: usize> = Upstream<(), [Slot<()>; N]>;

/// Each input takes a tick of the recovery limit.
fn source<const N: usize>(limit_ticks: u64) -> Source<N> {
    let settings = Settings::new(1000, limit_ticks, 0).unwrap().with_margin(0.0).unwrap();
    let mut queue = InlineQueue::inline(settings, Adaptive::new(), 0);
    queue.update(Tick(0));
    Upstream::new(queue, Epoch::first_of(1), ReplicaId(0))
}

/// An upstream whose primary has processed so many inputs, and still needs them all.
fn holding(inputs: u64, limit_ticks: u64) -> Source<64> {
    let mut upstream = source(limit_ticks);
    (0..inputs).for_each(|_| _ = upstream.push(Tick(0), (), 10, Some(1)));
    let serial = upstream.poll_feed(Tick(0)).unwrap().serial;
    let checkpoint = Checkpoint::new(0, inputs, None);
    let status = Status::new(ReplicaId(0), upstream.epoch(), serial, inputs, false, checkpoint);
    upstream.receive(Tick(0), status).unwrap();
    upstream
}

fn observed(upstream: &Source<64>) -> Choice {
    let mut choice = Choice::new();
    choice.observe(upstream);
    choice
}

#[test]
fn the_room_is_what_both_the_recovery_limit_and_fifteen_sixteenths_of_the_queue_allow() {
    for (limit_ticks, room) in [(25, 25), (1000, 60)] {
        let choice = observed(&holding(10, limit_ticks));
        assert_eq!(choice.room_bytes(), 10 * room);
        assert_eq!((choice.left_in_limit, choice.left_in_queue), (limit_ticks - 10, 60 - 10));
    }
}

#[test]
fn state_is_long_from_half_the_queue_or_four_rooms_on() {
    for (limit_ticks, least) in [(1000, 64 / 2), (5, 4 * 5)] {
        let is_long = |inputs| observed(&holding(inputs, limit_ticks)).is_long;
        assert_eq!([least - 1, least].map(is_long), [false, true], "{limit_ticks}");
    }
}

#[test]
fn state_stays_long_once_inputs_that_it_needs_are_trimmed() {
    let mut upstream = holding(64, 1000);
    upstream.trim_processed(Tick(0), true);
    assert_eq!((upstream.queue().held(), observed(&upstream).is_long), (64..64, true));
}

#[test]
fn the_size_of_an_input_is_the_mean_of_fewer_than_256_of_the_latest() {
    let (mut upstream, mut choice) = (source::<256>(1000), Choice::new());
    let means = [(128, 10), (64, 40), (64, 40)].map(|(inputs, bytes)| {
        (0..inputs).for_each(|_| _ = upstream.push(Tick(0), (), bytes, Some(1)));
        choice.observe(&upstream);
        choice.bytes_of(1)
    });
    assert_eq!(means, [10, 20, 40]);
}
