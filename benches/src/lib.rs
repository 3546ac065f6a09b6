//! The rival rules that the benchmarks compare with.
