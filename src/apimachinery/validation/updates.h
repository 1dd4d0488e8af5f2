#pragma once

#include <string_view>

#include "apimachinery/validation/field_validator.h"

namespace stowage::apimachinery::validation {

// A field of a spec that the engine acts on and that no update may change.
struct FixedField {
  std::string_view kind;
  std::string_view key;
};
inline constexpr FixedField kFixedSpecFields[] = {{"Deployment", "selector"},
                                                  {"ReplicaSet", "selector"},
                                                  {"DaemonSet", "selector"},
                                                  {"StatefulSet", "selector"},
                                                  {"StatefulSet", "serviceName"},
                                                  {"StatefulSet", "podManagementPolicy"},
                                                  {"StatefulSet", "volumeClaimTemplates"},
                                                  {"Job", "selector"},
                                                  {"Job", "completionMode"},
                                                  {"PersistentVolumeClaim", "accessModes"},
                                                  {"PersistentVolumeClaim", "storageClassName"},
                                                  {"PersistentVolumeClaim", "volumeName"},
                                                  {"PersistentVolume", "nodeAffinity"}};

// For any kind: an object that is being deleted gets no new finalizer.
void check_finalizers(const FieldValidator& body, const json::object& old);
// All that an API server lets no update change. Both objects are pruned and defaulted.
void check_unchanged_fields(const FieldValidator& body, const json::object& old);

}  // namespace stowage::apimachinery::validation
