#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "report/pod_filter.h"

// The API server's tables for nodes and pods, which kubectl prints.
namespace stowage {

struct TableColumn {
  std::string_view name;  // "Nominated Node"
  bool wide_only = false;
};

std::span<const TableColumn> node_columns();
std::span<const TableColumn> pod_columns();
// A cell for each column.
std::vector<std::string> node_row(const Cluster& cluster, const Node& node);
std::vector<std::string> pod_row(const Cluster& cluster, const Pod& pod);

// "Ready", "NotReady,SchedulingDisabled"
std::string node_status(const Node& node);
// "45s", "3m20s", "5h12m", "40d"
std::string kubectl_age(Duration age);

// As `kubectl get nodes -o wide`, then `kubectl get pods -A -o wide`, and `kubectl get hpa -A` if there are any.
std::string wide_tables(const Cluster& cluster, const PodFilter& filter);

}  // namespace stowage
