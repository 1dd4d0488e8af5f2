#pragma once

#include <deque>
#include <string>
#include <tuple>
#include <vector>

#include "codec/input.h"
#include "codec/load/partial_dump.h"
#include "codec/load/pod_model.h"
#include "codec/load/unmodelled.h"

namespace stowage {

// Builds a cluster from documents in any order. Objects go into the cluster as they come; pods wait until the end,
// when the classes and owners that they need are known.
class Loader {
 public:
  Loader(Cluster& cluster, Diagnostics& diagnostics);

  void take(Document& document);
  // A SiblingSink.
  bool take_sibling(const Stencil& stencil, std::span<const Stencil::Filling> fillings);
  Input finish(const LoadOptions& options);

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
    std::optional<uint32_t> held_errors;
  };

  void take_object(Document& document, Symbol kind);
  void take_copy(Document& document, Symbol kind, Copies& copies);
  // All the copies as one object; nothing if that is not valid.
  std::optional<Document> merge(const Document& latest, Copies& copies);
  bool check(const Document& document, Copies& copies);
  void store(Decoded& record, const OwnerRef& owner, const Document& document, Copies& copies);
  void check_pool_sizes();
  void start_clock(const LoadOptions& options);
  void add_pods();
  void add_events();

  Cluster& cluster_;
  Diagnostics& diagnostics_;
  Input input_;
  PodSpecs specs_;
  Unmodelled unmodelled_;
  absl::flat_hash_map<std::tuple<Symbol, Symbol, Symbol>, uint32_t> index_;  // by kind, namespace and name
  std::deque<Copies> copies_;
  // The errors of manifests, which may yet turn out to be edits of an object in a dump.
  std::vector<std::vector<Problem>> held_errors_;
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
