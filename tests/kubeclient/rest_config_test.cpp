#include "kubeclient/rest_config.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/diagnostics.h"
#include "kubeclient/credentials.h"
#include "kubeclient/scratch.h"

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

struct Client {
  Client(http::EventLoop& its_loop, const std::string& kubeconfig)
      : loop(its_loop), credentials(loop, kubeclient::find_access(kubeconfig)) {}

  http::ClientRequest request() {
    bool is_ready = false;
    credentials.when_ready([&] { is_ready = true; });
    while (!is_ready) loop.poll(1s);
    http::ClientRequest prepared;
    credentials.prepare(prepared);
    return prepared;
  }

  http::EventLoop& loop;
  kubeclient::Credentials credentials;
};

// It waits in real time, as a plugin needs, and can also be set ahead.
struct HurriedLoop : http::EventLoop {
  Clock::time_point now() const override { return Clock::now() + ahead; }

  Duration ahead{0};
};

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
  const kubeclient::RestConfig access = kubeclient::find_access("");
  EXPECT_EQ(access.server, "https://127.0.0.1:1");
  EXPECT_EQ(access.token, "first");
  EXPECT_EQ(access.tls.key, "key");
  EXPECT_EQ(access.tls.authority, "authority");
  EXPECT_EQ(kubeclient::find_access("", "d").ns, "shop");
  EXPECT_EQ(kubeclient::find_access(second).token, "second");
  unsetenv("KUBECONFIG");
}

TEST(Kubeconfig, SendsNoSecretInTheClear) {
  EXPECT_EQ(
      kubeclient::find_access(Scratch().write("c", kubeconfig_for("token: t", "server: 'http://127.0.0.1:1'"))).token,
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
    EXPECT_THAT([&] { kubeclient::find_access(scratch.write("config", c.first)); },
                testing::ThrowsMessage<InputError>(HasSubstr(c.second)));
  }
}

TEST(Credentials, FollowFilesThatRotate) {
  const Scratch scratch;
  const auto write_all = [&](const std::string& age) {
    for (const char* file : {"token", "ca", "certificate", "key"}) scratch.write(file, age.empty() ? "" : age + file);
  };
  write_all("old-");
  HurriedLoop loop;
  Client client(
      loop, scratch.write("config", kubeconfig_for("tokenFile: token, client-certificate: certificate, client-key: key",
                                                   "server: 'https://127.0.0.1:1', certificate-authority: ca")));
  // An empty file is one that is being replaced.
  for (const auto& [written, sent] :
       {std::pair<std::string, std::string>{"old-", "old-"}, {"", "old-"}, {"new-", "new-"}}) {
    write_all(written);
    loop.ahead += 1min;
    const http::ClientRequest request = client.request();
    EXPECT_THAT(request.headers, Contains("Authorization: Bearer " + sent + "token"));
    EXPECT_EQ(*request.tls, (http::TlsSettings{sent + "ca", sent + "certificate", sent + "key"}));
  }
}

TEST(Credentials, ImpersonateWithUidAndExtras) {
  http::EventLoop loop;
  Client client(loop,
                Scratch().write("c", kubeconfig_for("as: ann, as-uid: '7', as-user-extra: {acme.com/team: [a, b]}")));
  EXPECT_THAT(client.request().headers,
              testing::ElementsAre("Impersonate-User: ann", "Impersonate-Uid: 7",
                                   "Impersonate-Extra-acme.com%2Fteam: a", "Impersonate-Extra-acme.com%2Fteam: b"));
}

TEST(Credentials, AskForGzipUnlessTheKubeconfigSaysNot) {
  http::EventLoop loop;
  const Scratch scratch;
  EXPECT_TRUE(Client(loop, scratch.write("c", kubeconfig_for(""))).request().accepts_gzip);
  EXPECT_FALSE(
      Client(loop, scratch.write("c", kubeconfig_for("", "server: 'https://127.0.0.1:1', disable-compression: true")))
          .request()
          .accepts_gzip);
}

