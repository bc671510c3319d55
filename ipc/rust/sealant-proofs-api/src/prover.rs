//! Who makes a proof, and how long it waits for the agent.

use std::{
    env,
    io::{self, Write},
    time::Duration,
};

use anyhow::Result;
use sealant::{Client, Code, Config, Kind, Statement, VanillaJob, VanillaProofs};
use upstream::StorageProofsError;

/// What `sealant doctor --program` looks for. Live code refers to it, so no linker drops it.
const MARKER: &str = concat!("SEALANT-LINKED:proofs-api:", env!("CARGO_PKG_VERSION"), ";");

/// No other prover would do better with this input, or an operator has ended the job.
const NO_FALLBACK: [Code; 3] = [Code::VANILLA_INVALID, Code::MALFORMED_INPUT, Code::CANCELLED];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Prover {
    Sealant,
    Upstream,
    /// Sealant, and upstream's prover where that fails.
    Fallback,
}

struct Rules {
    title: &'static str,
    variable: &'static str,
    default: Prover,
    /// When the chain needs the proof.
    deadline: Option<Duration>,
    /// The wait for an absent agent, where nothing else can make the proof.
    wait: Duration,
    /// The same wait, and the agent's time for the whole proof, where upstream's prover comes next.
    wait_before_fallback: Duration,
    limit_before_fallback: Option<Duration>,
}

const fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

const fn minutes(count: u64) -> Duration {
    seconds(60 * count)
}

/// A seal can wait and is tried again, and upstream's prover would need memory that a node sized
/// for Sealant lacks. A missed PoSt costs a block or power, so any prover is better than none.
fn rules(kind: Kind) -> Rules {
    let sealing = |title, variable| Rules {
        title,
        variable,
        default: Prover::Sealant,
        deadline: None,
        wait: minutes(30),
        wait_before_fallback: minutes(3),
        limit_before_fallback: None,
    };
    match kind {
        Kind::Porep => sealing("PoRep", "SEALANT_PROVER_POREP"),
        Kind::Snap => sealing("SnapDeals", "SEALANT_PROVER_SNAP"),
        Kind::Window => Rules {
            title: "WindowPoSt",
            variable: "SEALANT_PROVER_WINDOW",
            default: Prover::Fallback,
            deadline: Some(minutes(30)),
            wait: minutes(25),
            wait_before_fallback: minutes(3),
            limit_before_fallback: Some(minutes(10)),
        },
        Kind::Winning => Rules {
            title: "WinningPoSt",
            variable: "SEALANT_PROVER_WINNING",
            default: Prover::Fallback,
            deadline: Some(seconds(25)),
            wait: seconds(20),
            wait_before_fallback: seconds(5),
            limit_before_fallback: Some(seconds(10)),
        },
    }
}

/// Not through the `log` crate, which filecoin-ffi keeps silent unless `RUST_LOG` is set. In one
/// write, since Curio drops the pieces of a line.
fn report(line: std::fmt::Arguments) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// The operator's choice for this kind of proof.
fn chosen(rules: &Rules) -> sealant::Result<Prover> {
    let value = env::var_os(rules.variable).unwrap_or_default();
    match value.to_string_lossy().trim().to_ascii_lowercase().as_str() {
        "" => Ok(rules.default),
        "sealant" => Ok(Prover::Sealant),
        "upstream" => Ok(Prover::Upstream),
        "fallback" => Ok(Prover::Fallback),
        _ => Err(sealant::Error::new(
            Code::BAD_ARGUMENT,
            format!("{} is {value:?}: set it to sealant, upstream or fallback", rules.variable),
        )),
    }
}

pub(crate) fn is_left_to_upstream(kind: Kind) -> bool {
    chosen(&rules(kind)) == Ok(Prover::Upstream)
}

fn client(rules: &Rules, prover: Prover) -> sealant::Result<Client> {
    let (wait, time_limit) = match prover {
        Prover::Fallback => (rules.wait_before_fallback, rules.limit_before_fallback),
        _ => (rules.wait, None),
    };
    let config = Config { deadline: rules.deadline, reconnect_timeout: wait, ..Config::default() };
    let mut client =
        Client::new(config).with_connect_timeout(wait).with_time_limit(time_limit).with_env()?;
    if rules.deadline.is_none() {
        return Ok(client);
    }
    // The variables are shared by all kinds, and a wait that suits a seal would cost a block.
    client.config_mut().reconnect_timeout = client.config().reconnect_timeout.min(wait);
    let connect_timeout = client.connect_timeout().min(wait);
    Ok(client.with_connect_timeout(connect_timeout))
}

/// Makes a proof of `input` with whichever of the two the operator has chosen.
pub(crate) fn prove<Input, Output>(
    kind: Kind,
    input: Input,
    with_sealant: impl FnOnce(&Agent, &Input) -> Result<Output>,
    with_upstream: impl FnOnce(Input) -> Result<Output>,
) -> Result<Output> {
    std::hint::black_box(MARKER);
    let rules = rules(kind);
    let prover = match chosen(&rules) {
        // A typing mistake must not cost a block.
        Err(error) if rules.deadline.is_some() => {
            report(format_args!("{error}. This {} takes the default.", rules.title));
            rules.default
        }
        choice => choice?,
    };
    if prover == Prover::Upstream {
        return with_upstream(input);
    }
    let agent = client(&rules, prover).map(Agent);
    let error = match agent.map_err(Into::into).and_then(|agent| with_sealant(&agent, &input)) {
        Ok(output) => return Ok(output),
        Err(error) => error,
    };
    let code = error.downcast_ref().map(sealant::Error::code);
    if prover == Prover::Sealant || code.is_none_or(|code| NO_FALLBACK.contains(&code)) {
        return Err(error);
    }
    report(format_args!("{error}. This {} falls back to upstream's prover.", rules.title));
    with_upstream(input).map_err(|second| {
        // Some of filecoin-ffi's calls show only the outermost text.
        let both = format!("{error}; then upstream's prover failed: {second:#}");
        second.context(both)
    })
}

pub(crate) struct Agent(Client);

impl Agent {
    /// The partitions' proofs, back to back.
    pub fn prove(&self, statement: Statement, proofs: VanillaProofs) -> Result<Vec<u8>> {
        match self.0.prove_vanilla(&VanillaJob::new(statement, proofs)) {
            Ok(proved) => Ok(proved.proofs.iter().flat_map(|proof| proof.compressed).collect()),
            Err(error) if error.faulty_sectors().is_empty() => Err(error.into()),
            Err(error) => {
                let sectors = error.faulty_sectors().iter().map(|&number| number.into()).collect();
                Err(anyhow::Error::new(StorageProofsError::FaultySectors(sectors)).context(error))
            }
        }
    }
}
