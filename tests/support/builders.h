#pragma once

#include <functional>
#include <initializer_list>
#include <ostream>
#include <string_view>

#include "state/cluster.h"

// Short ways to make typed objects, for tests below the codec.
namespace stowage {

inline void PrintTo(Symbol symbol, std::ostream* out) { *out << '"' << symbol.view() << '"'; }

namespace test {

inline constexpr Instant kStart = std::chrono::sys_days{std::chrono::year{2026} / 1 / 1};

inline Symbol operator""_s(const char* text, size_t size) { return Symbol({text, size}); }

ResourceList resources(std::initializer_list<std::pair<std::string_view, std::string_view>> amounts);
LabelSelector selector(std::string_view text);

// Ready, with room for 110 pods and a hostname label.
Node node(std::string_view name, std::string_view cpu = "2", std::string_view memory = "4Gi",
          const Labels& labels = {});

using SpecEdit = std::function<void(PodSpec&)>;
// In the default namespace, labelled app=APP, with one container. An empty amount is no request.
PodTemplate pod_template(std::string_view app, std::string_view cpu = "100m", std::string_view memory = "",
                         const SpecEdit& edit = {});

// Pending, or with a node name Running and ready there.
PodId add_pod(Cluster& cluster, std::string name, const PodTemplate& pod, std::string_view node_name = "",
              WorkloadId owner = {});
// Named and selecting as the template's app label says.
Workload workload(WorkloadKind kind, const PodTemplate& pod, int replicas = 1);

}  // namespace test
}  // namespace stowage
