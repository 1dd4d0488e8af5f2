#pragma once

#include <deque>

#include "base/diagnostics.h"
#include "codec/decode/decode.h"
#include "manifest/loaded_input.h"
#include "state/cluster.h"

// A dump may hold pods without the objects that they use. Those that the pods prove to exist are added, with a note.
namespace stowage::manifest {

struct StagedPod {
  codec::DecodedPod decoded;
  codec::OwnerRef owner;
};

// Adds the PriorityClasses and RuntimeClasses of admitted pods, so that more such pods are admitted.
void assume_classes(const std::deque<StagedPod>& pods, Cluster& cluster, Diagnostics& diagnostics);
// Adds the claims and volumes of admitted pods that run, so that those pods can move.
void assume_storage(Cluster& cluster, Diagnostics& diagnostics);
// A manifest beside its dumped pods, without its own dumped copy, looks like an edit and starts no rollout.
void warn_of_edits_without_rollout(const Cluster& cluster, const Provenance& provenance, Diagnostics& diagnostics);
void note_absent_nodes(const Cluster& cluster, Diagnostics& diagnostics);

}  // namespace stowage::manifest
