#include "apiserver/handlers/handlers.h"
#include "apiserver/request_body.h"
#include "base/format.h"
#include "codec/decode/field_readers.h"

namespace stowage::apiserver {
namespace {

http::Response created_status() {
  json::object status = success_status();
  status["code"] = 201;
  return json_response(status, 201);
}

http::Response bind_pod(RequestInfo& call) {
  const ApiResource& bindings = builtin_resource("v1", "Binding");
  const bool dry_run = write_options(call, "CreateOptions").dry_run;
  json::object binding = body_object(call.http);
  take_in(binding, bindings, call);
  const std::string name(fields::metadata_text(binding, "name"));
  const Symbol node = codec::read::symbol(fields::child(binding, "target"), "name");
  if (node.empty()) throw invalid(bindings, name, {{"FieldValueRequired", "target.name", "Required value"}});

  Cluster& cluster = call.backend.cluster;
  const PodId id = cluster.find<Pod>(Symbol(call.ns), name);
  if (!id) throw not_found(builtin_resource("v1", "Pod"), name);
  const auto refuse_if = [&](bool applies, const std::string& why) {
    if (applies) throw conflict({.plural = "pods/binding"}, name, fmt::format("pod {} {}", name, why));
  };
  refuse_if(cluster[id].is_terminating(), "is being deleted, cannot be assigned to a host");
  refuse_if(cluster[id].has_node(), fmt::format("is already assigned to node \"{}\"", cluster[id].node_name));
  refuse_if(cluster[id].is_gated(), "has non-empty .spec.schedulingGates");
  if (dry_run) return created_status();
  // As in Kubernetes, the node need not exist.
  cluster.update(id, [&](Pod& pod) {
    pod.node_name = node;
    pod.nominated_node = {};
    pod.status_reason = nullptr;
    pod.restriction = nullptr;
    pod.scheduled = cluster.now();
  });
  return created_status();
}

// The engine words it as kubectl prints it: the message, and then its cause.
StatusError eviction_refusal(const std::string& words) {
  const size_t cause = words.find(". The disruption budget");
  if (cause == std::string::npos) return StatusError::unclassified(words);
  return {429, "TooManyRequests", words.substr(0, cause + 1), {{"DisruptionBudget", "", words.substr(cause + 2)}}};
}

http::Response evict_pod(RequestInfo& call) {
  const json::object eviction = body_object(call.http);
  if (fields::metadata_text(eviction, "name") != call.name) {
    throw StatusError::bad_request("name in URL does not match name in Eviction object");
  }
  const json::object& stated = fields::child(eviction, "deleteOptions");
  const DeleteOptions options = delete_options(call, stated);
  const StoredObjectPtr entry = call.entry();
  check_delete_preconditions(call, stated, *entry);
  if (entry->is_detached) return created_status();

  controllers::ControllerManager& controller_manager = call.backend.simulation.controller_manager();
  const PodId pod = call.backend.cluster.find<Pod>(Symbol(call.ns), call.name);
  if (const std::string words = controller_manager.eviction_refusal(pod); !words.empty()) throw eviction_refusal(words);
  if (!options.dry_run) controller_manager.evict(pod, options.grace);
  return created_status();
}

}  // namespace

http::Response act_on_pod(RequestInfo& call) {
  if (call.subresource == "binding" || call.subresource.empty()) return bind_pod(call);
  if (call.subresource == "eviction") return evict_pod(call);
  const std::string words =
      fmt::format("pod {} is simulated by Stowage: no container runs in it", call.entry()->key.name);
  if (call.subresource == "log") return {200, words + ", so it has no logs\n", "text/plain"};
  throw StatusError::bad_request(words + ", so there is nothing to connect to");
}

}  // namespace stowage::apiserver
