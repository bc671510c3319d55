//! Tells an agent that is busy from one that is hung, by the heartbeat in its queue file.

use std::{
    fs::File,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use crate::{Code, Error, Result};

/// Where the queue file's header has the heartbeat.
const OFFSET: u64 = 24;
/// The age at which `sealant status` calls an agent hung.
const HUNG_AFTER: Duration = Duration::from_secs(5);

/// Only changes count: a client in a container need not share the agent's clock.
pub(super) struct Heartbeat {
    path: PathBuf,
    patience: Duration,
    last: Option<([u8; 8], Instant)>,
}

impl Heartbeat {
    pub fn new(runtime_dir: &Path, reconnect_timeout: Duration) -> Self {
        let patience = HUNG_AFTER.saturating_add(reconnect_timeout);
        Self { path: runtime_dir.join("queue"), patience, last: None }
    }

    /// Fails once the heartbeat has stood still for too long. An unreadable one says nothing.
    pub fn check(&mut self) -> Result<()> {
        let mut beat = [0; 8];
        let read = File::open(&self.path).and_then(|file| file.read_exact_at(&mut beat, OFFSET));
        let unchanged = self.last.filter(|(last, _)| *last == beat);
        self.last = read.ok().map(|()| unchanged.unwrap_or((beat, Instant::now())));
        if self.last.is_none_or(|(_, since)| since.elapsed() < self.patience) {
            return Ok(());
        }
        let message = format!(
            "the agent has been hung for {:?} (SEALANT_RECONNECT_TIMEOUT): restart it",
            self.patience
        );
        let mut error = Error::new(Code::CONNECTION_LOST, message);
        error.is_final = true;
        Err(error)
    }
}
