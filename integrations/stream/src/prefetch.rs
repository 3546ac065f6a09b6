use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use abr_core::{Adaptive, Decision, Goal, Report, Rule, Settings, SettingsError};
use futures_util::stream::{FusedStream, Stream};
use pin_project_lite::pin_project;

use crate::fetches::{Fetches, Output};
use crate::stock::Stock;
use crate::{Clock, Prefetched, SystemClock, split};

/// Adds [`prefetch`](Self::prefetch) to every stream of futures.
pub trait PrefetchExt: Stream<Item: Future> + Sized {
    /// Runs as many futures ahead of the consumer as `goal` needs, and yields outputs in order.
    ///
    /// At most `capacity` futures and waiting outputs are held together. [`Prefetch::new`] takes
    /// other settings, rules and clocks.
    fn prefetch(self, goal: Goal, capacity: u32) -> Result<Prefetch<Self>, SettingsError> {
        let settings = Settings::new(goal, capacity)?;
        Ok(Prefetch::new(self, settings, Adaptive::new(), SystemClock::default()))
    }
}

impl<S: Stream<Item: Future>> PrefetchExt for S {}

pin_project! {
    /// The stream of [`PrefetchExt::prefetch`].
    ///
    /// It starts and polls an item's replacement before it yields the item. Its futures advance
    /// only while it is polled, unless they are handles of spawned tasks or it is
    /// [`split`](Self::split).
    #[must_use = "streams do nothing unless polled"]
    pub struct Prefetch<S, R = Adaptive, C = SystemClock>
    where
        S: Stream,
        S::Item: Future,
        R: Rule,
    {
        #[pin]
        fetches: Fetches<S>,
        stock: Stock<Output<S>, R>,
        clock: C,
    }
}

impl<S: Stream<Item: Future>, R: Rule, C: Clock> Prefetch<S, R, C> {
    /// Prefetches from `input` with any settings, rule and clock.
    ///
    /// A stream's consumer always [blocks](abr_core::Unmet::Blocks), whatever the settings say.
    pub fn new(input: S, settings: Settings, rule: R, clock: C) -> Self {
        Self { fetches: Fetches::new(input), stock: Stock::new(settings, rule), clock }
    }

    /// Parts the outputs from the work of fetching them, which then goes on while the consumer is
    /// busy. Spawn the future on any runtime; it ends when the input does or the stream is dropped.
    ///
    /// ```
    /// use futures_util::{StreamExt, stream};
    /// use pathtune_stream::{Goal, PrefetchExt};
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), pathtune_stream::SettingsError> {
    /// let fetches = stream::iter(1..=3).map(|page| async move { page * 2 });
    /// let (pages, fetching) = fetches.prefetch(Goal::Weight(0.99), 512)?.split();
    /// tokio::spawn(fetching);
    /// assert_eq!(pages.collect::<Vec<_>>().await, [2, 4, 6]);
    /// # Ok(())
    /// # }
    /// ```
    pub fn split(self) -> (Prefetched<Output<S>, R, C>, impl Future<Output = ()>) {
        split::split(self.fetches, self.stock, self.clock)
    }

    /// The resilience, its reason and the current counts.
    pub fn report(&self) -> Report {
        self.stock.report()
    }

    /// The latest decision and the estimates behind it, once there has been one.
    pub fn decision(&self) -> Option<Decision> {
        self.stock.decision()
    }

    /// Changes the goal, capacity or bounds, and loses nothing.
    ///
    /// Call it on `Pin::new(&mut stream)`, or on `stream.as_mut()` if that is already pinned.
    pub fn set_settings(self: Pin<&mut Self>, settings: Settings) {
        self.project().stock.set_settings(settings);
    }
}

impl<S: Stream<Item: Future>, R: Rule, C: Clock> Stream for Prefetch<S, R, C> {
    type Item = Output<S>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let this = self.project();
        let (mut fetches, stock, now) = (this.fetches, this.stock, this.clock.now());

        // What finished since the last poll came before this demand, and is stock for it.
        let progress = fetches.as_mut().advance(context, 0, &mut stock.ready);
        stock.record(now, progress);
        stock.ask(now);
        if let wanted @ 1.. = stock.wanted() {
            let progress = fetches.as_mut().advance(context, wanted, &mut stock.ready);
            stock.record(now, progress);
        }

        match stock.take() {
            None if !fetches.is_done() => Poll::Pending,
            item => Poll::Ready(item),
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.fetches.size_hint(self.stock.ready.len())
    }
}

impl<S: Stream<Item: Future>, R: Rule, C: Clock> FusedStream for Prefetch<S, R, C> {
    fn is_terminated(&self) -> bool {
        self.fetches.is_done() && self.stock.ready.is_empty()
    }
}

impl<S: Stream<Item: Future>, R: Rule, C> fmt::Debug for Prefetch<S, R, C> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Prefetch").field(&self.stock.report()).finish()
    }
}
