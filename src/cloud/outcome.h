#pragma once

#include "cluster/port.h"
#include "kube/api.h"

namespace stowage {

inline Outcome outcome_of(const kube::Reply& reply) {
  if (reply.ok()) return Outcome::kDone;
  if (reply.status == 404) return Outcome::kGone;
  if (reply.status == 409) return Outcome::kConflict;
  return reply.status / 100 == 4 && reply.status != 408 ? Outcome::kRefused : Outcome::kUnknown;
}

}  // namespace stowage
