//! Levels over time, summed up in a few hundred slices for a plot.

/// There are at most this many slices, and more than half as many once enough time has passed.
const SLICES: usize = 320;

#[derive(Clone, Copy, Default)]
struct Slice {
    area: f64,
    peak: f64,
}

impl Slice {
    fn join(self, other: Self) -> Self {
        Self { area: self.area + other.area, peak: self.peak.max(other.peak) }
    }
}

/// The slices double in length as time goes on, so the end need not be known.
pub(crate) struct Timeline<const N: usize> {
    slices: Vec<[Slice; N]>,
    slice_ticks: u64,
    now: u64,
    levels: [f64; N],
}

impl<const N: usize> Timeline<N> {
    pub(crate) fn new() -> Self {
        Self { slices: Vec::new(), slice_ticks: 1, now: 0, levels: [0.0; N] }
    }

    /// Records the levels from `at` on.
    pub(crate) fn set(&mut self, at: u64, levels: [f64; N]) {
        while self.now < at {
            let slice_end = self.slice_ticks.saturating_mul(self.slices.len() as u64);
            if self.now == slice_end {
                self.open_slice();
                continue;
            }
            let (until, last) = (at.min(slice_end), self.slices.len() - 1);
            for (slice, level) in self.slices[last].iter_mut().zip(self.levels) {
                *slice = slice.join(Slice { area: level * (until - self.now) as f64, peak: level });
            }
            self.now = until;
        }
        self.levels = levels;
    }

    /// The start of each slice, and the mean of level `which` in it.
    pub(crate) fn means(&self, which: usize) -> impl Iterator<Item = (u64, f64)> {
        let length = |start: u64| (self.now - start).min(self.slice_ticks) as f64;
        self.of(which).map(move |(start, slice)| (start, slice.area / length(start)))
    }

    /// The start of each slice, and the greatest value of level `which` in it.
    pub(crate) fn peaks(&self, which: usize) -> impl Iterator<Item = (u64, f64)> {
        self.of(which).map(|(start, slice)| (start, slice.peak))
    }

    fn of(&self, which: usize) -> impl Iterator<Item = (u64, Slice)> {
        (0..).zip(&self.slices).map(move |(k, slices)| (k * self.slice_ticks, slices[which]))
    }

    fn open_slice(&mut self) {
        if self.slices.len() == SLICES {
            let join = |pair: &[[Slice; N]]| std::array::from_fn(|k| pair[0][k].join(pair[1][k]));
            self.slices = self.slices.chunks_exact(2).map(join).collect();
            self.slice_ticks *= 2;
        }
        self.slices.push([Slice::default(); N]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn means_and_peaks_survive_the_joining_of_slices() {
        let mut timeline = Timeline::new();
        for (at, level) in [(0, 3.0), (1, 1.0), (2, 2.0), (3 << 38, 6.0), ((1 << 40) + 5, 0.0)] {
            timeline.set(at, [level]);
        }
        assert!((SLICES / 2..=SLICES).contains(&timeline.means(0).count()));
        for (start, mean) in timeline.means(0) {
            assert_eq!(mean, if start < 3 << 38 { 2.0 } else { 6.0 }, "from {start}");
        }
        assert_eq!(timeline.peaks(0).take(2).map(|(_, peak)| peak).collect::<Vec<_>>(), [3.0, 2.0]);
    }
}
