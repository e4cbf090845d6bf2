//! Long work as the user sees it, on stderr: a bar on a terminal, and in a log a line now and then.

use std::fmt::Display;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::output::{remark, say};
use crate::history;
use crate::support::text::printable;

const SPIN_INTERVAL: Duration = Duration::from_millis(100);
const LOG_INTERVAL: Duration = Duration::from_secs(10);
const BAR: &str = "{bar:24} {wide_msg} {eta} left";

pub(super) struct Progress {
    /// It draws nothing unless stderr is a terminal.
    bar: ProgressBar,
    last_line: Mutex<Instant>,
}

impl Progress {
    /// Does `work` in view of the user.
    pub(super) fn watch<T>(work: impl FnOnce(&Progress) -> T) -> T {
        let progress = Progress { bar: ProgressBar::new_spinner(), last_line: Mutex::new(Instant::now()) };
        progress.bar.enable_steady_tick(SPIN_INTERVAL);
        let result = work(&progress);
        progress.bar.finish_and_clear();
        result
    }

    pub(super) fn say(&self, what: &str) {
        self.bar.set_message(printable(what));
        let mut last_line = self.last_line.lock().expect("no holder panics");
        if self.bar.is_hidden() && last_line.elapsed() >= LOG_INTERVAL {
            *last_line = Instant::now();
            remark(what);
        }
    }

    /// Leaves a line, on a terminal as in a log.
    pub(super) fn announce(&self, what: &str) {
        self.bar.suspend(|| remark(what));
    }

    /// Prints a part of the result.
    pub(super) fn report(&self, text: impl Display) {
        self.bar.suspend(|| say(text));
    }

    /// Says `3 of 8` and then `what`.
    pub(super) fn count(&self, done: usize, all: usize, what: &str) {
        if self.bar.length().is_none() {
            self.bar.set_style(ProgressStyle::with_template(BAR).expect("the template is valid"));
            self.bar.set_length(all as u64);
            self.bar.reset_eta();
        }
        self.bar.set_position(done as u64);
        self.say(&format!("{done} of {all} {what}"));
    }
}

impl history::Progress for Progress {
    fn activity(&self, what: &str) {
        self.say(what);
    }

    fn milestone(&self, what: &str) {
        self.bar.set_message("");
        self.announce(what);
    }
}
