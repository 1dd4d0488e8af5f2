#include "apiserver/handlers/handlers.h"
#include "apiserver/request_body.h"
#include "apiserver/response_writer.h"
#include "base/json_fields.h"

namespace stowage::apiserver {
namespace {

json::object stated_options(const RequestInfo& call) {
  return call.http.body.empty() ? json::object() : body_object(call.http);
}

// For the other kinds, Kubernetes answers with a Status.
bool answers_with_deleted_object(Symbol kind) {
  return kind == "Pod" || kind == "Service" || kind == "ServiceAccount" || kind == "PodTemplate" ||
         kind == "ResourceQuota" || kind == "PersistentVolume" || kind == "StorageClass.storage.k8s.io";
}

}  // namespace

http::Response delete_object(RequestInfo& call) {
  const json::object stated = stated_options(call);
  const DeleteOptions options = delete_options(call, stated);
  const StoredObjectPtr entry = call.entry();
  check_delete_preconditions(call, stated, *entry);
  if (const std::string_view why = protection_of(entry->key); !why.empty())
    throw forbidden(call.resource, call.name, why);
  if (const StoredObjectPtr left = call.backend.objects.remove(entry, options)) return object_response(call, *left);
  if (answers_with_deleted_object(entry->key.kind)) return object_response(call, *entry);
  json::object status = success_status();
  status["details"] = details_of(call.resource, call.name);
  fields::ensure(status, "details")["uid"] = entry->uid;
  return json_response(status);
}

http::Response delete_collection(RequestInfo& call) {
  const DeleteOptions options = delete_options(call, stated_options(call));
  std::vector<StoredObjectPtr> entries = selected_entries(call, selection_of(call));
  std::erase_if(entries, [](const StoredObjectPtr& entry) { return !protection_of(entry->key).empty(); });
  for (const StoredObjectPtr& listed : entries) {
    // One deletion can change the others.
    if (const StoredObjectPtr entry = call.backend.store.find(listed->key)) call.backend.objects.remove(entry, options);
  }
  return list_response(call, std::move(entries), {{"resourceVersion", std::to_string(call.backend.store.version())}});
}

}  // namespace stowage::apiserver
