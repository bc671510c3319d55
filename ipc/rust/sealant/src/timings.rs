//! Where a call's time went.

use std::{
    fmt,
    time::{Duration, Instant},
};

/// The total time spent on one kind of work.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Phase {
    /// What was done or waited for.
    pub name: String,
    /// For how long.
    pub duration: Duration,
}

/// A job's phases, as each side saw them. The two sides work at the same time.
#[derive(Clone, Debug, Default)]
pub struct Timings {
    /// These add up to the wall time of the call.
    pub client: Vec<Phase>,
    /// These add up to the job's time in the agent that finished it.
    pub agent: Vec<Phase>,
}

impl Timings {
    /// The wall time of the call.
    pub fn wall(&self) -> Duration {
        total(&self.client)
    }
}

fn total(phases: &[Phase]) -> Duration {
    phases.iter().map(|phase| phase.duration).sum()
}

/// One line a phase, in seconds. Each side adds up to the wall time.
impl fmt::Display for Timings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = |side, name: &str, time: Duration| {
            writeln!(f, "sealant: {side:6} {name:24} {:10.4} s", time.as_secs_f64())
        };
        for (side, phases) in [("client", &self.client), ("agent", &self.agent)] {
            phases.iter().try_for_each(|phase| line(side, &phase.name, phase.duration))?;
        }
        line("agent", "outside the agent", self.wall().saturating_sub(total(&self.agent)))?;
        line("total", "wall", self.wall())
    }
}

/// Gives every moment since its start to exactly one phase.
pub(crate) struct Stopwatch {
    lap_start: Instant,
    pub phases: Vec<Phase>,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { lap_start: Instant::now(), phases: Vec::new() }
    }

    /// Adds the time since the last lap to the phase `name`.
    pub fn lap(&mut self, name: &str) {
        let now = Instant::now();
        let duration = now - std::mem::replace(&mut self.lap_start, now);
        match self.phases.iter_mut().find(|phase| phase.name == name) {
            Some(phase) => phase.duration += duration,
            None => self.phases.push(Phase { name: name.into(), duration }),
        }
    }
}
