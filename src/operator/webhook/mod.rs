//! The admission webhook: its server, its handlers and its certificate.

pub(super) mod admission;
pub mod certificates;
pub(super) mod fresh;
mod lanes;
mod review;
pub mod server;
mod uncached;
