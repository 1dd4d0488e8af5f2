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

http::Response bind_pod(RequestInfo& info) {
  const ApiResource& bindings = builtin_resource("v1", "Binding");
  const bool dry_run = write_options(info, "CreateOptions").dry_run;
  json::object binding = body_object(info.http);
  decode_as(binding, bindings, info);
  const std::string name(fields::metadata_text(binding, "name"));
  const Symbol node = codec::read::symbol(fields::child(binding, "target"), "name");
  if (node.empty()) throw invalid(bindings, name, {{"FieldValueRequired", "target.name", "Required value"}});

  Cluster& cluster = info.backend.cluster;
  const PodId id = cluster.find<Pod>(Symbol(info.ns), name);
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

http::Response evict_pod(RequestInfo& info) {
  const json::object eviction = body_object(info.http);
  if (fields::metadata_text(eviction, "name") != info.name) {
    throw StatusError::bad_request("name in URL does not match name in Eviction object");
  }
  const json::object& stated = fields::child(eviction, "deleteOptions");
  const DeleteOptions options = delete_options(info, stated);
  const StoredObjectPtr stored = info.object();
  check_delete_preconditions(info, stated, *stored);
  if (stored->is_detached) return created_status();

  controllers::ControllerManager& controller_manager = info.backend.simulation.controller_manager();
  const PodId pod = info.backend.cluster.find<Pod>(Symbol(info.ns), info.name);
  if (const std::string words = controller_manager.eviction_refusal(pod); !words.empty()) throw eviction_refusal(words);
  if (!options.dry_run) controller_manager.evict(pod, options.grace);
  return created_status();
}

}  // namespace

http::Response act_on_pod(RequestInfo& info) {
  if (info.subresource == "binding" || info.subresource.empty()) return bind_pod(info);
  if (info.subresource == "eviction") return evict_pod(info);
  const std::string words =
      fmt::format("pod {} is simulated by Stowage: no container runs in it", info.object()->key.name);
  if (info.subresource == "log") return {200, words + ", so it has no logs\n", "text/plain"};
  throw StatusError::bad_request(words + ", so there is nothing to connect to");
}

}  // namespace stowage::apiserver
