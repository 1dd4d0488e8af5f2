#include "printers/cluster_view.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/format.h"
#include "model/well_known.h"
#include "printers/amounts.h"
#include "printers/node_summary.h"
#include "sim/lookup.h"
#include "state/device_index.h"

namespace stowage::printers {
namespace {

constexpr int kNarrowestBox = 32;
constexpr int kPreferredBox = 38;
constexpr int kWidestBox = 56;
constexpr int kBoxFrame = 4;  // a border and a space on each side

class BoxPainter {
 public:
  BoxPainter(const Cluster& cluster, const PodFilter& filter, const Screen& screen, int width)
      : cluster_(cluster), filter_(filter), screen_(screen), inner_(width - kBoxFrame) {}

  std::string row(std::span<const NodeId> nodes) const {
    std::vector<std::vector<std::string>> contents;
    size_t height = 0;
    for (const NodeId node : nodes) height = std::max(height, contents.emplace_back(content(node)).size());

    std::vector<std::string> lines(height + 2);
    const std::string side = faint("│");
    for (size_t box = 0; box < nodes.size(); ++box) {
      const std::string_view gap = box == 0 ? "" : " ";
      contents[box].resize(height);
      lines.front().append(gap).append(top(cluster_[nodes[box]]));
      for (size_t i = 0; i < height; ++i) {
        lines[i + 1] += fmt::format("{0}{1} {2} {1}", gap, side, padded(contents[box][i], inner_));
      }
      lines.back().append(gap).append(bottom(cluster_[nodes[box]]));
    }
    std::string text;
    for (const std::string& line : lines) text += line + "\n";
    return text;
  }

 private:
  std::string faint(std::string_view text) const { return paint(screen_, Color::kFaint, text); }

  std::string top(const Node& node) const {
    const std::string name = shortened(printable(node.meta.name.view()), inner_ - 1);
    return fmt::format("{} {} {}", faint("╭"), paint(screen_, Color::kStrong, name),
                       faint(repeated("─", inner_ - width_of(name)) + "╮"));
  }

  std::string bottom(const Node& node) const {
    const std::string_view state = node_state(node);
    const std::string left = state.empty() ? "" : fmt::format(" {} ", state);
    const std::string zone =
        node.zone().empty() ? "" : " " + shortened(printable(node.zone().view()), inner_ - width_of(left) - 1) + " ";
    return faint("╰") + paint(screen_, node.is_up() ? Color::kWarn : Color::kBad, left) +
           faint(repeated("─", inner_ + 2 - width_of(left) - width_of(zone)) + zone + "╯");
  }

  std::string gauge(std::string_view title, Symbol resource, int64_t used, int64_t total) const {
    constexpr int kAmountWidth = 11;
    constexpr int kBesideBar = 4 + 5 + 1 + kAmountWidth;  // the title, the percentage and the amount
    const std::string amount = fraction_of(resource, used, total);
    const int cells = inner_ - kBesideBar - std::max(0, width_of(amount) - kAmountWidth);
    return fmt::format("{} {} {}", title, usage_bar(screen_, used, total, std::max(cells, 1)),
                       faint(fmt::format("{:>{}}", amount, kAmountWidth)));
  }

