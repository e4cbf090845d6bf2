//! The first pass after which two compilers' dumps differ, as data and in words.

use serde::{Deserialize, Serialize};

use crate::diff::{Listing, TextReport};
use crate::support::text::one_line;

/// What came of comparing two compilers pass by pass.
#[derive(Debug, Serialize, Deserialize)]
pub struct Dumps {
    /// The compilers' names.
    pub labels: [String; 2],
    /// The passes whose dumps are equal, in order.
    pub agreed: Vec<String>,
    /// The first whose dumps are not.
    pub difference: Option<DumpDifference>,
}

/// [`Dumps`], and what that cannot gain a field for.
#[derive(Serialize)]
pub(crate) struct PassComparison {
    #[serde(flatten)]
    pub dumps: Dumps,
    /// For each compiler, the passes that the other lacks.
    pub only_in: [Vec<String>; 2],
}

/// How two dumps of one pass differ.
#[derive(Debug, Serialize, Deserialize)]
pub struct DumpDifference {
    /// The pass.
    pub pass: String,
    /// How each compiler ended, if that or its diagnostics differ.
    pub endings: Option<[String; 2]>,
    /// The nearest line above the first difference that is not indented: as a rule, its function.
    pub heading: Option<String>,
    /// The start of the diff, if both gave a dump.
    pub listing: Option<Listing>,
}

impl PassComparison {
    pub(crate) fn render(&self, colour: bool) -> String {
        let sides = self.dumps.labels.iter().zip(&self.only_in).filter(|(_, passes)| !passes.is_empty());
        let lone = sides.map(|(label, passes)| {
            format!("only {} has: {}\n", one_line(label), one_line(&passes.join(", ")))
        });
        lone.collect::<String>() + &self.dumps.render(colour)
    }
}

impl Dumps {
    /// The account for a reader, which may use ANSI colours.
    pub fn render(&self, colour: bool) -> String {
        let mut account = String::new();
        if !self.agreed.is_empty() {
            account += &format!("equal dumps after: {}\n", one_line(&self.agreed.join(", ")));
        }
        let Some(difference) = &self.difference else {
            return account + "no dump differs, so the fault lies after the last pass that has one\n";
        };
        let pass = one_line(&difference.pass);
        account += &format!("first pass that differs: {pass}\n");
        account.extend(
            difference.heading.iter().map(|line| format!("first difference under: {}\n", one_line(line))),
        );
        for (label, ending) in self.labels.iter().zip(difference.endings.iter().flatten()) {
            account += &format!("{} {ending}\n", one_line(label));
        }
        if let Some(listing) = difference.listing.as_ref().filter(|listing| !listing.hunks.is_empty()) {
            let [old, new] = self.labels.each_ref().map(|label| format!("{label}: {pass}"));
            account += &TextReport::new(colour).listing(&old, &new, listing).finish();
        }
        account
    }
}
