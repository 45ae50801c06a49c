mod validation;

use crate::test_support::*;
