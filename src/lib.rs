//! podtailor offers no Rust API. This library exists for the binary, its tests and its benchmarks.

#[doc(hidden)]
pub mod api;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod cluster;
#[doc(hidden)]
pub mod convert;
#[doc(hidden)]
pub mod defaults;
#[doc(hidden)]
pub mod environment;
#[doc(hidden)]
pub mod inventory;
#[doc(hidden)]
pub mod manifest;
#[doc(hidden)]
pub mod merge;
#[doc(hidden)]
pub mod operator;
#[doc(hidden)]
pub mod readiness;
