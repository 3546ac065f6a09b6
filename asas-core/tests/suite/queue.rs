//! The output queue, and the faults that similar queues have shipped.

use std::ops::Range;
use std::rc::Rc;

use asas_core::*;
use proptest::{collection::vec, prelude::*};

const NOW: Tick = Tick(0);

/// Ticks are milliseconds.
fn settings() -> Settings {
    Settings::new(1000, 100, 1000).unwrap()
}

fn queue<R: Rule>(capacity: usize, rule: R) -> Queue<u64, Vec<Slot<u64>>, R> {
    Queue::new(settings(), rule, vec![Slot::EMPTY; capacity], 0)
}

/// Queues tuples of 50 bytes and 10 ms, each holding its own sequence number.
fn fill<R: Rule>(queue: &mut Queue<u64, Vec<Slot<u64>>, R>, count: usize) {
    for _ in 0..count {
        let next = queue.held().end;
        assert_eq!(queue.push(NOW, next, 50, Some(10)), Ok(next));
    }
}

/// The start and end of every shipment that is due.
fn drain<R: Rule>(queue: &mut Queue<u64, Vec<Slot<u64>>, R>) -> Vec<(u64, u64)> {
    let bounds = |Range { start, end }| (start, end);
    std::iter::from_fn(|| queue.ship(NOW)).map(|shipment| bounds(shipment.sequences)).collect()
}

#[test]
fn a_full_queue_hands_the_tuple_back_and_counts_it() {
    let mut queue = queue(8, Adaptive::new());
    fill(&mut queue, 8);
    let refused = queue.push(NOW, 99, 50, None).unwrap_err();
    assert_eq!((refused.item, refused.error), (99, QueueError::Full));
    assert_eq!((queue.is_full(), queue.refused(), queue.report().held), (true, 1, 8));
    queue.trim(NOW, 1).unwrap();
    assert_eq!(queue.push(NOW, 99, 50, None), Ok(8));
}

#[test]
fn a_batch_larger_than_the_queue_is_clamped_but_upstream_backup_never_ships() {
    let mut tuned = queue(8, Asas::new());
    tuned.set_settings(settings().with_limits(1000, 1).unwrap());
    fill(&mut tuned, 1);
    assert_eq!(drain(&mut tuned), [(0, 1)]);
    let batches = [10, 20, 30].map(|at| tuned.update(Tick(at)).batch());
    assert_eq!(batches, [Some(6), Some(8), Some(8)]);

    let (mut fixed, mut upstream) =
        (queue(8, FixedBatch::new(11).unwrap()), queue(8, UpstreamBackup::new()));
    fill(&mut fixed, 8);
    fill(&mut upstream, 8);
    assert_eq!((drain(&mut fixed), drain(&mut upstream)), (vec![(0, 8)], vec![]));
}

#[test]
fn every_due_batch_is_offered_within_one_tick() {
    let mut queue = queue(64, FixedBatch::new(5).unwrap());
    fill(&mut queue, 15);
    assert_eq!(drain(&mut queue), [(0, 5), (5, 10), (10, 15)]);
    fill(&mut queue, 4);
    assert_eq!(drain(&mut queue), []);
    fill(&mut queue, 8);
    assert_eq!(drain(&mut queue), [(15, 20), (20, 27)]);
}

#[test]
fn sequence_numbers_are_refused_rather_than_wrapped() {
    let mut queue =
        InlineQueue::<char, 8, _>::inline(settings(), ActiveStandby::new(), u64::MAX - 2);
    assert_eq!(queue.push(NOW, 'a', 1, None), Ok(u64::MAX - 2));
    assert_eq!(queue.push(NOW, 'b', 1, None), Ok(u64::MAX - 1));
    let refused = queue.push(NOW, 'c', 1, None).unwrap_err();
    assert_eq!((refused.item, refused.error), ('c', QueueError::SequenceExhausted));
    assert!(queue.tuples(0..u64::MAX).map(|(_, tuple)| *tuple).eq(['a', 'b']));
    assert_eq!((queue.trim(NOW, u64::MAX), queue.report().held), (Ok(()), 0));
}

