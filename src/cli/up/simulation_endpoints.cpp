#include "cli/up/simulation_endpoints.h"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include <algorithm>

#include "apiserver/request_body.h"
#include "apiserver/usage_profile_json.h"
#include "base/format.h"
#include "base/json_fields.h"
#include "codec/decode/field_readers.h"
#include "manifest/scenario/load_step.h"
#include "manifest/scenario/scenario_decode.h"

namespace stowage::cli {
namespace {

constexpr std::string_view kEndpointPath = "/stowage/v1/";

bool names_a_file(const json::object& step) {
  const json::value* applied = fields::find(step, "apply");
  if (applied == nullptr) return fields::has(step, "curve") || fields::has(step, "memoryCurve");
  return !applied->is_array() ||
         !std::all_of(applied->get_array().begin(), applied->get_array().end(), std::mem_fn(&json::value::is_object));
}

std::optional<Step> sent_step(const json::object& request, Diagnostics& diagnostics) {
  const json::object& written = fields::child(request, "step");
  if (names_a_file(written))
    throw apiserver::StatusError::bad_request("a step that is sent must hold what it names, and no path");
  yamljson::Document scenario{.file = std::string(fields::text(request, "file"))};
  fields::ensure(scenario.body, "spec")["steps"].emplace_array().push_back(written);
  std::vector<Step> steps = manifest::decode_scenario(scenario, diagnostics);
  if (diagnostics.has_errors() || steps.empty()) return std::nullopt;
  Step& step = steps.front();
  step.place = {.file = scenario.file, .line = codec::read::count(request, "line").value_or(0)};
  if (fields::has(request, "text")) step.text = fields::text(request, "text");
  try {
    if (auto* load = std::get_if<step::SetUsage>(&step.action); load != nullptr && fields::has(request, "load")) {
      load->load = apiserver::usage_profile_from(request.at("load"));
    }
    step::ReplayUsage replay;
    fields::each(request, "loads", [&](const json::object& item) {
      const ResourceArg target{codec::read::symbol(item, "kind"), codec::read::symbol(item, "namespace"),
                               std::string(fields::text(item, "name"))};
      replay.loads.push_back({target, apiserver::usage_profile_from(item.at("load"))});
    });
    if (!replay.loads.empty()) step.action = std::move(replay);
  } catch (const std::exception& error) {
    throw apiserver::StatusError::bad_request(fmt::format("the load cannot be read: {}", error.what()));
  }
  return std::move(step);
}

void take_sent_step(apiserver::Backend& backend, const json::object& request, Diagnostics& diagnostics,
                    json::object& answer) {
  const std::optional<Step> step = sent_step(request, diagnostics);
  answer["refused"] = !step;
  if (!step) return;
  if (const std::optional<Diagnostic> unmet = backend.take(*step, diagnostics)) {
    diagnostics.error(*unmet);
    answer["failedExpectation"] = true;
  } else {
    answer["output"] = fmt::format("{}  {}\n", format_instant(backend.now()), step->text);
  }
}

ExplainRequest sent_explain_request(const json::object& request) {
  const Symbol ns = codec::read::symbol(request, "namespace");
  const std::string_view kind = fields::text(request, "kind");
  const std::optional<ResourceArg> target = ResourceArg::of(kind, fields::text(request, "name"), ns);
  const std::optional<LabelSelector> selector = LabelSelector::parse(fields::text(request, "selector"));
  if (!target || !selector || (kind != "Pod" && kind != "Node" && !parse_workload_kind(kind))) {
    throw apiserver::StatusError::bad_request("a question is about a pod, a node or a workload");
  }
  const std::string_view format = fields::text(request, "format");
  return {*target,
          {ns, *selector},
          format.empty() ? std::nullopt
                         : std::optional(format == "json" ? yamljson::ListFormat::kJson : yamljson::ListFormat::kYaml),
          fields::is_true(request, "everyNode") ? printers::Verbosity::kEveryNode : printers::Verbosity::kCapped,
          {std::clamp(codec::read::count(request, "width").value_or(printers::Screen{}.width), 40, 10'000),
           fields::is_true(request, "color")}};
}

std::string explain_as_sent(apiserver::Backend& backend, const json::object& request) {
  // Asking of a workload's next pod adds that pod.
  const WhatIf undone(backend.cluster);
  const ExplainRequest explain_request = sent_explain_request(request);
  return format_explanation(
      run_explanation(explain_request, backend.simulation.input(), backend.autoscaler, &backend.simulation),
      explain_request);
}

http::Response serve_endpoint(apiserver::Backend& backend, const http::Request& request) {
  const std::string_view name = std::string_view(request.target).substr(kEndpointPath.size());
  if (name != "step" && name != "explain") throw apiserver::no_such_path();
  if (request.method != "POST") throw apiserver::no_such_method();
  const json::object body = apiserver::body_object(request);
  Diagnostics diagnostics;
  json::object answer;
  std::string fatal_error;
  try {
    if (name == "step") {
      take_sent_step(backend, body, diagnostics, answer);
    } else {
      answer["output"] = explain_as_sent(backend, body);
    }
  } catch (const InputError& error) {
    answer["refused"] = true;
    fatal_error = error.what();
  }
  json::array& messages = answer["messages"].emplace_array();
  for (const Diagnostic& diagnostic : diagnostics.all()) messages.emplace_back(diagnostic.str());
  if (!fatal_error.empty()) messages.emplace_back(fatal_error);
  return apiserver::json_response(answer);
}

http::Request endpoint_request(std::string_view name, const json::object& body) {
  return {.method = "POST",
          .target = fmt::format("{}{}", kEndpointPath, name),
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
    body["load"] = apiserver::usage_profile_json(*load->load);
  }
  if (const auto* replay = std::get_if<step::ReplayUsage>(&step.action)) {
    // The loads take the place of a step that does nothing.
    written.clear();
    written["wait"] = "0s";
    json::array& loads = body["loads"].emplace_array();
    for (const step::SetUsage& one : replay->loads) {
      loads.push_back(json::object{{"kind", one.target.kind.view()},
                                   {"namespace", one.target.ns.view()},
                                   {"name", one.target.name},
                                   {"load", apiserver::usage_profile_json(*one.load)}});
    }
  }
  body["step"] = std::move(written);
  return endpoint_request("step", body);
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

http::Request http_request_for(const ExplainRequest& explain_request) {
  return endpoint_request("explain", {{"kind", explain_request.target.spelled_kind()},
                                      {"name", explain_request.target.name},
                                      {"namespace", explain_request.filter.ns.view()},
                                      {"selector", explain_request.filter.selector.str()},
                                      {"format", !explain_request.format                                  ? ""
                                                 : *explain_request.format == yamljson::ListFormat::kJson ? "json"
                                                                                                          : "yaml"},
                                      {"everyNode", explain_request.verbosity == printers::Verbosity::kEveryNode},
                                      {"width", explain_request.screen.width},
                                      {"color", explain_request.screen.color}});
}

EndpointAnswer read_answer(const http::Response& response) {
  json::error_code error;
  const json::value value = json::parse(response.body, error);
  const json::object body = value.is_object() ? value.get_object() : json::object();
  if (response.status != 200) {
    throw InputError(
        {.message = fmt::format("the cluster answers {}: {}", response.status, fields::text(body, "message"))});
  }
  EndpointAnswer answer{.output = std::string(fields::text(body, "output")),
                        .is_refused = fields::is_true(body, "refused"),
                        .has_failed_expectation = fields::is_true(body, "failedExpectation")};
  if (const json::array* messages = fields::array(body, "messages")) {
    for (const json::value& message : *messages) answer.messages.emplace_back(fields::text(message));
  }
  return answer;
}

apiserver::ExtraHandler simulation_endpoints(apiserver::Backend& backend) {
  return {kEndpointPath, [&backend](const http::Request& request) { return serve_endpoint(backend, request); }};
}

}  // namespace stowage::cli
