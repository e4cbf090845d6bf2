//! `[budgets]`: the figures of a compiler, and how much each may grow in one change.

use std::collections::BTreeMap;
use std::fmt;

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

pub(crate) type Budgets = BTreeMap<Figure, Growth>;

/// Something that is measured, and that is better when it is smaller. It displays as its key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Figure {
    CompilerSize,
    CompileFuel,
    CompileMemory,
    ProgramSize,
    RunFuel,
}

impl fmt::Display for Figure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(out)
    }
}

/// The most that a figure may grow by.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(crate) enum Growth {
    Percent(f64),
    Amount(u64),
}

impl Growth {
    pub(crate) fn allows(self, base: u64, head: u64) -> bool {
        let grown = head.saturating_sub(base);
        match self {
            Growth::Percent(percent) => grown as f64 * 100.0 <= percent * base as f64,
            Growth::Amount(amount) => grown <= amount,
        }
    }
}

impl TryFrom<toml::Value> for Growth {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Growth, String> {
        let growth = match value.as_str().map(|text| (text, text.trim().strip_suffix('%'))) {
            Some((_, Some(number))) => {
                let percent = number.trim().parse().ok();
                percent.filter(|percent| (0.0..f64::INFINITY).contains(percent)).map(Growth::Percent)
            }
            Some((text, None)) => amount(text).map(Growth::Amount),
            None => value.as_integer().and_then(|number| number.try_into().ok()).map(Growth::Amount),
        };
        growth.ok_or(format!("{value} is not a growth, such as \"2%\", \"4KiB\" or 1000"))
    }
}

/// A number of bytes or of fuel as people write it: `330000`, `4KiB`, `1.5M`.
pub(crate) fn amount(text: &str) -> Option<u64> {
    text.trim().parse::<ByteSize>().ok().map(|size| size.as_u64())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_budget_allows_just_what_it_says() {
        let growth = |text: &str| Growth::try_from(toml::Value::from(text));
        for (text, most) in [("2%", 1020), ("0%", 1000), ("0", 1000), ("1KiB", 2024), ("0.5 %", 1005)] {
            let growth = growth(text).unwrap();
            assert!(growth.allows(1000, 0) && growth.allows(1000, most), "{text}");
            assert!(!growth.allows(1000, most + 1), "{text}");
        }
        for text in ["", "%", "-1%", "NaN%", "inf%", "-5", "much"] {
            assert!(growth(text).is_err(), "{text}");
        }
    }
}
