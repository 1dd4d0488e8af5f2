#pragma once

#include <string>
#include <vector>

#include "state/cluster.h"
#include "yamljson/list_writer.h"

namespace stowage::printers {

// Which pods a listing shows: kubectl's -n and -l.
struct PodFilter {
  Symbol ns;  // empty: every namespace
  LabelSelector selector;

  bool is_set() const { return !ns.empty() || !selector.empty(); }
  bool accepts(const Pod& pod) const { return (ns.empty() || pod.ns() == ns) && selector.matches(pod.cls->labels); }
};

// By namespace, then name.
std::vector<const Pod*> listed_pods(const Cluster& cluster, const PodFilter& filter);

// namespace,pod,node,phase
void write_csv(const Cluster& cluster, const PodFilter& filter, const yamljson::TextSink& sink);

// As `kubectl get nodes -o wide`, then `kubectl get pods -A -o wide`, and `kubectl get hpa -A` if there are any.
std::string wide_tables(const Cluster& cluster, const PodFilter& filter);

}  // namespace stowage::printers
