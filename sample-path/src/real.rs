mod sealed {
    pub trait Sealed: num_traits::float::FloatCore {}
}

/// The precision that a rule decides in: `f32` or `f64`.
///
/// Every operation is either exact in IEEE 754 or calls `libm`, so results have the same bits on
/// every target. The trait is sealed, and what its hidden supertrait offers is not part of the API.
pub trait Real: Copy + core::fmt::Debug + sealed::Sealed + 'static {
    /// Zero, for `const` constructors.
    const ZERO: Self;

    /// The nearest value to a count.
    fn from_u32(count: u32) -> Self;

    /// A sum, to within one unit in the last place.
    fn from_u64(sum: u64) -> Self;

    /// A setting or a constant, exactly.
    fn from_f32(value: f32) -> Self;

    /// The nearest `f32`, for reports.
    fn narrow(self) -> f32;

    /// The whole part, limited to the range of `u32`; NaN gives zero.
    fn saturating_u32(self) -> u32;

    /// The square root.
    fn sqrt(self) -> Self;

    /// The natural logarithm. Zero and subnormal numbers count as the least normal one.
    fn ln(self) -> Self;
}

macro_rules! real {
    ($float:ty) => {
        impl sealed::Sealed for $float {}

        impl Real for $float {
            const ZERO: Self = 0.0;

            #[inline]
            fn from_u32(count: u32) -> Self {
                count as Self
            }

            #[cfg_attr(target_os = "none", inline(never))]
            #[cfg_attr(not(target_os = "none"), inline(always))]
            fn from_u64(sum: u64) -> Self {
                // Two short conversions: 32-bit cores would call a library routine for a long one.
                let (high, low) = ((sum >> 32) as u32, sum as u32 as Self);
                if high == 0 {
                    return low;
                }
                // Adding to the exponent multiplies by 2³², with or without a floating-point unit.
                let shift = 32 << (Self::MANTISSA_DIGITS - 1);
                Self::from_bits((high as Self).to_bits().wrapping_add(shift)) + low
            }

            #[inline]
            fn from_f32(value: f32) -> Self {
                value.into()
            }

            #[inline]
            fn narrow(self) -> f32 {
                self as f32
            }

            #[inline]
            fn saturating_u32(self) -> u32 {
                self as u32
            }

            #[inline]
            fn sqrt(self) -> Self {
                libm::Libm::<Self>::sqrt(self)
            }

            #[inline(never)]
            fn ln(self) -> Self {
                // libm's path for subnormal numbers links an overflow check.
                let bits = self.to_bits().max(Self::MIN_POSITIVE.to_bits());
                libm::Libm::<Self>::log(Self::from_bits(bits))
            }
        }
    };
}

real!(f32);
real!(f64);
