#include "apiserver/handlers/handlers.h"
#include "apiserver/request_body.h"
#include "apiserver/response_writer.h"
#include "base/json_fields.h"

namespace stowage::apiserver {
namespace {

json::object stated_options(const RequestInfo& info) {
  return info.http.body.empty() ? json::object() : body_object(info.http);
}

// For the other kinds, Kubernetes answers with a Status.
bool answers_with_deleted_object(Symbol kind) {
  return kind == "Pod" || kind == "Service" || kind == "ServiceAccount" || kind == "PodTemplate" ||
         kind == "ResourceQuota" || kind == "PersistentVolume" || kind == "StorageClass.storage.k8s.io";
}

}  // namespace

http::Response delete_object(RequestInfo& info) {
  const json::object stated = stated_options(info);
  const DeleteOptions options = delete_options(info, stated);
  const StoredObjectPtr stored = info.object();
  check_delete_preconditions(info, stated, *stored);
  if (const std::string_view why = protection_of(stored->key); !why.empty())
    throw forbidden(info.resource, info.name, why);
  if (const StoredObjectPtr left = info.backend.storage.remove(stored, options)) return object_response(info, *left);
  if (answers_with_deleted_object(stored->key.kind)) return object_response(info, *stored);
  json::object status = success_status();
  status["details"] = details_of(info.resource, info.name);
  fields::ensure(status, "details")["uid"] = stored->uid;
  return json_response(status);
}

http::Response delete_collection(RequestInfo& info) {
  const DeleteOptions options = delete_options(info, stated_options(info));
  std::vector<StoredObjectPtr> objects = selected_objects(info, selection_of(info));
  std::erase_if(objects, [](const StoredObjectPtr& stored) { return !protection_of(stored->key).empty(); });
  for (const StoredObjectPtr& listed : objects) {
    // One deletion can change the others.
    if (const StoredObjectPtr stored = info.backend.store.find(listed->key))
      info.backend.storage.remove(stored, options);
  }
  return list_response(info, std::move(objects), {{"resourceVersion", std::to_string(info.backend.store.version())}});
}

}  // namespace stowage::apiserver
