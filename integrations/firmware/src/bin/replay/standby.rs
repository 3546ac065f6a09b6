use core::iter::repeat_n;

use asas_core::{
    ActiveStandby, Adaptive, AnyRule, Asas, Controller, Event, FixedBatch, Load, Observer,
    Priority, Rule, Settings, Slack, Tick, UpstreamBackup,
};

use crate::dice::{Dice, HostileClock};
use crate::meter::{Costs, DEEP, SHALLOW};
use crate::output::{figure, line};
use crate::queue;

pub fn replay_every_rule() {
    replay("standby/Asas", Asas::new);
    replay("standby/Adaptive", Adaptive::new);
    replay("standby/FixedBatch", || FixedBatch::new(20).unwrap());
    replay("standby/ActiveStandby", ActiveStandby::new);
    replay("standby/UpstreamBackup", UpstreamBackup::new);
    replay("standby/AnyRule(Adaptive)", || AnyRule::from(Adaptive::new()));
    replay("standby/Asas<f64>", || Asas::<f64>::DEFAULT);
    replay("standby/Adaptive<f64>", || Adaptive::<f64>::DEFAULT);
    queue::replay("queue/Asas", Asas::new());
    queue::replay("queue/Adaptive", Adaptive::new());
}

#[inline(never)]
fn replay<R: Rule>(subject: &str, rule: fn() -> R) {
    line(format_args!("{subject}"));
    let mut costs = Costs::default();
    // A limit of 2 kB a second cannot hold, which makes the adaptive rule search its history.
    let limits = [30_000, 2_000, 2_000, 2_000];
    let slacks = [Slack::LeastBandwidth, Slack::FastestRecovery];
    for (seed, bandwidth_limit) in (0..).zip(limits) {
        let settings = Settings::new(1_000_000, 20_000, bandwidth_limit)
            .and_then(|settings| settings.with_interval(35_000))
            .unwrap()
            .with_overhead(12)
            .with_slack(slacks[seed as usize % 2])
            .with_priority(if seed < 2 { Priority::Recovery } else { Priority::Bandwidth });
        ordinary(&mut Rig::new(settings, rule, &mut costs), &mut Dice::new(seed));
    }
    figure(subject, "observe-mean", costs.observe.mean());
    for seed in 0..40 {
        let dice = &mut Dice::new(seed);
        hostile(&mut Rig::new(any_settings(dice), rule, &mut costs), dice);
    }
    costs.print_worst(subject, size_of::<Controller<R>>());
}

/// A controller, and beside it the two halves that firmware would use, which must agree with it.
struct Rig<'a, R: Rule> {
    controller: Controller<R>,
    observer: Observer<R>,
    rule: R,
    costs: &'a mut Costs,
}

impl<'a, R: Rule> Rig<'a, R> {
    fn new(settings: Settings, rule: fn() -> R, costs: &'a mut Costs) -> Self {
        let (controller, observer) = (Controller::new(settings, rule()), Observer::new(settings));
        Self { controller, observer, rule: rule(), costs }
    }

    fn observe(&mut self, event: Event) {
        let controller = &mut self.controller;
        let result = self.costs.observe.run::<SHALLOW, _>(move || controller.observe(event));
        assert_eq!(self.observer.observe(event), result);
    }

    fn update(&mut self) {
        let Self { controller, observer, rule, costs } = self;
        if !controller.update_due() {
            return;
        }
        let decision = costs.update.run::<DEEP, _>(|| controller.update());
        let window = costs.locked.run::<DEEP, _>(|| observer.hand_over());
        assert_eq!(rule.decide(&window.unwrap()), decision);
        costs.locked.run::<SHALLOW, _>(|| observer.apply(&decision));
        line(format_args!("{decision:?} {}", controller.report().shipped_bytes));
    }
}

/// `count` tuples of 50 bytes, with or without an estimate for each.
fn tuples(count: u32, each_ticks: Option<u64>) -> Load {
    let load = Load::new(count, u64::from(count) * 50);
    each_ticks.map_or(load, |ticks| load.with_cost(ticks.wrapping_mul(count.into())))
}

