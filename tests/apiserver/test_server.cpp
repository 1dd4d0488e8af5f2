#include "apiserver/test_server.h"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "base/format.h"
#include "base/json_fields.h"
#include "cli/up/live_page.h"
#include "cli/up/simulation_endpoints.h"
#include "manifest/reader/documents.h"

namespace stowage::test {
namespace {

std::string text_at(const json::value& root, std::string_view pointer) {
  json::error_code error;
  const json::value* value = root.find_pointer(pointer, error);
  if (value == nullptr) return "";
  return value->is_string() ? std::string(value->get_string()) : json::serialize(*value);
}

}  // namespace

std::string Reply::operator[](std::string_view pointer) const { return text_at(body, pointer); }

Texts Reply::each(std::string_view pointer) const {
  Texts texts;
  for (const json::value& item : body.at("items").as_array()) texts.push_back(text_at(item, pointer));
  return texts;
}

std::vector<Reply> Watch::events() {
  std::vector<Reply> all;
  for (std::string piece = "\n"; !has_ended_ && !piece.empty();) {
    piece.clear();
    has_ended_ = stream_->next(piece) == http::BodyStream::State::kEnded;
    std::istringstream lines(piece);
    for (std::string line; std::getline(lines, line);) all.push_back({200, json::parse(line).as_object()});
  }
  return all;
}

Texts Watch::news() {
  Texts texts;
  for (const Reply& event : events()) texts.push_back(event["/type"] + " " + event["/object/metadata/name"]);
  return texts;
}

TestServer::TestServer(const std::string& input, const std::string& folder) {
  Diagnostics diagnostics;
  if (!folder.empty()) persistence_.emplace(folder);
  if (persistence_ && persistence_->holds_cluster()) {
    persistence_->load(input_, {});
  } else {
    input_.emplace(sim::SimulationInput::Text{input}, sim::SimulationInputOptions{}, diagnostics);
  }
  if (diagnostics.has_errors()) throw InputError(diagnostics.all().back());
  apiserver::Backend& backend = backend_.emplace(*input_, nodepools::AutoscalerOptions{});
  apiserver::ServerSetup setup{"secret", [this] { return wall_clock_; }, persistence_ ? &*persistence_ : nullptr};
  setup.extra_handlers = {cli::live_page(backend, setup.token), cli::simulation_endpoints(backend)};
  server_.emplace(backend, std::move(setup), diagnostics);
  server_->tick();
}

Reply TestServer::send(http::Request request) {
  request.user_agent = "test/1";
  http::Response response = server_->handle(request);
  for (bool is_open = response.rest != nullptr; is_open;) {
    std::string piece;
    is_open = response.rest->next(piece) == http::BodyStream::State::kOpen;
    response.body += piece;
  }
  const bool is_json = response.content_type == "application/json";
  Reply reply{response.status, is_json ? json::parse(response.body, {}, {.max_depth = 200}).as_object()
                                       : json::object{{"text", response.body}}};
  for (const auto& header : response.headers) reply.warnings.push_back(header.second);
  return reply;
}

Reply TestServer::get(const std::string& target, const std::string& accept) {
  return send({.method = "GET", .target = target, .accept = accept});
}
Reply TestServer::post(const std::string& target, const std::string& yaml) {
  return send({"POST", target, yaml, "application/yaml"});
}
Reply TestServer::put(const std::string& target, const json::object& body) {
  return send({"PUT", target, json::serialize(body)});
}
Reply TestServer::remove(const std::string& target) { return send({"DELETE", target}); }

Reply TestServer::patch(const std::string& target, const std::string& body, const std::string& type) {
  return send({"PATCH", target, body, fmt::format("application/{}-patch+{}", type, type == "apply" ? "yaml" : "json")});
}

Watch TestServer::watch(const std::string& target, const std::string& accept) {
  const std::string with_watch = target + (target.find('?') == std::string::npos ? "?" : "&") + "watch=true";
  http::Response response = server_->handle({.method = "GET", .target = with_watch, .accept = accept});
  if (!response.rest) throw std::runtime_error(response.body);
  return Watch(std::move(response.rest));
}

Reply TestServer::step(const std::string& yaml) {
  Diagnostics diagnostics;
  std::vector<http::Request> requests;
  manifest::read_text(
      yaml::scenario(yaml), STOWAGE_SOURCE_DIR "/scenario.yaml", diagnostics,
      [&](const yamljson::Document& scenario) { requests = cli::step_requests(scenario, diagnostics); });
  if (diagnostics.has_errors()) throw InputError(diagnostics.all().back());
  return send(requests.at(0));
}

void TestServer::let_pass(Duration time) {
  wall_clock_ += time;
  server_->tick();
}

std::string config_map(std::string_view name, std::string_view metadata, std::string_view rest) {
  return fmt::format("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {}, {}}}, {}}}\n---\n", name, metadata,
                     rest);
}

std::string bare_pod(std::string_view name, std::string_view metadata, std::string_view spec) {
  return fmt::format(
      "{{apiVersion: v1, kind: Pod, metadata: {{name: {}, {}}}, spec: {{containers: [{{name: main, image: nginx}}], "
      "{}}}}}\n---\n",
      name, metadata, spec);
}

const std::string kWidgetDefinition = R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema: &any {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
    subresources: {status: {}, scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}
  - {name: v2, served: true, storage: false, schema: *any}
---
)";

}  // namespace stowage::test
