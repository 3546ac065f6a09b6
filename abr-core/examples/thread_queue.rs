//! A `Tuner` advises how far ahead to fetch, in a program that has its own threads and queue.

use std::sync::{Mutex, mpsc};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use abr_core::{Adaptive, Event, Goal, Kind, Settings, Tick, Tuner, Unmet};

const ITEMS: u32 = 600;
const FETCH: Duration = Duration::from_millis(20);
const WORK: Duration = Duration::from_millis(2);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The one consumer blocks on an empty queue, and should be busy for 95% of the time.
    let settings = Settings::new(Goal::Weight(0.95), 64)?.with_unmet(Unmet::Blocks)?;
    let (tuner, start) = (Mutex::new(Tuner::new(settings, Adaptive::new())), Instant::now());
    let tell = |kind| {
        let mut tuner = tuner.lock().unwrap();
        // The clock is read under the lock, so that stamps come in order.
        let now = Tick(start.elapsed().as_micros() as u64);
        tuner.observe(Event::new(now, kind, 1)).expect("counts this small always fit");
        tuner.update().resilience
    };

    let (sender, queue) = mpsc::channel();
    let (mut ordered, mut deepest) = (0, 0);
    scope(|threads| {
        for taken in 0..ITEMS {
            let ahead = tell(Kind::Demand);
            // The item that is asked for, and `ahead` more, up to the capacity.
            while ordered - taken < (1 + ahead).min(settings.capacity()) {
                let (item, sender) = (ordered, &sender);
                threads.spawn(move || {
                    sleep(FETCH);
                    tell(Kind::Delivered);
                    sender.send(item).unwrap();
                });
                ordered += 1;
            }
            let _item = queue.recv().unwrap();
            sleep(WORK);

            deepest = deepest.max(ahead);
            if taken % 100 == 0 {
                println!("item {taken:3}, at {:4} ms: {ahead} ahead", start.elapsed().as_millis());
            }
        }
    });

    let report = tuner.lock().unwrap().report();
    assert_eq!((report.stock as usize, report.waiting), (queue.try_iter().count(), 0));
    assert!(deepest > settings.start(), "a fetch takes as long as the work on ten items");
    Ok(())
}
