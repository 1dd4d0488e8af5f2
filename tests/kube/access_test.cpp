#include "kube/access.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <thread>

#include "base/diagnostics.h"
#include "kube/credentials.h"
#include "kube/scratch.h"

namespace stowage::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

std::string kubeconfig_for(std::string_view user, std::string_view cluster = "server: 'https://127.0.0.1:1'") {
  return fmt::format(
      "{{kind: Config, current-context: c, contexts: [{{name: c, context: {{cluster: k, user: u}}}}], "
      "clusters: [{{name: k, cluster: {{{}}}}}], users: [{{name: u, user: {{{}}}}}]}}",
      cluster, user);
}

std::vector<std::string> headers_of(kube::Credentials& credentials) {
  kube::HttpRequest request;
  credentials.dress(request);
  return request.headers;
}

TEST(Kubeconfig, OfSeveralFilesTheFirstToNameAThingWins) {
  const Scratch scratch;
  scratch.write("ca.pem", "authority");
  const std::string first =
      scratch.write("first",
                    "{kind: Config, users: [{name: u, user: {token: first, client-key-data: a2V5}}], "
                    "contexts: [{name: d, context: {cluster: k, namespace: shop}}]}");
  const std::string second =
      scratch.write("second", kubeconfig_for("token: second", "server: '127.0.0.1:1/', certificate-authority: ca.pem"));
  setenv("KUBECONFIG", fmt::format("{}:/absent:{}", first, second).c_str(), 1);
  const kube::Access access = kube::find_access("");
  EXPECT_EQ(access.server, "https://127.0.0.1:1");
  EXPECT_EQ(access.token, "first");
  EXPECT_EQ(access.tls.key, "key");
  EXPECT_EQ(access.tls.authority, "authority");
  EXPECT_EQ(kube::find_access("", "d").ns, "shop");
  EXPECT_EQ(kube::find_access(second).token, "second");
  unsetenv("KUBECONFIG");
}

TEST(Kubeconfig, SendsNoSecretInTheClear) {
  EXPECT_EQ(kube::find_access(Scratch().write("c", kubeconfig_for("token: t", "server: 'http://127.0.0.1:1'"))).token,
            "");
}

TEST(Kubeconfig, SaysWhatIsWrong) {
  const std::pair<std::string, const char*> cases[] = {
      {"{kind: Config}", "no context is chosen"},
      {"{kind: Config, current-context: a, contexts: [{name: b, context: {}}]}", "it has: b"},
      {kubeconfig_for("", ""), "cluster k: server: is missing"},
      {kubeconfig_for("client-certificate: absent.pem"), "cannot read"},
      {kubeconfig_for("client-key-data: '%%'"), "is not base64"},
      {kubeconfig_for("auth-provider: {name: gcp}"), "exec plugin"},
  };
  const Scratch scratch;
  for (const auto& c : cases) {
    EXPECT_THAT([&] { kube::find_access(scratch.write("config", c.first)); },
                testing::ThrowsMessage<InputError>(HasSubstr(c.second)));
  }
}

TEST(Credentials, FollowATokenFileThatRotates) {
  const Scratch scratch;
  scratch.write("token", "old\n");
  kube::Credentials credentials(kube::find_access(scratch.write("config", kubeconfig_for("tokenFile: token"))));
  EXPECT_THAT(headers_of(credentials), Contains("Authorization: Bearer old"));
  scratch.write("token", "new\n");
  EXPECT_TRUE(credentials.expire());
  std::this_thread::sleep_for(1100ms);
  EXPECT_THAT(headers_of(credentials), Contains("Authorization: Bearer new"));
}

TEST(Credentials, RunAnExecPluginOnceForAsLongAsItsTokenLasts) {
  const Scratch scratch;
  const std::string script = scratch.write("plugin.sh", R"(echo "$KUBERNETES_EXEC_INFO" >>"$0.calls"
printf '{"status": {"token": "%s-%s", "expirationTimestamp": "2100-01-01T00:00:00Z"}}' "$1" "$WHO")");
  const std::string user = fmt::format(
      "exec: {{apiVersion: client.authentication.k8s.io/v1, command: sh, args: ['{}', for], provideClusterInfo: true, "
      "env: [{{name: WHO, value: me}}]}}",
      script);
  kube::Credentials credentials(kube::find_access(scratch.write("config", kubeconfig_for(user))));
  headers_of(credentials);
  EXPECT_THAT(headers_of(credentials), Contains("Authorization: Bearer for-me"));
  const std::string calls = kube::file_text(script + ".calls").value_or("");
  EXPECT_EQ(std::ranges::count(calls, '\n'), 1);
  EXPECT_THAT(calls, HasSubstr(R"("server":"https://127.0.0.1:1")"));
}

TEST(Credentials, SayHowAnExecPluginFailed) {
  const std::pair<const char*, const char*> cases[] = {
      {"exec: {command: no-such-plugin, installHint: install it first}", "install it first"},
      {"exec: {command: sh, args: [-c, exit 3]}", "failed with exit status 3"},
      {"exec: {command: echo}", "printed no ExecCredential"},
  };
  for (const auto& c : cases) {
    kube::Credentials credentials(kube::find_access(Scratch().write("config", kubeconfig_for(c.first))));
    EXPECT_THAT([&] { headers_of(credentials); }, testing::ThrowsMessage<std::runtime_error>(HasSubstr(c.second)));
  }
}

}  // namespace
}  // namespace stowage::test
