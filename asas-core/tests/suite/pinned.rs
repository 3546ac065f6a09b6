//! Every figure of every decision, on fixed input. The other tests judge whether decisions are
//! good; this one notices when they change. After a change that is meant, put in the new digests.

use asas_core::{Adaptive, Asas, Decision, Priority, Queue, Rule, Settings, Slack, Slot, Tick};
use sample_path_fixtures::Random;

fn fold(digest: u64, decision: Decision) -> u64 {
    let conflict = decision.conflict.map(|c| c.recovery_ticks ^ u64::from(c.bandwidth.to_bits()));
    let figures = [
        decision.reason as u64,
        decision.bandwidth.to_bits().into(),
        decision.recovery_ticks,
        decision.idle.into(),
        decision.threshold_ticks().or(decision.batch().map(u64::from)).unwrap(),
        conflict.unwrap_or(0),
    ];
    figures.iter().fold(digest, |digest, figure| (digest ^ figure).wrapping_mul(0x100_0000_01b3))
}

/// Busy and quiet seconds, with trims that are frequent, then rare, and confirmations that vary.
fn digest(settings: Settings, rule: impl Rule) -> u64 {
    let mut queue = Queue::new(settings, rule, vec![Slot::EMPTY; 4096], 0);
    let (mut random, mut now, mut digest) = (Random::new(1), Tick(0), 0);
    for (gap, trim_one_in) in [(2000, 5), (2000, 90), (40_000, 10), (3000, 900), (1500, 40)] {
        queue.set_settings(settings.with_limits(100_000, 15_000 + gap / 4).unwrap());
        for _ in 0..1500 {
            now.0 += random.up_to(gap);
            let cost = (random.up_to(3) == 0).then(|| random.up_to(3000));
            queue.push(now, (), 20 + random.up_to(60) as u32, cost).unwrap();
            queue.measure_reprocess(now, 1, random.up_to(3000));
            if random.up_to(trim_one_in) == 0 {
                queue.trim(now, queue.held().end.saturating_sub(random.up_to(60))).unwrap();
            }
            if random.up_to(4) == 0 {
                queue.confirm(now, queue.unconfirmed().end).unwrap();
            }
            digest = fold(digest, queue.update(now));
            while queue.ship(now).is_some() {}
        }
        for _ in 0..15 {
            now.0 += 100_000;
            digest = fold(digest, queue.update(now));
        }
    }
    digest
}

#[test]
fn decisions_do_not_change_by_accident() {
    let plain = Settings::new(1_000_000, 100_000, 15_000).unwrap();
    let chunked = plain.with_chunk(3).unwrap().with_overhead(20).with_detection(9000).unwrap();
    let digests = [
        digest(plain, Adaptive::new()),
        digest(chunked.with_slack(Slack::FastestRecovery), Adaptive::new()),
        digest(chunked.with_priority(Priority::Bandwidth), Adaptive::new()),
        digest(plain, Asas::new()),
        digest(chunked.with_priority(Priority::Bandwidth), Asas::new()),
    ];
    assert_eq!(
        digests.map(|digest| (digest >> 32) as u32),
        [3444589667, 3666200966, 2728606383, 974406106, 4082643779]
    );
}
