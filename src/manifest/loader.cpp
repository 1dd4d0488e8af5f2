#include "manifest/loader.h"

#include <absl/algorithm/container.h>
#include <boost/json/serialize.hpp>

#include "apimachinery/schema/schema.h"
#include "base/format.h"
#include "base/overloaded.h"
#include "codec/decode/canonical.h"
#include "codec/decode/field_readers.h"
#include "codec/decode/pod.h"
#include "codec/decode/scheduler_config.h"
#include "codec/snapshot_marks.h"
#include "manifest/admit_loaded.h"
#include "manifest/dump_edit.h"
#include "manifest/unrendered.h"
#include "manifest/validate.h"
#include "manifest/versioned_input.h"
#include "state/node_claims.h"

namespace stowage::manifest {
namespace {

// The later copy replaces the earlier in every way, its creation time too.
template <class Row>
Id<Row> replace_row(Cluster& cluster, Row& row) {
  if (const Id<Row> earlier = cluster.all<Row>().find_namesake(row)) cluster.remove(earlier);
  return cluster.put(std::move(row));
}

// Marks a record whose spec differs from the dumped one: a budget loses its status, and a workload rolls out.
void mark_if_edited(json::object before, const json::object& edited, codec::PodSpecs& specs, codec::Decoded& record) {
  if (fields::child(before, "spec") == fields::child(edited, "spec")) return;
  if (auto* budget = std::get_if<PodDisruptionBudget>(&record)) budget->status.reset();
  if (auto* workload = std::get_if<Workload>(&record)) {
    const Workload loaded = std::get<Workload>(codec::decode(before, {}, specs));
    workload->loaded_pod = loaded.pod;
    workload->meta.generation = std::max(workload->meta.generation, loaded.meta.generation + 1);
  }
}

ObjectKey object_key(const json::object& body, Symbol kind) {
  const json::object& metadata = fields::child(body, "metadata");
  return {kind, codec::read::symbol(metadata, "namespace"), codec::read::symbol(metadata, "name")};
}

// An object that a controller made follows from its owner, and is not compared.
bool is_worth_comparing(const json::object& dumped) {
  return fields::text(dumped, "kind") != "Event" && codec::decode_owner(dumped).kind.empty();
}

}  // namespace

Loader::Loader(Cluster& cluster, const LoadOptions& options, Diagnostics& diagnostics)
    : cluster_(cluster), options_(options), diagnostics_(diagnostics), compared_(options.manifests.compared) {
  // Until the clock is known, an object without a creation time keeps none.
  cluster_.set_now(kNever);
}

void Loader::take(yamljson::Document& document) {
  prototype_.reset();
  can_be_prototype_ = false;
  const size_t problems = diagnostics_.all().size();
  const size_t pods = pods_.size();
  if (const Symbol file_kind = warn_if_unrendered_file(document, diagnostics_); !file_kind.empty())
    return remember_document(file_kind, document.body);
  if (poolfiles::is_pool_file(document.body)) {
    for (yamljson::Document& pool : pool_files_.read(document)) take(pool);
    return;
  }
  const bool states_namespace = !fields::metadata_text(document.body, "namespace").empty();
  if (!normalize_incoming(document, ++documents_, diagnostics_)) return;
  const Symbol kind{codec::qualified_kind(document.body)};
  if (kind == "Node") see_kubelet(document.body, newest_kubelet_);
  if (kind == "Scenario.stowage.dev") {
    remember_document(kind, document.body);
    input_.scenarios.push_back(std::make_shared<yamljson::Document>(std::move(document)));
  } else if (kind == "KubeSchedulerConfiguration.kubescheduler.config.k8s.io") {
    remember_document(kind, document.body);
    input_.profile_documents.append(codec::canonical_text(document.body)).append("\n");
    codec::decode_scheduler_config(document, profiles_, diagnostics_);
  } else if (fields::metadata_text(document.body, "name").empty()) {
    if (!validate(document, diagnostics_)) return;
    diagnostics_.note(document.diagnostic("", "left out: without a name it is no object of a cluster"));
  } else if (fields::metadata_text(document.body, "uid").empty()) {
    if (kind == "NodePool.stowage.dev") pool_files_.fill_in(document);
    pending_.push_back({object_key(document.body, kind),
                        {RawJson(json::serialize(document.body)), Symbol(document.file), document.lines},
                        states_namespace,
                        reads_own_paths_});
  } else {
    const size_t names = copies_.size();
    const bool is_compared = compared_ != nullptr && is_worth_comparing(document.body);
    if (is_compared && reads_own_paths_) compared_->own.try_emplace(object_key(document.body, kind));
    codec::mark_if_redacted(document.body);
    if (compared_ != nullptr &&
        fields::has(fields::child(document.body, "metadata", "annotations"), codec::kRedactedAnnotation)) {
      compared_->has_snapshot = true;
    }
    take_object(document, kind);
    can_be_prototype_ =
        pods_.size() > pods && copies_.size() > names && !is_compared && diagnostics_.all().size() == problems;
  }
}

yamljson::Document Loader::PendingManifest::document() const {
  yamljson::Document document{codec::parse_raw(manifest.text), manifest.file.str(), manifest.lines};
  if (const Symbol ns = std::get<1>(key); !ns.empty())
    fields::ensure(document.body, "metadata")["namespace"] = ns.view();
  return document;
}

void Loader::apply_manifests() {
  cluster_.all<HorizontalPodAutoscaler>().for_each([&](auto /*id*/, const HorizontalPodAutoscaler& hpa) {
    if (deleted_.contains({Symbol("HorizontalPodAutoscaler.autoscaling"), hpa.meta.ns, hpa.meta.name})) return;
    hpa_targets_.insert({hpa.target.kind, hpa.meta.ns, hpa.target.name});
  });
  for (const PendingManifest& manifest : pending_) {
    yamljson::Document document = manifest.document();
    const auto dumped = index_.find(manifest.key);
    const json::object live = codec::parse_raw(dumped != index_.end() ? copies_[dumped->second].live : RawJson());
    drop_disabled_fields(document, live, cluster_.kubernetes_version(), diagnostics_);
    if (manifest.is_own) {
      std::vector<RawJson>& own = compared_->own[manifest.key];
      if (own.empty()) apply_first_sides_manifests(manifest);
      own.push_back(codec::canonical_json(document.body));
    }
    take_object(document, std::get<0>(manifest.key));
  }
}

// The second side is applied over a cluster that runs the first, so what differs between the two is a change even
// where the dump could not tell.
void Loader::apply_first_sides_manifests(const PendingManifest& manifest) {
  const auto entry = index_.find(manifest.key);
  if (compared_->before == nullptr || entry == index_.end() || !copies_[entry->second].has_live) return;
  const auto earlier = compared_->before->own.find(manifest.key);
  if (earlier == compared_->before->own.end() || earlier->second.empty()) return;
  Copies& copies = copies_[entry->second];
  for (const RawJson& text : earlier->second) copies.manifests.push_back({text});
  copies.replacement = copies.manifests.size();
}

// Each assumption is reported once, at the first object that it concerns.
void Loader::report_assumptions() {
  std::vector<std::pair<Diagnostic, int>> distinct;
  for (const auto& [key, problems] : assumptions_) {
    for (const Diagnostic& diagnostic : problems) {
      const auto same =
          absl::c_find_if(distinct, [&](auto& known) { return known.first.message == diagnostic.message; });
      if (same == distinct.end()) {
        distinct.emplace_back(diagnostic, 0);
      } else {
        ++same->second;
      }
    }
  }
  for (auto& [diagnostic, others] : distinct) {
    if (others > 0) diagnostic.message += fmt::format(" (here and in {})", counted(others, "more object"));
    diagnostics_.note(diagnostic);
  }
}

bool Loader::take_similar_pod(const yamljson::TextTemplate& text_template,
                              std::span<const yamljson::TextTemplate::Filling> fillings) {
  if (!can_be_prototype_) return false;
  if (!prototype_) prototype_.emplace(pods_.back(), text_template);
  std::optional<StagedPod> pod = prototype_->similar_pod(fillings);
  static const Symbol kind("Pod");
  if (!pod ||
      !index_.try_emplace({kind, pod->decoded.shape.ns, Symbol(pod->decoded.pod.name)}, copies_.size()).second) {
    return false;
  }
  ++documents_;
  newest_ = std::max(newest_, codec::newest_timestamp(prototype_->document().body));
  unmodelled_.see(prototype_->document(), kind);
  copies_.push_back({.has_live = true, .staged_pod = pods_.size()});
  pods_.push_back(std::move(*pod));
  return true;
}

void Loader::take_object(yamljson::Document& document, Symbol kind) {
  json::object& body = document.body;
  newest_ = std::max(newest_, codec::newest_timestamp(body));
  const ObjectKey key = object_key(body, kind);
  const auto [entry, is_first] = index_.try_emplace(key, copies_.size());
  if (!is_first) return take_copy(document, key, copies_[entry->second]);

  Copies& copies = copies_.emplace_back();
  copies.has_live = !fields::metadata_text(body, "uid").empty();
  const RawJson text = copies.has_live && kind == "Pod" ? RawJson() : codec::canonical_json(body);
  if (compared_ != nullptr && (!copies.has_live || is_worth_comparing(body))) {
    compared_->objects[key] = {text.empty() ? codec::canonical_json(body) : text, copies.has_live};
  }
  if (copies.has_live) {
    copies.live = text;
  } else {
    copies.manifests.push_back({text, Symbol(document.file), document.lines});
  }
  apimachinery::schema::apply_defaults(body);
  if (!validate(document, diagnostics_)) return;
  unmodelled_.see(document, kind);
  const codec::OwnerRef owner = codec::decode_owner(body);
  codec::Decoded record = codec::decode(body, text, specs_);
  store(record, owner, document, copies);
}

void Loader::take_copy(yamljson::Document& document, const ObjectKey& key, Copies& copies) {
  if (fields::text(document.body, "kind") == "Event" && copies.has_live) return;
  if (copies.has_live && copies.live.empty() && copies.staged_pod) {
    const codec::DecodedPod& first = pods_[*copies.staged_pod].decoded;
    copies.live =
        codec::canonical_json(codec::restore_pod(first.pod, first.shape, codec::parse_raw(first.shape.spec->source)));
  }
  const RawJson text = codec::canonical_json(document.body);
  const bool is_live = !fields::metadata_text(document.body, "uid").empty();
  // The pods of a dump were made from the first copy with a uid, whatever is laid over it.
  json::object loaded = codec::parse_raw(copies.live);
  if (is_live) {
    copies.live = text;
  } else {
    copies.manifests.push_back({text, Symbol(document.file), document.lines});
  }
  if (copies.has_live) apimachinery::schema::apply_defaults(loaded);

  const std::optional<yamljson::Document> merged = merge(document, key, copies, loaded);
  if (!merged) return;
  if (is_live && codec::differs_only_in_redacted_parts(loaded, merged->body)) loaded = merged->body;
  unmodelled_.see(*merged, std::get<0>(key));
  json::object body = merged->body;
  const RawJson merged_text = codec::canonical_json(body);
  if (compared_ != nullptr && (!is_live || is_worth_comparing(body))) compared_->objects[key] = {merged_text, is_live};
  codec::Decoded record = codec::decode(body, merged_text, specs_);
  if (copies.has_live && std::holds_alternative<Namespace>(record))
    dumped_namespaces_[std::get<2>(key)] = codec::read::meta(loaded);
  if (copies.has_live && std::holds_alternative<Unstructured>(record)) {
    rescaled_resources_.erase(key);
    if (fields::integer(fields::child(loaded, "spec"), "replicas") !=
        fields::integer(fields::child(merged->body, "spec"), "replicas"))
      rescaled_resources_.insert(key);
  }
  if (copies.has_live) mark_if_edited(std::move(loaded), merged->body, specs_, record);
  store(record, codec::decode_owner(merged->body), *merged, copies);
}

std::optional<yamljson::Document> Loader::merge(const yamljson::Document& latest, const ObjectKey& key, Copies& copies,
                                                json::object& loaded) {
  yamljson::Document merged{codec::parse_raw(copies.has_live ? copies.live : copies.manifests.front().text),
                            latest.file, latest.lines};
  apimachinery::schema::apply_defaults(merged.body);
  if (!copies.has_live || copies.manifests.empty()) {
    for (size_t i = 1; i < copies.manifests.size(); ++i)
      apimachinery::schema::apply_over(merged.body, codec::parse_raw(copies.manifests[i].text));
    return validate(merged, diagnostics_) ? std::optional(std::move(merged)) : std::nullopt;
  }
  std::vector<json::object> manifests;
  manifests.reserve(copies.manifests.size());
  for (const Manifest& manifest : copies.manifests) manifests.push_back(codec::parse_raw(manifest.text));
  const bool has_hpa = hpa_targets_.contains(object_key(merged.body, codec::read::symbol(merged.body, "kind")));
  DumpEdit edit = edit_dumped(merged.body, manifests, {has_hpa, copies.replacement});
  const json::object dumped = std::exchange(merged.body, std::move(edit.edited));
  loaded = std::move(edit.loaded);
  for (Diagnostic& assumption : edit.assumptions) {
    assumption = merged.diagnostic(assumption.field, assumption.message, assumption.fix);
  }
  assumptions_[key] = std::move(edit.assumptions);
  if (compared_ != nullptr && edit.is_filled_in) compared_->assumed_templates.insert(key);
  return validate_edit(merged, dumped, diagnostics_) ? std::optional(std::move(merged)) : std::nullopt;
}

void Loader::store(codec::Decoded& record, const codec::OwnerRef& owner, const yamljson::Document& document,
                   Copies& copies) {
  const auto stage_pod = [&](codec::DecodedPod& pod) {
    if (!copies.has_live) {
      input_.provenance.remember(Symbol("Pod"), {.name = Symbol(pod.pod.name), .ns = pod.shape.ns}, document);
    }
    if (!copies.staged_pod) {
      copies.staged_pod = pods_.size();
      pods_.emplace_back();
    }
    StagedPod& staged = pods_[*copies.staged_pod];
    const OwnerState if_absent = std::max(staged.owner.if_absent, owner.if_absent);
    staged = {std::move(pod), owner};
    staged.owner.if_absent = if_absent;
  };
  std::visit(
      Overloaded{stage_pod, [&](Event& event) { events_.push_back(std::move(event)); },
                 [&](Workload& workload) {
                   input_.provenance.remember(Symbol(workload.kind_name()), workload.meta, document);
                   const WorkloadId id = replace_row(cluster_, workload);
                   if (!owner.kind.empty()) owned_workloads_.emplace_back(id, owner);
                 },
                 [&](NodePool& pool) {
                   input_.provenance.remember(Symbol("NodePool"), pool.meta, document);
                   replace_row(cluster_, pool);
                 },
                 [&](KarpenterNodePool& pool) {
                   input_.provenance.remember(kKarpenterPoolKind, pool.meta, document);
                   remember_first_copy(cluster_.get(cluster_.all<KarpenterNodePool>().find_namesake(pool)), pool);
                   replace_row(cluster_, pool);
                 },
                 [&](NodeClass& node_class) {
                   remember_first_copy(cluster_.get(cluster_.all<NodeClass>().find_namesake(node_class)), node_class);
                   replace_row(cluster_, node_class);
                 },
                 [&](auto& row) {
                   const Symbol kind = codec::read::symbol(document.body, "kind");
                   if (!copies.has_live) input_.provenance.remember(kind, row.meta, document);
                   replace_row(cluster_, row);
                 }},
      record);
}

}  // namespace stowage::manifest
