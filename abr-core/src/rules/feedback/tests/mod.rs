//! Each mechanism of the feedback rule alone, on rounds whose figures can be worked out by hand.

mod ceiling;
mod depth;
mod reason;
mod sample;
mod shared;
mod steering;
mod trial;

use super::sample::Sample;
use super::trial::Trial;
use crate::event::Kind;
use crate::observe::either::Either;
use crate::observe::observer::Observer;
use crate::observe::round::Round;
use crate::observe::window::Frame;
use crate::rules::testing::{assert_near, play};
use crate::settings::{Goal, Settings, Unmet};

/// The units in a fetch. With 1, units and fetches could be confused unseen.
pub(super) const SIZE: f32 = 10.0;

/// So many `fetches` that each took `latency` ticks, with `running` units at once throughout.
pub(super) fn trial(running: f32, latency: f32, fetches: f32) -> Trial<f32> {
    let (ended, area) = (fetches * SIZE, fetches * SIZE * latency);
    Trial {
        allowed: running,
        ticks: area / running,
        area,
        fetches,
        ended,
        running_at_ends: fetches * running,
        reported: area,
        ..Trial::EMPTY
    }
}

/// A whole round that missed the goal, and in which neither the depth nor the settings bound.
pub(super) fn sample(trial: Trial<f32>) -> Sample<f32> {
    Sample {
        trial,
        whole: true,
        reported: true,
        has_earlier: false,
        still_running: 0.0,
        size: SIZE,
        depth_allows: 10_000.0,
        most_running: 10_000.0,
        demand_events: 0,
        demanded: 0.0,
        missed: 0.0,
        stalled_ticks: 0.0,
        unserved_share: 0.5,
        allowed_share: 0.125,
        short: true,
    }
}

fn settings(goal: Goal, start: u32) -> Settings {
    Settings::new(goal, 10_000)
        .unwrap()
        .with_unmet(Unmet::Blocks)
        .unwrap()
        .with_start(start)
        .unwrap()
}

/// What the rule would be shown of the window under way.
fn window(observer: &Observer) -> (Frame, Round) {
    let Either::Round(round) = observer.open.record else { panic!("demands must not wait") };
    (observer.open.frame, round)
}

fn window_of(settings: Settings, events: &[(u64, Kind, u32)]) -> (Frame, Round) {
    let mut observer = Observer::new(settings);
    play(&mut observer, events);
    window(&observer)
}
