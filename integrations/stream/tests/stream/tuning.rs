//! What the default rule makes of the events that the stream reports.

use futures_util::stream::{self, Stream, StreamExt};
use pathtune_stream::abr_core::Adaptive;
use pathtune_stream::{Goal, Prefetch, Report, Settings};

use crate::forms::{FORMS, after, paused_clock};

fn settings() -> Settings {
    Settings::new(Goal::Weight(0.99), 512).unwrap()
}

/// Works for `millis` on each of `count` items, and returns the last resilience.
async fn consume(
    items: &mut (impl Stream<Item = ((), Report)> + Unpin),
    count: usize,
    millis: u64,
) -> u32 {
    let reports = items.take(count).then(|((), report)| after(millis, report));
    reports.fold(0, async |_, report| report.resilience).await
}

/// Gives each latency to 5,000 items, and checks the resilience near the end of each.
async fn follows(phases: &'static [u64]) {
    for form in FORMS {
        let latencies = phases.iter().flat_map(|&millis| [millis; 5_000]).chain([10; 512]);
        let input = stream::iter(latencies).map(|millis| after(millis, ()));
        let mut items = form.of(input, settings(), Adaptive::new());
        for &latency in phases {
            let resilience = consume(&mut items, 4_800, 2).await;
            consume(&mut items, 200, 2).await;
            let best = latency as u32 / 2;
            // At `best` nobody waits, so a goal of 1% lies between it and one less.
            let near = best - 1..=best * 3 / 2 + 2;
            assert!(near.contains(&resilience), "{form:?}: {resilience}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn the_resilience_follows_the_latency_up() {
    follows(&[10, 100]).await;
}

#[tokio::test(start_paused = true)]
async fn the_resilience_follows_the_latency_down_again() {
    follows(&[10, 100, 10]).await;
}

#[tokio::test(start_paused = true)]
async fn a_slow_input_is_no_reason_to_grow() {
    for (form, burst) in FORMS.into_iter().flat_map(|form| [(form, 1), (form, 100)]) {
        let bursts = stream::repeat(()).then(|()| after(1_000, ()));
        let input = bursts.flat_map(move |()| stream::repeat_with(|| after(10, ())).take(burst));
        let resilience = consume(&mut form.of(input, settings(), Adaptive::new()), 10_000, 2).await;
        let expected = if burst == 1 { 0..=2 } else { 4..=10 };
        assert!(expected.contains(&resilience), "{form:?}, bursts of {burst}: {resilience}");
    }
}

#[tokio::test(start_paused = true)]
async fn the_live_decision_can_be_read() {
    let input = stream::repeat_with(|| after(10, ()));
    let mut items = Prefetch::new(input, settings(), Adaptive::new(), paused_clock());
    assert_eq!(items.decision(), None);
    items.by_ref().take(2_000).for_each(|()| after(2, ())).await;
    let decision = items.decision().unwrap();
    assert_eq!(decision.resilience, items.report().resilience);
    assert!(decision.estimate.is_some());
    assert_eq!(items.split().0.decision(), Some(decision));
}