#[test]
fn an_old_acknowledgement_is_harmless_and_one_from_ahead_is_an_error() {
    let mut queue = queue(16, UpstreamBackup::new());
    fill(&mut queue, 12);
    for end in [10, 7, 10] {
        assert_eq!((queue.trim(NOW, end), queue.held()), (Ok(()), 10..12));
    }
    assert_eq!((queue.trim(NOW, 13), queue.held()), (Err(QueueError::NeverQueued), 10..12));
    assert_eq!(queue.confirm(NOW, 10), Ok(()));
    assert_eq!(
        (queue.confirm(NOW, 11), queue.to_replay()),
        (Err(QueueError::NeverShipped), 10..12)
    );
}

#[test]
fn a_lost_shipment_is_offered_again_even_below_the_threshold() {
    for rule in [AnyRule::from(Adaptive::new()), FixedBatch::new(12).unwrap().into()] {
        let mut queue = queue(16, rule);
        fill(&mut queue, 12);
        let [(0, end)] = drain(&mut queue)[..] else { panic!("one shipment is due") };
        queue.set_settings(settings().with_limits(1000, 1000).unwrap());
        queue.confirm(NOW, 1).unwrap();
        queue.mark_lost(NOW);
        assert_eq!(drain(&mut queue), [(1, end)]);
    }
}

#[test]
fn a_confirmation_that_outlives_its_timeout_saves_the_repeat() {
    let mut queue = queue(16, FixedBatch::new(4).unwrap());
    fill(&mut queue, 4);
    assert_eq!(drain(&mut queue), [(0, 4)]);
    queue.mark_lost(NOW);
    queue.confirm(NOW, 4).unwrap();
    assert_eq!(drain(&mut queue), []);
    assert_eq!((queue.report().shipments, queue.report().recovery_ticks), (1, 0));
}

#[test]
fn a_stalled_standby_puts_recovery_at_risk_and_trimming_goes_on() {
    let mut queue = queue(32, Adaptive::new());
    fill(&mut queue, 20);
    assert_eq!(drain(&mut queue), [(0, 11)]);
    assert_eq!((queue.report().recovery_ticks, queue.report().at_risk), (200, true));
    queue.trim(NOW, 10).unwrap();
    assert_eq!((queue.report().recovery_ticks, queue.report().at_risk), (100, false));
}

#[test]
fn a_tuple_of_unknown_cost_is_shipped_until_a_cost_is_measured() {
    let mut queue = queue(32, Adaptive::new());
    queue.push(NOW, 0, 50, None).unwrap();
    assert_eq!(drain(&mut queue), [(0, 1)]);
    queue.measure_reprocess(NOW, 1, 10);
    queue.update(Tick(10));
    queue.push(NOW, 1, 50, None).unwrap();
    assert_eq!(drain(&mut queue), []);
}

#[test]
fn lent_storage_gives_up_a_tuple_when_it_is_trimmed() {
    let (tuple, mut slots) = (Rc::new(()), [Slot::EMPTY; 4]);
    let mut queue = Queue::new(settings(), Adaptive::new(), &mut slots[..3], 0);
    while queue.push(NOW, Rc::clone(&tuple), 1, None).is_ok() {}
    assert_eq!(Rc::strong_count(&tuple), 4);
    queue.trim(NOW, 2).unwrap();
    assert_eq!(Rc::strong_count(&tuple), 2);
}

#[test]
fn a_queue_can_live_in_a_static() {
    const SETTINGS: Settings = match Settings::new(1000, 100, 1000) {
        Ok(settings) => settings,
        Err(_) => panic!("the limits are valid"),
    };
    static QUEUE: InlineQueue<u8, 4> = InlineQueue::inline(SETTINGS, Adaptive::new(), 7);
    assert_eq!((QUEUE.held(), QUEUE.capacity()), (7..7, 4));
}

