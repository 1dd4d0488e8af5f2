#pragma once

namespace stowage::help {

inline constexpr const char* kProgram =
    R"(Stowage decides where Kubernetes pods go and how many nodes a cluster needs, and says why.

Usage:
  stowage simulate -f FILE...              Run the cluster on a virtual clock and print what came of it
  stowage explain pod NAME -f FILE...      Where a pod would go, or why it can't
  stowage explain KIND/NAME -f FILE...     The same for the next pod of a workload
  stowage explain node [NAME] -f FILE...   Whether the autoscaler would remove a node, and if not, why
  stowage --version

Examples:
  # How many nodes does this app need, and what do they cost?
  stowage simulate -f app.yaml -f pool.yaml

  # Why is this node still here?
  kubectl get nodes,pods,pdb -A -o yaml | stowage explain node -f -

`stowage COMMAND --help` lists a command's flags.
)";

inline constexpr const char* kSimulate = R"(Runs the cluster on a virtual clock and prints what came of it.
It stops after --for; else after a Scenario's last step; else when only periodic things remain due.

Usage:
  stowage simulate -f FILE... [flags]

Examples:
  # Where does every pod run, on how many nodes, at what cost?
  stowage simulate -f manifests/ -f pool.yaml

  # What would this edit do to the cluster within two hours?
  stowage simulate -f dump.yaml -f edited.yaml --for 2h

  # Test a design in CI: exit 1 on a failed `expect` or a pending pod
  stowage simulate -f cluster/ -f black-friday.yaml --fail-on-pending
)";

inline constexpr const char* kExplain = R"(Says where a pod would go or why it can't, or why a node stays.
It looks at the input as it stands; with --for it simulates first.

Usage:
  stowage explain pod NAME -f FILE... [flags]
  stowage explain KIND NAME -f FILE... [flags]     the next pod of a workload; also KIND/NAME
  stowage explain node [NAME] -f FILE... [flags]

Examples:
  # Why is this pod Pending?
  stowage explain pod web-7d4b9c-x2x4z -n shop -f dump.yaml

  # Where would one more replica go, once the app is up?
  stowage explain deployment/web -f manifests/ --for 10m

  # Which nodes could go, and what keeps the others?
  stowage explain node -f dump.yaml
)";

}  // namespace stowage::help
