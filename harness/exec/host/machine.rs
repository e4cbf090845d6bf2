//! What this machine lets the harness vary for a host process, and the command that then sees it varied.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use crate::exec::invocation::Limits;
use crate::exec::variation::{Change, Circumstance, Variation};
use crate::support::platform;
use crate::support::quantity::Time;

/// The C library takes a zone whose file it lacks for UTC, which would vary nothing.
const ZONE_WITHOUT_A_FILE: &str = "GMT-14";

/// The second value of a variable for a host process, if it has one. A process needs `HOME` and
/// `PATH` to find its tools, and a shell complains of a locale that is not installed.
pub(crate) fn value_of(name: &str, usual_value: &str) -> Option<String> {
    match name {
        "HOME" => None,
        "PATH" => {
            env::var(name).ok().filter(|_| platform::IS_UNIX).map(|path| format!("{path}:{usual_value}"))
        }
        "LANG" | "LC_ALL" => another_locale().map(str::to_owned),
        "TZ" if !has_zone(usual_value) => Some(ZONE_WITHOUT_A_FILE.to_owned()),
        _ => Some(usual_value.to_owned()),
    }
}

/// Whether `change` can be made for a host process. The files are a replica's affair.
pub(crate) fn can_make(change: &Change) -> bool {
    match (change.circumstance, change.variable) {
        (_, Some(variable)) => value_of(variable.name, variable.value).is_some(),
        (Circumstance::Umask, None) => platform::IS_UNIX,
        (Circumstance::Cores, None) => platform::CAN_CHOOSE_CORES && cores() > 1,
        _ => true,
    }
}

fn cores() -> u32 {
    std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32)
}

fn has_zone(name: &str) -> bool {
    env::var_os("TZDIR").map_or("/usr/share/zoneinfo".into(), PathBuf::from).join(name).is_file()
}

/// The least usual of the installed locales, apart from the one in use.
fn another_locale() -> Option<&'static str> {
    let current = ["LC_ALL", "LANG"].into_iter().flat_map(env::var).find(|value| !value.is_empty());
    let candidates = [c"tr_TR.UTF-8", c"de_DE.UTF-8", c"en_US.UTF-8", c"C.UTF-8", c"C"];
    let installed =
        candidates.into_iter().filter(|name| platform::has_locale(name)).flat_map(|name| name.to_str());
    // `C.UTF-8` and `C.utf8` are one locale, and so are `C` and `POSIX`.
    let plain = |name: &str| name.to_lowercase().replace('-', "").replace("posix", "c");
    installed.into_iter().find(|name| plain(name) != plain(current.as_deref().unwrap_or("C")))
}

/// Has `command` start with another umask and a single core, as far as those are varied.
/// Gives its limits, in which time makes up for the lost cores.
pub(super) fn vary(command: &mut Command, varied: &Variation, limits: Limits) -> Limits {
    let [umask, one_core] = [Circumstance::Umask, Circumstance::Cores].map(|each| varied.changes(each));
    if umask {
        platform::change_umask(command);
    }
    if one_core {
        platform::confine_to_one_core(command);
    }
    let slowdown = if one_core { cores() } else { 1 };
    Limits { timeout: limits.timeout.map(|time| Time(time.0.saturating_mul(slowdown))), ..limits }
}
