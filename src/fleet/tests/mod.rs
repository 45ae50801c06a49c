mod attribution;
mod census;
mod edits;
mod owned;
mod restarts;
mod sharing;
mod staging;
mod status;

use crate::test_support::*;
