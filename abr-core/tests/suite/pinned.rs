//! Every figure of every decision, on fixed input. The other tests judge whether decisions are
//! good; this one notices when they change. After a change that is meant, put in the new digests.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use abr_core::{Adaptive, AnyRule, Controller, Estimate, Event, Goal, Ipa, Settings, Tick, Unmet};
use sample_path_fixtures::Random;

/// Demands, their mean gap, the mean transfer time, and whether fetches overlap.
type Phase = (u32, u64, u64, bool);

const QUEUE: &[Phase] = &[(2500, 100, 60, false), (1500, 100, 90, false), (1500, 100, 30, false)];
const PIPE: &[Phase] = &[(1500, 100, 800, true), (1500, 100, 9000, true), (1500, 100, 300, true)];
const OUTAGE: &[Phase] = &[(500, 100, 50, false), (1500, 100, 400, false), (6000, 100, 10, false)];
const OVERLOAD: &[Phase] = &[(22_000, 100, 120, false), (2500, 100, 70, false)];

struct Rig {
    controller: Controller<AnyRule>,
    random: Random,
    landings: BinaryHeap<Reverse<(u64, u32)>>,
    now: u64,
    free_at: u64,
    digest: u64,
}

impl Rig {
    fn note(&mut self, figure: u32) {
        self.digest = (self.digest ^ u64::from(figure)).wrapping_mul(0x100_0000_01b3);
    }

    fn note_estimate(&mut self, estimate: Option<Estimate>) {
        let figures = estimate.map(|e| [e.stock, e.waiting, e.cost, e.slope, e.hit_rate]);
        figures.into_iter().flatten().for_each(|figure| self.note(figure.to_bits()));
    }

    fn observe(&mut self, event: Event, (_, _, transfer, overlap): Phase, unit: u32) {
        self.now = event.at.0;
        self.controller.observe(event).unwrap();
        if self.controller.update_due() {
            let decision = self.controller.update();
            self.note(decision.resilience);
            self.note(decision.reason as u32);
            self.note_estimate(decision.estimate);
            self.note_estimate(self.controller.rule().what_if(decision.resilience + unit));
        }
        while let count @ 1.. = self.controller.wanted().min(unit) {
            self.controller.observe(Event::started(event.at, count)).unwrap();
            let start = if overlap { self.now } else { self.free_at.max(self.now) };
            self.free_at = start + self.random.up_to(2 * transfer);
            self.landings.push(Reverse((self.free_at, count)));
        }
    }

    fn land_while(&mut self, phase: Phase, unit: u32, goes_on: impl Fn(&Self, u64) -> bool) {
        while let Some(&Reverse((at, count))) =
            self.landings.peek().filter(|next| goes_on(self, next.0.0))
        {
            self.landings.pop();
            self.observe(Event::delivered(Tick(at), count), phase, unit);
        }
    }
}

/// Each phase ends with a pause, in which ticks arrive and some stock is thrown away.
fn digest(rule: impl Into<AnyRule>, goal: Goal, unmet: Unmet, unit: u32, phases: &[Phase]) -> u32 {
    let settings = Settings::new(goal, 4096 * unit).unwrap().with_unmet(unmet).unwrap();
    let controller = Controller::new(settings.with_start(3 * unit).unwrap(), rule.into());
    let (random, landings) = (Random::new(1), BinaryHeap::new());
    let mut rig = Rig { controller, random, landings, now: 0, free_at: 0, digest: 0 };
    for &phase in phases {
        for round in 0..phase.0 + 20 {
            let pausing = round >= phase.0;
            let next = rig.now + if pausing { 9000 } else { rig.random.up_to(2 * phase.1) };
            rig.land_while(phase, unit, |_, at| at <= next);
            let spare = rig.controller.report().stock / 2 * u32::from(round == phase.0 + 19);
            let event = match (pausing, spare) {
                (false, _) => Event::demand(Tick(next), unit),
                (true, 0) => Event::tick(Tick(next)),
                (true, _) => Event::discarded(Tick(next), spare),
            };
            rig.observe(event, phase, unit);
            if unmet == Unmet::Blocks {
                rig.land_while(phase, unit, |rig, _| rig.controller.report().waiting > 0);
            }
        }
    }
    (rig.digest >> 32) as u32
}

#[test]
fn decisions_do_not_change_by_accident() {
    let (weight, hits, rule) = (Goal::Weight(0.9), Goal::HitRate(0.99), Adaptive::new);
    let digests = [
        digest(Ipa::new(), weight, Unmet::Waits, 1, QUEUE),
        digest(Ipa::new(), hits, Unmet::Lost, 1, PIPE),
        digest(rule(), weight, Unmet::Waits, 1, QUEUE),
        digest(rule(), Goal::Weight(0.5), Unmet::Waits, 512, PIPE),
        digest(rule(), Goal::Weight(0.99), Unmet::Waits, 1, PIPE),
        digest(rule(), weight, Unmet::Waits, 1, OUTAGE),
        digest(rule(), hits, Unmet::Waits, 3, QUEUE),
        digest(rule(), hits, Unmet::Waits, 1, PIPE),
        digest(rule(), weight, Unmet::Blocks, 1, PIPE),
        digest(rule(), weight, Unmet::Blocks, 3, OVERLOAD),
        digest(rule(), Goal::Weight(0.99), Unmet::Blocks, 1, QUEUE),
        digest(rule(), hits, Unmet::Lost, 3, PIPE),
        digest(rule(), Goal::HitRate(0.9), Unmet::Lost, 1, OVERLOAD),
    ];
    assert_eq!(
        digests,
        [
            3412316243, 2494848397, 171839376, 980982045, 2632476803, 134595916, 2587128266,
            4063892734, 1736901318, 1337226534, 4224042968, 1048793470, 4190427643
        ]
    );
}
