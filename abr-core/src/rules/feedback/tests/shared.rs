//! One limit over the fetches of many readers.

use super::super::shared::{Readers, Shared};
use super::{settings, window_of};
use crate::decision::Report;
use crate::event::Kind::{self, Finished, Started};
use crate::memory::SourceMemory;
use crate::observe::observer::Observer;
use crate::settings::Goal;

const GOAL: Goal = Goal::Weight(0.5);

/// From (readers at work, depth, waiting units) at each of their updates.
fn readers(updates: &[(u32, u32, u32)]) -> Readers {
    let (mut readers, observer): (_, Observer) = (Readers::NONE, Observer::new(settings(GOAL, 1)));
    for &(count, resilience, waiting) in updates {
        readers.note(count, &Report { resilience, waiting, ..observer.report() });
    }
    readers
}

/// The limit after a round of these events.
fn limit(rule: &mut Shared, readers: Readers, events: &[(u64, Kind, u32)]) -> u32 {
    let (frame, round) = window_of(settings(GOAL, 1), events);
    rule.choose(&frame, &round, readers).round.unwrap().concurrency.unwrap().get()
}

const ONE_FETCH: [(u64, Kind, u32); 2] = [(0, Started, 10), (100, Finished, 10)];

#[test]
fn the_first_limit_is_four_times_what_the_most_readers_could_run_at_the_greatest_depth() {
    for (updates, could_run) in [(&[(3, 2, 0), (1, 5, 0), (2, 1, 0)][..], 3 * (5 + 10)), (&[], 10)]
    {
        assert_eq!(limit(&mut Shared::EMPTY.clone(), readers(updates), &ONE_FETCH), 4 * could_run);
    }
}

#[test]
fn the_limit_is_in_the_way_if_any_reader_waited_and_otherwise_opens_to_their_depths() {
    for (waiting, expected) in [([0, 0], 500 + 10), ([1, 0], 40), ([0, 1], 40), ([1, 1], 40)] {
        let mut rule = Shared::EMPTY;
        assert_eq!(limit(&mut rule, Readers::NONE, &ONE_FETCH), 40);
        let readers = readers(&waiting.map(|waiting| (1, 500, waiting)));
        assert_eq!(limit(&mut rule, readers, &ONE_FETCH), expected);
    }
}

#[test]
fn the_usual_size_of_a_fetch_fades_over_256_of_them() {
    let mut rule = Shared::EMPTY;
    assert_eq!(rule.size(), 1);
    for (size, usual) in [(36, 36), (6, (128 * 36 + 256 * 6) / (128 + 256))] {
        let mut events = [(100, Finished, size); 257];
        events[0] = (0, Started, 256 * size);
        limit(&mut rule, Readers::NONE, &events);
        assert_eq!(rule.size(), usual);
    }
}

#[test]
fn a_fetch_that_was_withdrawn_for_a_while_counts_with_its_whole_latency() {
    let mut rule = Shared::EMPTY;
    limit(&mut rule, Readers::NONE, &ONE_FETCH);
    limit(&mut rule, Readers::NONE, &[(260, Started, 10), (300, Finished, 10)]);
    assert_eq!(rule.memory(), SourceMemory { depth: 0, concurrency: 40, base_latency_ticks: 300 });
}
