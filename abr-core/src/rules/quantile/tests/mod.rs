//! Each mechanism of the quantile rule alone, on windows whose levels are given.

mod change;
mod learning;
mod planning;
mod regime;
mod sample;
mod source;
mod target;
mod what_if;

use sample_path::{Bins, Histogram, Tick};

use super::Quantile;
use super::regime::Regime;
use super::sample::{Histograms, Sample};
use crate::event::Event;
use crate::observe::either::Either;
use crate::observe::observer::Observer;
use crate::rules::testing::assert_near;
use crate::settings::{Goal, Settings};

const GOAL: Goal = Goal::Weight(0.75);

/// The units in a demand. With 1, units and demands could be confused unseen.
const SIZE: f32 = 3.0;

/// The ticks from one demand to the next.
const GAP: f32 = 10.0;

fn settings(goal: Goal) -> Settings {
    Settings::new(goal, 10_000).unwrap()
}

/// A buffer at this resilience, with so much stock, or waiting if that is negative.
fn buffer(settings: Settings, resilience: u32, stock: i32) -> Observer {
    let (mut observer, units) = (Observer::new(settings), stock.unsigned_abs());
    observer.set_resilience(resilience);
    let event = if stock < 0 { Event::demand } else { Event::returned };
    observer.observe(event(Tick(0), units)).unwrap();
    observer.observe(Event::tick(Tick(1))).unwrap();
    observer
}

fn empty() -> Observer {
    buffer(settings(GOAL), 0, 0)
}

/// What the rule would be shown of the window under way.
fn sample_at(observer: &Observer) -> Sample<'_, f32> {
    let Either::Levels(levels) = &observer.open.record else { panic!("demands must wait") };
    Sample::new(&observer.open.frame, levels)
}

/// Equal parts of `total` at each of the levels. Up to 30, a bin holds one level.
fn spread(levels: impl IntoIterator<Item = u32> + Clone, total: f32) -> Histogram<f32> {
    let high = levels.clone().into_iter().fold(30, u32::max);
    let (mut histogram, count) =
        (Histogram::new(Bins::even(0, high)), levels.clone().into_iter().count());
    levels.into_iter().for_each(|level| histogram.add(level, 1.0));
    histogram.scale(total / count as f32);
    histogram
}

/// A window of `buffer` that went through the levels in order. One without demands lasts a gap.
fn window(
    buffer: &Observer,
    levels: impl IntoIterator<Item = u32> + Clone,
    demands: u32,
) -> Sample<'_, f32> {
    let (mut sample, events) = (sample_at(buffer), demands as f32);
    let time = spread(levels.clone(), GAP * events.max(1.0));
    sample.seen = Histograms { time, demands: spread(levels.clone(), events) };
    sample.peak = levels.clone().into_iter().max().unwrap();
    sample.last = levels.into_iter().last().unwrap();
    (sample.demand_events, sample.events, sample.units) = (demands, events, SIZE * events);
    (sample.mean, sample.idle_share) = (time.mean_above(0), 0.0);
    sample
}

/// A regime of one such window, on a source that was idle for this share of it.
fn regime(levels: impl IntoIterator<Item = u32> + Clone, age: u32, idle_share: f32) -> Regime<f32> {
    let (buffer, mut regime) = (empty(), Regime::EMPTY);
    let sample = window(&buffer, levels, age);
    regime.add(&sample, &sample.seen.time, idle_share, 1.0);
    regime
}

/// A rule that has seen only that, of a parallel source.
fn knowing(levels: impl IntoIterator<Item = u32> + Clone, age: u32) -> Quantile<f32> {
    Quantile { regime: regime(levels, age, 0.0), events: age, ..Quantile::EMPTY }
}
