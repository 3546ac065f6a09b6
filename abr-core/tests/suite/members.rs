//! What a budget learns of one member, and what it admits, to the byte and the tick.

use abr_core::{Budget, Member, Tick};

/// One member that can fetch again, with items of 10 bytes and room for many.
struct Reader {
    budget: Budget,
    member: Member,
    now: Tick,
}

impl Reader {
    fn holding(items: usize) -> Self {
        let (budget, member) = (Budget::new(10_000), Member::new().refetching());
        let mut reader = Self { budget, member, now: Tick(0) };
        (0..items).for_each(|_| reader.fetch());
        reader
    }

    fn fetch(&mut self) {
        self.budget.admit(&mut self.member, self.now, Some(10)).unwrap();
    }

    /// Works, fetches one more item, waits, and takes one.
    fn turn(&mut self, work_ticks: u64, wait_ticks: u64) {
        self.now.0 += work_ticks;
        self.budget.ask(&mut self.member, self.now, 100);
        self.fetch();
        self.now.0 += wait_ticks;
        self.budget.take(&mut self.member, self.now, 10);
    }

    /// How long it may now take nothing before it must give up an item that has no share.
    fn ticks_until_idle(mut self) -> u64 {
        self.fetch();
        let mut members = [self.member];
        self.budget.resize(0, self.now, &mut members);
        (0..10_000).find(|ticks| members[0].should_discard(Tick(self.now.0 + ticks))).unwrap()
    }
}

#[test]
fn a_member_is_idle_after_three_stays_of_an_item_which_fade_over_four_turnovers_and_16_items() {
    let mut reader = Reader::holding(2);
    reader.turn(0, 100);
    reader.turn(0, 300);
    // By Little's law, with three items held. Each item taken fades all the time before it.
    let kept = 28.0_f64 / 29.0;
    let stay = 3.0 * (100.0 * kept + 300.0) * kept / (kept + 1.0);
    assert_eq!(reader.ticks_until_idle(), (3.0 * stay).ceil() as u64);
}

#[test]
fn a_member_that_holds_little_is_idle_after_three_turns_of_work_and_a_night_counts_as_no_more() {
    let kept = 20.0_f64 / 21.0;
    let usual = 3.0 * 100.0 * kept;
    for (last_work, counted) in [(100, 100.0), (1_000_000, usual)] {
        let mut reader = Reader::holding(0);
        (0..400).for_each(|_| reader.turn(100, 10));
        reader.turn(last_work, 10);
        let expected = usual + 3.0 * (counted - 100.0) * kept / 21.0;
        assert_eq!(reader.ticks_until_idle(), expected.ceil() as u64);
    }
}

#[test]
fn an_idle_member_keeps_what_is_within_its_share() {
    for (bytes, share, discards) in [(40, 30, false), (39, 29, true)] {
        let Reader { mut budget, member, now } = Reader::holding(3);
        let mut members = [member];
        budget.resize(bytes, now, &mut members);
        assert_eq!((budget.bytes(), members[0].held_bytes()), (bytes, 30));
        assert_eq!((members[0].share(), members[0].should_discard(now)), (share, discards));
    }
}

#[test]
fn an_unknown_size_is_the_members_own_fading_mean_or_else_the_largest_of_any() {
    let (mut budget, [mut first, mut second], now) =
        (Budget::new(10_000), [Member::new(); 2], Tick(0));
    for bytes in [100, 440] {
        budget.admit(&mut first, now, Some(bytes));
    }
    assert_eq!(budget.admit(&mut first, now, None), Some((16 * 100 + 17 * 440) / (16 + 17)));
    assert_eq!([(); 2].map(|()| budget.admit(&mut second, now, None)), [Some(440); 2]);
}

#[test]
fn read_ahead_leaves_room_for_the_largest_item_but_at_most_half_of_the_budget() {
    for (largest, ahead) in [(300, 700), (800, 500)] {
        let (mut budget, mut member, now) = (Budget::new(1000), Member::new(), Tick(0));
        budget.ask(&mut member, now, 1000);
        budget.admit(&mut member, now, Some(largest)).unwrap();
        budget.take(&mut member, now, largest);
        while budget.admit(&mut member, now, Some(1)).is_some() {}
        assert_eq!(member.held_bytes(), ahead);
    }
}

#[test]
fn a_share_is_used_to_the_nearest_item_and_a_refusal_makes_an_update_due() {
    for (share, items) in [(249, 2), (250, 3)] {
        let (mut budget, mut members, now) =
            (Budget::new(2 * share + 100), [Member::new(); 2], Tick(0));
        for member in &mut members {
            budget.ask(member, now, 64);
            budget.admit(member, now, Some(100)).unwrap();
        }
        budget.update(now, &mut members);
        assert_eq!((members[0].share(), budget.update_due()), (share, false));
        while budget.admit(&mut members[0], now, Some(100)).is_some() {}
        assert_eq!((members[0].held_bytes(), budget.update_due()), (100 * items, true));
        budget.update(now, &mut members);
        assert!(!budget.update_due());
    }
}