  std::vector<std::string> content(NodeId node) const {
    const NodeInfo& node_info = cluster_.node_info(node);
    std::vector<std::string> lines;
    int64_t claimed_gpus = 0;
    int64_t devices = 0;
    int64_t claimed_devices = 0;
    for (const DeviceOffer& offer : cluster_.device_index().offers_to(cluster_[node].meta.name, {})) {
      if (!offer.is_local()) continue;
      const bool is_gpu = offer.set->resource == known::kNvidiaGpu;
      devices += is_gpu ? 0 : 1;
      (is_gpu ? claimed_gpus : claimed_devices) += offer.is_taken ? 1 : 0;
    }
    for (const auto& [title, resource] :
         {std::pair{"cpu", known::kCpu}, std::pair{"mem", known::kMemory}, std::pair{"gpu", known::kNvidiaGpu}}) {
      const int64_t total = node_info.allocatable.get(resource);
      const int64_t used = node_info.requested.get(resource) + (resource == known::kNvidiaGpu ? claimed_gpus : 0);
      if (total > 0 || resource != known::kNvidiaGpu) lines.push_back(gauge(title, resource, used, total));
    }
    if (devices > 0) lines.push_back(gauge("dev", known::kPods, claimed_devices, devices));
    // The pod limit is worth a line only when it is close.
    const auto pods = static_cast<int64_t>(node_info.pods.size());
    if (pods * 4 >= node_info.max_pods * 3) lines.push_back(gauge("pod", known::kPods, pods, node_info.max_pods));

    const std::vector<PodSummary> summaries = pod_summaries_of(cluster_, node, filter_);
    for (const PodSummary& summary : summaries) {
      const Color color = !summary.state.empty()    ? Color::kWarn
                          : summary.belongs_to_node ? Color::kFaint
                                                    : Color::kPlain;
      lines.push_back(paint(screen_, color, (summary.belongs_to_node ? "◦ " : "• ") + summary.str(inner_ - 2)));
    }
    if (node_info.pods.empty()) lines.push_back(faint("no pods"));
    return lines;
  }

