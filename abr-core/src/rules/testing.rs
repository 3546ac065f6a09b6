//! What the unit tests of the rules share.

use sample_path::Tick;

use crate::event::{Event, Kind};
use crate::observe::observer::Observer;

#[track_caller]
pub(super) fn assert_near(actual: f32, expected: f32) {
    assert!((actual - expected).abs() <= 1e-4 * expected.abs(), "{actual}, not {expected}");
}

/// Observes events of (time, kind, count). A fetch that reports its end began at time 0.
pub(super) fn play(observer: &mut Observer, events: &[(u64, Kind, u32)]) {
    for &(at, kind, count) in events {
        let latency_ticks = if kind.is_report() { at } else { 0 };
        observer.observe(Event { latency_ticks, ..Event::new(Tick(at), kind, count) }).unwrap();
    }
}
