//! podtailor offers no Rust API. This library exists for the binary, its tests and its benchmarks.

#![doc(hidden)]

pub mod admission;
pub mod api;
pub mod cli;
pub mod cluster;
pub mod convert;
pub mod environment;
pub mod fleet;
pub mod inventory;
pub mod manifest;
pub mod merge;
pub mod operator;
pub mod pod;
pub mod policy;
pub mod readiness;
#[cfg(test)]
mod test_support;

/// With glibc's allocator, a quarter of a request's instructions go to allocating and freeing JSON values.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
