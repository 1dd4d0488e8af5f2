#include "printers/node_boxes.h"

#include <algorithm>

#include "base/format.h"
#include "model/well_known.h"
#include "printers/amounts.h"
#include "printers/node_summary.h"

namespace stowage::printers {
namespace {

constexpr int kNarrowestBox = 32;
constexpr int kRoomyBox = 38;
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
    for (const auto& [title, resource] :
         {std::pair{"cpu", known::kCpu}, std::pair{"mem", known::kMemory}, std::pair{"gpu", known::kNvidiaGpu}}) {
      const int64_t total = node_info.allocatable.get(resource);
      if (total > 0 || resource != known::kNvidiaGpu)
        lines.push_back(gauge(title, resource, node_info.requested.get(resource), total));
    }
    // The pod limit is worth a line only when it is close.
    const auto pods = static_cast<int64_t>(node_info.pods.size());
    if (pods * 4 >= node_info.max_pods * 3) lines.push_back(gauge("pod", known::kPods, pods, node_info.max_pods));

    const std::vector<PodSummary> summaries = pod_summaries_of(cluster_, node, filter_);
    for (const PodSummary& summary : summaries) {
      const Color ink = !summary.state.empty() ? Color::kWarn : summary.belongs_to_node ? Color::kFaint : Color::kPlain;
      lines.push_back(paint(screen_, ink, (summary.belongs_to_node ? "◦ " : "• ") + summary.str(inner_ - 2)));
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
  return std::max(needed, std::min(kRoomyBox, (screen.width + 1) / per_row - 1));
}

}  // namespace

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

}  // namespace stowage::printers
