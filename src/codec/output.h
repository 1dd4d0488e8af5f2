#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "cluster/cluster.h"

namespace stowage {

enum class ListFormat : uint8_t { kJson, kYaml };

// Takes the text piece by piece.
using TextSink = std::function<void(std::string_view)>;

// Writes every object and Event as one `v1` List that load_input reads back: by kind, then namespace, then name.
void write_cluster(const Cluster& cluster, ListFormat format, const TextSink& sink);

}  // namespace stowage
