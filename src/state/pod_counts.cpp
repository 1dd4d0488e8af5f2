#include "state/pod_counts.h"

#include <algorithm>

namespace stowage {

PodCountsByNode::Count PodCountsByNode::on(uint32_t node_slot) const {
  const auto found = std::ranges::lower_bound(sorted(), node_slot, {}, &Entry::slot);
  return found != entries_.end() && found->slot == node_slot ? found->count : Count{};
}

void PodCountsByNode::sort_in() const {
  const auto by_slot = [](const Entry& a, const Entry& b) { return a.slot < b.slot; };
  const auto changes = entries_.begin() + static_cast<ptrdiff_t>(sorted_);
  std::sort(changes, entries_.end(), by_slot);
  const auto first_changed = std::lower_bound(entries_.begin(), changes, *changes, by_slot);
  std::inplace_merge(first_changed, changes, entries_.end(), by_slot);

  auto kept = first_changed;
  for (auto next = first_changed; next != entries_.end();) {
    Entry sum = *next++;
    for (; next != entries_.end() && next->slot == sum.slot; ++next) add_to(sum.count, next->count);
    if (sum.count.all != 0 || sum.count.active != 0) *kept++ = sum;
  }
  entries_.erase(kept, entries_.end());
  sorted_ = entries_.size();
}

void PodCountsByDomain::add(uint32_t node_slot, int pods) {
  const int32_t domain = topology->domain_of(node_slot);
  if (domain == TopologyDomains::kNoDomain) return;
  if (domain >= std::ssize(active)) active.resize(domain + 1);
  active[domain] += pods;
}

}  // namespace stowage