proptest! {
    #[test]
    fn queue_and_controller_agree_whatever_is_called(
        capacity in 0..12usize,
        adaptive: bool,
        calls in vec((0..12u8, 0..6u64), 0..300),
    ) {
        let rule = if adaptive { AnyRule::from(Adaptive::new()) } else { Asas::new().into() };
        let mut queue = queue(capacity, rule);
        let cost = |sequence: u64| sequence % 7 * 10;
        for (step, (call, offset)) in calls.into_iter().enumerate() {
            let (at, held, unshipped) = (Tick(3 * step as u64), queue.held(), queue.unshipped());
            let end = (held.start + offset).saturating_sub(1);
            match call {
                0..4 => {
                    let pushed = queue.push(at, held.end, 50, Some(cost(held.end)));
                    prop_assert_eq!(pushed.is_ok(), held.count() < capacity);
                }
                4..7 => if let Some(shipment) = queue.ship(at) {
                    prop_assert_eq!(&shipment.sequences, &(unshipped.start..queue.unshipped().start));
                    prop_assert_eq!(shipment.bytes, 50 * shipment.sequences.count() as u64);
                },
                7 => prop_assert_eq!(queue.trim(at, end).is_ok(), end <= held.end),
                8 => prop_assert!(queue.confirm(at, end).is_ok() || end > unshipped.start),
                9 => {
                    queue.mark_lost(at);
                    prop_assert_eq!(queue.unshipped(), queue.to_replay());
                }
                10 if offset == 0 => {
                    queue.mark_standby_replaced(at);
                    prop_assert_eq!(queue.unshipped(), held);
                }
                _ => _ = queue.update(at),
            }
            let report = queue.report();
            prop_assert!(queue.tuples(0..u64::MAX).map(|(at, tuple)| (at, *tuple)).eq(queue.held().zip(queue.held())));
            prop_assert_eq!(queue.get(end), queue.held().contains(&end).then_some(&end));
            prop_assert_eq!(report.held as usize, queue.held().count());
            prop_assert_eq!(report.unshipped as usize, queue.unshipped().count());
            prop_assert_eq!(report.unconfirmed as usize, queue.unconfirmed().count());
            prop_assert_eq!(report.recovery_ticks, queue.to_replay().map(cost).sum::<u64>());
        }
    }
}

#[test]
fn a_queue_says_when_an_update_is_due_and_how_often_it_refused() {
    let mut queue = queue(1, Adaptive::new());
    assert_eq!((queue.update_due(), queue.refused()), (true, 0));
    queue.update(Tick(0));
    fill(&mut queue, 1);
    let refused = queue.push(Tick(0), 0, 1, None).unwrap_err();
    assert!(refused.to_string().contains("full") && !queue.update_due());
}

/// The threshold after tuples 0 and 1 ship together, `trimmed` go, and `confirmed` are answered late.
fn threshold_after_late_answer(trimmed: u64, confirmed: u64) -> u64 {
    let settings = Settings::new(1000, 100, u64::MAX).unwrap().with_chunk(2).unwrap();
    let mut queue = Queue::new(settings, Adaptive::new(), [Slot::EMPTY; 8], 0);
    for _ in 0..6 {
        queue.push(Tick(0), (), 1, Some(30)).unwrap();
        while queue.ship(Tick(0)).is_some() {}
    }
    assert_eq!(queue.unconfirmed(), 0..4);
    queue.trim(Tick(1), trimmed).unwrap();
    queue.confirm(Tick(20), confirmed).unwrap();
    queue.update(Tick(20)).threshold_ticks().unwrap()
}

#[test]
fn a_delay_is_measured_only_by_an_answer_that_shows_the_shipment_arrived() {
    let unmeasured = 95;
    for (trimmed, confirmed) in [(0, 2), (0, 4), (1, 4), (2, 2)] {
        assert!(threshold_after_late_answer(trimmed, confirmed) < unmeasured, "{trimmed}");
    }
    for (trimmed, confirmed) in [(0, 1), (2, 4), (3, 4)] {
        assert_eq!(threshold_after_late_answer(trimmed, confirmed), unmeasured, "{trimmed}");
    }
}

#[test]
fn a_repeated_shipment_is_not_timed_since_the_answer_may_be_to_the_first() {
    let is_measured = [false, true].map(|is_repeated| {
        let mut queue = queue(8, Adaptive::new());
        queue.push(NOW, 0, 1, Some(100)).unwrap();
        queue.ship(NOW).unwrap();
        if is_repeated {
            queue.mark_lost(NOW);
            queue.ship(NOW).unwrap();
        }
        queue.push(Tick(1), 1, 1, Some(1)).unwrap();
        queue.confirm(Tick(20), 1).unwrap();
        queue.update(Tick(20)).threshold_ticks() != Some(95)
    });
    assert_eq!(is_measured, [true, false]);
}
