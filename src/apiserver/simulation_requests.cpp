#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "apiserver/simulation_endpoints.h"
#include "apiserver/usage_profile_json.h"
#include "base/format.h"
#include "base/json_fields.h"
#include "manifest/scenario/load_step.h"
#include "manifest/scenario/scenario_decode.h"

namespace stowage::apiserver {
namespace {

http::Request control_request(std::string_view name, const json::object& body) {
  return {.method = "POST",
          .target = fmt::format("{}{}", kControlPath, name),
          .body = json::serialize(body),
          .content_type = "application/json"};
}

http::Request step_request(const Step& step, json::object written) {
  json::object body{{"text", step.text}, {"file", step.place.file}, {"line", step.place.line}};
  if (const auto* apply = std::get_if<step::Apply>(&step.action)) {
    json::array& objects = written["apply"].emplace_array();
    for (const std::shared_ptr<const yamljson::Document>& document : apply->documents)
      objects.push_back(document->body);
  }
  if (const auto* load = std::get_if<step::SetUsage>(&step.action)) {
    for (const std::string_view key : manifest::load_step_keys()) written.erase(key);
    written["cpu"] = 0;
    body["load"] = load_json(*load->load);
  }
  body["step"] = std::move(written);
  return control_request("step", body);
}

}  // namespace

std::vector<http::Request> step_requests(const yamljson::Document& scenario, Diagnostics& diagnostics) {
  const std::vector<Step> steps = manifest::decode_scenario(scenario, diagnostics);
  std::vector<http::Request> requests;
  if (diagnostics.has_errors()) return requests;
  fields::each(fields::child(scenario.body, "spec"), "steps",
               [&](const json::object& written) { requests.push_back(step_request(steps[requests.size()], written)); });
  return requests;
}

http::Request question_request(const printers::ExplainRequest& question) {
  return control_request("explain", {{"kind", question.target.kind.view()},
                                     {"name", question.target.name},
                                     {"namespace", question.filter.ns.view()},
                                     {"selector", question.filter.selector.str()},
                                     {"format", !question.format                                  ? ""
                                                : *question.format == yamljson::ListFormat::kJson ? "json"
                                                                                                  : "yaml"},
                                     {"everyNode", question.extent == printers::Verbosity::kEveryNode},
                                     {"width", question.screen.width},
                                     {"color", question.screen.color}});
}

ControlAnswer read_answer(const http::Response& response) {
  json::error_code error;
  const json::value value = json::parse(response.body, error);
  const json::object body = value.is_object() ? value.get_object() : json::object();
  if (response.status != 200) {
    throw InputError(
        {.message = fmt::format("the cluster answers {}: {}", response.status, fields::text(body, "message"))});
  }
  ControlAnswer answer{.output = std::string(fields::text(body, "output")),
                       .is_refused = fields::is_true(body, "refused"),
                       .has_failed_expectation = fields::is_true(body, "failedExpectation")};
  if (const json::array* messages = fields::array(body, "messages")) {
    for (const json::value& message : *messages) answer.messages.emplace_back(fields::text(message));
  }
  return answer;
}

}  // namespace stowage::apiserver
