#include <boost/json/parse.hpp>

#include "apiserver/handlers/handlers.h"
#include "apiserver/request_body.h"
#include "base/json_fields.h"

// There is one user, who holds the token and may do everything.
namespace stowage::apiserver {
namespace {

json::value the_user() {
  return json::parse(R"({"username": "admin", "uid": "admin", "groups": ["system:masters", "system:authenticated"]})");
}

json::value review_status(const RequestInfo& info, const json::object& body) {
  const std::string& kind = info.resource.kind;
  if (kind == "SelfSubjectReview") return json::object{{"userInfo", the_user()}};
  if (kind == "SelfSubjectRulesReview") {
    return json::parse(R"({"resourceRules": [{"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"]}],
                           "nonResourceRules": [{"verbs": ["*"], "nonResourceURLs": ["*"]}], "incomplete": false})");
  }
  if (kind != "TokenReview") return json::object{{"allowed", true}};
  const bool is_known =
      info.http.authorization == "Bearer " + std::string(fields::text(fields::child(body, "spec"), "token"));
  return is_known ? json::object{{"authenticated", true}, {"user", the_user()}}
                  : json::object{{"user", json::object()}};
}

}  // namespace

bool is_review(const ApiResource& resource) {
  return resource.api_version == "authentication.k8s.io/v1" || resource.api_version == "authorization.k8s.io/v1";
}

http::Response review(RequestInfo& info) {
  json::object body = body_object(info.http);
  decode_as(body, info.resource, info);
  json::value status = review_status(info, body);
  body["status"] = std::move(status);
  return json_response(body, 201);
}

}  // namespace stowage::apiserver
