//! The operator: every replica keeps the cache and answers admission requests, and the leader reconciles.

mod cache;
mod context;
mod copy_stores;

mod environment;
mod in_force;
mod names;
mod policies;
pub mod process;
mod reconcile;
pub mod run;
mod settings;
mod turns;
pub mod webhook;
