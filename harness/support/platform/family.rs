//! A host command's process, and all that it starts, ended together.
//!
//! A runner is often a script, and killing only its shell would leave the real work running. On Linux
//! each command adopts its own orphans, so /proc shows every descendant, even one that has left its
//! session. On another Unix a command is a process group.

use std::sync::atomic::{AtomicBool, Ordering};

#[cfg(not(target_os = "linux"))]
pub(crate) use by_group::*;
#[cfg(target_os = "linux")]
pub(crate) use by_parentage::*;

/// Whether some command has been ended at a limit.
static HAS_ENDED_ONE: AtomicBool = AtomicBool::new(false);

/// If a command was ended at a limit, ends what the others have left too: it may have been waiting on that.
pub(crate) fn end_all_after_a_limit() {
    if HAS_ENDED_ONE.load(Ordering::Relaxed) {
        end_all();
    }
}

#[cfg(target_os = "linux")]
mod by_parentage {
    use std::collections::{BTreeMap, BTreeSet};
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Command};
    use std::sync::OnceLock;
    use std::time::{Duration, Instant};
    use std::{fs, io, thread};

    /// How long a process has to remove its own temporary files.
    const GRACE: Duration = Duration::from_millis(300);

    /// The children that this process had before its first command, such as the `tee` of `> >(tee log)`.
    static INHERITED: OnceLock<BTreeSet<i32>> = OnceLock::new();

    /// Makes this process the parent of every descendant whose own parent dies.
    pub(crate) fn adopt_orphans() {
        // SAFETY: this option takes no pointers.
        unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong) };
    }

    pub(crate) fn start(command: &mut Command) -> io::Result<Child> {
        INHERITED.get_or_init(children);
        let prepare = || {
            adopt_orphans();
            Ok(())
        };
        // SAFETY: between `fork` and `exec` it makes one system call.
        unsafe { command.pre_exec(prepare) }.spawn()
    }

    /// Ends `child`, which has not been waited for, and its descendants.
    pub(crate) fn end(child: &Child) {
        super::HAS_ENDED_ONE.store(true, super::Ordering::Relaxed);
        end_families([child.id() as i32].into());
    }

    /// Ends every descendant of this process, but for those that it inherited.
    pub(crate) fn end_all() {
        let own = || &children() - INHERITED.get().unwrap_or(&BTreeSet::new());
        end_families(own());
        // Whatever those started as they died has been adopted.
        send(&freeze(own()), libc::SIGKILL);
    }

    fn children() -> BTreeSet<i32> {
        let is_child = |(_, parent): &(i32, i32)| *parent == std::process::id() as i32;
        parents().into_iter().filter(is_child).map(|(id, _)| id).collect()
    }

    fn end_families(heads: BTreeSet<i32>) {
        let mut family = freeze(heads);
        send(&family, libc::SIGTERM);
        send(&family, libc::SIGCONT);
        let asked = Instant::now();
        while !family.is_empty() && asked.elapsed() < GRACE {
            thread::sleep(GRACE / 30);
            family.retain(|id| parent_of(*id).is_some());
        }
        send(&freeze(family), libc::SIGKILL);
    }

    /// Stops `heads` and their descendants, a generation at a time so that none is born unseen.
    fn freeze(heads: BTreeSet<i32>) -> BTreeSet<i32> {
        let (mut family, mut newest) = (BTreeSet::new(), heads);
        while !newest.is_empty() {
            send(&newest, libc::SIGSTOP);
            family.append(&mut newest);
            let is_new = |(id, parent): &(i32, i32)| family.contains(parent) && !family.contains(id);
            newest = parents().into_iter().filter(is_new).map(|(id, _)| id).collect();
        }
        family
    }

    fn send(family: &BTreeSet<i32>, signal: i32) {
        for id in family {
            // SAFETY: `kill` takes no pointers, and the process descends from this one.
            unsafe { libc::kill(*id, signal) };
        }
    }

    /// The parent of each living process.
    fn parents() -> BTreeMap<i32, i32> {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        ids.filter_map(|id| Some((id, parent_of(id)?))).collect()
    }

    /// `None` if the process is dead. Its state and its parent follow its name, which may hold anything.
    fn parent_of(id: i32) -> Option<i32> {
        let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
        let after_name = str::from_utf8(stat.rsplit(|byte| *byte == b')').next()?).ok()?;
        let mut fields = after_name.split_whitespace();
        fields.next().filter(|state| *state != "Z")?;
        fields.next()?.parse().ok()
    }
}

#[cfg(not(target_os = "linux"))]
mod by_group {
    use std::io;
    use std::process::{Child, Command};
    use std::sync::Mutex;

    static GROUPS: Mutex<Vec<u32>> = Mutex::new(Vec::new());

    pub(crate) fn adopt_orphans() {}

    pub(crate) fn start(command: &mut Command) -> io::Result<Child> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let child = command.spawn()?;
        let mut groups = GROUPS.lock().expect("no holder panics");
        groups.retain(|group| send(*group, 0));
        groups.push(child.id());
        Ok(child)
    }

    pub(crate) fn end(child: &Child) {
        super::HAS_ENDED_ONE.store(true, super::Ordering::Relaxed);
        kill(&child.id());
    }

    pub(crate) fn end_all() {
        GROUPS.lock().expect("no holder panics").iter().for_each(kill);
    }

    fn kill(group: &u32) {
        const SIGKILL: i32 = 9;
        send(*group, SIGKILL);
    }

    /// Gives whether the group has a member.
    #[cfg(unix)]
    fn send(group: u32, signal: i32) -> bool {
        // SAFETY: `killpg` takes no pointers, and the group is that of a child.
        unsafe { libc::killpg(group as i32, signal) == 0 }
    }

    #[cfg(not(unix))]
    fn send(_group: u32, _signal: i32) -> bool {
        false
    }
}
