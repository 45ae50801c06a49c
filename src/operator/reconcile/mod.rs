//! What both controllers stand on: the loop, applying objects, and writing statuses and Events.

pub mod apply;
pub mod cached;
pub mod controller;
pub mod events;
pub mod report;
pub mod resource;
