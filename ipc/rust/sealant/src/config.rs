//! A client's settings, and the variables that set them.

use std::{
    env,
    num::NonZeroUsize,
    path::PathBuf,
    time::{Duration, Instant},
};

use crate::{parallel, Code, Error, Priority, Result};

/// Settings of a [`Client`](crate::Client).
#[derive(Clone, Debug)]
pub struct Config {
    /// The agent's folder (`SEALANT_RUNTIME_DIR`). With none, `/run/sealant`, then
    /// `/tmp/sealant-$UID`.
    pub runtime_dir: Option<PathBuf>,
    /// Shown in the agent's queue (`SEALANT_CLIENT_NAME`). By default the program's name.
    pub name: String,
    /// The class of this client's jobs (`SEALANT_PRIORITY`).
    pub priority: Priority,
    /// When a job is due, from the start of its call.
    pub deadline: Option<Duration>,
    /// How long to wait for an agent that was there and has gone (`SEALANT_RECONNECT_TIMEOUT`).
    pub reconnect_timeout: Duration,
    /// Threads that pack a witness (`SEALANT_PACK_THREADS`). By default one per core.
    pub pack_threads: NonZeroUsize,
    /// Whether each job prints its phases to standard error (`SEALANT_TIMINGS`).
    pub print_timings: bool,
}

impl Default for Config {
    fn default() -> Self {
        let program = env::args_os().next().map(PathBuf::from).unwrap_or_default();
        Self {
            runtime_dir: None,
            name: program.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            priority: Priority::Infer,
            deadline: None,
            reconnect_timeout: Duration::from_secs(60),
            pack_threads: parallel::cores(),
            print_timings: false,
        }
    }
}

impl Config {
    /// The defaults, overridden by the `SEALANT_*` variables that are set and not empty.
    pub fn from_env() -> Result<Self> {
        Self::default().with_env()
    }

    /// These settings, overridden by the `SEALANT_*` variables that are set and not empty.
    pub(crate) fn with_env(self) -> Result<Self> {
        let folder = env::var_os("SEALANT_RUNTIME_DIR").filter(|folder| !folder.is_empty());
        let classes = "auto, bulk, window_post or winning_post";
        Ok(Self {
            runtime_dir: folder.map(PathBuf::from).or(self.runtime_dir),
            name: variable("SEALANT_CLIENT_NAME", "text", parse)?.unwrap_or(self.name),
            priority: variable("SEALANT_PRIORITY", classes, parse)?.unwrap_or(self.priority),
            reconnect_timeout: time_variable("SEALANT_RECONNECT_TIMEOUT")?
                .unwrap_or(self.reconnect_timeout),
            pack_threads: variable("SEALANT_PACK_THREADS", "a number from 1 up", parse)?
                .unwrap_or(self.pack_threads),
            print_timings: variable("SEALANT_TIMINGS", "1 or 0", parse_switch)?
                .unwrap_or(self.print_timings),
            ..self
        })
    }

    /// What is left of the deadline. Zero means none, so one that has passed is one millisecond.
    pub(crate) fn deadline_ms(&self, started: Instant) -> u64 {
        self.deadline.map_or(0, |deadline| {
            deadline.saturating_sub(started.elapsed()).as_millis().clamp(1, u64::MAX.into()) as u64
        })
    }
}

fn variable<T>(name: &str, expected: &str, read: fn(&str) -> Option<T>) -> Result<Option<T>> {
    let value = env::var_os(name).unwrap_or_default();
    let value = value.to_string_lossy();
    if value.trim().is_empty() {
        return Ok(None);
    }
    read(value.trim()).map(Some).ok_or_else(|| {
        Error::new(Code::BAD_ARGUMENT, format!("{name} is {value:?}: set it to {expected}"))
    })
}

fn parse<T: std::str::FromStr>(text: &str) -> Option<T> {
    text.parse().ok()
}

fn parse_switch(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "1" | "true" | "yes" | "on" => Some(true),
        "0" | "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

pub(crate) fn time_variable(name: &str) -> Result<Option<Duration>> {
    variable(name, "a time such as 500ms, 90s or 5m", parse_duration)
}

/// Seconds, or numbers with units that add up, as in `1m30s`.
fn parse_duration(text: &str) -> Option<Duration> {
    let text = text.to_ascii_lowercase().replace(char::is_whitespace, "");
    let is_letter = |character: char| character.is_ascii_alphabetic();
    if !text.contains(is_letter) {
        return Duration::try_from_secs_f64(text.parse().ok()?).ok();
    }
    let (mut rest, mut total) = (text.as_str(), Duration::ZERO);
    while !rest.is_empty() {
        let (number, tail) = rest.split_at(rest.find(is_letter)?);
        rest = tail.trim_start_matches(is_letter);
        let unit_seconds = match &tail[..tail.len() - rest.len()] {
            "ns" => 1e-9,
            "us" => 1e-6,
            "ms" => 0.001,
            "s" | "sec" => 1.0,
            "m" | "min" => 60.0,
            "h" => 3600.0,
            _ => return None,
        };
        let seconds = number.parse::<f64>().ok()? * unit_seconds;
        total = total.checked_add(Duration::try_from_secs_f64(seconds).ok()?)?;
    }
    Some(total)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Programs written for 0.1.0 may name every field, so later settings are the `Client`'s.
    #[test]
    fn the_fields_are_those_released() {
        let Config {
            runtime_dir,
            name: _,
            priority: _,
            deadline,
            reconnect_timeout,
            pack_threads: _,
            print_timings,
        } = Config::default();
        assert_eq!(
            (runtime_dir, deadline, reconnect_timeout.as_secs(), print_timings),
            (None, None, 60, false)
        );
    }

    #[test]
    fn times_have_units() {
        let times = [("250ms", 250), ("90", 90_000), ("1.5 S", 1500), ("1h 1m30s", 3_690_000)];
        for (text, ms) in times {
            assert_eq!(parse_duration(text), Some(Duration::from_millis(ms)), "{text}");
        }
        for text in ["soon", "-1s", "5 days", "1e99h", "inf", "1m30", "s", "1m-5s"] {
            assert_eq!(parse_duration(text), None, "{text}");
        }
    }
}
