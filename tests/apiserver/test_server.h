#pragma once

#include <gmock/gmock.h>

#include "apiserver/api_server.h"
#include "support/manifests.h"

namespace stowage::test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Texts = std::vector<std::string>;

inline const std::string kCore = "/api/v1/namespaces/default";
inline const std::string kApps = "/apis/apps/v1/namespaces/default";
inline const std::string kTwoNodes = yaml::node("a") + yaml::node("b");

struct Reply {
  int status = 0;
  json::object body;  // {"text": ...} for what is no JSON
  Texts warnings;

  // What a JSON pointer leads to: a string as it is, any other value as JSON, and nothing as "".
  std::string operator[](std::string_view pointer) const;
  // The same of each item of a list.
  Texts each(std::string_view pointer = "/metadata/name") const;
};

class Watch {
 public:
  explicit Watch(std::unique_ptr<http::BodyStream> stream) : stream_(std::move(stream)) {}
  // Those since the last call.
  std::vector<Reply> events();
  // Each as "TYPE name".
  Texts news();
  bool has_ended() const { return has_ended_; }

 private:
  std::unique_ptr<http::BodyStream> stream_;
  bool has_ended_ = false;
};

// A server without sockets, whose wall clock stands still until it is moved.
class TestServer {
 public:
  // With a folder that holds a cluster, `input` is not read.
  explicit TestServer(const std::string& input = kTwoNodes, const std::string& folder = "");

  Reply send(http::Request request);
  Reply get(const std::string& target, const std::string& accept = "");
  Reply post(const std::string& target, const std::string& yaml);
  Reply put(const std::string& target, const json::object& body);
  // `type` is merge, json, strategic-merge or apply.
  Reply patch(const std::string& target, const std::string& body, const std::string& type = "merge");
  Reply remove(const std::string& target);
  Watch watch(const std::string& target, const std::string& accept = "");
  // One step of a Scenario, in YAML.
  Reply step(const std::string& yaml);
  void let_pass(Duration time);

  apiserver::ApiServer& server() { return *server_; }

 private:
  Duration wall_clock_{0};
  std::optional<apiserver::Persistence> persistence_;
  std::optional<sim::SimulationInput> input_;
  std::optional<apiserver::Backend> backend_;
  std::optional<apiserver::ApiServer> server_;
};

// `metadata` and `rest` are the entries of flow mappings.
std::string config_map(std::string_view name, std::string_view metadata = "", std::string_view rest = "");
std::string bare_pod(std::string_view name, std::string_view metadata = "", std::string_view spec = "");
// Widgets, in example.com, at v1 and v2.
extern const std::string kWidgetDefinition;
inline const std::string kDefinitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
inline const std::string kWidgets = "/apis/example.com/v1/namespaces/default/widgets";

}  // namespace stowage::test
