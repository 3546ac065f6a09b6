/// Where each widening bin starts, in steps: one step wide up to 8, then four bins to an octave.
const EDGES: [u16; Bins::COUNT + 1] = [
    0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 28, 32, 40, 48, 56, 64, 80, 96, 112, 128,
    160, 192, 224, 256, 320, 384, 448, 512,
];

/// How often the bins have doubled in width, by eights of steps. Small cores have no instruction
/// for a logarithm.
const DOUBLINGS: [u8; 65] = {
    let (mut table, mut eights) = ([0; 65], 0);
    while eights < table.len() {
        table[eights] = bits(eights as u32);
        eights += 1;
    }
    table
};

const ALL_STEPS: u32 = EDGES[Bins::COUNT] as u32;
const LAST_BIN: u32 = Bins::COUNT as u32 - 1;

/// Even bins this wide hold every level.
const WIDEST_SHIFT: u8 = bits(u32::MAX / Bins::COUNT as u32);

/// The bins of a [`Histogram`](crate::Histogram) of levels: whole numbers, such as a queue's length.
///
/// Finding a bin takes neither division nor floating point, so an interrupt handler can count
/// into a plain array, and leave the rest to [`Histogram::counted`](crate::Histogram::counted).
/// Every bin is a power of two wide and starts at a multiple of its width. So of two bins that
/// overlap one holds the other, and moving weight back and forth does not spread it ever further.
///
/// ```
/// use sample_path::Bins;
///
/// // A level that is mostly small, but has a long tail.
/// let bins = Bins::widening(500);
/// assert_eq!([0, 1, 20, 23, 9999].map(|level| bins.index(level)), [0, 1, 13, 13, 31]);
///
/// // One that stays near 200.
/// let bins = Bins::even(150, 250);
/// assert_eq!([0, 1, 2, Bins::COUNT].map(|index| bins.start(index)), [148, 152, 156, 276]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Bins {
    low: u32,
    /// A step, the width of the first bin, is 2 to this power.
    shift: u8,
    even: bool,
}

/// Where a level lies. One below all bins is at the start of the first; one above them has an index
/// past the last.
pub(crate) struct Place {
    pub(crate) index: usize,
    pub(crate) past_start: u32,
    pub(crate) width: u32,
}

impl Bins {
    /// How many bins there are.
    pub const COUNT: usize = 32;

    /// Bins from zero that hold `high`. The first eight are one level wide if `high` is under
    /// 512, and each later one is at most a quarter as wide as its levels are high.
    pub const fn widening(high: u32) -> Self {
        Self { low: 0, shift: bits(high / ALL_STEPS), even: false }
    }

    /// Bins of one width that hold the levels from `low` to `high`.
    pub const fn even(low: u32, high: u32) -> Self {
        // One bin is spare, as the first may start below `low`.
        let shift = bits(high.saturating_sub(low) / LAST_BIN);
        let shift = if shift < WIDEST_SHIFT { shift } else { WIDEST_SHIFT };
        // No bin may start past `u32::MAX`.
        let highest = (Self::COUNT as u32).wrapping_shl(shift as u32).wrapping_neg();
        let low = if low < highest { low } else { highest };
        Self { low: low & u32::MAX.wrapping_shl(shift as u32), shift, even: true }
    }

    /// The bin that holds `level`. Levels outside them all count in the first or the last.
    #[inline(always)]
    pub fn index(self, level: u32) -> usize {
        self.place(level).index.min(Self::COUNT - 1)
    }

    #[inline(always)]
    pub(crate) fn place(self, level: u32) -> Place {
        let above = level.saturating_sub(self.low);
        let steps = above.wrapping_shr(self.shift.into()).min(ALL_STEPS);
        let octave: u32 = if self.even { 0 } else { DOUBLINGS[steps as usize / 8].into() };
        let index = steps.wrapping_shr(octave).wrapping_add(octave.wrapping_mul(4)) as usize;
        let width = 1u32.wrapping_shl(octave.wrapping_add(self.shift.into()));
        Place { index, past_start: above & width.wrapping_sub(1), width }
    }

    /// The lowest level of a bin, up to `u32::MAX`. Past the last bin, where that one ends.
    #[inline(always)]
    pub fn start(self, index: usize) -> u32 {
        let level = |index: usize| {
            let steps = if self.even { index as u32 } else { EDGES[index].into() };
            self.low.wrapping_add(steps.wrapping_shl(self.shift.into()))
        };
        if index < Self::COUNT {
            level(index)
        } else {
            level(Self::COUNT).wrapping_sub(1).saturating_add(1)
        }
    }
}

/// How many binary digits a number has.
const fn bits(number: u32) -> u8 {
    u32::BITS.wrapping_sub(number.leading_zeros()) as u8
}
