#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/bit_set.h"
#include "cost/measured_use.h"
#include "cost/node_removal.h"

// Splits the nodes' prices among their pods, as the OpenCost specification does.
namespace stowage::cost {

struct Grouping {
  enum class By : uint8_t { kNamespace, kWorkload, kPool, kLabel };

  By by = By::kNamespace;
  Symbol label;
};

// The row of the pods that lack the label, or whose node is in no pool.
inline constexpr std::string_view kNoName = "(none)";

// Dollars, by the resource that they pay for.
struct Parts {
  double cpu = 0;
  double memory = 0;
  double gpu = 0;

  double total() const { return cpu + memory + gpu; }
  void add(const Parts& other, double factor) {
    cpu += other.cpu * factor;
    memory += other.memory * factor;
    gpu += other.gpu * factor;
  }
};

// Its amounts are rounded so that they add up exactly: to cents for a month, and to millionths for the run.
struct Bill {
  struct Row {
    std::string name;
    Symbol kind;  // of a workload
    Parts per_month;
    double cost = 0;            // of the run
    double idle_per_month = 0;  // of a pool: its part of the idle row
  };

  Grouping grouping;
  Duration elapsed{0};
  bool is_mean = false;   // over the run, as against at its end
  std::vector<Row> rows;  // largest first
  Row idle;
  Row total;
  Waste waste;  // at the end
  PriceBasis prices;
  int priced_nodes = 0;
  int unpriced_nodes = 0;

  bool is_unknown() const { return priced_nodes == 0 && unpriced_nodes > 0; }
};

// Follows who is charged for each node, from the moment it is made. A node has the price that sim::History gives it.
class CostRecorder final : public ClusterObserver {
 public:
  // `use` must outlive it.
  CostRecorder(Cluster& cluster, Grouping grouping, const MeasuredUse& use);

  void on_pod(const PodChange& change) override;
  void on_node(const NodeChange& change) override;

  // Splits the nodes that have changed anew. It must be called before the clock moves on.
  void sample();
  // A month is one like the whole run if `is_mean`, else one like its end. The waste is left to the caller.
  Bill bill(bool is_mean);

 private:
  using RowKey = WorkloadKey;  // a row of any other grouping has only the name
  struct Account {
    RowKey key;
    bool is_idle = false;  // then its name is a pool's
    Parts spent;
  };
  struct NodeCharges {
    std::optional<Price> price;
    Instant since;
    std::vector<std::pair<size_t, Parts>> per_hour;  // by account
  };

  void add_node(NodeId id);
  void charge_until_now(NodeCharges& charges);
  void split(NodeId id, NodeCharges& charges);
  RowKey row_of(const Pod& pod, const Node& node) const;
  size_t account_of(const RowKey& key, bool is_idle);

  const Cluster& cluster_;
  Grouping grouping_;
  const MeasuredUse& use_;
  Instant start_;
  std::vector<Account> accounts_;
  absl::flat_hash_map<std::pair<RowKey, bool>, size_t> account_index_;
  std::vector<NodeCharges> nodes_;  // by slot
  BitSet changed_;                  // slots
  PriceBasis prices_;
  int priced_nodes_ = 0;
  int unpriced_nodes_ = 0;
};

Diagnostic unpriced_warning(int nodes);

// True for a cluster that was dumped, with no manifest in the input that has yet to take effect.
bool is_running_as_given(const Cluster& cluster);

}  // namespace stowage::cost
