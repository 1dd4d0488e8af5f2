#include "codec/load/loader.h"

#include "base/overloaded.h"
#include "codec/decode/canonical.h"
#include "codec/decode/custom/kinds.h"
#include "codec/decode/pod_origin.h"
#include "codec/decode/scheduler_config.h"
#include "codec/decode/values.h"
#include "codec/load/arrival.h"
#include "codec/schema/schema.h"

namespace stowage {
namespace {

// The later copy replaces the earlier in every way, its creation time too.
template <class Row>
Id<Row> put_afresh(Cluster& cluster, Row& row) {
  if (const Id<Row> earlier = cluster.all<Row>().find(key_of(row))) cluster.remove(earlier);
  return cluster.put(std::move(row));
}

// What follows when the spec of `edited` is no longer the one that was dumped.
void note_edit(const RawJson& dumped, const json::object& edited, PodSpecs& specs, Decoded& record) {
  json::object before = parse_raw(dumped);
  apply_defaults(before);
  if (read::child(before, "spec") == read::child(edited, "spec")) return;
  if (auto* budget = std::get_if<DisruptionBudget>(&record)) budget->status.reset();
  if (auto* workload = std::get_if<Workload>(&record)) {
    const Workload loaded = std::get<Workload>(decode(before, {}, specs));
    workload->loaded_pod = loaded.pod;
    workload->meta.generation = std::max(workload->meta.generation, loaded.meta.generation + 1);
  }
}

}  // namespace

Loader::Loader(Cluster& cluster, Diagnostics& diagnostics) : cluster_(cluster), diagnostics_(diagnostics) {
  // Until the clock is known, an object without a creation time keeps none.
  cluster_.set_now(kNever);
}

void Loader::take(Document& document) {
  model_.reset();
  can_model_ = false;
  const size_t problems = diagnostics_.problems().size();
  const size_t pods = pods_.size();
  if (warn_if_kustomization(document, diagnostics_) || !receive(document, ++documents_, diagnostics_)) return;
  const Symbol kind{qualified_kind(document.body)};
  if (kind == "Scenario.stowage.dev") {
    input_.scenarios.push_back(std::make_shared<Document>(std::move(document)));
  } else if (kind == "KubeSchedulerConfiguration.kubescheduler.config.k8s.io") {
    input_.profile_documents.append(canonical_text(document.body)).append("\n");
    decode_scheduler_config(document, profiles_, diagnostics_);
  } else if (kind == kEksctlKind) {
    for (Document& pool : pools_of_eksctl(document, diagnostics_)) take(pool);
  } else if (!fields::metadata_text(document.body, "name").empty()) {
    const size_t names = copies_.size();
    take_object(document, kind);
    can_model_ = pods_.size() > pods && copies_.size() > names && copies_.back().has_live &&
                 diagnostics_.problems().size() == problems;
  } else if (validate(document, diagnostics_)) {
    diagnostics_.note(document.problem("", "left out: without a name it is no object of a cluster"));
  }
}

bool Loader::take_sibling(const Stencil& stencil, std::span<const Stencil::Filling> fillings) {
  if (!can_model_) return false;
  if (!model_) model_.emplace(pods_.back(), stencil);
  std::optional<StagedPod> pod = model_->sibling(fillings);
  static const Symbol kind("Pod");
  if (!pod ||
      !index_.try_emplace({kind, pod->decoded.shape.ns, Symbol(pod->decoded.pod.name)}, copies_.size()).second) {
    return false;
  }
  ++documents_;
  newest_ = std::max(newest_, newest_timestamp(model_->document().body));
  unmodelled_.see(model_->document(), kind);
  copies_.push_back({.has_live = true, .staged_pod = pods_.size()});
  pods_.push_back(std::move(*pod));
  return true;
}

void Loader::take_object(Document& document, Symbol kind) {
  json::object& body = document.body;
  newest_ = std::max(newest_, newest_timestamp(body));
  const json::object& metadata = read::child(body, "metadata");
  const auto [entry, is_first] =
      index_.try_emplace({kind, read::symbol(metadata, "namespace"), read::symbol(metadata, "name")}, copies_.size());
  if (!is_first) return take_copy(document, kind, copies_[entry->second]);

  Copies& copies = copies_.emplace_back();
  copies.has_live = !fields::text(metadata, "uid").empty();
  const RawJson text = copies.has_live && kind == "Pod" ? RawJson() : canonical_json(body);
  if (copies.has_live) {
    copies.live = text;
  } else {
    copies.manifests.push_back({text, Symbol(document.file), document.lines});
  }
  apply_defaults(body);
  if (!check(document, copies)) return;
  unmodelled_.see(document, kind);
  const OwnerRef owner = decode_owner(body);
  Decoded record = decode(body, text, specs_);
  store(record, owner, document, copies);
}

void Loader::take_copy(Document& document, Symbol kind, Copies& copies) {
  if (fields::text(document.body, "kind") == "Event" && copies.has_live) return;
  if (copies.has_live && copies.live.empty() && copies.staged_pod) {
    const DecodedPod& first = pods_[*copies.staged_pod].decoded;
    copies.live = canonical_json(restore_pod(first.pod, first.shape, parse_raw(first.shape.spec->source)));
  }
  const RawJson text = canonical_json(document.body);
  const bool is_live = !fields::metadata_text(document.body, "uid").empty();
  // The pods of a dump were made from the first copy with a uid, whatever is laid over it.
  const RawJson as_loaded = copies.live.empty() && is_live ? text : copies.live;
  if (is_live) {
    copies.live = text;
  } else {
    copies.manifests.push_back({text, Symbol(document.file), document.lines});
  }
  copies.has_live = !copies.live.empty();
  if (copies.has_live && copies.held_errors) held_errors_[*copies.held_errors].clear();

  const std::optional<Document> merged = merge(document, copies);
  if (!merged) return;
  unmodelled_.see(*merged, kind);
  json::object body = merged->body;
  Decoded record = decode(body, canonical_json(body), specs_);
  if (copies.has_live) note_edit(as_loaded, merged->body, specs_, record);
  store(record, decode_owner(merged->body), *merged, copies);
}

std::optional<Document> Loader::merge(const Document& latest, Copies& copies) {
  Document merged{parse_raw(copies.has_live ? copies.live : copies.manifests.front().text), latest.file, latest.lines};
  apply_defaults(merged.body);
  const json::object base = merged.body;
  if (!fields::metadata_text(latest.body, "uid").empty() && !validate(merged, diagnostics_)) return std::nullopt;
  for (size_t i = copies.has_live ? 0 : 1; i < copies.manifests.size(); ++i) {
    apply_over(merged.body, parse_raw(copies.manifests[i].text));
    merged.file = copies.manifests[i].file.str();
    merged.lines = copies.manifests[i].lines;
  }
  const bool valid = copies.has_live ? validate_edit(merged, base, diagnostics_) : check(merged, copies);
  return valid ? std::optional(std::move(merged)) : std::nullopt;
}

bool Loader::check(const Document& document, Copies& copies) {
  if (copies.has_live) return validate(document, diagnostics_);
  Diagnostics found;
  const bool valid = validate(document, found);
  for (const Problem& problem : found.problems()) {
    if (problem.severity == Severity::kWarning) diagnostics_.warn(problem);
    if (problem.severity == Severity::kNote) diagnostics_.note(problem);
    if (problem.severity != Severity::kError) continue;
    if (!copies.held_errors) {
      copies.held_errors = held_errors_.size();
      held_errors_.emplace_back();
    }
    held_errors_[*copies.held_errors].push_back(problem);
  }
  return valid;
}

void Loader::store(Decoded& record, const OwnerRef& owner, const Document& document, Copies& copies) {
  const auto stage_pod = [&](DecodedPod& pod) {
    if (!copies.has_live) {
      input_.provenance.remember(Symbol("Pod"), {.name = Symbol(pod.pod.name), .ns = pod.shape.ns}, document);
    }
    if (!copies.staged_pod) {
      copies.staged_pod = pods_.size();
      pods_.emplace_back();
    }
    StagedPod& staged = pods_[*copies.staged_pod];
    const Presence if_absent = std::max(staged.owner.if_absent, owner.if_absent);
    staged = {std::move(pod), owner};
    staged.owner.if_absent = if_absent;
  };
  std::visit(Overloaded{stage_pod, [&](Event& event) { events_.push_back(std::move(event)); },
                        [&](Workload& workload) {
                          input_.provenance.remember(Symbol(workload.kind_name()), workload.meta, document);
                          const WorkloadId id = put_afresh(cluster_, workload);
                          if (!owner.kind.empty()) owned_workloads_.emplace_back(id, owner);
                        },
                        [&](NodePool& pool) {
                          input_.provenance.remember(Symbol("NodePool"), pool.meta, document);
                          put_afresh(cluster_, pool);
                        },
                        [&](auto& row) { put_afresh(cluster_, row); }},
             record);
}

}  // namespace stowage
