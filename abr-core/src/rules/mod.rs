//! What happens at each update: a rule turns a window into a decision, in real numbers.

pub(crate) mod adaptive;
pub(crate) mod any;
pub(crate) mod feedback;
pub(crate) mod fixed;
pub(crate) mod ipa;
mod quantile;
#[cfg(test)]
mod testing;
