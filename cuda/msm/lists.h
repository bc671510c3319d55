// From terms to lists of bases for threads to add. None of this depends on the group.
#pragma once

#include "cuda/device/stepper.h"
#include "cuda/msm/terms.h"
#include "cuda/msm/workspace.h"

namespace sealant::cuda {

/// Writes each term's digit in each window, and counts the digits of each bin and band.
void write_digits(Stream& stream, const MsmPlan& plan, const Terms& terms, u32 base_count,
                  Chunk chunk, const Workspace& work);

/// Makes an entry of each digit that is not zero, and brings those of each bucket together. Its
/// base is an index among the resident ones, or else among the chunk's staged ones.
void group_entries(Stream& stream, const MsmPlan& plan, const Terms& terms, Chunk chunk,
                   const Workspace& work);

/// In place of both, for a plan that MsmPlan::strips() has made.
void list_strips(Stream& stream, const MsmPlan& plan, const Workspace& work);

/// Cuts the entries into tasks, and orders those by length.
void make_tasks(Stepper& stepper, const MsmPlan& plan, Workspace& work);

}  // namespace sealant::cuda
