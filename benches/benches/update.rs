//! The time of one update that is due, for each rule, once it has seen a long stream.

mod common;

use abr_core::{Adaptive, Controller, Event, Ipa};
use common::{EVENTS, prefetch_events, prefetch_settings, standby_events, standby_settings};
use criterion::{BatchSize, Criterion};

/// Plays the stream with its updates, and times the first that falls due in its second half.
fn time<Subject: Clone, Input: Copy, Output>(
    criterion: &mut Criterion,
    name: &str,
    mut subject: Subject,
    inputs: &[Input],
    observe_until_due: impl Fn(&mut Subject, Input) -> bool,
    update: impl Fn(&mut Subject) -> Output,
) {
    for (index, input) in inputs.iter().enumerate() {
        if observe_until_due(&mut subject, *input) {
            if index >= EVENTS / 2 {
                criterion.bench_function(&format!("update/{name}"), |bencher| {
                    bencher.iter_batched_ref(
                        || subject.clone(),
                        &update,
                        BatchSize::NumIterations(64),
                    );
                });
                return;
            }
            update(&mut subject);
        }
    }
    panic!("no update fell due for {name}");
}

fn prefetch(criterion: &mut Criterion, name: &str, rule: impl abr_core::Rule, events: &[Event]) {
    let observe = |controller: &mut Controller<_>, event| {
        controller.observe(event).unwrap();
        controller.update_due()
    };
    time(
        criterion,
        name,
        Controller::new(prefetch_settings(), rule),
        events,
        observe,
        Controller::update,
    );
}

fn standby(criterion: &mut Criterion, name: &str, rule: impl asas_core::Rule, events: &[Event]) {
    let controller = asas_core::Controller::new(standby_settings(), rule);
    let observe = |controller: &mut asas_core::Controller<_>, event| {
        controller.observe(event).unwrap();
        controller.update_due()
    };
    time(
        criterion,
        name,
        controller,
        &standby_events(events),
        observe,
        asas_core::Controller::update,
    );
}

fn main() {
    let (mut criterion, events) = (Criterion::default().configure_from_args(), prefetch_events());
    prefetch(&mut criterion, "ipa", Ipa::new(), &events);
    prefetch(&mut criterion, "adaptive", Adaptive::new(), &events);
    standby(&mut criterion, "asas", asas_core::Asas::new(), &events);
    standby(&mut criterion, "standby", asas_core::Adaptive::new(), &events);
    criterion.final_summary();
}
