//! The edge of Core Mere: the names that full Mere has and stage0 refuses.

use super::diagnostic::{Code, Report, refuse};
use super::source::Span;

/// What the runtime defines outside its `core` folder, and what no compiler here supports.
const VALUES: &str = "\
    atan2 ceil cos e exp f32_bits f_abs f_add f_div f_ge f_gt f_le f_lt f_max f_min f_mul f_neg \
    f_pow f_sub float_bits_hi float_bits_lo float_of_bits float_of_f32_bits float_of_int \
    float_of_str floor int_of_float log pi round sin sqrt str_of_float tan \
    file_close file_fsync file_mtime file_open file_openrw file_pread file_pwrite \
    file_pwrite_bytes file_read_line list_dir mkdir_p read_line read_stdin stdin_byte \
    random_float random_int sleep_ms time len mk_logger mk_metrics \
    of_json of_json_like of_json_opt of_json_opt_like to_json \
    owned_vec_get owned_vec_len owned_vec_new owned_vec_push owned_vec_to_vec vec_to_owned \
    channel_new channel_recv channel_send par_map spawn read_key run";
const TYPES: &str = "float File Logger Metrics OwnedVec region_flow Channel ThreadHandle";

/// Whether `name`, which the Core runtime does not define, is a built-in of full Mere.
pub fn is_full_mere_value(name: &str) -> bool {
    VALUES.split_whitespace().any(|known| known == name)
}

pub fn is_full_mere_type(name: &str) -> bool {
    TYPES.split_whitespace().any(|known| known == name)
}

pub fn not_core(span: Span, what: &str) -> Box<Report> {
    refuse(Code::NotCore, span, format!("{what} is not in Core Mere"))
        .hint("stage0 takes only Core Mere; the self-hosted compiler takes all of the language")
}
