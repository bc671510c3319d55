//! The published supraseal-c2 decodes its parameters in threads of its own, so it is done when the
//! process falls idle.

use std::{
    thread,
    time::{Duration, Instant},
};

/// Waits until this process has been idle for a second, and returns when that began.
pub fn moment_idle() -> Instant {
    let cpu_time = || {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: `time` is writable.
        unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    };
    let (tick, mut last_busy) = (Duration::from_millis(50), Instant::now());
    while last_busy.elapsed() < 20 * tick {
        let before = cpu_time();
        thread::sleep(tick);
        if cpu_time() - before > tick / 2 {
            last_busy = Instant::now();
        }
    }
    last_busy
}
