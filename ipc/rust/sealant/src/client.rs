//! The calls that a program makes, and how they outlast a restart of the agent.

use std::{
    path::Path,
    sync::{
        atomic::{AtomicBool, Ordering},
        Arc,
    },
    thread,
    time::{Duration, Instant},
};

use crate::{
    config::time_variable,
    control::{Connection, Request, TimeLimit},
    job::Job,
    timings::Stopwatch,
    vanilla::VanillaRun,
    witness::Witness,
    Code, Config, Error, Partition, Proved, Result, Srs, VanillaJob,
};

/// A job that has seen this many agents go, with no proof in between, may be what ends them.
const MAX_FRUITLESS_LOSSES: u32 = 20;
const RETRY_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Default)]
pub(crate) struct Progress {
    /// Agents that have taken the job.
    pub openings: usize,
    pub proofs: usize,
}

/// A job that a new agent can take up where the last one left it.
pub(crate) trait Resumable {
    fn progress(&self) -> Progress;
    fn is_complete(&self) -> bool;
    fn stopwatch(&mut self) -> &mut Stopwatch;
    /// Has this agent prove all that is still unproved.
    fn run(&mut self, connection: Connection) -> Result<()>;
    fn finish(self) -> Proved;
}

/// Reaches the agent. Each call has its own connection, so threads may share a client.
///
/// With no agent running, the first call waits for [`Client::connect_timeout`], by default not at
/// all. Once a call has reached one, calls wait up to [`Config::reconnect_timeout`] for it to
/// return, and go on from where they were.
#[derive(Clone, Debug)]
pub struct Client {
    config: Config,
    connect_timeout: Duration,
    time_limit: Option<Duration>,
    has_met_agent: Arc<AtomicBool>,
}

impl Client {
    /// Connects to nothing yet.
    pub fn new(config: Config) -> Self {
        Self {
            config,
            connect_timeout: Duration::ZERO,
            time_limit: None,
            has_met_agent: Arc::default(),
        }
    }

    /// A client with [`Config::from_env`], and with `SEALANT_CONNECT_TIMEOUT`.
    pub fn from_env() -> Result<Self> {
        Self::new(Config::default()).with_env()
    }

    /// With its settings overridden by the `SEALANT_*` variables that are set and not empty.
    pub fn with_env(self) -> Result<Self> {
        let connect_timeout =
            time_variable("SEALANT_CONNECT_TIMEOUT")?.unwrap_or(self.connect_timeout);
        Ok(Self { config: self.config.with_env()?, connect_timeout, ..self })
    }

    /// How long a call waits for an agent that this client has never reached.
    pub fn connect_timeout(&self) -> Duration {
        self.connect_timeout
    }

    /// With another [`Client::connect_timeout`].
    pub fn with_connect_timeout(self, connect_timeout: Duration) -> Self {
        Self { connect_timeout, ..self }
    }

    /// With a time, from its start, at which a call that has no result yet ends with an error.
    pub fn with_time_limit(self, time_limit: Option<Duration>) -> Self {
        Self { time_limit, ..self }
    }

    /// This client's settings.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The settings for later calls.
    pub fn config_mut(&mut self) -> &mut Config {
        &mut self.config
    }

