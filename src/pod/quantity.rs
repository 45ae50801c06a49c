//! Kubernetes quantities, compared by exact value.

use std::iter::Sum;
use std::ops::Add;

use serde_json::Value;

/// In billionths, to which Kubernetes rounds up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quantity(i128);

const ONE: i128 = 1_000_000_000;
/// More digits than this cannot change a value that Kubernetes can hold, and would overflow.
const MAX_DIGITS: usize = 19;
const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];

impl Quantity {
    /// From a JSON string or number.
    pub fn of(value: &Value) -> Option<Self> {
        match value {
            Value::String(text) => Self::parse(text.trim()),
            Value::Number(number) => Self::parse(&number.to_string()),
            _ => None,
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let end = unsigned.find(|symbol: char| !symbol.is_ascii_digit() && symbol != '.').unwrap_or(unsigned.len());
        let (number, suffix) = unsigned.split_at(end);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if whole.is_empty() && fraction.is_empty() || fraction.contains('.') {
            return None;
        }
        let (binary_exponent, decimal_exponent) = exponents(suffix)?;
        let digits = [whole, fraction].concat();
        let digits = digits.trim_start_matches('0');
        let (kept, cut) = digits.split_at(digits.len().min(MAX_DIGITS));
        let mantissa = kept.parse::<u128>().unwrap_or(0) << binary_exponent;
        let exponent = 9 + decimal_exponent + i64::try_from(cut.len()).ok()? - i64::try_from(fraction.len()).ok()?;
        let scale = 10_u128.saturating_pow(u32::try_from(exponent.unsigned_abs()).unwrap_or(u32::MAX));
        let billionths = if exponent < 0 { mantissa.div_ceil(scale) } else { mantissa.saturating_mul(scale) };
        let billionths = i128::try_from(billionths).unwrap_or(i128::MAX);
        Some(Self(if text.starts_with('-') { -billionths } else { billionths }))
    }

    /// The API server rounds a request or limit up to a thousandth.
    #[must_use]
    pub fn as_stored(self) -> Self {
        const MILLI: i128 = 1_000_000;
        Self(self.0.saturating_add(MILLI - 1).div_euclid(MILLI).saturating_mul(MILLI))
    }

    /// How the API server sends a request or limit: in the largest whole unit of the family that it was written in.
    pub fn spelling(amount: &Value) -> Option<String> {
        let millis = Self::of(amount)?.as_stored().0 / 1_000_000;
        let is_binary = amount.as_str().is_some_and(|text| text.trim().ends_with('i'));
        let (step, suffixes) = if is_binary { (1024, &BINARY[..]) } else { (1000, &DECIMAL[4..]) };
        if millis % 1000 != 0 {
            return Some(format!("{millis}m"));
        }
        let (mut number, mut suffix) = (millis / 1000, "");
        for larger in suffixes {
            if number == 0 || number % step != 0 {
                break;
            }
            (number, suffix) = (number / step, larger);
        }
        Some(format!("{number}{suffix}"))
    }

    pub fn is_multiple_of(self, unit: Self) -> bool {
        self.0.checked_rem(unit.0) == Some(0)
    }

    #[must_use]
    pub fn times(self, factor: i64) -> Self {
        Self(self.0.saturating_mul(factor.into()))
    }

    /// Rounded up to a billionth.
    #[must_use]
    pub fn percent(self, percent: i32) -> Self {
        Self(self.times(percent.into()).0.saturating_add(99) / 100)
    }

    /// Rounded up to a whole byte or core.
    #[must_use]
    pub fn ceil(self) -> Self {
        Self(self.whole_units().saturating_mul(ONE))
    }

    /// In bytes or cores, rounded up.
    pub fn whole_units(self) -> i128 {
        self.0.saturating_add(ONE - 1).div_euclid(ONE)
    }

    /// Rounded up, for a ratio of two amounts.
    pub fn thousandths(self) -> f64 {
        (self.as_stored().0 / 1_000_000) as f64
    }

    pub fn is_negative(self) -> bool {
        self.0 < 0
    }
}

/// The powers of 2 and of 10 that a suffix stands for.
fn exponents(suffix: &str) -> Option<(u32, i64)> {
    let binary = BINARY.iter().zip((10..).step_by(10)).map(|(name, power)| (*name, (power, 0)));
    let decimal = DECIMAL.iter().zip((-9..).step_by(3)).map(|(name, power)| (*name, (0, power)));
    let named = binary.chain(decimal).find(|(name, _)| *name == suffix).map(|(_, powers)| powers);
    named.or_else(|| Some((0, suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.into())))
}

impl Add for Quantity {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sum for Quantity {
    fn sum<I: Iterator<Item = Self>>(quantities: I) -> Self {
        quantities.fold(Self::default(), Add::add)
    }
}

/// As people write it, rounded up to a thousandth.
impl std::fmt::Display for Quantity {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let millis = self.as_stored().0 / 1_000_000;
        let units: [(i128, &str); 7] = [
            (1 << 40, "Ti"),
            (1 << 30, "Gi"),
            (1 << 20, "Mi"),
            (1_000_000_000, "G"),
            (1_000_000, "M"),
            (1 << 10, "Ki"),
            (1, ""),
        ];
        match units.into_iter().find(|(unit, _)| millis % (unit * 1000) == 0 && (millis != 0 || *unit == 1)) {
            Some((unit, suffix)) => write!(formatter, "{}{suffix}", millis / (unit * 1000)),
            None => write!(formatter, "{millis}m"),
        }
    }
}

/// Exact, and the same text for the same amount. One that the API server would round is given in billionths.
impl From<Quantity> for Value {
    fn from(quantity: Quantity) -> Self {
        if quantity == quantity.as_stored() { quantity.to_string() } else { format!("{}n", quantity.0) }.into()
    }
}

/// Extended resources and huge pages cannot be overcommitted: request and limit must be equal.
pub fn is_indivisible(resource: &str) -> bool {
    resource.starts_with("hugepages-") || resource.contains('/') && !resource.contains("kubernetes.io/")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn of(value: Value) -> Quantity {
        Quantity::of(&value).unwrap()
    }

    #[test]
    fn spellings_of_one_value_are_equal() {
        for (left, right) in [
            (json!("1Gi"), json!("1024Mi")),
            (json!(0.5), json!("500m")),
            (json!("1.5Ki"), json!(1536)),
            (json!("1e3"), json!("1k")),
            (json!("1E"), json!("1e18")),
            (json!(".1"), json!("+100m")),
            (json!("0.1n"), json!("1n")),
            (json!("0e999999999"), json!(0)),
        ] {
            assert_eq!(of(left.clone()), of(right), "{left}");
        }
    }

    #[test]
    fn an_amount_is_spelt_in_its_largest_whole_unit() {
        for (written, sent) in [
            (json!(0.5), "500m"),
            (json!("2000m"), "2"),
            (json!("0.0001"), "1m"),
            (json!("0Mi"), "0"),
            (json!("1024Mi"), "1Gi"),
            (json!("1.5Gi"), "1536Mi"),
            (json!("1000Mi"), "1000Mi"),
            (json!("1000M"), "1G"),
            (json!(1_048_576), "1048576"),
        ] {
            assert_eq!(Quantity::spelling(&written).unwrap(), sent, "{written}");
        }
    }

    #[test]
    fn a_computed_amount_is_written_exactly_and_as_people_would() {
        for (amount, written) in [("0.15", "150m"), ("209715200", "200Mi"), ("4000m", "4"), ("0.3333", "333300000n")] {
            assert_eq!(Value::from(of(json!(amount))), written);
        }
    }

    #[test]
    fn large_values_keep_their_last_digit() {
        assert!(of(json!("9007199254740993")) > of(json!("8Pi")));
        assert!(of(json!("1074M")) > of(json!("1Gi")));
        assert!(of(json!("9".repeat(60) + "Ei")) > of(json!("1Ei")));
    }

    #[test]
    fn what_kubernetes_refuses_does_not_parse() {
        for text in ["", "Gi", "1GB", "1K", "1.2.3", "1 Gi", "1e", "--1", "."] {
            assert_eq!(Quantity::of(&json!(text)), None, "{text}");
        }
    }
}
