//! What readers share of a source, and its stored memory.

use abr_core::{
    Adaptive, Controller, Event, EventError, Goal, MemoryError, Seat, Settings, Source,
    SourceMemory, Tick, Unmet,
};

/// Depth 24, concurrency 300, and a latency of 80,000,000 ticks.
const VERSION_1: [u8; 21] =
    [1, 24, 0, 0, 0, 44, 1, 0, 0, 0, 180, 196, 4, 0, 0, 0, 0, 103, 226, 21, 210];

fn memory(depth: u32, concurrency: u32, base_latency_ticks: u64) -> SourceMemory {
    let mut memory = SourceMemory::default();
    (memory.depth, memory.concurrency) = (depth, concurrency);
    memory.base_latency_ticks = base_latency_ticks;
    memory
}

fn reader(capacity: u32) -> Controller {
    let settings = Settings::new(Goal::Weight(0.99), capacity).unwrap();
    Controller::new(settings.with_unmet(Unmet::Blocks).unwrap(), Adaptive::new())
}

/// A source that takes 12 at once, and two of its readers.
fn shared_by_two() -> (Source, [(Seat, Controller); 2]) {
    let mut source = Source::new();
    source.recall(memory(20, 12, 100));
    let readers = [reader(64), reader(64)].map(|mut reader| (source.join(&mut reader), reader));
    (source, readers)
}

fn share(source: &mut Source, (seat, reader): &mut (Seat, Controller), now: u64) -> Option<u32> {
    source.observe(seat, Event::tick(Tick(now))).unwrap();
    source.update(seat, reader);
    reader.concurrency()
}

#[test]
fn the_recorded_bytes_of_version_1_open_and_are_written_again() {
    assert_eq!(SourceMemory::from_bytes(&VERSION_1), Ok(memory(24, 300, 80_000_000)));
    assert_eq!(memory(24, 300, 80_000_000).to_bytes(), VERSION_1);
}

#[test]
fn any_changed_bit_and_any_other_length_is_refused() {
    for bit in 0..8 * VERSION_1.len() {
        let mut bytes = VERSION_1;
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert_eq!(SourceMemory::from_bytes(&bytes), Err(MemoryError::Damaged), "bit {bit}");
    }
    let longer = [VERSION_1, [0xff; 21]].concat();
    for length in (0..=longer.len()).filter(|length| *length != SourceMemory::BYTES) {
        assert_eq!(SourceMemory::from_bytes(&longer[..length]), Err(MemoryError::Damaged));
    }
    for erased in [[0; 21], [0xff; 21]] {
        assert_eq!(SourceMemory::from_bytes(&erased), Err(MemoryError::Damaged));
    }
}

#[test]
fn a_later_version_is_told_from_damage() {
    let body = [2, 7, 7];
    let bytes = [&body[..], &sample_path::checksum(&body).to_le_bytes()].concat();
    assert_eq!(SourceMemory::from_bytes(&bytes), Err(MemoryError::UnknownVersion(2)));
}

#[test]
fn a_memory_is_recalled_within_the_settings() {
    let (mut roomy, mut small) = (reader(512), reader(8));
    roomy.recall(memory(24, 16, 100));
    small.recall(memory(24, 16, 100));
    assert_eq!(roomy.memory(), memory(24, 16, 100));
    assert_eq!((roomy.wanted(), small.wanted()), (16, 8));
}

#[test]
fn a_reader_gets_an_even_share_or_all_that_the_others_leave() {
    let (mut source, [mut first, mut second]) = shared_by_two();
    assert_eq!((first.1.resilience(), share(&mut source, &mut first, 0)), (20, Some(12)));
    source.observe(&mut first.0, Event::started(Tick(0), 2)).unwrap();
    assert_eq!(share(&mut source, &mut second, 0), Some(10));
    source.observe(&mut first.0, Event::started(Tick(0), 10)).unwrap();
    assert_eq!(share(&mut source, &mut second, 0), Some(6));
    source.observe(&mut first.0, Event::failed(Tick(1), 12)).unwrap();
    assert_eq!(share(&mut source, &mut second, 1), Some(12));
}

#[test]
fn a_reader_with_a_longest_age_does_not_start_at_anothers_depth() {
    let (mut source, [(_, first), _]) = shared_by_two();
    let mut leased = reader(64);
    leased.set_settings(leased.settings().with_longest_age(1000).unwrap());
    source.join(&mut leased);
    assert_eq!((first.resilience(), leased.resilience()), (20, 1));
}

