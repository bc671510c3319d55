//! Filecoin's own circuits through a real agent. The tests share the environment, so they run one
//! at a time.
#![cfg(test)]

mod command_line;
mod library;
mod native;

use std::{env, fs, os::unix::fs::symlink};

use sealant_filecoin::{blank, ProofType, Sector};
use support::agent::{path_from_env, Agent};

/// A new agent, and the test parameters of this type.
fn start(proof_type: ProofType) -> Agent {
    let folder = path_from_env("FIL_PROOFS_PARAMETER_CACHE");
    blank(proof_type, Sector::SMALLEST).unwrap().write_test_params(&folder).unwrap();
    let agent = Agent::start(&[]);
    // Filecoin keeps its handles for the life of the process, so one path must lead to each agent.
    let link = folder.with_file_name("agent");
    let _ = fs::remove_file(&link);
    symlink(agent.runtime_dir(), &link).unwrap();
    env::set_var("SEALANT_RUNTIME_DIR", link);
    agent
}
