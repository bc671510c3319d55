//! One test program, so that bellperson is linked once.
#![cfg(test)]

mod bellperson;
mod client;
mod misuse;
mod vanilla;
mod waiting;

use std::{
    fs,
    panic::{catch_unwind, AssertUnwindSafe},
    path::PathBuf,
    sync::Mutex,
};

use support::agent::{path_from_env, Agent};

fn params(circuit: &str) -> PathBuf {
    path_from_env("SEALANT_REFERENCE_DIR").join(format!("{circuit}.params"))
}

/// What that version's CPU prover made of the circuit's partitions, in hex.
fn reference_proofs(circuit: &str, version: &str) -> Vec<String> {
    let text = fs::read_to_string(params(circuit).with_extension(version)).unwrap();
    let proofs: Vec<_> = text.lines().map(String::from).collect();
    assert_eq!(proofs.len() as u64, support::circuits::PARTITIONS);
    proofs
}

/// The drop-in reads its variables when it opens an SRS, and all tests share one environment.
fn with_env<T>(agent: &Agent, variables: &[(&str, &str)], open: impl FnOnce() -> T) -> T {
    static ENVIRONMENT: Mutex<()> = Mutex::new(());
    let _alone = ENVIRONMENT.lock();
    std::env::set_var("SEALANT_RUNTIME_DIR", agent.runtime_dir());
    variables.iter().for_each(|(name, value)| std::env::set_var(name, value));
    let opened = open();
    variables.iter().for_each(|(name, _)| std::env::remove_var(name));
    opened
}

#[track_caller]
fn assert_panics<T>(expected: &[&str], call: impl FnOnce() -> T) {
    let payload = catch_unwind(AssertUnwindSafe(call)).err().expect("the call did not panic");
    let literal = payload.downcast_ref::<&str>().map(|&text| text.into());
    let text: String = literal.or(payload.downcast_ref().cloned()).unwrap();
    assert!(expected.iter().all(|part| text.contains(part)), "{text:?} lacks one of {expected:?}");
}