#[test]
fn one_readers_wait_for_work_does_not_keep_the_limit_from_rising() {
    let (mut source, [mut busy, mut polling]) = shared_by_two();
    busy.1.observe(Event::demand(Tick(0), 1)).unwrap();
    source.observe(&mut polling.0, Event::started(Tick(0), 1)).unwrap();
    source.observe(&mut busy.0, Event::started(Tick(0), 11)).unwrap();
    source.observe(&mut polling.0, Event::waited_for_work(Tick(90), 1, 90)).unwrap();
    for _ in 0..11 {
        source.observe(&mut busy.0, Event::finished(Tick(100), 1, 100)).unwrap();
    }
    assert!(matches!(share(&mut source, &mut busy, 100), Some(13..=48)));
}

#[test]
fn a_reader_cannot_end_the_fetches_of_another() {
    let (mut source, [mut first, mut second]) = shared_by_two();
    source.observe(&mut first.0, Event::started(Tick(0), 2)).unwrap();
    let refused = source.observe(&mut second.0, Event::finished(Tick(9), 1, 9));
    assert_eq!((refused, first.0.running()), (Err(EventError::NotRunning), 2));
}

#[test]
fn a_short_pause_keeps_a_readers_share_and_a_long_one_gives_it_up() {
    for (pause, others_share, running) in [(25, 6, 11), (51, 12, 0)] {
        let (mut source, [mut first, mut second]) = shared_by_two();
        source.observe(&mut first.0, Event::started(Tick(0), 12)).unwrap();
        source.observe(&mut first.0, Event::finished(Tick(100), 1, 100)).unwrap();
        source.pause(&mut first.0);
        assert_eq!(share(&mut source, &mut second, 100 + pause), Some(others_share));
        source.observe(&mut first.0, Event::tick(Tick(100 + pause))).unwrap();
        assert_eq!(first.0.running(), running);

        // Once it is back, nothing more is withdrawn.
        assert_eq!(share(&mut source, &mut second, 200), Some(others_share));
    }
}

#[test]
fn a_memory_without_a_depth_leaves_the_resilience_and_too_much_is_cut_to_fit() {
    for (depth, kept) in [(0, 5), (24, 8)] {
        let mut small = reader(8);
        small.set_resilience(5);
        small.recall(memory(depth, 4, 100));
        assert_eq!(small.memory(), memory(kept, 4, 100));
    }
}

#[test]
fn demands_that_wait_take_only_the_depth_from_a_memory() {
    let mut waiting = reader(64);
    waiting.set_settings(waiting.settings().with_unmet(Unmet::Waits).unwrap());
    waiting.recall(memory(24, 16, 100));
    assert_eq!((waiting.memory(), waiting.concurrency()), (memory(24, 0, 0), None));
}

#[test]
fn a_crowd_on_an_unknown_source_starts_as_its_first_reader_would_alone() {
    let (mut source, mut first, mut second) = (Source::new(), reader(64), reader(64));
    assert_eq!(source.concurrency(), None);
    first.set_resilience(5);
    source.join(&mut first);
    source.join(&mut second);
    assert_eq!((source.concurrency(), second.concurrency()), (Some(5 + 1), Some(6)));
}

#[test]
fn a_source_remembers_the_depth_of_the_latest_reader_and_lends_what_it_knows() {
    let (mut source, [mut first, _]) = shared_by_two();
    first.1.set_resilience(33);
    share(&mut source, &mut first, 0);
    assert_eq!((source.memory(), first.1.memory()), (memory(33, 12, 100), memory(33, 12, 100)));
}

#[test]
fn a_pause_lapses_at_the_end_of_the_quarter_latency_after_the_one_in_which_it_began() {
    // A quarter is over at the first event that is more than 25 ticks into it.
    for (others_events, running) in
        [(&[150][..], 11), (&[151], 0), (&[125, 150], 11), (&[126, 151], 11), (&[126, 152], 0)]
    {
        let (mut source, [mut first, mut second]) = shared_by_two();
        source.observe(&mut first.0, Event::started(Tick(0), 12)).unwrap();
        source.observe(&mut first.0, Event::finished(Tick(100), 1, 100)).unwrap();
        source.pause(&mut first.0);
        for &now in others_events {
            source.observe(&mut second.0, Event::tick(Tick(now))).unwrap();
        }
        source.observe(&mut first.0, Event::tick(Tick(*others_events.last().unwrap()))).unwrap();
        assert_eq!(first.0.running(), running, "{others_events:?}");
    }
}

#[test]
fn a_pause_withdraws_nothing_of_another_if_it_is_repeated_or_nothing_runs() {
    for running in [0, 2] {
        let (mut source, [mut first, mut second]) = shared_by_two();
        let mut third = reader(64);
        let mut third = (source.join(&mut third), third);
        source.observe(&mut second.0, Event::started(Tick(0), 10)).unwrap();
        source.observe(&mut first.0, Event::started(Tick(0), running)).unwrap();
        source.pause(&mut first.0);
        source.pause(&mut first.0);
        assert_eq!(share(&mut source, &mut third, 10), Some(12 / 2));
    }
}
