//! Runs a billion events through each controller in `f32`, and fails on drift, a stall or overflow.
//!
//! The workloads are steady, so every tenth of a run must give the same figure. Time starts at 2⁶³.

use std::ops::Range;

use abr_core::{Goal, Kind, Tick};
use asas_core::InlineQueue;
use sample_path_fixtures::Distribution::Exponential;
use sample_path_fixtures::Random;
use sample_path_fixtures::prefetch::Theory;

const START: Tick = Tick(1 << 63);
const STRETCHES: usize = 10;
const EVENTS_PER_STRETCH: u64 = 100_000_000;

/// Prints each stretch's figure, and checks it and the spread between stretches.
fn judge(name: &str, expected: Range<f64>, stretch: impl FnMut() -> f64) {
    let figures: Vec<f64> = std::iter::repeat_with(stretch).take(STRETCHES).collect();
    println!("{name:38} {figures:.3?}");
    assert!(figures.iter().all(|figure| expected.contains(figure)), "outside {expected:?}");
    assert!(figures.iter().all(|figure| (figure / figures[0] - 1.0).abs() < 0.02), "drift");
}

/// M/M/1 at a load of 0.8, with v = 0.9.
fn prefetch(name: &str, rule: impl abr_core::Rule) {
    let settings = abr_core::Settings::new(Goal::Weight(0.9), 1024).unwrap();
    let mut controller = abr_core::Controller::new(settings, rule);
    let (mut random, mut now, theory) = (Random::new(1), START, Theory::mm1(0.8));
    let best = theory.cost(theory.best_resilience(0.9), 0.9);
    judge(&format!("{name}: cost over the best fixed Z"), 0.98..1.1, || {
        let (began, mut area, mut events, mut last_update) = (now, 0.0, 0, 0);
        while events < EVENTS_PER_STRETCH {
            let (report, gap_ticks) = (controller.report(), random.draw(Exponential(1000.0)));
            area += (0.9 * f64::from(report.waiting) + 0.1 * f64::from(report.stock))
                * gap_ticks as f64;
            now = now.saturating_add(gap_ticks);
            // The server finishes 5 fetches for every 4 demands, while it has any.
            let kind = if random.chance(4.0 / 9.0) { Kind::Demand } else { Kind::Delivered };
            if kind == Kind::Demand || report.in_flight > 0 {
                controller.observe(abr_core::Event::new(now, kind, 1)).unwrap();
                events += 1;
            }
            if let Some(estimate) = controller.update().estimate {
                assert!(!estimate.overflowed && estimate.cost.is_finite());
                last_update = events;
            }
            if controller.wanted() > 0 {
                controller.observe(abr_core::Event::started(now, controller.wanted())).unwrap();
                events += 1;
            }
            assert!(events - last_update < 100_000, "updates have stalled");
        }
        area / (now.0 - began.0) as f64 / best
    });
}

/// The second half of the slides' evaluation 2, with only measured mean costs to go by.
fn standby(name: &str, expected: Range<f64>, rule: impl asas_core::Rule) {
    let settings = asas_core::Settings::new(1_000_000, 100_000, 20_000).unwrap().with_resend(100);
    let mut queue = InlineQueue::<(), 512, _>::inline(settings, rule, 1 << 63);
    let (mut random, mut now) = (Random::new(1), START);
    judge(&format!("{name}: backup kB/s"), expected, || {
        let (began, bytes_before) = (now, queue.report().shipped_bytes);
        // Each tuple makes at least three events: it is queued, measured, and time passes.
        for _ in 0..EVENTS_PER_STRETCH.div_ceil(3) {
            let previous = now;
            now = now.saturating_add(random.draw(Exponential(1000.0)));
            if now.0 / 100_000 > previous.0 / 100_000 {
                queue.trim(now, queue.held().end).unwrap();
            }
            queue.push(now, (), 50, None).unwrap();
            queue.measure_reprocess(now, 1, 1000);
            queue.update(now);
            while let Some(shipment) = queue.ship(now) {
                queue.confirm(now, shipment.sequences.end).unwrap();
            }
        }
        let report = queue.report();
        assert!(!report.overflowed && report.steps_back == 0);
        (report.shipped_bytes - bytes_before) as f64 * 1000.0 / (now.0 - began.0) as f64
    });
}

fn main() {
    prefetch("adaptive", abr_core::Adaptive::new());
    prefetch("ipa", abr_core::Ipa::new());
    standby("adaptive standby", 6.0..8.0, asas_core::Adaptive::new());
    standby("asas", 30.0..40.0, asas_core::Asas::new());
}