TEST(Credentials, RenewEarlyAndHoldUpNoRequestMeanwhile) {
  const Scratch scratch;
  // It answers once the test has written the token.
  const std::string script = scratch.write("plugin.sh", fmt::format(R"(until [ -s "$0.token" ]; do sleep 0.02; done
token=$(cat "$0.token"); rm "$0.token"
printf '{{"status": {{"token": "%s", "expirationTimestamp": "{}"}}}}' "$token")",
                                                                    format_instant(kubeclient::wall_clock() + 1h)));
  HurriedLoop loop;
  Client client(loop,
                scratch.write("config", kubeconfig_for(fmt::format("exec: {{command: sh, args: ['{}']}}", script))));
  EXPECT_TRUE(client.credentials.must_wait());
  scratch.write("plugin.sh.token", "first");
  EXPECT_THAT(client.request().headers, Contains("Authorization: Bearer first"));

  loop.ahead = 56min;
  EXPECT_THAT(client.request().headers, Contains("Authorization: Bearer first"));
  loop.ahead += 2min;
  loop.poll(0s);
  scratch.write("plugin.sh.token", "second");
  for (int i = 0; i < 3000 && client.request().headers[0].ends_with("first"); ++i) loop.poll(10ms);
  EXPECT_THAT(client.request().headers, Contains("Authorization: Bearer second"));

  loop.ahead += 2s;
  EXPECT_TRUE(client.credentials.expire());
  EXPECT_TRUE(client.credentials.must_wait());
}

TEST(Credentials, RunAnExecPluginOnceForAsLongAsItsTokenLasts) {
  const Scratch scratch;
  const std::string script = scratch.write("plugin.sh", R"(echo "$KUBERNETES_EXEC_INFO" >>"$0.calls"
printf '{"status": {"token": "%s-%s", "expirationTimestamp": "2100-01-01T00:00:00Z"}}' "$1" "$WHO")");
  const std::string user = fmt::format(
      "exec: {{apiVersion: client.authentication.k8s.io/v1, command: sh, args: ['{}', for], provideClusterInfo: true, "
      "env: [{{name: WHO, value: me}}]}}",
      script);
  const char* cluster =
      "server: 'https://127.0.0.1:1', tls-server-name: api, proxy-url: 'socks5://127.0.0.1:2', extensions: "
      "[{name: other, extension: {a: b}}, {name: client.authentication.k8s.io/exec, extension: {audience: us}}]";
  http::EventLoop loop;
  Client client(loop, scratch.write("config", kubeconfig_for(user, cluster)));
  client.request();
  EXPECT_THAT(client.request().headers, Contains("Authorization: Bearer for-me"));
  const std::string calls = kubeclient::file_text(script + ".calls").value_or("");
  EXPECT_EQ(std::ranges::count(calls, '\n'), 1);
  EXPECT_THAT(calls, HasSubstr(R"({"server":"https://127.0.0.1:1","tls-server-name":"api",)"
                               R"("proxy-url":"socks5://127.0.0.1:2","config":{"audience":"us"}})"));
}

TEST(Credentials, SayHowAnExecPluginFailed) {
  const std::pair<const char*, const char*> cases[] = {
      {"exec: {command: no-such-plugin, installHint: install it first}", "install it first"},
      {"exec: {command: sh, args: [-c, exit 3]}", "failed with exit status 3"},
      {"exec: {command: echo}", "printed no ExecCredential"},
  };
  for (const auto& c : cases) {
    http::EventLoop loop;
    Client client(loop, Scratch().write("config", kubeconfig_for(c.first)));
    EXPECT_THAT([&] { client.request(); }, testing::ThrowsMessage<std::runtime_error>(HasSubstr(c.second)));
  }
}

}  // namespace
}  // namespace stowage::test
