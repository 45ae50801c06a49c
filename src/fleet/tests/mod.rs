mod attribution;
mod census;
mod copies;
mod dependencies;
mod edits;
mod findings;
mod healing;
mod owned;
mod publishing;
mod sharing;
pub mod staging;
mod status;

use crate::test_support::*;
