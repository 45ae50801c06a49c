//! `app` and `world` model a cluster, in which `histories` tells chosen stories and `simulation` draws random ones.

mod app;
mod histories;
mod observing;
mod simulation;
mod world;
