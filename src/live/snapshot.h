#pragma once

#include "base/diagnostics.h"
#include "codec/output.h"
#include "kube/api.h"

namespace stowage::live {

// Writes what a simulation needs of a cluster as a `v1` List, scrubbed. It only reads. A kind that the user may not
// list gets a warning; without nodes and pods, or on any other failure, it throws InputError.
void write_snapshot(const kube::Access& access, ListFormat format, const TextSink& sink, Diagnostics& diagnostics);
// The same through a client that exists. `server` names the cluster in messages.
void write_snapshot(kube::Api& api, std::string_view server, ListFormat format, const TextSink& sink,
                    Diagnostics& diagnostics);

}  // namespace stowage::live
