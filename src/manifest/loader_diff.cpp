#include "base/format.h"
#include "base/overloaded.h"
#include "codec/decode/canonical.h"
#include "codec/decode/field_readers.h"
#include "manifest/loader.h"

// The members of Loader that only a side of `diff` needs.
namespace stowage::manifest {
namespace {

template <class Range>
auto copy_of(const Range& ids) {
  return std::vector(ids.begin(), ids.end());
}

// With all that it owns, as the garbage collector would.
void delete_workload_now(Cluster& cluster, WorkloadId id) {
  if (!id) return;
  for (const PodId pod : copy_of(cluster.pods_of(id))) cluster.remove(pod);
  for (const WorkloadId child : copy_of(cluster.workloads_of(id))) {
    if (cluster[child].owner != id) continue;
    cluster.update(child, [](Workload& row) { row.owner = {}; });  // owners in the input may form a ring
    delete_workload_now(cluster, child);
  }
  if (cluster.get(id) != nullptr) cluster.remove(id);
}

void delete_node_now(Cluster& cluster, NodeId id) {
  for (const PodId pod : cluster.pods_bound_to(cluster[id].meta.name)) cluster.remove(pod);
  cluster.remove(id);
}

void delete_object_now(Cluster& cluster, const ObjectKey& key, const json::object& body) {
  const ObjectMeta meta{.name = std::get<2>(key), .ns = std::get<1>(key)};
  // A custom resource owns its pods through a stand-in.
  delete_workload_now(cluster,
                      cluster.all<Workload>().find({meta.ns, meta.name.view(), codec::read::symbol(body, "kind")}));
  codec::Decoded blank = codec::blank_record(body);
  std::visit(Overloaded{[](Event&) {}, [](Workload&) {},
                        [&](codec::DecodedPod&) {
                          if (const PodId id = cluster.find<Pod>(meta.ns, meta.name.view())) cluster.remove(id);
                        },
                        [&](Node&) {
                          if (const NodeId id = cluster.find_node(meta.name)) delete_node_now(cluster, id);
                        },
                        [&]<class Row>(Row& row) {
                          row.meta = meta;
                          if (const Id<Row> id = cluster.all<Row>().find(key_of(row))) cluster.remove(id);
                        }},
             blank);
  if (!std::holds_alternative<NodePool>(blank)) return;
  for (const NodeId node : cluster.nodes().ids()) {
    if (cluster[node].pool_name() == meta.name) delete_node_now(cluster, node);
  }
}

}  // namespace

void Loader::remember_document(Symbol kind, const json::object& body) {
  if (compared_ == nullptr) return;
  const std::string_view name = fields::metadata_text(body, "name");
  ObjectKey key{kind, {}, Symbol(name)};
  for (int count = 2; compared_->objects.contains(key); ++count) {
    std::get<2>(key) = Symbol(fmt::format("{}#{}", name, count));
  }
  compared_->objects[key] = {codec::canonical_json(body)};
}

void Loader::find_deleted() {
  if (compared_ == nullptr) return;
  for (const PendingManifest& manifest : pending_) {
    if (manifest.is_own) compared_->own.try_emplace(manifest.key);
  }
  if (compared_->before == nullptr) return;
  for (const auto& [key, manifests] : compared_->before->own) {
    // What only the first side's dump holds is not taken from the manifests that both sides have.
    if (!compared_->own.contains(key) && (!manifests.empty() || index_.contains(key))) deleted_.insert(key);
  }
}

void Loader::delete_objects() {
  if (compared_ == nullptr) return;
  // A namespace takes all in it along, unless this side still has manifests for it.
  absl::flat_hash_set<Symbol> namespaces;
  for (const auto& [kind, ns, name] : deleted_) {
    if (kind == "Namespace") namespaces.insert(name);
  }
  for (const PendingManifest& manifest : pending_) {
    if (!deleted_.contains(manifest.key)) namespaces.erase(std::get<1>(manifest.key));
  }
  std::erase_if(compared_->objects, [&](const auto& entry) {
    if (!deleted_.contains(entry.first) && !namespaces.contains(std::get<1>(entry.first))) return false;
    delete_object_now(cluster_, entry.first, codec::parse_raw(entry.second.text));
    return true;
  });
  for (const WorkloadId id : cluster_.all<Workload>().ids()) {
    const Workload* workload = cluster_.get(id);
    if (workload != nullptr && namespaces.contains(workload->meta.ns)) delete_workload_now(cluster_, id);
  }
  // The pods of an owner that the dump lacks are compared through its stand-in.
  cluster_.all<Workload>().for_each([&](WorkloadId, const Workload& owner) {
    if (owner.owner_state != OwnerState::kAssumed || owner.owner || !owner.pod.spec) return;
    const json::object body{
        {"spec", {{"replicas", owner.replicas}, {"template", {{"spec", codec::parse_raw(owner.pod.spec->source)}}}}}};
    compared_->objects.try_emplace({Symbol(owner.kind_name()), owner.meta.ns, owner.meta.name},
                                   ComparedInput::Object{codec::canonical_json(body)});
  });
}

}  // namespace stowage::manifest
