mod afterwards;
mod clashes;
mod costly;
mod forcing;
mod fragments;
pub mod generate;
mod hostile;
mod large;
mod layouts;
mod newer_fields;
mod properties;
pub mod scope;
mod tailoring;
mod teams;
mod tenants;
mod variables;

use crate::test_support::*;
