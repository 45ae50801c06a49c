//! How long to wait after failures in a row.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

const FIRST: Duration = Duration::from_millis(200);

/// Doubles with each failure up to `limit`. Up to a quarter is taken off at random, so that retries spread out.
pub fn delay(failures: u32, limit: Duration) -> Duration {
    let full = FIRST.saturating_mul(2u32.saturating_pow(failures.saturating_sub(1))).min(limit);
    let chance = (RandomState::new().hash_one(failures) % 1000) as f64 / 1000.0;
    full.mul_f64(1.0 - chance / 4.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delay_doubles_up_to_its_limit() {
        let limit = Duration::from_secs(5);
        for (failures, full) in [(1, 200), (2, 400), (5, 3200), (6, 5000), (u32::MAX, 5000)] {
            let delay = delay(failures, limit).as_millis();
            assert!((full * 3 / 4..=full).contains(&delay), "{failures} failures: {delay} ms");
        }
    }
}
