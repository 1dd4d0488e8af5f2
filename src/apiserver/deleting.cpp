#include "apiserver/presenter.h"
#include "apiserver/reading.h"
#include "apiserver/request_body.h"
#include "codec/schema/fields.h"

namespace stowage::api {
namespace {

json::object stated_options(const Call& call) {
  return call.http.body.empty() ? json::object() : body_object(call.http);
}

// For the other kinds, Kubernetes answers with a Status.
bool answers_with_deleted_object(Symbol kind) {
  return kind == "Pod" || kind == "Service" || kind == "ServiceAccount" || kind == "PodTemplate" ||
         kind == "ResourceQuota" || kind == "PersistentVolume" || kind == "StorageClass.storage.k8s.io";
}

}  // namespace

net::Response delete_object(Call& call) {
  const json::object stated = stated_options(call);
  const DeleteOptions options = delete_options(call, stated);
  const EntryPtr entry = call.entry();
  check_delete_preconditions(call, stated, *entry);
  if (const std::string_view why = protection_of(entry->key); !why.empty())
    throw forbidden(call.resource, call.name, why);
  if (const EntryPtr left = call.backend.objects.remove(entry, options)) return object_response(call, *left);
  if (answers_with_deleted_object(entry->key.kind)) return object_response(call, *entry);
  json::object status = success_status();
  status["details"] = details_of(call.resource, call.name);
  fields::ensure(status, "details")["uid"] = entry->uid;
  return json_response(status);
}

net::Response delete_collection(Call& call) {
  const DeleteOptions options = delete_options(call, stated_options(call));
  std::vector<EntryPtr> entries = selected_entries(call, selection_of(call));
  std::erase_if(entries, [](const EntryPtr& entry) { return !protection_of(entry->key).empty(); });
  for (const EntryPtr& listed : entries) {
    // One deletion can change the others.
    if (const EntryPtr entry = call.backend.store.find(listed->key)) call.backend.objects.remove(entry, options);
  }
  return list_response(call, std::move(entries), {{"resourceVersion", std::to_string(call.backend.store.version())}});
}

}  // namespace stowage::api
