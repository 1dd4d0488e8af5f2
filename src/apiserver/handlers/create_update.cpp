#include "apimachinery/patch/ownership.h"
#include "apimachinery/patch/patch.h"
#include "apimachinery/strategy.h"
#include "apiserver/handlers/handlers.h"
#include "apiserver/request_body.h"
#include "apiserver/response_writer.h"
#include "apiserver/scale.h"
#include "base/json_fields.h"

namespace stowage::apiserver {
namespace {

constexpr std::string_view kApplyPatch = "application/apply-patch+yaml";

void convert_to_stored(json::object& body, const ApiResource& resource) {
  const ApiResource& stored = stored_resource(resource);
  if (&stored == &resource) return;
  apimachinery::convert(body, stored.api_version);
  apimachinery::prune_and_coerce(body, stored);
}

http::Response written_response(RequestInfo& call, const Written& written, int status) {
  call.warnings.insert(call.warnings.end(), written.warnings.begin(), written.warnings.end());
  return object_response(call, *written.entry, status);
}

http::Response create_from(RequestInfo& call, json::object body, const WriteOptions& options) {
  take_in(body, call.resource, call);
  convert_to_stored(body, call.resource);
  return written_response(call, call.backend.objects.create(std::move(body), stored_resource(call.resource), options),
                          201);
}

// A write to an object that exists.
class Replacement {
 public:
  Replacement(RequestInfo& call, WriteOptions options)
      : call_(call),
        options_(std::move(options)),
        entry_(call.entry()),
        old_(live_object(*entry_, stored_resource(call.resource))) {}

  // What the client writes to.
  json::object view() const {
    if (call_.subresource == "scale") return scale_of(old_, call_.resource);
    return &stored_resource(call_.resource) == &call_.resource ? old_ : live_object(*entry_, call_.resource);
  }

  http::Response replace_with(json::object body) {
    if (call_.subresource == "scale") {
      take_in(body, scale_resource(), call_);
      const json::object scale = std::exchange(body, old_);
      take_scale(scale, body, call_.resource);
    } else {
      take_in(body, call_.resource, call_);
      convert_to_stored(body, call_.resource);
    }
    if (call_.http.method == "PATCH")
      fields::fill(fields::ensure(body, "metadata"), "resourceVersion", std::to_string(entry_->version));
    return written_response(
        call_, call_.backend.objects.update(std::move(body), entry_, old_, stored_resource(call_.resource), options_),
        200);
  }

 private:
  RequestInfo& call_;
  WriteOptions options_;
  StoredObjectPtr entry_;
  json::object old_;
};

http::Response apply_object(RequestInfo& call, WriteOptions options) {
  if (call.url.option("fieldManager").empty()) {
    throw invalid_options("PatchOptions",
                          {"FieldValueRequired", "fieldManager", "Required value: is required for apply patch"});
  }
  const json::object config = parse_yaml_object(call.http.body);
  if (call.subresource == "scale") {
    Replacement replacement(call, options);
    json::object scale = replacement.view();
    apimachinery::patch::apply_merge_patch(scale, config);
    return replacement.replace_with(std::move(scale));
  }
  const std::string manager = std::exchange(options.manager, {});
  const auto applied_to = [&](const json::object* live) {
    json::object body = apimachinery::patch::server_side_apply(
        live, config, call.resource, {manager, call.subresource, call.backend.now()}, call.url.is_on("force"));
    fields::fill(fields::ensure(body, "metadata"), "name", call.name);
    return body;
  };
  if (call.subresource.empty() && !call.backend.store.find({call.kind(), call.ns, call.name})) {
    return create_from(call, applied_to(nullptr), options);
  }
  Replacement replacement(call, options);
  const json::object live = replacement.view();
  return replacement.replace_with(applied_to(&live));
}

}  // namespace

http::Response create_object(RequestInfo& call) {
  const WriteOptions options = write_options(call, "CreateOptions");
  return create_from(call, body_object(call.http), options);
}

http::Response update_object(RequestInfo& call) {
  WriteOptions options = write_options(call, "UpdateOptions");
  json::object body = body_object(call.http);
  return Replacement(call, std::move(options)).replace_with(std::move(body));
}

http::Response patch_object(RequestInfo& call) {
  WriteOptions options = write_options(call, "PatchOptions");
  const std::string_view type = media_type(call.http);
  if (type == kApplyPatch) return apply_object(call, std::move(options));
  if (!call.url.option("force").empty()) {
    throw invalid_options("PatchOptions",
                          {"FieldValueForbidden", "force", "Forbidden: may not be specified for non-apply patch"});
  }
  // Stowage's own kinds are custom resources in a real cluster.
  const bool has_merge_keys = !is_custom(call.resource) && !call.resource.api_version.starts_with("stowage.dev/");
  void (*apply)(json::object&, const json::value&) = nullptr;
  if (type == "application/json-patch+json") apply = apimachinery::patch::apply_json_patch;
  if (type == "application/merge-patch+json") apply = apimachinery::patch::apply_merge_patch;
  if (type == "application/strategic-merge-patch+json" && has_merge_keys) {
    apply = call.subresource == "scale" ? apimachinery::patch::apply_merge_patch
                                        : apimachinery::patch::apply_strategic_patch;
  }
  if (apply == nullptr) {
    throw StatusError(415, "UnsupportedMediaType",
                      std::string("the body of the request was in an unknown format - accepted media types include: "
                                  "application/json-patch+json, application/merge-patch+json, ") +
                          (has_merge_keys ? "application/strategic-merge-patch+json, " : "") +
                          std::string(kApplyPatch));
  }
  Replacement replacement(call, std::move(options));
  json::object body = replacement.view();
  apply(body, parse_json(call.http.body));
  check_nesting(body);
  return replacement.replace_with(std::move(body));
}

}  // namespace stowage::apiserver
