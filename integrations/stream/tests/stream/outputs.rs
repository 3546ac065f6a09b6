//! Order, errors, limits and endings.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use futures_util::stream::{self, FusedStream, Stream, StreamExt};
use futures_util::{FutureExt, future};
use pathtune_stream::abr_core::{Adaptive, Fixed};
use pathtune_stream::{Goal, Prefetch, PrefetchExt, Settings, SettingsError};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use tokio::runtime::Builder;
use tokio::time::Instant;

use crate::forms::{FORMS, Form, after, paused_clock};

fn fixed(resilience: u32) -> Settings {
    Settings::new(Goal::Weight(0.99), 32).unwrap().with_start(resilience).unwrap()
}

#[tokio::test(start_paused = true)]
async fn every_output_comes_once_in_order_and_within_the_capacity() {
    for (seed, form) in (0..40).zip(FORMS.into_iter().cycle()) {
        let mut random = Pcg64::seed_from_u64(seed);
        let (count, capacity) = (random.random_range(0..300), random.random_range(1..20));
        let delays: Vec<[u64; 2]> =
            (0..count).map(|_| [random.random_range(0..2), random.random_range(0..30)]).collect();
        let held = Arc::new(());
        let token = held.clone();
        let input = stream::iter(delays).enumerate().then(|(i, [gap, took])| after(gap, (i, took)));
        let input = input.map(move |(index, took)| after(took, (index, token.clone())));
        let settings = Settings::new(Goal::Weight(0.99), capacity).unwrap().with_window(5).unwrap();

        let mut items = form.of(input, settings.with_minimum(0).unwrap(), Adaptive::new());
        for expected in 0..count {
            assert_eq!(items.next().await.unwrap().0.0, expected, "seed {seed}");
            after(random.random_range(0..4), ()).await;
            assert!(Arc::strong_count(&held) <= capacity as usize + 2, "seed {seed}");
        }
        assert!(items.next().await.is_none(), "seed {seed}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_output_behind_a_slow_one_is_not_stock() {
    for form in FORMS {
        let input = stream::iter([5, 100, 1, 1, 1, 1]).map(|millis| after(millis, ()));
        let mut items = form.of(input, fixed(4), Fixed);
        let (_, report) = items.next().await.unwrap();
        assert_eq!((report.stock, report.in_flight), (0, 4), "{form:?}");
        assert_eq!(items.next().await.unwrap().1.stock, 4, "{form:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn errors_pass_through_in_their_place() {
    let outputs = [Ok(1), Err("lost"), Ok(3)];
    for form in FORMS {
        let items = form.of(stream::iter(outputs).map(future::ready), fixed(2), Fixed);
        assert_eq!(items.map(|(output, _)| output).collect::<Vec<_>>().await, outputs);
    }
}

#[tokio::test(start_paused = true)]
async fn dropping_the_stream_drops_its_futures_and_input() {
    for form in FORMS {
        let held = Arc::new(());
        let token = held.clone();
        let input = stream::repeat_with(move || after(1_000, token.clone()));
        let mut items = form.of(input, fixed(8), Fixed);
        assert!(items.next().now_or_never().is_none());
        after(1, ()).await;
        assert_eq!(Arc::strong_count(&held), 2 + 9, "{form:?}");
        drop(items);
        after(1, ()).await;
        assert_eq!(Arc::strong_count(&held), 1, "{form:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_abandoned_wait_is_not_a_second_demand() {
    for form in FORMS {
        let mut items = form.of(stream::iter(0..9).map(|item| after(50, item)), fixed(0), Fixed);
        for _ in 0..5 {
            assert!(items.next().now_or_never().is_none());
            after(1, ()).await;
        }
        let (item, report) = items.next().await.unwrap();
        assert_eq!((item, report.waiting, report.in_flight, report.stock), (0, 0, 0, 0));
    }
}

/// Fetches of two steps, each of which needs a poll to begin.
fn two_steps() -> impl Stream<Item: Future<Output = ()> + Send> + Send {
    stream::repeat_with(|| after(10, ()).then(|()| after(10, ())))
}

async fn millis_waited_after_being_busy<T>(mut items: impl Stream<Item = T> + Unpin) -> u128 {
    items.next().await;
    let mut waited = 0;
    for _ in 0..10 {
        after(100, ()).await;
        let asked = Instant::now();
        items.next().await;
        waited += asked.elapsed().as_millis();
    }
    waited
}

#[tokio::test(start_paused = true)]
async fn split_or_spawned_fetches_go_on_while_the_consumer_is_busy() {
    assert!(millis_waited_after_being_busy(two_steps().buffered(2).boxed()).await >= 50);
    let split = Form::Split.of(two_steps(), fixed(1), Fixed);
    assert_eq!(millis_waited_after_being_busy(split).await, 0);
    let spawned = Form::Inline.of(two_steps().map(tokio::spawn), fixed(1), Fixed);
    assert_eq!(millis_waited_after_being_busy(spawned).await, 0);
}

#[tokio::test(start_paused = true)]
async fn a_lower_capacity_loses_nothing_and_starts_nothing_until_there_is_room() {
    let started = Arc::new(AtomicUsize::new(0));
    let prefetch = || {
        let started = started.clone();
        started.store(0, SeqCst);
        let input = stream::repeat_with(move || after(10, started.fetch_add(1, SeqCst)));
        Prefetch::new(input, fixed(20), Fixed, paused_clock())
    };
    let check = async |items: &mut (dyn Stream<Item = usize> + Unpin)| {
        for taken in 1..40 {
            assert_eq!(items.next().await, Some(taken));
            after(20, ()).await;
            assert_eq!(started.load(SeqCst), (taken + 1 + 4).max(21));
        }
    };
    let smaller = fixed(20).with_capacity(4).unwrap();

    let mut inline = prefetch();
    inline.next().await;
    Pin::new(&mut inline).set_settings(smaller);
    check(&mut inline).await;

    let (mut split, fetching) = prefetch().split();
    tokio::spawn(fetching);
    split.next().await;
    split.set_settings(smaller);
    check(&mut split).await;
}

#[tokio::test]
async fn the_size_hint_counts_what_is_held_and_the_end_is_final() {
    let mut items = stream::iter(0..3).map(future::ready).prefetch(Goal::Weight(0.9), 8).unwrap();
    for left in (1..=3).rev() {
        assert_eq!((items.size_hint(), items.is_terminated()), ((left, Some(left)), false));
        items.next().await.unwrap();
    }
    assert_eq!((items.next().await, items.next().await, items.is_terminated()), (None, None, true));
}

#[tokio::test]
async fn the_halves_of_a_split_stream_work_on_two_threads() {
    let input = stream::iter(0..2_000).map(future::ready);
    let (items, fetching) = input.prefetch(Goal::Weight(0.99), 4).unwrap().split();
    std::thread::spawn(|| Builder::new_current_thread().build().unwrap().block_on(fetching));
    // A lost wake-up would hang.
    let items = tokio::time::timeout(Duration::from_secs(60), items.collect::<Vec<_>>());
    assert!(items.await.unwrap().into_iter().eq(0..2_000));
}

#[tokio::test]
#[should_panic(expected = "ended before its input")]
async fn a_panic_while_fetching_is_not_taken_for_the_end() {
    let input = stream::iter(0..9).map(|item| async move { assert!(item < 5) });
    Form::Split.of(input, fixed(2), Fixed).count().await;
}

#[test]
fn a_bad_goal_or_capacity_is_refused() {
    let refusal = |goal, capacity| two_steps().prefetch(Goal::Weight(goal), capacity).unwrap_err();
    assert_eq!(refusal(1.0, 8), SettingsError::GoalOutOfRange);
    assert_eq!(refusal(0.9, 0), SettingsError::CapacityOutOfRange);
}
