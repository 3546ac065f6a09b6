//! A limit covers a whole second, so bytes that one member has spent cannot go to another until
//! they are a second old. Each member therefore has a *share*, which a division sets at once, and a
//! *limit*, which falls to the share at once but rises only into what no other member *holds*:
//!
//! ```text
//! held = max(limit, bytes of the last second)        Σ held ≤ the link's limit
//! ```

use core::fmt;

use sample_path::{Claim, Clock, Real, Tick, WindowedRate, divide};

use super::member::{LinkMember, Ticket};
use crate::decision::Report;
use crate::settings::{Settings, SettingsError};

const DIVISIONS_PER_SECOND: u64 = 100;
/// One part in this many of the link is never given out, as a member may overdraw by a message.
const OVERDRAFT_PARTS: u64 = 20;
/// One part in this many goes evenly to those who need it, so that no priority starves.
const EVEN_PARTS: u64 = 8;
/// A member may ship for a second after it renews, and those bytes count for a second more.
const LAPSE_SECONDS: u64 = 2;

/// Divides the bytes a second of one link among up to `N` streams, by what each needs to hold its
/// own recovery limit.
///
/// | When | Call |
/// |---|---|
/// | Before a stream first ships, then before each of its updates | [`renew`](Self::renew) |
/// | A stream ends | [`leave`](Self::leave) |
/// | The link changes | [`set_bandwidth_limit`](Self::set_bandwidth_limit) |
///
/// It takes a [`Report`] and gives [`Settings`], so it serves a [`Controller`](crate::Controller),
/// an [`Observer`](crate::Observer), a [`Queue`](crate::Queue) or an
/// [`Upstream`](crate::Upstream) alike. Members may renew in any order, each from its own task.
///
/// Under the [`Adaptive`](crate::Adaptive) rule no second carries more than the limit, if one
/// message of each member fits in a twentieth of it. Bytes that ignore a stream's limit, such as
/// heartbeats or those of another rule, are counted, and the other members get that much less.
///
/// # Example
///
/// ```
#[doc = include_str!("../../examples/gateway.rs")]
/// ```
#[derive(Debug)]
pub struct LinkBudget<const N: usize> {
    books: Books,
    places: [Place; N],
}

#[derive(Debug)]
struct Books {
    ticks_per_second: u64,
    bandwidth_limit: u64,
    clock: Clock,
    /// Ticks since the first call. Unlike the caller's, they never step back.
    now: u64,
    next_division: u64,
    /// What all the places hold.
    held: u128,
    /// The last bytes of members that have left.
    departed: WindowedRate,
    /// That of the latest ticket.
    serial: u64,
}

#[derive(Clone, Copy, Debug)]
struct Place {
    /// Zero while it is vacant.
    serial: u64,
    renewed_at: u64,
    priority: u8,
    floor: u64,
    need: u64,
    share: u64,
    limit: u64,
    held: u64,
    claim: Claim,
}

impl<const N: usize> LinkBudget<N> {
    /// A link that carries `bandwidth_limit` bytes a second, with no members yet. The clock rate,
    /// at least 100, is that of the ticks that you pass here.
    pub const fn new(ticks_per_second: u64, bandwidth_limit: u64) -> Result<Self, SettingsError> {
        const { assert!(N > 0, "a budget has room for at least one member") };
        if ticks_per_second < DIVISIONS_PER_SECOND {
            return Err(SettingsError::ClockTooSlow);
        }
        let books = Books {
            ticks_per_second,
            bandwidth_limit,
            clock: Clock::new(),
            now: 0,
            next_division: 0,
            held: 0,
            departed: WindowedRate::new(),
            serial: 0,
        };
        Ok(Self { books, places: [Place::VACANT; N] })
    }

    /// Takes a stream's present report and settings, and returns the settings to put in force
    /// before it ships again. They have its bandwidth limit, `Priority::Bandwidth` and
    /// `Slack::LeastBandwidth`, and are otherwise the same. A `Controller` or an `Observer` follows
    /// them from its next update.
    ///
    /// The first call joins the budget. The settings are good for a second: a stream that has slept
    /// for longer renews before it ships. After two seconds without a call, as when a stream is
    /// dropped or panics, its share and its place return to the budget.
    ///
    /// A call takes constant time, except on joining, and once in 10 ms when it [divides](divide)
    /// the link anew. Those take time in proportion to `N`.
    ///
    /// # Errors
    ///
    /// All `N` places are taken. The stream is no member, and nothing limits it.
    pub fn renew(
        &mut self,
        at: Tick,
        member: &mut LinkMember,
        report: &Report,
        settings: Settings,
    ) -> Result<Settings, LinkFull> {
        Ok(settings.with_share(self.books.renew(&mut self.places, at, member, report)?))
    }

    /// Frees a member's place and its unspent share at once, given its stream's last report.
    /// A stream that goes on alone needs a limit of its own again: see [`Settings::with_limits`].
    pub fn leave(&mut self, at: Tick, mut member: LinkMember, report: &Report) {
        let spent = self.books.spent(at, &mut member, report);
        self.books.departed.add(0, spent, self.books.ticks_per_second);
        if let Some(place) = place_of(&mut self.places, &member) {
            self.books.vacate(place);
        }
    }

    /// Changes the limit. A lower one holds for every second that starts once all have renewed.
    pub const fn set_bandwidth_limit(&mut self, bandwidth_limit: u64) {
        (self.books.bandwidth_limit, self.books.next_division) = (bandwidth_limit, 0);
    }

