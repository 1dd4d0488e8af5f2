#include "live/declared_pools.h"

#include "codec/decode/decode.h"
#include "codec/decode/values.h"
#include "codec/encode/encode.h"
#include "codec/scrub.h"

namespace stowage::live {

DeclaredPools::DeclaredPools(kube::Api& api, const std::vector<NodePool>& from_files)
    : api_(api),
      from_files_(from_files),
      reflector_(api, kube::kNodePools,
                 {[this](json::object& object) { put(object); },
                  [this](std::string_view, std::string_view name) { remove(Symbol(name)); }},
                 kube::Reflector::Need::kIfServed) {
  for (const NodePool& pool : from_files) pools_[pool.meta.name] = pool;
}

void DeclaredPools::put(json::object& object) {
  scrub(object);
  const ObjectMeta meta = read::meta(object);
  statuses_[meta.name] = json::object(read::child(object, "status"), json::storage_ptr());
  if (const auto known = pools_.find(meta.name); known != pools_.end()) {
    const ObjectMeta& old = known->second.meta;
    if (old.uid == meta.uid && old.generation == meta.generation && old.annotations == meta.annotations) return;
  }
  Document document{std::move(object)};
  Diagnostics diagnostics;
  if (normalize(document, diagnostics)) {
    apply_defaults(document.body);
    validate(document, diagnostics);
  }
  for (const Problem& problem : diagnostics.problems()) api_.log().warn(problem.str());
  // A bad edit leaves the pool as it was.
  if (diagnostics.has_errors()) return;
  PodSpecs specs;
  pools_[meta.name] = std::get<NodePool>(decode(document.body, {}, specs));
  has_news_ = true;
}

void DeclaredPools::remove(Symbol name) {
  pools_.erase(name);
  statuses_.erase(name);
  for (const NodePool& pool : from_files_) pools_.try_emplace(pool.meta.name, pool);
  has_news_ = true;
}

void DeclaredPools::write_statuses(const Cluster& cluster) {
  for (const auto& [name, written] : statuses_) {
    const NodePool* pool = cluster.get<NodePool>({}, name);
    if (pool == nullptr) continue;
    const json::object status = read::child(encode(cluster, *pool), "status");
    if (status == written) continue;
    kube::Call call = kube::Call::merge_patch(kube::kNodePools.path({}, name.view(), "status"), {{"status", status}});
    call.object = call.path;
    api_.call(std::move(call));
  }
}

}  // namespace stowage::live
