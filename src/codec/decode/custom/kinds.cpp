#include "codec/decode/custom/kinds.h"

#include "codec/decode/decode.h"
#include "codec/decode/field_readers.h"
#include "codec/decode/objects.h"
#include "model/well_known.h"

namespace stowage::codec {
namespace {

void read_pool_source(const ConfigField& body, ProvisioningPolicy& source) {
  if (source.kind == kKarpenterPoolKind) read_karpenter_pool(body, source);
  if (source.kind == kNodeClassKind) read_node_class(body, source);
  if (source.kind == kComputeClassKind) read_compute_class(body, source);
}

template <class Row>
void read_unheard(const json::object& body, Row& row, void (*read)(const ConfigField&, Row&)) {
  const yamljson::Document document{json::object(body, json::storage_ptr())};
  Diagnostics unheard;
  read(ConfigField(document, unheard), row);
}

}  // namespace

bool is_provisioning_policy(Symbol qualified_kind) {
  return qualified_kind == kKarpenterPoolKind || qualified_kind == kNodeClassKind ||
         qualified_kind == kComputeClassKind;
}

bool check_custom_kind(const yamljson::Document& document, Diagnostics& diagnostics) {
  Decoded blank = blank_record(document.body);
  Diagnostics found;
  const ConfigField body(document, found);
  if (auto* vpa = std::get_if<VerticalPodAutoscaler>(&blank)) read_vpa(body, *vpa);
  if (auto* source = std::get_if<ProvisioningPolicy>(&blank)) {
    source->meta = read::meta(document.body);
    read_pool_source(body, *source);
  }
  const bool is_admitted = !fields::metadata_text(document.body, "uid").empty();
  for (const Diagnostic& diagnostic : found.all()) {
    if (diagnostic.severity == Severity::kNote) {
      diagnostics.note(diagnostic);
    } else if (diagnostic.severity == Severity::kWarning || is_admitted) {
      diagnostics.warn(diagnostic);
    } else {
      diagnostics.error(diagnostic);
    }
  }
  return is_admitted || !found.has_errors();
}

void decode_fields(const json::object& body, VerticalPodAutoscaler& vpa) {
  // Only built-in kinds arrive with their default namespace.
  if (vpa.meta.ns.empty()) vpa.meta.ns = known::kDefault;
  read_unheard(body, vpa, read_vpa);
  const json::object& status = fields::child(body, "status");
  const auto recommendation = [](const json::object& item) {
    return ContainerRecommendation{read::symbol(item, "containerName"), read::resources(item, "target"),
                                   read::resources(item, "lowerBound"), read::resources(item, "upperBound"),
                                   read::resources(item, "uncappedTarget")};
  };
  vpa.status = {read::list(fields::child(status, "recommendation"), "containerRecommendations", recommendation),
                read::list(status, "conditions", decode_workload_condition)};
}

void decode_fields(const json::object& body, ProvisioningPolicy& source) {
  read_unheard(body, source, read_pool_source);
}

}  // namespace stowage::codec