    /// Opens a `.params` file and has the agent start loading it. Returns once its layout is
    /// checked, so that the load runs beside the caller's synthesis.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Srs> {
        let srs = Srs::open(path)?;
        self.call(&Request::Preload { srs: &srs, wait: false })?;
        Ok(srs)
    }

    /// Returns when the agent holds all of `srs` in memory.
    pub fn wait_until_loaded(&self, srs: &Srs) -> Result<()> {
        self.call(&Request::Preload { srs, wait: true })
    }

    /// Has the agent drop `srs` from memory as soon as no job uses it.
    pub fn evict(&self, srs: &Srs) -> Result<()> {
        Connection::open(&self.config, TimeLimit::start(self.time_limit))?
            .call(&Request::Evict { srs })
    }

    /// Proves partitions of one circuit. Each is packed while the earlier ones are proved.
    pub fn prove<W: Witness>(
        &self,
        srs: &Srs,
        partitions: impl IntoIterator<Item = Partition<W>, IntoIter: ExactSizeIterator>,
    ) -> Result<Proved> {
        let partitions = partitions.into_iter();
        self.prove_as_ready(srs, partitions.len(), partitions.enumerate().map(Ok))
    }

    /// Proves `count` partitions that come in any order, each with its index. The iterator may
    /// wait for the next one to be made; its first error ends the job.
    pub fn prove_as_ready<W: Witness>(
        &self,
        srs: &Srs,
        count: usize,
        partitions: impl IntoIterator<Item = Result<(usize, Partition<W>)>>,
    ) -> Result<Proved> {
        self.complete(Job::new(&self.config, srs, count, partitions.into_iter()))
    }

    /// Makes a Filecoin proof from its vanilla proofs. The job's class comes from its type.
    pub fn prove_vanilla(&self, job: &VanillaJob) -> Result<Proved> {
        self.complete(VanillaRun::new(&self.config, job))
    }

    fn complete(&self, mut job: impl Resumable) -> Result<Proved> {
        let limit = TimeLimit::start(self.time_limit);
        let mut outage = Outage::default();
        while !job.is_complete() {
            let before = job.progress();
            let Err(error) = self.connect(limit).and_then(|connection| job.run(connection)) else {
                break;
            };
            let after = job.progress();
            if after.proofs > before.proofs {
                outage.losses = 0;
            }
            if after.openings > before.openings {
                outage = Outage { since: None, losses: outage.losses + 1 };
            }
            self.wait_out(&mut outage, limit, error)?;
            job.stopwatch().lap(if after.openings == 0 { "connect" } else { "reconnect" });
        }
        let proved = job.finish();
        if self.config.print_timings {
            // In one write, since Curio drops the pieces of a line.
            let lines = proved.timings.to_string();
            eprint!("{lines}");
        }
        Ok(proved)
    }

    fn connect(&self, limit: TimeLimit) -> Result<Connection> {
        let connection = Connection::open(&self.config, limit);
        if connection.as_ref().map_or_else(|error| error.code() == Code::CONNECTION_LOST, |_| true)
        {
            self.has_met_agent.store(true, Ordering::Relaxed);
        }
        connection
    }

    fn call(&self, request: &Request) -> Result<()> {
        let limit = TimeLimit::start(self.time_limit);
        let mut outage = Outage::default();
        while let Err(error) = self.connect(limit).and_then(|mut agent| agent.call(request)) {
            self.wait_out(&mut outage, limit, error)?;
        }
        Ok(())
    }

    /// Pauses if a new agent could cure `error` and there is time left. Otherwise returns it.
    fn wait_out(&self, outage: &mut Outage, limit: TimeLimit, error: Error) -> Result<()> {
        let curable = [Code::NO_AGENT, Code::CONNECTION_LOST, Code::DRAINING, Code::DEVICE_LOST];
        let has_met_agent = self.has_met_agent.load(Ordering::Relaxed);
        let (timeout, setting) = if has_met_agent {
            (self.config.reconnect_timeout, "SEALANT_RECONNECT_TIMEOUT")
        } else {
            (self.connect_timeout, "SEALANT_CONNECT_TIMEOUT")
        };
        let is_curable = curable.contains(&error.code()) && !error.is_final;
        if !is_curable || (!has_met_agent && timeout.is_zero()) {
            return Err(error);
        }
        let cause = error.message();
        let message = if outage.losses >= MAX_FRUITLESS_LOSSES {
            format!("{cause}; this job has lost its agent {} times: read its log", outage.losses)
        } else if outage.since.get_or_insert_with(Instant::now).elapsed() >= timeout {
            format!("{cause}; waited {timeout:?} for it ({setting})")
        } else if let Err(late) = limit.check() {
            format!("{cause}; {}", late.message())
        } else {
            thread::sleep(RETRY_INTERVAL);
            return Ok(());
        };
        let was_cut_off = outage.losses > 0 && error.code() == Code::NO_AGENT;
        Err(Error::new(if was_cut_off { Code::CONNECTION_LOST } else { error.code() }, message))
    }
}

/// The time without a working agent.
#[derive(Default)]
struct Outage {
    since: Option<Instant>,
    /// Agents that took the job and went, since its last proof.
    losses: u32,
}
