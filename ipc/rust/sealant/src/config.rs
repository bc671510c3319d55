//! A client's settings, and the variables that set them.

use std::{env, num::NonZeroUsize, path::PathBuf, time::Duration};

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
        let default = Self::default();
        let folder = env::var_os("SEALANT_RUNTIME_DIR").filter(|folder| !folder.is_empty());
        let classes = "auto, bulk, window_post or winning_post";
        let times = "a time such as 500ms, 90s or 5m";
        Ok(Self {
            runtime_dir: folder.map(PathBuf::from),
            name: variable("SEALANT_CLIENT_NAME", "text", parse)?.unwrap_or(default.name),
            priority: variable("SEALANT_PRIORITY", classes, parse)?.unwrap_or(default.priority),
            deadline: None,
            reconnect_timeout: variable("SEALANT_RECONNECT_TIMEOUT", times, parse_duration)?
                .unwrap_or(default.reconnect_timeout),
            pack_threads: variable("SEALANT_PACK_THREADS", "a number from 1 up", parse)?
                .unwrap_or(default.pack_threads),
            print_timings: variable("SEALANT_TIMINGS", "1 or 0", parse_switch)?.unwrap_or(false),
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

fn parse_duration(text: &str) -> Option<Duration> {
    let number = text.trim_end_matches(|character: char| character.is_ascii_alphabetic());
    let unit_seconds = match text[number.len()..].to_ascii_lowercase().as_str() {
        "ms" => 0.001,
        "" | "s" => 1.0,
        "m" | "min" => 60.0,
        "h" => 3600.0,
        _ => return None,
    };
    Duration::try_from_secs_f64(number.trim().parse::<f64>().ok()? * unit_seconds).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_have_units() {
        for (text, ms) in [("250ms", 250), ("90", 90_000), ("1.5 S", 1500), ("2m", 120_000)] {
            assert_eq!(parse_duration(text), Some(Duration::from_millis(ms)), "{text}");
        }
        for text in ["soon", "-1s", "5 days", "1e99h", "inf"] {
            assert_eq!(parse_duration(text), None, "{text}");
        }
    }
}
