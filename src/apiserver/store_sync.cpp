#include "apiserver/store_sync.h"

#include <algorithm>

#include "apiserver/finalizers.h"
#include "base/json_fields.h"
#include "base/overloaded.h"
#include "codec/encode/encode.h"

namespace stowage::apiserver {

StoreSync::StoreSync(Cluster& cluster, Store& store)
    : ClusterObserver(cluster),
      cluster_(cluster),
      store_(store),
      server_fields_(cluster),
      pods_(cluster),
      events_(cluster, store) {
  for (const ObjectId& row : all_rows(cluster)) mark(row);
}

void StoreSync::mark(const ObjectId& row) {
  ObjectKey key = key_of_row(cluster_, row);
  if (is_changed_.insert(key).second) changed_.push_back(std::move(key));
}

void StoreSync::on_node(const NodeChange& change) {
  mark(change.id);
  if (change.before != nullptr && change.before->pool_name() == change.node.pool_name()) return;
  // A pool's status counts its nodes.
  for (const Node* node : {change.before, &change.node}) {
    if (const PoolId pool = node != nullptr ? cluster_.pool_of(*node) : PoolId{}) mark(pool);
  }
}

void StoreSync::on_object(const ObjectChange& change) {
  std::visit([&](auto id) { mark(id); }, change.id);
  // A CronJob's status lists its active Jobs.
  const Workload* workload = cluster_.get(change.as<Workload>());
  const Workload* owner = workload != nullptr ? cluster_.get(workload->owner) : nullptr;
  if (owner != nullptr && owner->kind == WorkloadKind::kCronJob) mark(workload->owner);
}

void StoreSync::flush() {
  std::vector<ObjectKey> gone;
  for (ObjectKey& key : std::exchange(changed_, {})) {
    if (is_changed_.erase(key) == 0) continue;
    if (const std::optional<ObjectId> row = find_row(cluster_, key)) {
      publish(key, *row);
    } else {
      gone.push_back(std::move(key));
    }
  }
  // In between, so that events find the uids both of what is new and of what goes.
  events_.flush();
  for (const ObjectKey& key : gone) withdraw(key);
}

void StoreSync::publish(const ObjectKey& key, const ObjectId& row) {
  json::object body = std::visit(Overloaded{[&](PodId id) { return pods_.encode(cluster_[id]); },
                                            [&](auto id) { return codec::encode(cluster_, cluster_[id]); }},
                                 row);
  const StoredObjectPtr stored = store_.find(key);
  const bool is_same_object = stored && stored->uid == fields::metadata_text(body, "uid");
  if (stored && !is_same_object) store_.erase(key);
  const json::object previous = is_same_object ? stored->parse_without_managed_fields() : json::object();
  if (const PodId* pod = std::get_if<PodId>(&row); pod != nullptr && cluster_[*pod].owner) {
    if (cluster_.get(cluster_[*pod].owner) == nullptr) keep_ownership(body, previous);
  }
  server_fields_.fill(body, previous);
  store_.put(std::move(body), false, is_same_object ? stored->managed_fields() : "");
}

// The engine knows no finalizers, so an object that has one stays behind without it.
void StoreSync::withdraw(const ObjectKey& key) {
  const StoredObjectPtr stored = store_.find(key);
  if (!stored || stored->is_detached) return;
  if (stored->text.find(R"("finalizers":)") == std::string::npos) return store_.erase(key);
  json::object body = stored->parse();
  for (const std::string& name : finalizers::of(body)) {
    if (finalizers::is_simulated(name)) finalizers::set(body, name, false);
  }
  if (finalizers::of(body).empty()) return store_.erase(key);
  json::object& metadata = fields::ensure(body, "metadata");
  fields::fill(metadata, "deletionTimestamp", format_instant(cluster_.now()));
  metadata["deletionGracePeriodSeconds"] = 0;
  store_.put(std::move(body), true);
}

}  // namespace stowage::apiserver
