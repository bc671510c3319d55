//! `sealant-filecoin prove`.

use std::{
    collections::BTreeMap,
    fs,
    num::NonZeroUsize,
    path::PathBuf,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use sealant::{Client, Proved};
use storage_proofs_core::parameter_cache::parameter_cache_dir;

use super::report::Report;
use crate::{files, ProofType, Work};

#[derive(clap::Args)]
pub(super) struct Options {
    /// The proof type
    #[arg(long = "type", value_name = "TYPE", ignore_case = true)]
    proof_type: ProofType,
    /// A commit-phase-1 file (Lotus's c1.json, or the bare JSON), or a file of vanilla proofs
    #[arg(long = "c1", visible_alias = "vanilla", value_name = "FILE")]
    input: PathBuf,
    /// The parameter files [default: Filecoin's folder]
    #[arg(long, value_name = "DIR")]
    params_dir: Option<PathBuf>,
    /// Write the proof here, 192 bytes a partition, instead of printing it
    #[arg(long, short, value_name = "FILE", conflicts_with = "synth_only")]
    out: Option<PathBuf>,
    /// Prove it this many times, and report the throughput
    #[arg(long, value_name = "N", default_value = "1")]
    count: NonZeroUsize,
    /// So many of them at once
    #[arg(long, value_name = "N", default_value = "1")]
    concurrency: NonZeroUsize,
    /// Only synthesise, with no agent, and count the first partition's values
    #[arg(long)]
    synth_only: bool,
}

/// Runs `task` for each number below `count` on up to `threads` threads, until one fails.
fn repeat<T: Send>(
    count: usize,
    threads: usize,
    task: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let next = AtomicUsize::new(0);
    let numbers = || {
        std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&i| i < count)
    };
    let share = || {
        numbers()
            .map(&task)
            .collect::<Result<Vec<_>>>()
            .inspect_err(|_| next.store(count, Ordering::Relaxed))
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (0..threads.min(count)).map(|_| scope.spawn(share)).collect();
        let mut results = Vec::new();
        for thread in threads {
            results.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        Ok(results)
    })
}

impl Options {
    pub fn run(self, runtime_dir: Option<PathBuf>, report: &mut Report) -> Result<()> {
        let start = Instant::now();
        let work = files::read(&self.input, self.proof_type)?;
        report.add("partitions", work.partitions());
        report.add_time("read and check", start.elapsed());
        if self.synth_only {
            return self.synthesize(&*work, report);
        }

        let mut client = Client::from_env()?;
        if runtime_dir.is_some() {
            client.config_mut().runtime_dir = runtime_dir;
        }
        let folder = self.params_dir.clone().unwrap_or_else(parameter_cache_dir);
        let start = Instant::now();
        let jobs =
            repeat(self.count.get(), self.concurrency.get(), |_| work.prove(&client, &folder))?;
        self.add_totals(start.elapsed(), report);
        add_mean_phases(&jobs, report);

        let proof: Vec<_> = jobs[0].proofs.iter().flat_map(|proof| proof.compressed).collect();
        match &self.out {
            Some(path) => fs::write(path, &proof).with_context(|| {
                format!(
                    "the proof is {}, but cannot be written to {}",
                    files::hex(&proof),
                    path.display()
                )
            })?,
            None => report.add("proof", files::hex(&proof)),
        }
        Ok(())
    }

    fn synthesize(&self, work: &dyn Work, report: &mut Report) -> Result<()> {
        let (start, partitions) = (Instant::now(), work.partitions());
        let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let threads = cores.min(partitions).saturating_mul(self.concurrency.get());
        let kept = repeat(self.count.get().saturating_mul(partitions), threads, |i| {
            Ok(Some(work.synthesize(i % partitions)?).filter(|_| i == 0))
        })?;
        self.add_totals(start.elapsed(), report);
        kept.iter().flatten().try_for_each(|witness| report.add_census(witness))
    }

    fn add_totals(&self, time: Duration, report: &mut Report) {
        report.add_time("total", time);
        if self.count.get() > 1 {
            report.add(
                "proofs_an_hour",
                (36_000.0 * self.count.get() as f64 / time.as_secs_f64()).round() / 10.0,
            );
        }
        report.add_peak_memory();
    }
}

/// The client's phases, in which waiting for a witness is synthesis, then the agent's.
fn add_mean_phases(jobs: &[Proved], report: &mut Report) {
    let mut sums = BTreeMap::<(bool, &str), Duration>::new();
    for timings in jobs.iter().map(|job| &job.timings) {
        for (is_agent, phases) in [(false, &timings.client), (true, &timings.agent)] {
            phases.iter().for_each(|phase| {
                *sums.entry((is_agent, &phase.name)).or_default() += phase.duration
            });
        }
    }
    for ((is_agent, name), sum) in sums {
        let name = match (is_agent, name) {
            (false, "wait for witness") => "synthesis".into(),
            (false, _) => name.into(),
            (true, _) => format!("agent {name}"),
        };
        report.add_time(&name, sum.div_f64(jobs.len() as f64));
    }
}
