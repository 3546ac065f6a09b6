use sample_path::Tick;

/// Seeded choices that do not depend on the width of `usize`.
pub struct Dice(fastrand::Rng);

impl Dice {
    pub fn new(seed: u32) -> Self {
        Self(fastrand::Rng::with_seed(seed.into()))
    }

    pub fn up_to(&mut self, most: u32) -> u32 {
        self.0.u32(..=most)
    }

    pub fn one_in(&mut self, chances: u32) -> bool {
        self.0.u32(..chances) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.u32(..choices.len() as u32) as usize]
    }

    /// A number of up to `bits` bits, with every length as likely, and often the largest.
    pub fn magnitude(&mut self, bits: u32) -> u64 {
        let largest = u64::MAX >> (64 - bits);
        if self.one_in(8) { largest } else { self.0.u64(..=largest) >> self.up_to(bits - 1) }
    }
}

/// A clock that leaps, stalls, steps back and is reset.
pub struct HostileClock {
    now: u64,
    gap_bits: u32,
    back_one_in: u32,
}

impl HostileClock {
    pub fn new(dice: &mut Dice) -> Self {
        Self {
            now: dice.magnitude(48),
            gap_bits: dice.pick(&[1, 12, 20, 34, 56, 64]),
            back_one_in: dice.pick(&[1, 4, 16, 16, 64, 64]),
        }
    }

    pub fn read(&mut self, dice: &mut Dice) -> Tick {
        let gap = dice.magnitude(self.gap_bits);
        let back = dice.one_in(self.back_one_in);
        self.now = if back { self.now.saturating_sub(gap) } else { self.now.wrapping_add(gap) };
        Tick(self.now)
    }
}
