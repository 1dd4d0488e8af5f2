#include <csignal>

#include "apiserver/api_server.h"
#include "base/format.h"
#include "cli/commands.h"
#include "client/kubeconfig.h"
#include "net/https.h"

namespace stowage {
namespace {

void load_world_to_serve(Invocation& invocation, std::optional<api::Archive>& archive) {
  const Request& request = invocation.request;
  if (archive && archive->holds_cluster()) {
    archive->load(invocation.world, request.world);
    const bool has_input = !request.files.empty() || request.world.now;
    invocation.diagnostics.note({.file = request.data_folder,
                                 .message = fmt::format("the cluster that is kept here goes on from {}{}",
                                                        format_instant(invocation.world->cluster.now()),
                                                        has_input ? ", so -f and --now are not read" : "")});
    return;
  }
  WorldOptions options = request.world;
  // Clients work out some ages by their own clock.
  options.undated_start = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  invocation.world.emplace(request.files, options, invocation.diagnostics);
}

void announce_server(const Invocation& invocation, const client::Access& access) {
  const std::string& path = invocation.request.kubeconfig;
  const client::WrittenContext context = client::write_kubeconfig(path, access);
  if (!context.former.empty()) {
    invocation.console.err << fmt::format("note: the current context of {} is now {}, and was {}\n", path, context.name,
                                          context.former);
  }
  const Cluster& cluster = invocation.world->cluster;
  invocation.console.out << fmt::format("Serving {} and {} at {}, until Ctrl-C.\n  export KUBECONFIG={}\n",
                                        counted(static_cast<int64_t>(cluster.nodes().size()), "node"),
                                        counted(static_cast<int64_t>(cluster.pods().size()), "pod"), access.url(),
                                        shell_word(path))
                         << std::flush;
}

Duration steady_time() { return std::chrono::floor<Duration>(std::chrono::steady_clock::now().time_since_epoch()); }

}  // namespace

int run_up(Invocation& invocation, ProblemPrinter& printer) {
  const Request& request = invocation.request;
  // A limit on the size of files then fails the write, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  std::optional<api::Archive> archive;
  if (!request.data_folder.empty()) archive.emplace(request.data_folder);
  load_world_to_serve(invocation, archive);
  if (invocation.diagnostics.has_errors()) return kExitBadInput;

  const net::Identity identity = net::make_identity();
  api::ApiServer server(*invocation.world,
                        {request.autoscaler, identity.token, steady_time, archive ? &*archive : nullptr},
                        invocation.diagnostics);
  if (invocation.diagnostics.has_errors()) return kExitCheckFailed;
  printer.print_new(invocation.diagnostics);
  const auto on_listening = [&](uint16_t port) {
    announce_server(invocation, {port, identity.certificate, identity.token});
  };
  try {
    net::serve(server, identity, {.port = request.port, .on_listening = on_listening});
  } catch (const net::NetworkError& error) {
    throw InputError({.message = error.what(), .fix = "give --port another number, or leave it out for any free port"});
  }
  if (server.failure()) throw InputError(*server.failure());
  return kExitDone;
}

}  // namespace stowage
