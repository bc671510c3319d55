//! The API of `filecoin-proofs-api`, with every SNARK made by a Sealant agent.
//!
//! One line of filecoin-ffi's `Cargo.toml` puts this crate in the place of the published one, and
//! `sealant-patch` writes that line:
//!
//! ```toml
//! filecoin-proofs-api = { package = "sealant-proofs-api", path = "...", version = "19.1" }
//! ```
//!
//! Everything is re-exported. The functions that make a SNARK are replaced: they send the vanilla
//! proofs to the agent, so this process builds no witness and loads no `.params` file.
#![warn(missing_docs)]

mod memory;
mod notes;
mod phase1;
pub mod post;
mod prover;
mod replica;
mod room;
mod rules;
pub mod seal;
pub mod update;

pub use replica::PrivateReplicaInfo;
pub use upstream::*;
