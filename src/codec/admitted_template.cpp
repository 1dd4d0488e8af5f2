#include "codec/admitted_template.h"

#include <boost/json/serialize.hpp>

#include <algorithm>

#include "base/json_fields.h"
#include "codec/encode/field_setters.h"
#include "codec/encode/pod_encoder.h"
#include "codec/redact.h"
#include "state/admission.h"

namespace stowage::codec {
namespace {

json::object redacted_pod_of(const PodTemplate& pod) {
  json::object body{{"spec", encode_pod_spec(*pod.spec)}};
  setters::labels_and_annotations(fields::ensure(body, "metadata"), pod.labels, pod.annotations);
  redact(body);
  return body;
}

}  // namespace

void add_admitted_template(const Cluster& cluster, const Workload& workload, json::object& body) {
  if (!workload.injection || !workload.pod.spec) return;
  const WorkloadId id = cluster.all<Workload>().find_namesake(workload);
  const auto has_pods = [&](WorkloadId owner) { return !cluster.pods_of(owner).empty(); };
  if (has_pods(id) || std::ranges::any_of(cluster.workloads_of(id), has_pods)) return;
  const json::array pods{redacted_pod_of(workload.pod), redacted_pod_of(admit_template(cluster, id, workload.pod).pod)};
  fields::ensure(fields::ensure(body, "metadata"), "annotations")[kAdmittedTemplateAnnotation] = json::serialize(pods);
}

}  // namespace stowage::codec
