//! The time per item when every future is ready at once, as a ratio to `buffered`.

use std::hint::black_box;
use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::Instant;

use futures_util::{Stream, StreamExt, future, stream};
use pathtune_stream::{Goal, PrefetchExt};

const ITEMS: u32 = 20_000;
const ROUNDS: usize = 200;

fn ready() -> impl Stream<Item = future::Ready<u32>> + Unpin {
    stream::iter(0..ITEMS).map(|item| future::ready(black_box(item)))
}

/// Drains `items` with no runtime, and calls `when_pending` in place of another task.
fn nanos_per_item(
    mut items: impl Stream<Item = u32> + Unpin,
    mut when_pending: impl FnMut(&mut Context<'_>),
) -> f64 {
    let mut context = Context::from_waker(Waker::noop());
    let start = Instant::now();
    loop {
        match black_box(items.poll_next_unpin(&mut context)) {
            Poll::Ready(Some(_)) => {}
            Poll::Ready(None) => return start.elapsed().as_secs_f64() * 1e9 / f64::from(ITEMS),
            Poll::Pending => when_pending(&mut context),
        }
    }
}

fn main() {
    let prefetch = || ready().prefetch(Goal::Weight(0.99), 512).expect("valid settings");
    let rivals: [(&str, &dyn Fn() -> f64); 3] = [
        ("buffered(8)", &|| nanos_per_item(ready().buffered(8), |_| {})),
        ("prefetch", &|| nanos_per_item(prefetch(), |_| {})),
        ("prefetch, split", &|| {
            let (items, fetching) = prefetch().split();
            let mut fetching = pin!(fetching);
            nanos_per_item(items, |context| _ = fetching.as_mut().poll(context))
        }),
    ];
    // Short rounds in turn, and the fastest of each, leave out what other programs take.
    let mut fastest = [f64::INFINITY; 3];
    for _ in 0..ROUNDS {
        for (nanos, (_, run)) in fastest.iter_mut().zip(rivals) {
            *nanos = nanos.min(run());
        }
    }
    println!("| Stream | ns per item | Ratio |\n|---|---|---|");
    for (nanos, (name, _)) in fastest.iter().zip(rivals) {
        println!("| {name} | {nanos:.0} | {:.1} |", nanos / fastest[0]);
    }
}
