//! Filecoin's proofs, synthesised straight into a Sealant agent.
//!
//! The functions here have the names, arguments and results of those in `filecoin-proofs`, so
//! sealing software changes one path in a call. They never hold a witness as 32-byte scalars, and
//! each partition is proved as soon as it is synthesised. Parameters come from Filecoin's folder,
//! and the variables of [`sealant::Config`] apply.
#![warn(missing_docs)]

mod blank;
mod calls;
pub mod cli;
pub mod files;
mod kind;
pub mod sample;
mod work;

pub use blank::{blank, Blank};
pub use calls::*;
pub use kind::{ProofType, SealProof, Sector};
pub use work::{Circuits, Consumer, Owner, Verifier, Work};
