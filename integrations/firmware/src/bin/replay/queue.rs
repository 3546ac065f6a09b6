use asas_core::{InlineQueue, Rule, Settings, Tick};

use crate::dice::Dice;
use crate::meter::{DEEP, Meter};
use crate::output::{figure, line};

const SLOTS: u32 = 128;

/// A call on fewer tuples than this is mostly its fixed cost, which is reported apart.
const MANY: u32 = 32;

/// The cost of calls that take time in proportion to the tuples that they move.
#[derive(Default)]
struct PerTuple {
    call: Meter,
    single: Meter,
    each_of_many: Meter,
}

impl PerTuple {
    fn moved(&mut self, tuples: u64) {
        match tuples as u32 {
            1 => self.single.add(self.call.latest),
            tuples @ MANY.. => self.each_of_many.add(self.call.latest.div_ceil(tuples)),
            _ => {}
        }
    }
}

/// Bursts of tuples, from one to a full queue, that are shipped, confirmed and trimmed.
#[inline(never)]
pub fn replay<R: Rule>(subject: &str, rule: R) {
    line(format_args!("{subject}"));
    let settings = Settings::new(1_000_000, 5_000, 30_000).unwrap().with_resend(100);
    let mut queue = InlineQueue::<u32, { SLOTS as usize }, R>::inline(settings, rule, 1 << 40);
    let (dice, mut at) = (&mut Dice::new(0), Tick(0));
    let mut push = Meter::default();
    let [mut ship, mut confirm, mut trim] = <[PerTuple; 3]>::default();
    for _ in 0..400 {
        at = at.saturating_add(dice.up_to(20_000).into());
        let batch = dice.pick(&[1, SLOTS]);
        queue.set_settings(settings.with_batch(batch, batch).unwrap());
        line(format_args!("{:?}", queue.update(at)));
        for tuple in 0..dice.pick(&[1, 1, 2, MANY + 8, SLOTS]) {
            let ticks = dice.one_in(2).then_some(dice.up_to(3000).into());
            _ = push.run::<DEEP, _>(|| queue.push(at, tuple, 50, ticks));
        }
        queue.measure_reprocess(at, 1, dice.up_to(3000).into());
        while let Some(shipment) = ship.call.run::<DEEP, _>(|| queue.ship(at)) {
            let (end, tuples) = (shipment.sequences.end, queue.unconfirmed().count() as u64);
            ship.moved(tuples);
            confirm.call.run::<DEEP, _>(|| queue.confirm(at, end)).unwrap();
            confirm.moved(tuples);
            line(format_args!("{shipment:?}"));
        }
        let held = queue.held();
        let end = held.end.min(held.start + u64::from(dice.pick(&[1, MANY, SLOTS])));
        trim.call.run::<DEEP, _>(|| queue.trim(at, end)).unwrap();
        trim.moved(end - held.start);
    }
    figure(subject, "push", push.worst);
    for (costs, one, each) in [
        (ship, "ship-one", "ship-each"),
        (confirm, "confirm-one", "confirm-each"),
        (trim, "trim-one", "trim-each"),
    ] {
        figure(subject, one, costs.single.worst);
        figure(subject, each, costs.each_of_many.worst);
    }
}
