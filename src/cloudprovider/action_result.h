#pragma once

#include "kubeclient/api.h"
#include "state/cluster_writer.h"

namespace stowage::cloudprovider {

inline ActionResult result_of(const kubeclient::Reply& reply) {
  if (reply.ok()) return ActionResult::kDone;
  if (reply.status == 404) return ActionResult::kGone;
  if (reply.status == 409) return ActionResult::kConflict;
  return reply.status / 100 == 4 && reply.status != 408 ? ActionResult::kRefused : ActionResult::kUnknown;
}

}  // namespace stowage::cloudprovider
