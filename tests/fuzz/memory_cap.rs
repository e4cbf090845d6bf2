//! An allocator that refuses memory past a cap, so that a case that runs away ends the process.

use std::alloc::{GlobalAlloc, Layout};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mimalloc::MiMalloc;

const MOST_BYTES: usize = 1 << 30;

struct Capped {
    bytes_in_use: AtomicUsize,
}

#[global_allocator]
static ALLOCATOR: Capped = Capped { bytes_in_use: AtomicUsize::new(0) };

// SAFETY: every block comes from `MiMalloc` and goes back to it, and null is how `alloc` refuses.
unsafe impl GlobalAlloc for Capped {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let grown = |used: usize| Some(used + layout.size()).filter(|total| *total <= MOST_BYTES);
        match self.bytes_in_use.fetch_update(Relaxed, Relaxed, grown) {
            Ok(_) => unsafe { MiMalloc.alloc(layout) },
            Err(_) => std::ptr::null_mut(),
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        self.bytes_in_use.fetch_sub(layout.size(), Relaxed);
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}
