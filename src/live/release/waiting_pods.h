#pragma once

#include "live/release/sweeper.h"

// Frees the pods that steering holds back, for a process that stops and for `stowage release`.
namespace stowage::live {

// Says if a pod whose gate is lifted is marked as one that the next leader may move.
enum class SteerLater : bool { kNo, kYes };

// `spec` is a pod's or a template's.
bool has_pool_gate(const json::object& spec);
bool is_placeholder(const json::object& pod);
// True if a pin narrows where a pod that still needs a node may go.
bool waits_with_pin(const json::object& pod);

// Lifts Stowage's gate, and no other, without a pin.
void lift_pool_gates(Sweeper& sweeper, SteerLater later, Instant created_before = kNever);
void delete_placeholders(Sweeper& sweeper);
// The API server never lets a pod's affinity widen, so a pinned pod that has no node is evicted, and the gate of its
// replacement is lifted. One that may not be evicted is reported.
void replace_pinned_pods(Sweeper& sweeper, SteerLater later);

}  // namespace stowage::live
