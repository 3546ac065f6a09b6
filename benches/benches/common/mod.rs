//! One event stream, in the form that each subject takes.

use abr_core::{Adaptive, Controller, Event, Goal, Kind, Settings, Tick};
use asas_core::Load;
use sample_path_fixtures::Distribution::Exponential;
use sample_path_fixtures::Random;

/// Far more than a branch predictor can learn by heart.
pub(crate) const EVENTS: usize = 1 << 16;

/// Ticks are microseconds, and a third of the events are demands: 1,000 a second.
const MEAN_GAP_TICKS: f64 = 333.0;
const CAPACITY: u32 = 1024;

pub(crate) fn prefetch_settings() -> Settings {
    Settings::new(Goal::Weight(0.9), CAPACITY).unwrap()
}

/// The limits of the slides' second evaluation.
pub(crate) fn standby_settings() -> asas_core::Settings {
    asas_core::Settings::new(1_000_000, 100_000, 20_000).unwrap()
}

/// Demands, starts and deliveries in random order, from a closed loop at a load of 0.8.
pub(crate) fn prefetch_events() -> Vec<Event> {
    let mut controller = Controller::new(prefetch_settings(), Adaptive::new());
    let (mut random, mut now, mut events) = (Random::new(1), Tick(0), Vec::new());
    while events.len() < EVENTS {
        let kind = match random.up_to(13) {
            0..4 => Kind::Demand,
            4..9 if controller.wanted() > 0 => Kind::Started,
            9.. if controller.report().in_flight > 0 => Kind::Delivered,
            _ => continue,
        };
        now = now.saturating_add(random.draw(Exponential(MEAN_GAP_TICKS)));
        let event = Event::new(now, kind, 1);
        controller.observe(event).unwrap();
        controller.update();
        events.push(event);
    }
    events
}

/// The same times and order of kinds: a demand is a tuple, a start ships and a delivery trims.
pub(crate) fn standby_events(prefetch: &[Event]) -> Vec<asas_core::Event> {
    let tuples = |count| Load::new(count, 50 * u64::from(count)).with_cost(1000 * u64::from(count));
    // Starts run ahead of demands by the resilience, so the queue begins with that many.
    let backlog = asas_core::Event::queued(Tick(0), tuples(CAPACITY));
    let rest = prefetch.iter().skip(1).map(|event| match event.kind {
        Kind::Demand => asas_core::Event::queued(event.at, tuples(1)),
        Kind::Started => asas_core::Event::shipped(event.at, tuples(1)),
        _ => asas_core::Event::trimmed(event.at, tuples(1)),
    });
    std::iter::once(backlog).chain(rest).collect()
}
