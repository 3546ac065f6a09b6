//! The time to record an event, beside `hdrhistogram` and `pid` on the same stream.

mod common;

use std::hint::black_box;

use abr_core::{Adaptive, Controller, Event, Ipa, Kind, Rule};
use common::{EVENTS, prefetch_events, prefetch_settings, standby_events, standby_settings};
use criterion::measurement::WallTime;
use criterion::{BatchSize, BenchmarkGroup, Criterion, Throughput};
use hdrhistogram::Histogram;
use pid::Pid;

/// Feeds every input to a fresh subject, which stays in memory as a real one would.
fn time<Subject: Clone, Input: Copy, Output>(
    group: &mut BenchmarkGroup<'_, WallTime>,
    name: &str,
    fresh: &Subject,
    inputs: &[Input],
    step: impl Fn(&mut Subject, Input) -> Output,
) {
    group.bench_function(name, |bencher| {
        let pass = |subject: &mut Subject| {
            for input in inputs {
                black_box(step(black_box(subject), *input));
            }
        };
        bencher.iter_batched_ref(|| fresh.clone(), pass, BatchSize::PerIteration);
    });
}

fn time_prefetch<R: Rule>(
    group: &mut BenchmarkGroup<'_, WallTime>,
    name: &str,
    rule: R,
    events: &[Event],
) {
    let fresh = Controller::new(prefetch_settings(), rule);
    time(group, name, &fresh, events, |controller, event| controller.observe(event).unwrap());
    time(group, &format!("{name}+update"), &fresh, events, |controller, event| {
        let outcome = controller.observe(event).unwrap();
        if controller.update_due() {
            black_box(controller.update());
        }
        outcome
    });
}

/// What a histogram or a PID loop would be given: the outstanding demands, and for how long.
fn levels(events: &[Event]) -> Vec<(u64, u64)> {
    let mut level = u64::from(prefetch_settings().capacity());
    let spans = events.windows(2).map(|pair| {
        level += u64::from(pair[0].kind == Kind::Demand);
        level -= u64::from(pair[0].kind == Kind::Delivered);
        (level, pair[1].at.0 - pair[0].at.0)
    });
    spans.chain([(0, 0)]).collect()
}

fn one_controller(criterion: &mut Criterion, events: &[Event]) {
    let mut group = criterion.benchmark_group("observe");
    group.throughput(Throughput::Elements(EVENTS as u64));
    time_prefetch(&mut group, "ipa", Ipa::new(), events);
    time_prefetch(&mut group, "adaptive", Adaptive::new(), events);

    let tuples = standby_events(events);
    let standby = asas_core::Controller::new(standby_settings(), asas_core::Adaptive::new());
    time(&mut group, "standby", &standby, &tuples, |standby, event| {
        standby.observe(event).unwrap()
    });
    time(&mut group, "standby+update", &standby, &tuples, |standby, event| {
        standby.observe(event).unwrap();
        if standby.update_due() {
            black_box(standby.update());
        }
    });

    let levels = levels(events);
    let histogram = Histogram::<u64>::new_with_max(1 << 31, 2).unwrap();
    time(&mut group, "hdrhistogram", &histogram, &levels, |histogram, (level, ticks)| {
        histogram.record_n(level, ticks).unwrap();
    });
    let mut pid = Pid::new(prefetch_settings().capacity() as f32, 1024.0);
    pid.p(1.0, 1024.0).i(0.01, 1024.0).d(0.1, 1024.0);
    let readings: Vec<f32> = levels.iter().map(|&(level, _)| level as f32).collect();
    time(&mut group, "pid", &pid, &readings, Pid::next_control_output);
}

/// Each event goes to each of 10,000 controllers in turn, so that their state leaves the cache.
fn sweep(criterion: &mut Criterion, events: &[Event]) {
    const CONTROLLERS: usize = 10_000;
    fn each<Subject: Clone, Input: Copy>(
        group: &mut BenchmarkGroup<'_, WallTime>,
        name: &str,
        fresh: Subject,
        inputs: &[Input],
        step: impl Fn(&mut Subject, Input),
    ) {
        time(group, name, &vec![fresh; CONTROLLERS], inputs, |all, input| {
            all.iter_mut().for_each(|subject| step(subject, black_box(input)));
        });
    }

    let events = &events[..100];
    let mut group = criterion.benchmark_group("sweep");
    group.throughput(Throughput::Elements((CONTROLLERS * events.len()) as u64)).sample_size(20);
    let ipa = Controller::new(prefetch_settings(), Ipa::new());
    each(&mut group, "ipa", ipa, events, |controller, event| {
        _ = controller.observe(event).unwrap()
    });
    let adaptive = Controller::new(prefetch_settings(), Adaptive::new());
    each(&mut group, "adaptive", adaptive, events, |controller, event| {
        controller.observe(event).unwrap();
    });
    let standby = asas_core::Controller::new(standby_settings(), asas_core::Adaptive::new());
    each(&mut group, "standby", standby, &standby_events(events), |standby, event| {
        standby.observe(event).unwrap();
    });
    let histogram = Histogram::<u64>::new_with_max(1 << 31, 2).unwrap();
    each(&mut group, "hdrhistogram", histogram, &levels(events), |histogram, (level, ticks)| {
        histogram.record_n(level, ticks).unwrap();
    });
}

fn main() {
    let (mut criterion, events) = (Criterion::default().configure_from_args(), prefetch_events());
    one_controller(&mut criterion, &events);
    sweep(&mut criterion, &events);
    criterion.final_summary();
}
