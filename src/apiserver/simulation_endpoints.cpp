#include "apiserver/simulation_endpoints.h"

#include <algorithm>

#include "apiserver/live_page.h"
#include "apiserver/request_body.h"
#include "apiserver/usage_profile_json.h"
#include "base/format.h"
#include "codec/decode/field_readers.h"
#include "manifest/scenario/scenario_decode.h"

namespace stowage::apiserver {
namespace {

bool names_a_file(const json::object& step) {
  const json::value* applied = fields::find(step, "apply");
  if (applied == nullptr) return fields::has(step, "curve");
  return !applied->is_array() ||
         !std::all_of(applied->get_array().begin(), applied->get_array().end(), std::mem_fn(&json::value::is_object));
}

std::optional<Step> sent_step(const json::object& request, Diagnostics& diagnostics) {
  const json::object& written = fields::child(request, "step");
  if (names_a_file(written)) throw StatusError::bad_request("a step that is sent must hold what it names, and no path");
  yamljson::Document scenario{.file = std::string(fields::text(request, "file"))};
  fields::ensure(scenario.body, "spec")["steps"].emplace_array().push_back(written);
  std::vector<Step> steps = manifest::decode_scenario(scenario, diagnostics);
  if (diagnostics.has_errors() || steps.empty()) return std::nullopt;
  Step& step = steps.front();
  step.place = {.file = scenario.file, .line = codec::read::count(request, "line").value_or(0)};
  if (fields::has(request, "text")) step.text = fields::text(request, "text");
  if (auto* load = std::get_if<step::SetUsage>(&step.action); load != nullptr && fields::has(request, "load")) {
    try {
      load->load = load_from(request.at("load"));
    } catch (const std::exception& error) {
      throw StatusError::bad_request(fmt::format("the load cannot be read: {}", error.what()));
    }
  }
  return std::move(step);
}

void take_sent_step(const Backend& backend, LivePage& page, const json::object& request, Diagnostics& diagnostics,
                    json::object& answer) {
  const std::optional<Step> step = sent_step(request, diagnostics);
  answer["refused"] = !step;
  if (!step) return;
  if (const std::optional<Diagnostic> unmet = page.take(*step, diagnostics)) {
    diagnostics.error(*unmet);
    answer["failedExpectation"] = true;
  } else {
    answer["output"] = fmt::format("{}  {}\n", format_instant(backend.now()), step->text);
  }
}

printers::ExplainRequest sent_question(const json::object& request) {
  const Symbol ns = codec::read::symbol(request, "namespace");
  const std::string_view kind = fields::text(request, "kind");
  const std::optional<ResourceArg> target = ResourceArg::of(kind, fields::text(request, "name"), ns);
  const std::optional<LabelSelector> selector = LabelSelector::parse(fields::text(request, "selector"));
  if (!target || !selector || (kind != "Pod" && kind != "Node" && !parse_workload_kind(kind))) {
    throw StatusError::bad_request("a question is about a pod, a node or a workload");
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

std::string answer_sent_question(Backend& backend, const json::object& request) {
  // Asking of a workload's next pod adds that pod.
  const WhatIf undone(backend.cluster);
  return printers::answer_to(sent_question(request), backend.simulation.input(), backend.autoscaler,
                             &backend.simulation);
}

}  // namespace

http::Response control(Backend& backend, LivePage& page, const http::Request& request) {
  const std::string_view name = std::string_view(request.target).substr(kControlPath.size());
  if (name != "step" && name != "explain") throw no_such_path();
  if (request.method != "POST") throw no_such_method();
  const json::object body = body_object(request);
  Diagnostics diagnostics;
  json::object answer;
  std::string last_words;
  try {
    if (name == "step") {
      take_sent_step(backend, page, body, diagnostics, answer);
    } else {
      answer["output"] = answer_sent_question(backend, body);
    }
  } catch (const InputError& error) {
    answer["refused"] = true;
    last_words = error.what();
  }
  json::array& messages = answer["messages"].emplace_array();
  for (const Diagnostic& diagnostic : diagnostics.all()) messages.emplace_back(diagnostic.str());
  if (!last_words.empty()) messages.emplace_back(last_words);
  return json_response(answer);
}

}  // namespace stowage::apiserver
