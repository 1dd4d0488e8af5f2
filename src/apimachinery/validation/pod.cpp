#include <limits>

#include "apimachinery/validation/rules.h"

namespace stowage::apimachinery::validation {
namespace {

void check_pod_settings(const FieldValidator& spec, PodRole role) {
  spec.one_of("dnsPolicy", {"ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"});
  if (spec.text("dnsPolicy") == "None")
    spec.require("dnsConfig", "add dnsConfig, or choose another dnsPolicy",
                 "must provide `dnsConfig` when `dnsPolicy` is None");
  spec.format("serviceAccountName", kDnsSubdomain);
  spec.format("hostname", kDnsLabel);
  spec.format("subdomain", kDnsLabel);
  spec.in_range("activeDeadlineSeconds", 1, std::numeric_limits<int32_t>::max());
  if (const FieldValidator system = spec.child("os")) system.require_one_of("name", {"linux", "windows"});
  if (spec.size("ephemeralContainers") > 0) {
    spec.forbidden("ephemeralContainers", "cannot be set on create", "remove them: only kubectl debug adds them");
  }
  if (role == PodRole::kPod && !spec.text("nodeName").empty() && spec.size("schedulingGates") > 0) {
    spec.forbidden("nodeName", "cannot be set until all schedulingGates have been cleared", "remove one or the other");
  }
}

}  // namespace

void check_pod(const FieldValidator& pod, PodRole role, const json::array* claims) {
  const FieldValidator metadata = pod.child("metadata");
  if (role == PodRole::kTemplate) check_labels_and_annotations(metadata);
  check_pod_annotations(metadata);
  check_weights_have_terms(pod);

  const FieldValidator spec = pod.child("spec");
  absl::InlinedVector<std::string_view, 8> volumes;
  if (!pod.admitted()) {
    for (size_t i = 0; claims != nullptr && i < claims->size(); ++i) {
      if (const json::object* claim = (*claims)[i].if_object())
        volumes.push_back(fields::metadata_text(*claim, "name"));
    }
    const auto claimed = static_cast<ptrdiff_t>(volumes.size());
    UniqueValues names;
    spec.each("volumes", [&](const FieldValidator& volume) {
      // A claim template replaces the volume of its name.
      if (std::count(volumes.begin(), volumes.begin() + claimed, volume.text("name")) > 0) return;
      check_pod_volume(volume);
      names.add(volume, "name");
      volumes.push_back(volume.text("name"));
    });
    check_pod_settings(spec, role);
  }
  spec.one_of("restartPolicy", {"Always", "OnFailure", "Never"});
  check_containers(spec, role, volumes);
  check_pod_level_resources(spec);
  check_amounts(spec, "overhead");
  check_pod_placement(spec);
}

}  // namespace stowage::apimachinery::validation
