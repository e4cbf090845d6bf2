//! Long work as the user sees it, on stderr: a bar on a terminal, and in a log a line now and then.

use std::fmt::Display;
use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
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
    /// What [`Progress::wait_for`] was last told.
    awaited: Mutex<Option<String>>,
}

impl Progress {
    /// Does `work` in view of the user.
    pub(super) fn watch<T>(work: impl FnOnce(&Progress) -> T) -> T {
        let progress = &Progress::on(ProgressBar::new_spinner());
        progress.bar.enable_steady_tick(SPIN_INTERVAL);
        let result = thread::scope(|scope| {
            let (_working, done) = mpsc::channel::<()>();
            let remind = move || {
                while done.recv_timeout(LOG_INTERVAL / 10) == Err(RecvTimeoutError::Timeout) {
                    progress.reminder(Instant::now()).into_iter().for_each(remark);
                }
            };
            // Without a thread for them, the work is done without reminders.
            let _ = progress.bar.is_hidden().then(|| thread::Builder::new().spawn_scoped(scope, remind));
            work(progress)
        });
        progress.bar.finish_and_clear();
        result
    }

    fn on(bar: ProgressBar) -> Progress {
        Progress { bar, last_line: Mutex::new(Instant::now()), awaited: Mutex::default() }
    }

    /// Shows work that may go on for long without a word, as one that hangs does until its time limit.
    pub(super) fn wait_for(&self, what: &str) {
        self.bar.set_message(printable(what));
        *self.awaited.lock().expect("no holder panics") = Some(what.to_owned());
    }

    /// The line for a log that has been silent for too long by `now`.
    fn reminder(&self, now: Instant) -> Option<String> {
        let awaited = self.awaited.lock().expect("no holder panics").clone()?;
        let mut last_line = self.last_line.lock().expect("no holder panics");
        (now - *last_line >= LOG_INTERVAL).then(|| {
            *last_line = now;
            format!("still at work: {awaited}")
        })
    }

    /// Prints something, above the bar.
    fn print(&self, print: impl FnOnce()) {
        self.bar.suspend(print);
        *self.last_line.lock().expect("no holder panics") = Instant::now();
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
        self.print(|| remark(what));
    }

    /// Prints a part of the result.
    pub(super) fn report(&self, text: impl Display) {
        self.print(|| say(text));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_silent_log_is_told_what_is_awaited_once_in_each_interval() {
        let progress = Progress::on(ProgressBar::hidden());
        let after = |tenths: u32| progress.reminder(Instant::now() + LOG_INTERVAL * tenths / 10);
        assert_eq!(after(20), None);
        progress.wait_for("running the probes");
        let line = Some("still at work: running the probes".to_owned());
        assert_eq!([after(20), after(21), after(40)], [line.clone(), None, line]);
    }
}
