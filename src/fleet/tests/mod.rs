mod attribution;
mod census;
mod dependencies;
mod edits;
mod findings;
mod healing;
mod owned;
mod publishing;
mod restarts;
mod sharing;
mod staging;
mod status;

use crate::test_support::*;
