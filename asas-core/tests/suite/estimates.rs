//! What the adaptive rule works out from a stream whose depths, costs and delays are known.

use asas_core::{Adaptive, Controller, Event, InlineQueue, LinkBudget, LinkMember, Load};
use asas_core::{Priority, Settings, Tick};

/// Ticks are milliseconds. With no bandwidth, every conflict names what the limit would take.
fn limit(recovery_ticks: u64) -> Settings {
    let settings = Settings::new(1000, recovery_ticks, 0).unwrap().with_margin(0.0).unwrap();
    settings.with_priority(Priority::Bandwidth)
}

/// Tuples of 10 bytes and 2 ticks.
struct Stream {
    queue: InlineQueue<(), 64>,
    now: Tick,
}

impl Stream {
    fn new() -> Self {
        let mut queue = InlineQueue::inline(limit(1000), Adaptive::new(), 0);
        queue.update(Tick(0));
        Self { queue, now: Tick(0) }
    }

    fn push(&mut self, tuples: u64) {
        (0..tuples).for_each(|_| _ = self.queue.push(self.now, (), 10, Some(2)).unwrap());
    }

    fn trim(&mut self, tuples: u64) {
        self.queue.trim(self.now, self.queue.held().start + tuples).unwrap();
    }

    /// One window of `ticks`, in which so many tuples come and go.
    fn burst(&mut self, ticks: u64, tuples: u64) {
        self.now.0 += ticks;
        self.push(tuples);
        self.trim(tuples);
        self.queue.update(self.now);
    }

    /// The bytes a second that a recovery limit takes, without the meter's seventeenth.
    fn needed(&mut self, recovery_ticks: u64) -> f32 {
        self.queue.set_settings(limit(recovery_ticks));
        let conflict = self.queue.update(self.now).conflict;
        conflict.map_or(0.0, |it| (it.bandwidth * 16.0 / 17.0).round())
    }
}

#[test]
fn a_limit_takes_the_bytes_that_lie_deeper_than_it_when_they_are_trimmed() {
    let mut stream = Stream::new();
    stream.push(35);
    stream.queue.update(stream.now);
    // Each trim takes 20 of 50 tuples, so 4,000 B/s lie between 60 and 100 ticks deep. Neither a
    // repeated acknowledgement nor what comes after the last trim changes that.
    for _ in 0..20 {
        stream.now.0 += 100;
        for (pushed, trimmed) in [(15, 20), (0, 0), (20, 20)] {
            stream.push(pushed);
            stream.trim(trimmed);
        }
        stream.push(5);
        stream.queue.update(stream.now);
    }
    let needed = [30, 60, 70, 90, 100].map(|ticks| stream.needed(ticks));
    assert_eq!(needed, [4000.0, 4000.0, 3000.0, 1000.0, 0.0]);
}

#[test]
fn trims_within_a_sixteenth_of_a_second_merge_by_their_bytes() {
    let mut stream = Stream::new();
    for tuples in [10, 30].repeat(8) {
        stream.burst(40, tuples);
    }
    // A quarter of 5,000 B/s reaches 20 ticks deep and the rest 60, which is 50 on average.
    assert_eq!([10, 25, 40, 50].map(|ticks| stream.needed(ticks)), [4000.0, 2500.0, 1000.0, 0.0]);
}

#[test]
fn tuples_that_cost_nothing_take_bandwidth_only_for_what_is_queued_behind_them() {
    let mut stream = Stream::new();
    stream.now.0 += 100;
    stream.queue.push(stream.now, (), 10, Some(0)).unwrap();
    stream.push(5);
    stream.trim(1);
    assert_eq!([9, 10].map(|ticks| stream.needed(ticks)), [100.0, 0.0]);
}

#[test]
fn a_trim_that_takes_over_a_second_puts_the_curve_aside_for_sixteen_more() {
    let mut stream = Stream::new();
    // Half of each burst is too deep. Without the curve, an empty queue needs nothing.
    let needed = [(1000, 1), (1001, 1), (1000, 15), (1000, 1)].map(|(ticks, bursts)| {
        (0..bursts).for_each(|_| stream.burst(ticks, 50));
        stream.needed(50)
    });
    assert_eq!(needed, [250.0, 0.0, 0.0, 250.0]);
}

/// A controller that has had four ticks of work in each tick, and these confirmation delays.
fn busy(settings: Settings, delays: [u64; 2]) -> Controller {
    let mut controller = Controller::new(settings, Adaptive::new());
    controller.observe(Event::tick(Tick(0))).unwrap();
    controller.update();
    for (step, delay_ticks) in (1..).zip(delays.repeat(200)) {
        let at = Tick(10 * step);
        controller.observe(Event::queued(at, Load::new(1, 80).with_cost(40))).unwrap();
        controller.observe(Event::confirmation_delay(at, delay_ticks)).unwrap();
        controller.update();
    }
    controller
}

#[test]
fn the_threshold_leaves_room_for_the_mean_delay_and_three_of_its_deviations() {
    for (delays, deviation) in [([10, 10], 0), ([8, 12], 2), ([5, 15], 5)] {
        let threshold = busy(limit(1000), delays).report().decision.threshold_ticks().unwrap();
        let expected = 1000 - 4 * (10 + 3 * deviation);
        assert!(threshold.abs_diff(expected) <= 1, "{threshold} for {delays:?}");
    }
}

#[test]
fn a_link_is_asked_for_an_eighth_of_a_second_of_input_until_that_long_has_been_silent() {
    let (mut link, mut member) = (LinkBudget::<1>::new(1000, 0).unwrap(), LinkMember::new());
    // The backlog of 400 tuples just fits the recovery limit.
    let mut controller = busy(limit(400 * 40), [0, 0]);
    let needs = [124, 125].map(|silent_ticks| {
        let at = Tick(4000 + silent_ticks);
        let share = link.renew(at, &mut member, &controller.report(), controller.settings());
        controller.set_settings(share.unwrap());
        controller.observe(Event::tick(at)).unwrap();
        controller.update();
        link.renew(at, &mut member, &controller.report(), controller.settings()).unwrap();
        link.need()
    });
    assert!(needs[0].abs_diff(8000 / 8) <= 1 && needs[1] == 0, "{needs:?}");
}

#[test]
fn a_measured_cost_is_not_forgotten_while_no_other_is_measured() {
    let mut controller = Controller::new(limit(1000), Adaptive::new());
    controller.observe(Event::reprocess_time(Tick(0), 1, 10)).unwrap();
    for at in (0..300).map(|step| Tick(10 * step)) {
        controller.observe(Event::tick(at)).unwrap();
        controller.update();
    }
    controller.observe(Event::reprocess_time(Tick(3000), 1, 20)).unwrap();
    controller.observe(Event::queued(Tick(3000), Load::new(1, 10))).unwrap();
    controller.update();
    assert_eq!(controller.report().recovery_ticks, 15);
}
