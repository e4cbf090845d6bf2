//! The edge of Core Mere: the names that full Mere has and stage0 refuses.

use super::diagnostic::{Code, Report, refuse};
use super::source::Span;

const VALUES: &str = "atan2 ceil cos e exp f32_bits floor len log mk_logger mk_metrics par_map pi \
    round run sin sleep_ms spawn sqrt str_of_float int_of_float tan time to_json vec_to_owned join \
    detach env_var";
const VALUE_PREFIXES: &str = "f_ float_ of_json owned_vec_ channel_ random_ file_ tcp_ raw_ csr_";
const TYPES: &str = "float OwnedVec Channel ThreadHandle File Logger Metrics";

/// Whether `name`, which the Core runtime does not define, is a built-in of full Mere.
pub fn is_full_mere_value(name: &str) -> bool {
    VALUES.split_whitespace().any(|known| known == name)
        || VALUE_PREFIXES
            .split_whitespace()
            .any(|prefix| name.starts_with(prefix))
}

pub fn is_full_mere_type(name: &str) -> bool {
    TYPES.split_whitespace().any(|known| known == name)
}

pub fn not_core(span: Span, what: &str) -> Box<Report> {
    refuse(Code::NotCore, span, format!("{what} is not in Core Mere")).hint(
        "stage0 takes only Core Mere; the self-hosted compiler takes the rest of the language",
    )
}
