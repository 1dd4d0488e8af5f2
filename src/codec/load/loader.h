#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "codec/compared_input.h"
#include "codec/input.h"
#include "codec/load/partial_dump.h"
#include "codec/load/pod_model.h"
#include "codec/load/unmodelled.h"

namespace stowage {

// Builds a cluster from documents in any order. Dumped objects go into the cluster as they come. Manifests wait until
// all dumps are read, and pods until the end, when the classes and owners that they need are known.
class Loader {
 public:
  Loader(Cluster& cluster, const LoadOptions& options, Diagnostics& diagnostics);

  void take(Document& document);
  // A SiblingSink.
  bool take_sibling(const Stencil& stencil, std::span<const Stencil::Filling> fillings);
  // The documents from here on belong to one side of `diff` alone.
  void begin_own_paths() { reads_own_paths_ = true; }
  Input finish();

 private:
  struct Manifest {
    RawJson text;  // without defaults
    Symbol file;
    std::shared_ptr<const SourceMap> lines;
  };
  // What has been read under one name.
  struct Copies {
    bool has_live = false;  // a copy with a uid
    RawJson live;           // empty for a pod, whose text is rebuilt when it is needed
    std::vector<Manifest> manifests;
    std::optional<uint32_t> staged_pod;
    size_t replacement = 0;  // as in EditOptions
  };
  // A manifest that has been read, and not yet applied.
  struct Waiting {
    ObjectKey key;
    Manifest manifest;
    bool states_namespace = false;
    bool is_own = false;

    Document document() const;
  };

  void take_object(Document& document, Symbol kind);
  void take_copy(Document& document, const ObjectKey& key, Copies& copies);
  // All the copies as one object; nothing if that is not valid. `loaded` becomes as DumpEdit::loaded.
  std::optional<Document> merge(const Document& latest, const ObjectKey& key, Copies& copies, json::object& loaded);
  void store(Decoded& record, const OwnerRef& owner, const Document& document, Copies& copies);
  void settle_namespaces();
  void apply_manifests();
  void apply_first_sides_manifests(const Waiting& manifest);
  void report_assumptions();
  void remember_document(Symbol kind, const json::object& body);
  void find_deleted();
  void delete_objects();
  void check_pool_sizes();
  void start_clock();
  void add_pods();
  void add_events();

  Cluster& cluster_;
  LoadOptions options_;
  Diagnostics& diagnostics_;
  Input input_;
  PodSpecs specs_;
  Unmodelled unmodelled_;
  absl::flat_hash_map<ObjectKey, uint32_t> index_;
  std::deque<Copies> copies_;
  std::deque<Waiting> waiting_;
  std::set<ObjectKey> hpa_targets_;  // of the dumped HPAs, by kinds without their group
  std::map<ObjectKey, std::vector<Problem>> assumptions_;
  ComparedInput* compared_;
  bool reads_own_paths_ = false;
  std::set<ObjectKey> deleted_;
  std::deque<StagedPod> pods_;
  bool can_model_ = false;  // the last document was a new, dumped pod, and there was nothing to say about it
  std::optional<PodModel> model_;
  std::vector<std::pair<WorkloadId, OwnerRef>> owned_workloads_;
  std::vector<Event> events_;
  std::vector<SchedulerProfile> profiles_;
  Instant newest_ = kLongAgo;
  uint64_t documents_ = 0;
};

}  // namespace stowage
