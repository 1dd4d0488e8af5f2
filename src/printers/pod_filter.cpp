#include "printers/pod_filter.h"

#include <algorithm>
#include <array>

namespace stowage::printers {
namespace {

// A pod with the start of its name as numbers, so that sorting seldom has to follow the pointer.
struct ListedPod {
  Symbol ns;
  std::array<uint64_t, 2> prefix{};
  const Pod* pod;

  explicit ListedPod(const Pod& row) : ns(row.ns()), pod(&row) {
    for (size_t i = 0; i < std::min(row.name.size(), sizeof(prefix)); ++i) {
      prefix[i / 8] |= uint64_t{static_cast<unsigned char>(row.name[i])} << (56 - i % 8 * 8);
    }
  }

  friend bool operator<(const ListedPod& a, const ListedPod& b) {
    if (a.ns != b.ns) return a.ns < b.ns;
    if (a.prefix[0] != b.prefix[0]) return a.prefix[0] < b.prefix[0];
    if (a.prefix[1] != b.prefix[1]) return a.prefix[1] < b.prefix[1];
    return a.pod->name < b.pod->name;
  }
};

}  // namespace

std::vector<const Pod*> listed_pods(const Cluster& cluster, const PodFilter& filter) {
  std::vector<ListedPod> listed;
  listed.reserve(cluster.pods().size());
  const bool filters = filter.is_set();
  cluster.pods().for_each([&](PodId, const Pod& pod) {
    if (!filters || filter.accepts(pod)) listed.emplace_back(pod);
  });
  std::sort(listed.begin(), listed.end());
  std::vector<const Pod*> pods(listed.size());
  std::transform(listed.begin(), listed.end(), pods.begin(), [](const ListedPod& entry) { return entry.pod; });
  return pods;
}

}  // namespace stowage::printers
