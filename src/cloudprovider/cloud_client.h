#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/node_pool.h"
#include "state/cluster_writer.h"

namespace stowage::cloudprovider {

struct CloudMachine {
  enum class State : uint8_t {
    kWanted,   // on its way, or running
    kFailed,   // the cloud has given up launching it
    kLeaving,  // being deleted, and no longer part of the target
  };

  std::string id;           // the cloud's name for it
  std::string provider_id;  // may be empty
  std::string node_name;    // if the cloud has seen it register
  State state = State::kWanted;
  std::string failure;
  bool is_running = false;  // or the cloud does not say that it is still being made
  NodeId node;              // filled in by a NodeFinder

  // For people.
  std::string label() const { return provider_id.empty() || provider_id == id ? id : id + " (" + provider_id + ")"; }
};

// The reason why a group's nodes cannot be deleted now.
struct ScaleDownBlock {
  std::string reason;
  bool needs_attention = false;  // it will not pass by itself
  std::string except_machine;    // the id of one that can
};

// One of a cloud's node groups, as the cloud reports it.
struct CloudGroup {
  std::string id;
  int min_nodes = 0;
  int max_nodes = 0;
  int target = 0;
  std::vector<CloudMachine> machines;
  std::optional<Node> template_node;  // it may lack resources
  NodeGroupOptions options;
  std::optional<ScaleDownBlock> scale_down_block;
};

// By the name of their pool.
using CloudGroups = std::map<Symbol, CloudGroup>;

// One change to a group's target. A negative one names the machines that go; the rest of it has no machine yet.
struct CloudStep {
  int delta = 0;
  std::vector<CloudMachine> machines;
};

// A real cloud's protocol. It works in the loop's callbacks, and never changes the cluster.
// For each group, its user has one `read` or `write` under way at most.
class CloudClient {
 public:
  using Reader = std::function<void(std::optional<CloudGroup>)>;
  using Done = std::function<void(ActionResult)>;

  virtual ~CloudClient() = default;

  // True if `groups` is complete and recent.
  virtual bool is_current() const = 0;
  virtual CloudGroups groups() const = 0;
  // Asks the cloud itself, past every cache of ours, and gives nothing on failure. `groups` is then at least as new.
  virtual void read(Symbol pool, Reader reader) = 0;
  // Takes a step from what `read` last gave. With kDone it shows in `groups`; kConflict means to read and try again.
  virtual void write(Symbol pool, const CloudGroup& as_read, const CloudStep& step, Done done) = 0;

  // Set when `groups` may have changed. The user clears it.
  bool has_news = false;
};

}  // namespace stowage::cloudprovider
