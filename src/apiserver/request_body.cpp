#include "apiserver/request_body.h"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "apimachinery/go_text.h"
#include "apimachinery/protobuf.h"
#include "apimachinery/schema/types.h"
#include "apimachinery/strategy.h"
#include "apiserver/limits.h"
#include "base/format.h"
#include "base/json_fields.h"
#include "yamljson/parse_yaml.h"

namespace stowage::apiserver {
namespace {

StatusError cannot_be_handled(const ApiResource& type, std::string_view kind, std::string_view why) {
  const std::string_view version = std::string_view(type.api_version).substr(type.api_version.find('/') + 1);
  return StatusError::bad_request(
      fmt::format("{} in version \"{}\" cannot be handled as a {}: {}", kind, version, type.kind, why));
}

// A fault that a patch brought in is blamed on the patch.
[[noreturn]] void refuse_decoding(const RequestInfo& info, const ApiResource& type, const json::object& body,
                                  const std::string& why) {
  if (info.http.method != "PATCH") throw cannot_be_handled(type, type.kind, why);
  const bool is_strategic = media_type(info.http) == "application/strategic-merge-patch+json";
  const std::string shown = json::serialize(
      json::string_view(is_strategic ? apimachinery::go_value(parse_json(info.http.body)) : json::serialize(body)));
  throw invalid({}, "", {{"FieldValueInvalid", "patch", fmt::format("Invalid value: {}: {}", shown, why)}});
}

void check_type(json::object& body, const ApiResource& type) {
  fields::fill(body, "apiVersion", type.api_version);
  fields::fill(body, "kind", type.kind);
  if (const std::string_view version = fields::text(body, "apiVersion"); version != type.api_version) {
    throw StatusError::bad_request(fmt::format(
        "the API version in the data ({}) does not match the expected API version ({})", version, type.api_version));
  }
  if (const std::string_view kind = fields::text(body, "kind"); kind != type.kind) {
    throw cannot_be_handled(type, kind, "it is of another kind");
  }
}

void check_against_url(json::object& body, const RequestInfo& info) {
  json::object& metadata = fields::ensure(body, "metadata");
  if (info.ns.empty()) {
    metadata.erase("namespace");
  } else {
    fields::fill(metadata, "namespace", info.ns);
  }
  if (fields::text(metadata, "namespace") != info.ns) {
    throw StatusError::bad_request(
        "the namespace of the provided object does not match the namespace sent on the request");
  }
  if (const std::string_view name = fields::text(metadata, "name"); !info.name.empty() && name != info.name) {
    throw StatusError::bad_request(
        fmt::format("the name of the object ({}) does not match the name on the URL ({})", name, info.name));
  }
}

bool is_dry_run(std::string_view value, std::string_view options_kind) {
  if (value.empty() || value == "All") return value == "All";
  throw invalid_options(options_kind, {"FieldValueNotSupported", "dryRun",
                                       fmt::format(R"(Unsupported value: ["{}"]: supported values: "All")", value)});
}

}  // namespace

std::string_view media_type(const http::Request& request) {
  return std::string_view(request.content_type).substr(0, request.content_type.find_first_of("; "));
}

json::value parse_json(std::string_view text) {
  json::error_code error;
  json::value value = json::parse(text, error, {}, {.max_depth = limits::kNesting});
  if (error == json::error::too_deep) throw nested_too_deeply();
  if (error) throw StatusError::bad_request("couldn't get version/kind; json parse error: " + error.message());
  return value;
}

json::object parse_yaml_object(std::string_view text) {
  if (text.starts_with("{\"")) return std::move(parse_json(text).as_object());
  try {
    json::value body = yamljson::parse_yaml(text);
    if (!body.is_object() || body.get_object().empty()) {
      throw StatusError::bad_request("error decoding YAML: the body must hold one object");
    }
    check_nesting(body.get_object());
    return std::move(body.get_object());
  } catch (const yamljson::YamlError& error) {
    throw StatusError::bad_request(fmt::format("error decoding YAML: line {}: {}", error.line, error.message));
  }
}

json::object body_object(const http::Request& request) {
  const std::string_view type = media_type(request);
  if (type == "application/vnd.kubernetes.protobuf") return apimachinery::decode_protobuf(request.body);
  if (type == "application/yaml") return parse_yaml_object(request.body);
  if (!type.empty() && type != "application/json") {
    throw StatusError(
        415, "UnsupportedMediaType",
        "the body of the request was in an unknown format - accepted media types include: application/json, "
        "application/yaml, application/vnd.kubernetes.protobuf");
  }
  json::value value = parse_json(request.body);
  if (!value.is_object()) throw StatusError::bad_request("couldn't get version/kind; the body is no JSON object");
  return std::move(value.get_object());
}

void decode_as(json::object& body, const ApiResource& type, RequestInfo& info) {
  check_type(body, type);
  const json::object as_patched = info.http.method == "PATCH" ? body : json::object();
  std::vector<std::string> complaints;
  try {
    complaints = apimachinery::prune_and_coerce(body, type);
  } catch (const StatusError& refusal) {
    if (refusal.code != 400) throw;
    refuse_decoding(info, type, as_patched, refusal.what());
  }
  const std::string_view strictness = info.url.option("fieldValidation");
  if (strictness == "Strict" && !complaints.empty()) {
    refuse_decoding(info, type, as_patched, fmt::format("strict decoding error: {}", fmt::join(complaints, ", ")));
  }
  if (strictness != "Ignore") info.warnings.insert(info.warnings.end(), complaints.begin(), complaints.end());
  check_against_url(body, info);
}

WriteOptions write_options(const RequestInfo& info, std::string_view kind) {
  const std::string_view strictness = info.url.option("fieldValidation");
  if (!strictness.empty() && strictness != "Ignore" && strictness != "Strict" && strictness != "Warn") {
    throw invalid_options(
        kind,
        {"FieldValueNotSupported", "fieldValidation",
         fmt::format(R"(Unsupported value: "{}": supported values: "", "Ignore", "Strict", "Warn")", strictness)});
  }
  constexpr size_t kMaxManager = 128;
  std::string_view manager = info.url.option("fieldManager");
  if (manager.size() > kMaxManager) {
    throw invalid_options(kind, {"FieldValueTooLong", "fieldManager", "Too long: may not be more than 128 bytes"});
  }
  if (manager.empty())
    manager = std::string_view(info.http.user_agent).substr(0, std::min(kMaxManager, info.http.user_agent.find('/')));
  return {std::string(manager.empty() ? "unknown" : manager), info.subresource,
          is_dry_run(info.url.option("dryRun"), kind)};
}

DeleteOptions delete_options(const RequestInfo& info, const json::object& stated) {
  using Propagation = DeleteOptions::Propagation;
  const json::array* dry_run = fields::array(stated, "dryRun");
  DeleteOptions options{.dry_run = is_dry_run(dry_run != nullptr && !dry_run->empty() ? fields::text(dry_run->front())
                                                                                      : info.url.option("dryRun"),
                                              "DeleteOptions")};
  std::optional<int64_t> grace = fields::integer(stated, "gracePeriodSeconds");
  if (!grace) grace = info.url.number("gracePeriodSeconds");
  // As in Kubernetes, a negative period is one second.
  if (grace) options.grace = std::chrono::seconds(*grace < 0 ? 1 : std::min<int64_t>(*grace, INT32_MAX));

  std::string_view policy = fields::text(stated, "propagationPolicy");
  if (policy.empty()) policy = info.url.option("propagationPolicy");
  if (policy.empty() && fields::has(stated, "orphanDependents"))
    policy = fields::is_true(stated, "orphanDependents") ? "Orphan" : "Background";
  if (policy.empty() && (info.kind() == "Job.batch" || info.kind() == "ReplicationController")) policy = "Orphan";
  if (policy == "Background") options.propagation = Propagation::kBackground;
  if (policy == "Foreground") options.propagation = Propagation::kForeground;
  if (policy == "Orphan") options.propagation = Propagation::kOrphan;
  if (policy.empty() || options.propagation) return options;
  throw invalid_options(
      "DeleteOptions",
      {"FieldValueNotSupported", "propagationPolicy",
       fmt::format(R"(Unsupported value: "{}": supported values: "Foreground", "Background", "Orphan", "nil")",
                   policy)});
}

void check_delete_preconditions(const RequestInfo& info, const json::object& stated, const StoredObject& stored) {
  const json::object& wanted = fields::child(stated, "preconditions");
  const auto check = [&](std::string_view key, std::string_view label, const std::string& actual,
                         std::string_view hint) {
    if (!fields::has(wanted, key) || fields::text(wanted, key) == actual) return;
    throw conflict(
        {.api_version = info.resource.api_version, .plural = info.resource.kind}, stored.key.name,
        fmt::format(
            "the {0} in the precondition ({1}) does not match the {0} in record ({2}). The object might have been {3}",
            label, fields::text(wanted, key), actual, hint));
  };
  check("uid", "UID", stored.uid, "deleted and then recreated");
  check("resourceVersion", "ResourceVersion", std::to_string(stored.version), "modified");
}

}  // namespace stowage::apiserver