    /// The bytes a second that the link may carry.
    pub const fn bandwidth_limit(&self) -> u64 {
        self.books.bandwidth_limit
    }

    /// The bytes a second that the members last asked for, which may pass the limit.
    pub fn need(&self) -> u64 {
        self.places.iter().fold(0, |sum, place| sum.saturating_add(place.need))
    }

    /// How many places are taken.
    pub fn members(&self) -> usize {
        // `count` would link an overflow check, and with it a panic.
        self.places.iter().fold(0, |count, place| count.wrapping_add(place.is_taken().into()))
    }
}

impl Books {
    /// Returns the member's limit.
    fn renew(
        &mut self,
        places: &mut [Place],
        at: Tick,
        member: &mut LinkMember,
        report: &Report,
    ) -> Result<u64, LinkFull> {
        let spent = self.spent(at, member, report);
        if place_of(places, member).is_none() {
            member.ticket = Some(self.admit(places)?);
        }
        let place = place_of(places, member).ok_or(LinkFull)?;
        (place.renewed_at, place.priority, place.floor) = (self.now, member.priority, member.floor);
        place.need = report.decision.need.saturating_u64().max(spent);
        if self.now >= self.next_division {
            self.divide(places);
        }

        let place = place_of(places, member).ok_or(LinkFull)?;
        let others = self.held.saturating_sub(place.held.into());
        let taken = others.saturating_add(self.departed.at_most().into());
        let left_of = |total: u64| u128::from(total).saturating_sub(taken) as u64;
        // Others' overdrafts cut a limit only once they have used up the room that is left for them.
        let kept = place.limit.min(left_of(self.bandwidth_limit).max(place.floor));
        place.limit = kept.max(left_of(self.usable())).min(place.share);
        place.held = place.limit.max(spent);
        self.held = others.saturating_add(place.held.into());
        Ok(place.limit)
    }

    /// Lets time pass, and returns the member's bytes of the last second.
    fn spent(&mut self, at: Tick, member: &mut LinkMember, report: &Report) -> u64 {
        let ticks = self.clock.advance(at);
        self.now = self.now.saturating_add(ticks);
        self.departed.add(ticks, 0, self.ticks_per_second);
        member.spent(self.now, report.shipped_bytes, self.ticks_per_second)
    }

    const fn usable(&self) -> u64 {
        self.bandwidth_limit.saturating_sub(self.bandwidth_limit / OVERDRAFT_PARTS)
    }

    fn admit(&mut self, places: &mut [Place]) -> Result<Ticket, LinkFull> {
        let is_free = |(_, place): &(_, &mut Place)| !place.is_taken() || self.has_lapsed(place);
        let (index, place) = places.iter_mut().enumerate().find(is_free).ok_or(LinkFull)?;
        self.vacate(place);
        self.serial = self.serial.saturating_add(1);
        place.serial = self.serial;
        Ok(Ticket { index, serial: self.serial })
    }

    const fn has_lapsed(&self, place: &Place) -> bool {
        let silent_ticks = self.now.saturating_sub(place.renewed_at);
        silent_ticks > self.ticks_per_second.saturating_mul(LAPSE_SECONDS)
    }

    fn vacate(&mut self, place: &mut Place) {
        self.held = self.held.saturating_sub(place.held.into());
        *place = Place::VACANT;
    }

    /// Sets every share: floors first, then needs by priority, and the rest evenly, so that a
    /// stream has bytes in hand when a burst begins.
    fn divide(&mut self, places: &mut [Place]) {
        self.next_division = self.now.saturating_add(self.ticks_per_second / DIVISIONS_PER_SECOND);
        let (mut members, mut above_floors) = (0u64, self.usable());
        for place in places.iter_mut() {
            if self.has_lapsed(place) {
                self.vacate(place);
            }
            members = members.saturating_add(place.is_taken().into());
            above_floors = above_floors.saturating_sub(place.floor);
        }
        let each = |bytes: u64| bytes.checked_div(members).unwrap_or(0);
        let even = each(above_floors / EVEN_PARTS);
        for place in places.iter_mut() {
            let floor = place.floor.max(place.need.min(even));
            place.claim = Claim::new(floor, place.need).with_priority(place.priority);
        }
        let spare = each(divide(self.usable(), places, |place| &mut place.claim));
        for place in places.iter_mut().filter(|place| place.is_taken()) {
            place.share = place.claim.share().saturating_add(spare);
        }
    }
}

impl Place {
    const VACANT: Self = Self {
        serial: 0,
        renewed_at: 0,
        priority: 0,
        floor: 0,
        need: 0,
        share: 0,
        limit: 0,
        held: 0,
        claim: Claim::NONE,
    };

    const fn is_taken(&self) -> bool {
        self.serial > 0
    }
}

/// `None` if the member has not joined, or has lapsed.
fn place_of<'a>(places: &'a mut [Place], member: &LinkMember) -> Option<&'a mut Place> {
    let ticket = member.ticket?;
    places.get_mut(ticket.index).filter(|place| place.serial == ticket.serial)
}

/// A [`LinkBudget`] has no place for another member.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct LinkFull;

impl fmt::Display for LinkFull {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("every place in the link budget is taken")
    }
}

impl core::error::Error for LinkFull {}
