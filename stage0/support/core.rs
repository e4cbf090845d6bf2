//! The edge of Core Mere: the names that full Mere has and stage0 refuses.

use super::diagnostic::{Code, Report, refuse};
use super::source::Span;

// tests/stage0/built_ins.rs holds these four lists against stage1/.

/// What the runtime defines outside its `core` folder.
const VALUES: &str = "\
    atan2 ceil cos e exp f32_bits f_abs f_add f_div f_ge f_gt f_le f_lt f_max f_min f_mul f_neg \
    f_pow f_sub float_bits_hi float_bits_lo float_of_bits float_of_f32_bits float_of_int \
    float_of_str floor int_of_float log pi round sin sqrt str_of_float tan \
    file_close file_fsync file_mtime file_open file_openrw file_pread file_pwrite \
    file_pwrite_bytes file_read_line list_dir mkdir_p read_line read_stdin stdin_byte \
    random_float random_int sleep_ms time len mk_logger mk_metrics \
    of_json of_json_like of_json_opt of_json_opt_like to_json \
    owned_vec_get owned_vec_len owned_vec_new owned_vec_push owned_vec_to_vec vec_to_owned";
const TYPES: &str = "float File Logger Metrics OwnedVec region_flow";

/// What the reference has, and WASI preview 1 cannot serve.
const UNSUPPORTED_VALUES: &str = "\
    spawn join detach par_map channel_new channel_send channel_recv channel_recv_opt \
    channel_recv_timeout channel_close tcp_listen tcp_accept tcp_connect tcp_read tcp_write \
    tcp_set_timeout tcp_close udp_open udp_send udp_recv run tty_raw tty_restore read_key \
    csr_read csr_write raw_window raw_base raw_len raw_peek8 raw_peek32 raw_poke8 raw_poke32 \
    trap_save machine_scratch closure_code closure_env set_trap_handler";
const UNSUPPORTED_TYPES: &str = "Channel ThreadHandle Raw";

/// The refusal of `name`, which the Core runtime does not define, if it is a built-in of full Mere.
pub fn value_beyond_core(name: &str, span: Span) -> Option<Box<Report>> {
    beyond_core("built-in", name, span, [VALUES, UNSUPPORTED_VALUES])
}

pub fn type_beyond_core(name: &str, span: Span) -> Option<Box<Report>> {
    beyond_core("type", name, span, [TYPES, UNSUPPORTED_TYPES])
}

fn beyond_core(noun: &str, name: &str, span: Span, lists: [&str; 2]) -> Option<Box<Report>> {
    let what = format!("the {noun} `{name}`");
    match lists.map(|list| list.split_whitespace().any(|known| known == name)) {
        [true, _] => Some(not_core(span, &what)),
        [_, true] => {
            let report = refuse(Code::Unsupported, span, format!("{what} is not supported"));
            Some(report.hint("it is beyond WASI preview 1"))
        }
        _ => None,
    }
}

pub fn not_core(span: Span, what: &str) -> Box<Report> {
    refuse(Code::NotCore, span, format!("{what} is not in Core Mere"))
        .hint("stage0 takes only Core Mere; the self-hosted compiler takes all of the language")
}
