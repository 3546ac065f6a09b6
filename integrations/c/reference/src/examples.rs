//! The two examples, in Rust.

use abr_core::{Controller, Event, Goal, Tick};
use asas_core::InlineQueue;

use crate::Result;

pub fn prefetch() -> Result {
    let settings = abr_core::Settings::new(Goal::Weight(0.9), 64)?;
    let mut controller = Controller::new(settings, abr_core::Adaptive::new());
    let (mut landing, mut missed) = ([0; 4020], 0);
    for now in 0..4000 {
        let (at, before) = (Tick(now as u64), controller.resilience());
        controller.observe(Event::delivered(at, landing[now]))?;
        missed += controller.observe(Event::demand(at, 1))?.missed;
        landing[now + if now < 2000 { 8 } else { 20 }] += controller.wanted();
        controller.observe(Event::started(at, controller.wanted()))?;
        if controller.update().resilience != before {
            println!("tick {now}: resilience {}", controller.resilience());
        }
    }
    println!("{missed} of 4000 demands waited");
    Ok(())
}

pub fn standby() -> Result {
    let settings = asas_core::Settings::new(1000, 100, 40_000)?;
    let mut queue = InlineQueue::<(), 128>::inline(settings, asas_core::Adaptive::new(), 0);
    let mut shipped = 0;
    for now in 0..1000 {
        let at = Tick(now);
        queue.push(at, (), 50, Some(if now < 500 { 1 } else { 2 }))?;
        queue.update(at);
        while let Some(shipment) = queue.ship(at) {
            shipped += shipment.sequences.end - shipment.sequences.start;
            queue.confirm(at, shipment.sequences.end)?;
        }
        if now % 100 == 99 {
            let recovery = queue.report().recovery_ticks;
            println!("tick {now}: shipped {shipped} of 100, recovery {recovery} ms");
            queue.trim(at, queue.held().end)?;
            shipped = 0;
        }
    }
    Ok(())
}
