//! What a compiler said in; out, the same with whatever never repeats, such as a temporary name, replaced.

use regex_lite::Regex;
use serde::{Deserialize, Serialize};

use crate::support::text;

/// A regular expression, and what takes the place of each match.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "(String, String)", into = "(String, String)")]
pub(crate) struct Filter(Regex, String);

impl TryFrom<(String, String)> for Filter {
    type Error = String;

    fn try_from((pattern, replacement): (String, String)) -> Result<Filter, String> {
        let parsed =
            Regex::new(&pattern).map_err(|error| format!("`{pattern}` is not a regular expression: {error}"));
        Ok(Filter(parsed?, replacement))
    }
}

impl From<Filter> for (String, String) {
    fn from(filter: Filter) -> (String, String) {
        (filter.0.as_str().to_owned(), filter.1)
    }
}

impl Filter {
    /// Bytes that are not text stay as they are.
    pub(super) fn apply(&self, said: &[u8]) -> Vec<u8> {
        text::rewrite(said, |text| self.0.replace_all(&text, self.1.as_str()).into_owned())
    }
}
