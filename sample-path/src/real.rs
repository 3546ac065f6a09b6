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

    /// The nearest value to a sum.
    fn from_u64(sum: u64) -> Self;

    /// A setting or a constant, exactly.
    fn from_f32(value: f32) -> Self;

    /// The nearest `f32`, for reports.
    fn narrow(self) -> f32;

    /// The whole part, limited to the range of `u32`; NaN gives zero.
    fn saturating_u32(self) -> u32;

    /// The whole part, limited to the range of `u64`; NaN gives zero.
    fn saturating_u64(self) -> u64;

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

            #[inline(never)]
            fn from_u64(sum: u64) -> Self {
                // A 32-bit FPU converts a short number in one instruction, and a long one in 30.
                // Inlined, both would be worked out.
                #[inline(never)]
                fn from_long(sum: u64) -> $float {
                    sum as $float
                }
                u32::try_from(sum).map_or_else(|_| from_long(sum), Self::from_u32)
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
            fn saturating_u64(self) -> u64 {
                self as u64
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