  const Cluster& cluster_;
  const PodFilter& filter_;
  const Screen& screen_;
  int inner_;
};

// Wide enough for the longest name, and a little wider for the bars if that takes no more rows.
int box_width(const Cluster& cluster, std::span<const NodeId> nodes, const PodFilter& filter, const Screen& screen) {
  int needed = kNarrowestBox;
  for (const NodeId node : nodes) {
    needed = std::max(needed, width_of(cluster[node].meta.name.view()) + kBoxFrame + 1);
    for (const PodSummary& summary : pod_summaries_of(cluster, node, filter)) {
      needed = std::max(needed, width_of(summary.str(kWidestBox)) + kBoxFrame + 2);
    }
  }
  needed = std::min({needed, kWidestBox, screen.width});
  const int per_row = std::min((screen.width + 1) / (needed + 1), static_cast<int>(nodes.size()));
  return std::max(needed, std::min(kPreferredBox, (screen.width + 1) / per_row - 1));
}

// Draws nodes side by side as boxes with their pods, in as many rows as the screen's width needs.
std::string node_boxes(const Cluster& cluster, std::span<const NodeId> nodes, const PodFilter& filter,
                       const Screen& screen) {
  const int width = box_width(cluster, nodes, filter, screen);
  const size_t per_row = (screen.width + 1) / (width + 1);
  const BoxPainter painter(cluster, filter, screen, width);
  std::string text;
  for (size_t first = 0; first < nodes.size(); first += per_row) {
    text += painter.row(nodes.subspan(first, std::min(per_row, nodes.size() - first)));
  }
  return text;
}

// A tall window, or a little scrolling. It is not the terminal's height, so that a pipe gets the same drawing.
constexpr int kMaxLinesOfBoxes = 72;
constexpr size_t kMaxBoxes = 48;
constexpr size_t kMaxNodeRows = 40;
constexpr int kTableBarCells = 8;

using NodesByPool = std::map<Symbol, std::vector<NodeId>>;

NodesByPool nodes_by_pool(const Cluster& cluster) {
  NodesByPool pools;
  cluster.all<NodePool>().for_each([&](PoolId, const NodePool& pool) { pools[pool.meta.name]; });
  cluster.all<KarpenterNodePool>().for_each(
      [&](KarpenterPoolId, const KarpenterNodePool& pool) { pools[pool.meta.name]; });
  for (const NodeId node : cluster.node_index().by_name()) pools[cluster[node].pool_name()].push_back(node);
  for (auto& pool : pools) {
    std::stable_sort(pool.second.begin(), pool.second.end(),
                     [&](NodeId a, NodeId b) { return cluster[a].zone() < cluster[b].zone(); });
  }
  return pools;
}

int64_t nodes_on_the_way(const Cluster& cluster, Symbol name, std::span<const NodeId> nodes) {
  int64_t coming = 0;
  if (const NodePool* pool = cluster.get<NodePool>({}, name)) {
    for (const NodeGroup& group : pool->groups) coming += group.target_size - group.failed;
    coming -= std::ranges::count_if(nodes, [&](NodeId node) { return !cluster.karpenter_pool_of(cluster[node]); });
  }
  cluster.all<NodeClaim>().for_each([&](NodeClaimId, const NodeClaim& claim) {
    coming += claim.pool_name() == name && claim.node_name.empty() && !claim.is_deleted() ? 1 : 0;
  });
  return coming;
}

std::string pool_heading(const Cluster& cluster, Symbol name, std::span<const NodeId> nodes, const Screen& screen) {
  const auto count = static_cast<int64_t>(nodes.size());
  std::vector<std::string> facts{count == 0 ? "no nodes" : many(count, "node")};
  const NodePool* pool = cluster.get<NodePool>({}, name);
  if (pool != nullptr && pool->groups.empty()) pool = nullptr;
  const bool is_karpenters = cluster.get<KarpenterNodePool>({}, name) != nullptr;
  if (pool != nullptr || is_karpenters) {
    if (const int64_t coming = nodes_on_the_way(cluster, name, nodes); coming > 0)
      facts[0] += fmt::format(", {} on the way", grouped(coming));
    const Node none;
    const Node& sample = pool != nullptr ? pool->groups.front().template_node : none;
    // A pool's nodes need not be alike, least of all Karpenter's.
    std::set<Symbol> types;
    for (const NodeId node : nodes) types.insert(cluster[node].instance_type());
    types.erase(Symbol{});
    const Symbol type = types.empty() ? sample.instance_type() : *types.begin();
    if (!type.empty())
      facts.push_back(types.size() > 1 ? many(std::ssize(types), "machine type") : printable(type.view()));
    const int64_t spot = std::ranges::count_if(nodes, [&](NodeId node) { return cluster[node].is_spot(); });
    if (spot > 0 && spot < count) {
      facts.push_back(grouped(spot) + " spot");
    } else if (spot > 0 || (pool != nullptr && pool->spec.spot) || (count == 0 && sample.is_spot())) {
      facts.emplace_back("spot");
    }
  }
  if (is_karpenters) facts.emplace_back("Karpenter");
  if (pool != nullptr) {
    // Such a pool is bounded by the cluster's limits instead.
    if (!is_grown_by_rules(*pool))
      facts.push_back(fmt::format("min {}, max {}", grouped(pool->total_min_nodes), grouped(pool->total_max_nodes)));
    if (pool->origin != NodePool::Origin::kDeclared) {
      facts.emplace_back(pool->origin == NodePool::Origin::kAssumed ? "assumed" : "inferred");
    }
  }
  const std::string title = !name.empty() ? "Pool " + printable(name.view()) : "No pool";
  return paragraph(screen, paint(screen, Color::kStrong, title) + "  ", fmt::format("{}", fmt::join(facts, " · ")));
}

// Lists as many workloads as fit the width.
std::string summary_list(const std::vector<PodSummary>& summaries, int width) {
  std::vector<std::string> names;
  for (const PodSummary& summary : summaries) {
    if (!summary.belongs_to_node) names.push_back(summary.str(width));
  }
  for (size_t shown = names.size(); shown > 0; --shown) {
    if (std::string text = some_of(names, shown); width_of(text) <= width) return text;
  }
  return names.empty() ? "" : many(static_cast<int64_t>(names.size()), "workload");
}

TextTable::Row usage_cells(const Cluster& cluster, std::span<const NodeId> nodes, const Screen& screen) {
  Resources requested;
  Resources allocatable;
  int64_t pods = 0;
  for (const NodeId node : nodes) {
    requested.add(cluster.node_info(node).requested);
    allocatable.add(cluster.node_info(node).allocatable);
    pods += static_cast<int64_t>(cluster.node_info(node).pods.size());
  }
  return {usage_bar(screen, requested.milli_cpu, allocatable.milli_cpu, kTableBarCells),
          usage_bar(screen, requested.memory, allocatable.memory, kTableBarCells), grouped(pods)};
}

std::string table_of_nodes(const Cluster& cluster, std::span<const NodeId> nodes, const PodFilter& filter,
                           const Screen& screen) {
  std::vector<TextTable::Row> rows;
  int taken = 0;
  for (const NodeId& id : nodes) {
    const Node& node = cluster[id];
    const std::string_view state = node_state(node);
    std::string name = shortened(printable(node.meta.name.view()), std::max(16, screen.width / 3 + 8));
    if (!state.empty()) name += " " + paint(screen, node.is_up() ? Color::kWarn : Color::kBad, state);
    TextTable::Row& row = rows.emplace_back(usage_cells(cluster, {&id, 1}, screen));
    row.insert(row.begin(), {name, printable(node.zone().view())});
    taken = std::max(taken, width_of(row[0]) + std::max(4, width_of(row[1])));
  }
  constexpr int kOtherColumns = 2 * (kTableBarCells + 5) + 4 + 6 * 2;
  const int width_left = screen.width - taken - kOtherColumns;
  const bool lists_pods = width_left >= 14;
  TextTable table("llllr");
  table.add_header(screen, {"NODE", "ZONE", "CPU", "MEMORY", "PODS", lists_pods ? "WORKLOADS" : ""});
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (lists_pods) rows[i].push_back(summary_list(pod_summaries_of(cluster, nodes[i], filter), width_left));
    table.add(std::move(rows[i]));
  }
  return table.str(2, 2);
}

std::string table_of_zones(const Cluster& cluster, std::span<const NodeId> nodes, const Screen& screen) {
  std::map<Symbol, std::vector<NodeId>> zones;
  for (const NodeId node : nodes) zones[cluster[node].zone()].push_back(node);
  TextTable table("lrllr");
  table.add_header(screen, {"ZONE", "NODES", "CPU", "MEMORY", "PODS"});
  for (const auto& [zone, members] : zones) {
    TextTable::Row row = usage_cells(cluster, members, screen);
    row.insert(row.begin(),
               {zone.empty() ? "none" : printable(zone.view()), grouped(static_cast<int64_t>(members.size()))});
    std::map<std::string_view, int> states;
    for (const NodeId node : members) ++states[node_state(cluster[node])];
    states.erase("");
    for (const auto& [state, count] : states)
      row.push_back(paint(screen, Color::kWarn, fmt::format("{} {}", count, state)));
    table.add(std::move(row));
  }
  return table.str(2, 2);
}

template <class Draw>
std::string each_pool(const Cluster& cluster, const NodesByPool& pools, const Screen& screen, const Draw& draw) {
  std::string text;
  for (const auto& [name, nodes] : pools) {
    text += pool_heading(cluster, name, nodes, screen) + (nodes.empty() ? "" : draw(nodes)) + "\n";
  }
  return text;
}

}  // namespace

std::string cluster_view(const Cluster& cluster, const PodFilter& filter, const Screen& screen) {
  const NodesByPool pools = nodes_by_pool(cluster);
  if (cluster.nodes().size() <= kMaxBoxes) {
    std::string boxes = each_pool(cluster, pools, screen, [&](std::span<const NodeId> nodes) {
      return node_boxes(cluster, nodes, filter, screen);
    });
    if (std::count(boxes.begin(), boxes.end(), '\n') <= kMaxLinesOfBoxes) return boxes;
  }
  const std::string tables = each_pool(cluster, pools, screen, [&](std::span<const NodeId> nodes) {
    return nodes.size() <= kMaxNodeRows ? table_of_nodes(cluster, nodes, filter, screen)
                                        : table_of_zones(cluster, nodes, screen);
  });
  return tables + paint(screen, Color::kFaint, "-o wide lists every node and pod.") + "\n\n";
}

}  // namespace stowage::printers
