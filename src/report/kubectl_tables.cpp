#include "report/kubectl_tables.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "codec/encode/encode.h"
#include "codec/schema/fields.h"
#include "report/hpa_table.h"
#include "report/text.h"
#include "sim/lookup.h"

namespace stowage {
namespace {

constexpr std::string_view kNoneCell = "<none>";
constexpr std::string_view kUnknownCell = "<unknown>";

std::string cell_or(std::string_view text, std::string_view otherwise) {
  return std::string(text.empty() ? otherwise : text);
}

// Empty when it is absent.
template <class... Keys>
const json::object& object_or_empty(const json::object& parent, Keys... keys) {
  static const json::object empty;
  const json::object* found = fields::object(parent, keys...);
  return found != nullptr ? *found : empty;
}

// A field of the first item in the list `key` that has this type.
std::string_view field_of_type(const json::object& status, std::string_view key, std::string_view type,
                               std::string_view field) {
  std::string_view found;
  fields::each(status, key, [&](const json::object& item) {
    if (found.empty() && fields::text(item, "type") == type) found = fields::text(item, field);
  });
  return found;
}

std::string node_roles(const Node& node) {
  constexpr std::string_view kPrefix = "node-role.kubernetes.io/";
  std::set<std::string_view> roles;
  for (const Label& label : node.meta.labels) {
    if (label.key.view().starts_with(kPrefix)) roles.insert(label.key.view().substr(kPrefix.size()));
    if (label.key == "kubernetes.io/role") roles.insert(label.value.view());
  }
  roles.erase("");
  return cell_or(fmt::format("{}", fmt::join(roles, ",")), kNoneCell);
}

// Why a container is not running, or nothing.
std::string container_trouble(const json::object& container) {
  const std::string_view waiting = fields::text(object_or_empty(container, "state", "waiting"), "reason");
  const json::object* ended = fields::object(container, "state", "terminated");
  if (!waiting.empty() || ended == nullptr) return std::string(waiting);
  const int64_t signal = fields::integer(*ended, "signal").value_or(0);
  return cell_or(fields::text(*ended, "reason"),
                 signal != 0 ? fmt::format("Signal:{}", signal)
                             : fmt::format("ExitCode:{}", fields::integer(*ended, "exitCode").value_or(0)));
}

// "Init:1/2" or "Init:Error" while the init containers are at work, else nothing.
std::string init_progress(const Pod& pod, const json::object& status) {
  if (field_of_type(status, "conditions", "Initialized", "status") == "True") return {};
  std::string progress;
  size_t done = 0;
  fields::each(status, "initContainerStatuses", [&](const json::object& container) {
    if (!progress.empty()) return;
    const std::vector<Container>& specs = pod.spec().init_containers;
    const bool runs_beside = done < specs.size() && specs[done].sidecar && fields::is_true(container, "started");
    if (runs_beside || fields::integer(object_or_empty(container, "state", "terminated"), "exitCode") == 0) {
      ++done;
      return;
    }
    const std::string trouble = container_trouble(container);
    progress = trouble.empty() || trouble == "PodInitializing" ? fmt::format("Init:{}/{}", done, specs.size())
                                                               : "Init:" + trouble;
  });
  return progress;
}

std::string pod_status(const Pod& pod, const json::object& status) {
  if (pod.is_terminating() && !pod.is_finished()) return "Terminating";
  std::string reason = init_progress(pod, status);
  fields::each(status, "containerStatuses", [&](const json::object& container) {
    if (reason.empty()) reason = container_trouble(container);
  });
  if (reason == "Completed" && pod.phase == PodPhase::kRunning) return pod.is_ready() ? "Running" : "NotReady";
  if (!reason.empty()) return reason;
  if (pod.awaits_node() && pod.is_gated()) return "SchedulingGated";
  return cell_or(fields::text(status, "reason"), name_of(pod.phase));
}

std::string ready_containers(const Pod& pod, const json::object& status) {
  size_t total = pod.spec().containers.size();
  for (const Container& container : pod.spec().init_containers) total += container.sidecar ? 1 : 0;
  size_t ready = 0;
  for (const std::string_view key : {"initContainerStatuses", "containerStatuses"}) {
    fields::each(status, key, [&](const json::object& container) {
      if (fields::is_true(container, "ready") && fields::object(container, "state", "running") != nullptr) ++ready;
    });
  }
  return fmt::format("{}/{}", pod.is_ready() ? total : ready, total);
}

std::string pod_restarts(const Pod& pod, const json::object& status, Instant now) {
  Instant last = kLongAgo;
  fields::each(status, "containerStatuses", [&](const json::object& container) {
    const std::string_view ended = fields::text(object_or_empty(container, "lastState", "terminated"), "finishedAt");
    last = std::max(last, parse_instant(ended).value_or(kLongAgo));
  });
  if (pod.restarts == 0 || last == kLongAgo) return std::to_string(pod.restarts);
  return fmt::format("{} ({} ago)", pod.restarts, kubectl_age(now - last));
}

std::string readiness_gates(const json::object& spec, const json::object& status) {
  int total = 0;
  int open = 0;
  fields::each(spec, "readinessGates", [&](const json::object& gate) {
    ++total;
    if (field_of_type(status, "conditions", fields::text(gate, "conditionType"), "status") == "True") ++open;
  });
  return total == 0 ? std::string(kNoneCell) : fmt::format("{}/{}", open, total);
}

TextTable::Row column_titles(std::span<const TableColumn> columns) {
  TextTable::Row titles;
  for (const TableColumn& column : columns) titles.push_back(absl::AsciiStrToUpper(std::string(column.name)));
  return titles;
}

}  // namespace

std::span<const TableColumn> node_columns() {
  static constexpr std::array<TableColumn, 10> kColumns{{{"Name"},
                                                         {"Status"},
                                                         {"Roles"},
                                                         {"Age"},
                                                         {"Version"},
                                                         {"Internal-IP", true},
                                                         {"External-IP", true},
                                                         {"OS-Image", true},
                                                         {"Kernel-Version", true},
                                                         {"Container-Runtime", true}}};
  return kColumns;
}

std::span<const TableColumn> pod_columns() {
  static constexpr std::array<TableColumn, 9> kColumns{{{"Name"},
                                                        {"Ready"},
                                                        {"Status"},
                                                        {"Restarts"},
                                                        {"Age"},
                                                        {"IP", true},
                                                        {"Node", true},
                                                        {"Nominated Node", true},
                                                        {"Readiness Gates", true}}};
  return kColumns;
}

std::vector<std::string> node_row(const Cluster& cluster, const Node& node) {
  const json::object object = encode(cluster, node);
  const json::object& status = object_or_empty(object, "status");
  const json::object& info = object_or_empty(status, "nodeInfo");
  return {node.meta.name.str(),
          node_status(node),
          node_roles(node),
          kubectl_age(cluster.now() - node.meta.created),
          std::string(fields::text(info, "kubeletVersion")),
          cell_or(field_of_type(status, "addresses", "InternalIP", "address"), kNoneCell),
          cell_or(field_of_type(status, "addresses", "ExternalIP", "address"), kNoneCell),
          cell_or(fields::text(info, "osImage"), kUnknownCell),
          cell_or(fields::text(info, "kernelVersion"), kUnknownCell),
          cell_or(fields::text(info, "containerRuntimeVersion"), kUnknownCell)};
}

std::vector<std::string> pod_row(const Cluster& cluster, const Pod& pod) {
  const json::object object = encode(cluster, pod);
  const json::object& status = object_or_empty(object, "status");
  return {pod.name,
          ready_containers(pod, status),
          pod_status(pod, status),
          pod_restarts(pod, status, cluster.now()),
          kubectl_age(cluster.now() - pod.created),
          cell_or(fields::text(status, "podIP"), kNoneCell),
          cell_or(pod.node_name.view(), kNoneCell),
          cell_or(pod.nominated_node.view(), kNoneCell),
          readiness_gates(object_or_empty(object, "spec"), status)};
}

std::string node_status(const Node& node) {
  return fmt::format("{}{}", node.is_ready() ? "Ready" : "NotReady", node.unschedulable ? ",SchedulingDisabled" : "");
}

std::string kubectl_age(Duration age) {
  struct Band {
    Duration below;
    Duration unit;
    char name;
    bool with_rest;  // in the unit of the band before
  };
  constexpr Duration kDay = 24h;
  constexpr Duration kYear = 365 * kDay;
  constexpr std::array<Band, 9> kBands{{{2min, 1s, 's', false},
                                        {10min, 1min, 'm', true},
                                        {3h, 1min, 'm', false},
                                        {8h, 1h, 'h', true},
                                        {2 * kDay, 1h, 'h', false},
                                        {8 * kDay, kDay, 'd', true},
                                        {2 * kYear, kDay, 'd', false},
                                        {8 * kYear, kYear, 'y', true},
                                        {Duration::max(), kYear, 'y', false}}};
  if (age <= -2s) return "<invalid>";
  age = std::max<Duration>(age, 0s);
  const auto* band = std::find_if(kBands.begin(), kBands.end() - 1, [&](const Band& each) { return age < each.below; });
  const std::string whole = fmt::format("{}{}", age / band->unit, band->name);
  const int64_t rest = band->with_rest ? age % band->unit / band[-1].unit : 0;
  return rest == 0 ? whole : fmt::format("{}{}{}", whole, rest, band[-1].name);
}

std::string wide_tables(const Cluster& cluster, const PodFilter& filter) {
  TextTable nodes;
  nodes.add(column_titles(node_columns()));
  for (const NodeId node : nodes_by_name(cluster)) nodes.add(node_row(cluster, cluster[node]));

  TextTable pods;
  const auto add_row = [&](TextTable& table, std::string ns, TextTable::Row row) {
    if (filter.ns.empty()) row.insert(row.begin(), std::move(ns));
    table.add(std::move(row));
  };
  add_row(pods, "NAMESPACE", column_titles(pod_columns()));
  for (const Pod* pod : listed_pods(cluster, filter)) add_row(pods, pod->ns().str(), pod_row(cluster, *pod));

  std::vector<const HorizontalPodAutoscaler*> listed;
  cluster.all<HorizontalPodAutoscaler>().for_each([&](HpaId, const HorizontalPodAutoscaler& hpa) {
    if (filter.ns.empty() || hpa.meta.ns == filter.ns) listed.push_back(&hpa);
  });
  std::sort(listed.begin(), listed.end(), [](const auto* a, const auto* b) {
    return std::pair(a->meta.ns, a->meta.name) < std::pair(b->meta.ns, b->meta.name);
  });
  TextTable hpas;
  add_row(hpas, "NAMESPACE", column_titles(hpa_columns()));
  for (const HorizontalPodAutoscaler* hpa : listed) add_row(hpas, hpa->meta.ns.str(), hpa_row(cluster, *hpa));
  return printable(nodes.str() + "\n" + pods.str() + (listed.empty() ? "" : "\n" + hpas.str()));
}

}  // namespace stowage
