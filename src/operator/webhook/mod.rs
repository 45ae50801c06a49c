//! The admission webhook: its server, its handlers and its certificate.

pub(super) mod admission;
pub mod certificates;
mod config_maps;
pub(super) mod fresh;
mod lanes;
mod review;
pub mod server;
