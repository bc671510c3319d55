//! Loops over several cores.
//!
//! The threads are our own and last for one loop. A caller's rayon pool is often busy for minutes
//! with another sector's synthesis, and a WinningPoSt cannot queue behind that.

use std::{num::NonZeroUsize, sync::Mutex, thread};

pub(crate) fn cores() -> NonZeroUsize {
    thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

/// Calls `work` for each item, on the calling thread and up to `threads - 1` others.
pub(crate) fn for_each<I>(threads: NonZeroUsize, items: I, work: impl Fn(I::Item) + Sync)
where
    I: IntoIterator<IntoIter: ExactSizeIterator + Send>,
{
    let items = items.into_iter();
    let threads = threads.get().min(items.len());
    let items = Mutex::new(items);
    let next = || items.lock().ok()?.next();
    let pack = || std::iter::from_fn(next).for_each(&work);
    thread::scope(|scope| {
        for _ in 1..threads {
            // Where the system refuses a thread, the others do its share.
            let _ = thread::Builder::new().name("sealant-pack".into()).spawn_scoped(scope, pack);
        }
        pack();
    });
}
