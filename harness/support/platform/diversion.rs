//! A thread that runs generated code in; out, that thread sent on to another address, as if by a call.
//!
//! A signal stops the thread between two instructions, so the code needs no checks of its own.

use std::os::unix::thread::JoinHandleExt;
use std::ptr::null_mut;
use std::sync::Once;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};
use std::thread::JoinHandle;

/// Whether [`nudge`] does anything.
pub(crate) const CAN_DIVERT: bool = true;

/// The instruction that always traps: `ud2`.
pub(crate) const TRAP_INSTRUCTION: &[u8] = &[0x0F, 0x0B];

/// Nothing else here uses it, and it is harmless where there is no handler.
const SIGNAL: libc::c_int = libc::SIGURG;
const FRAME_ALIGNMENT: i64 = 16;
/// `push rbp`, and `mov rbp, rsp`.
const PROLOGUE_BYTES: usize = 4;

/// Given the address at which the thread stands, where it is to go instead, if anywhere.
type Guide<'a> = &'a dyn Fn(usize) -> Option<usize>;

thread_local! {
    /// A signal may come between any two instructions, so it is one word.
    static GUIDE: AtomicPtr<Guide<'static>> = const { AtomicPtr::new(null_mut()) };
}

/// Whether the frame pointer is that of Cranelift's `function`, just before the instruction at `offset`. Where
/// it is still or again the caller's, a walk of the stack would miss the caller. A doubt only means another nudge.
pub(crate) fn has_own_frame(function: &[u8], offset: usize) -> bool {
    let body = PROLOGUE_BYTES..function.len();
    body.contains(&offset)
        && match function[offset..] {
            // `ret`
            [0xC2 | 0xC3, ..] => false,
            // `jmp`, which is a tail call if it leaves the body, and may be one if it goes by a register
            [0xE9, a, b, c, d, ..] => {
                body.contains(&(offset + 5).wrapping_add_signed(i32::from_le_bytes([a, b, c, d]) as isize))
            }
            [0xFF, 0xE0..=0xE7, ..] | [0x41, 0xFF, 0xE0..=0xE7, ..] => false,
            // To fit a tail call's arguments, the frame's words are moved through `r11`, and `rsp` is added to.
            [0x4C, 0x89 | 0x8B, 0x1C | 0x5C | 0x9C, 0x24, ..] | [0x48, 0x81 | 0x83, 0xC4, ..] => false,
            _ => true,
        }
}

/// Does `work`, and asks `guide` whenever this thread is nudged.
///
/// # Safety
///
/// `guide` runs in a signal handler, so it must not lock or allocate. It may divert only code that has its
/// own frame and nothing below its stack pointer, and only to a place that never returns.
pub(crate) unsafe fn divertible<T>(guide: Guide, work: impl FnOnce() -> T) -> T {
    struct Posted;
    impl Drop for Posted {
        fn drop(&mut self) {
            GUIDE.with(|posted| posted.store(null_mut(), SeqCst));
        }
    }
    // SAFETY: zeros are an empty set. The mask is this thread's own, and may have come from another process.
    unsafe {
        let mut signals: libc::sigset_t = std::mem::zeroed();
        for signal in [SIGNAL, libc::SIGILL] {
            libc::sigaddset(&mut signals, signal);
        }
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &signals, null_mut());
    }
    GUIDE.with(|posted| posted.store((&raw const guide).cast_mut().cast(), SeqCst));
    let _posted = Posted;
    work()
}

/// Has `thread` ask its guide, if it has one.
pub(crate) fn nudge<T>(thread: &JoinHandle<T>) {
    static HANDLER: Once = Once::new();
    // SAFETY: zeros are a valid action, and the handler has the signature that `SA_SIGINFO` demands.
    HANDLER.call_once(|| unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_nudge as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
        libc::sigaction(SIGNAL, &action, null_mut());
    });
    // SAFETY: a thread's name stays valid for as long as there is a handle to it.
    unsafe { libc::pthread_kill(thread.as_pthread_t() as libc::pthread_t, SIGNAL) };
}

/// Gives the thread a new frame, so that a walk of the stack still finds where it stood.
extern "C" fn on_nudge(_: libc::c_int, _: *mut libc::siginfo_t, context: *mut libc::c_void) {
    let [next, frame, stack] = [libc::REG_RIP, libc::REG_RBP, libc::REG_RSP].map(|number| number as usize);
    // SAFETY: the kernel gives a context, and leaves 128 bytes below the stack pointer alone.
    // A guide is posted only while it lives, and has promised the rest.
    unsafe {
        let registers = &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs;
        let guide = GUIDE.with(|posted| posted.load(SeqCst)).as_ref();
        if let Some(address) = guide.and_then(|guide| guide(registers[next] as usize)) {
            let new_frame = (registers[stack] & -FRAME_ALIGNMENT) - FRAME_ALIGNMENT;
            // A return address is taken to lie just past the instruction that it stands for.
            (new_frame as *mut [i64; 2]).write([registers[frame], registers[next] + 1]);
            (registers[next], registers[frame], registers[stack]) = (address as i64, new_frame, new_frame);
        }
    }
}