/// 500 tuples a second, with measurements, and a trim of nearly all of them every 70 ms.
fn ordinary<R: Rule>(rig: &mut Rig<R>, dice: &mut Dice) {
    let each_ticks = dice.one_in(2).then_some(1500);
    let (mut at, tuple) = (Tick(1 << 40), tuples(1, each_ticks));
    for step in 1..800 {
        at = at.saturating_add(dice.up_to(4000).into());
        rig.observe(Event::queued(at, tuple));
        if step % 4 == 0 {
            rig.observe(Event::reprocess_time(at, 1, dice.up_to(3000).into()));
        }
        let report = rig.controller.report();
        if report.unconfirmed > 0 && dice.one_in(3) {
            rig.observe(Event::confirmed(at, tuples(report.unconfirmed, each_ticks)));
            rig.observe(Event::confirmation_delay(at, dice.up_to(3000).into()));
        }
        if step % 35 == 0 {
            rig.observe(Event::trimmed(at, tuples(report.held - dice.up_to(2), each_ticks)));
        }
        rig.update();
        let unshipped = repeat_n(tuple, rig.controller.report().unshipped as usize);
        if let Some(load) = rig.controller.due(unshipped) {
            rig.observe(Event::shipped(at, load));
            rig.observe(Event::resend_time(at, load.tuples(), 100 * u64::from(load.tuples())));
        }
    }
}

/// Every kind of event, possible or not, with counts, costs and gaps of every size.
fn hostile<R: Rule>(rig: &mut Rig<R>, dice: &mut Dice) {
    let mut clock = HostileClock::new(dice);
    let (count_bits, ticks_bits) = (dice.pick(&[2, 10, 28, 32]), dice.pick(&[4, 20, 36, 64]));
    let each_ticks = dice.one_in(2).then_some(dice.magnitude(ticks_bits));
    for _ in 0..300 {
        let (at, report) = (clock.read(dice), rig.controller.report());
        let (any, ticks) = (dice.magnitude(count_bits) as u32, dice.magnitude(ticks_bits));
        let kind = dice.up_to(14);
        let mut some_of = |possible| {
            let count = if dice.one_in(8) { any } else { dice.up_to(possible) };
            let vast = dice.one_in(16).then(|| Load::new(0, dice.magnitude(64)));
            tuples(count, each_ticks).saturating_add(vast.unwrap_or(Load::NONE))
        };
        rig.observe(match kind {
            0 | 1 => Event::shipped(at, some_of(report.unshipped)),
            2 => Event::confirmed(at, some_of(report.unconfirmed)),
            3 | 4 => Event::trimmed(at, some_of(report.held)),
            5 => Event::resend_time(at, any, ticks),
            6 => Event::reprocess_time(at, any, ticks),
            7 => Event::confirmation_delay(at, ticks),
            8 => Event::tick(at),
            9 => Event::lost(at),
            10 => Event::standby_replaced(at),
            _ => Event::queued(at, some_of(any)),
        });
        if dice.one_in(12) {
            rig.update();
        }
        if dice.one_in(200) {
            let settings = any_settings(dice);
            rig.controller.set_settings(settings);
            rig.observer.set_settings(settings);
        }
    }
}

fn any_settings(dice: &mut Dice) -> Settings {
    let ticks_per_second = dice.pick(&[100, 32_768, 1_000_000, 1 << 37, u64::MAX]);
    Settings::new(ticks_per_second, dice.magnitude(64).max(1), dice.magnitude(40))
        .and_then(|settings| settings.with_interval(dice.magnitude(12).max(1)))
        .and_then(|settings| settings.with_chunk(dice.pick(&[1, 7, u32::MAX])))
        .unwrap()
        .with_overhead(dice.magnitude(32) as u32)
        .with_priority(dice.pick(&[Priority::Recovery, Priority::Bandwidth]))
        .with_slack(dice.pick(&[Slack::LeastBandwidth, Slack::FastestRecovery]))
}
