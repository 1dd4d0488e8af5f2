#include "controllers/dry_run.h"
#include "controllers/rig.h"

namespace stowage::test {
namespace {

using Claim = PersistentVolumeClaim;

ClaimSpec claim_of(std::string_view size, std::optional<Symbol> storage_class = {}) {
  return {.access_modes = kReadWriteOnce, .storage = Quantity::parse(size).value(), .storage_class = storage_class};
}

Id<Claim> add_claim(Rig& rig, std::string_view name, const ClaimSpec& spec) {
  return rig.cluster.put(Claim{.meta = {.name = Symbol(name), .ns = "default"_s}, .spec = spec});
}

void add_volume(Rig& rig, std::string_view size) {
  rig.cluster.put(PersistentVolume{
      .meta = {.name = Symbol(size)}, .access_modes = kReadWriteOnce, .storage = Quantity::parse(size).value()});
}

WorkloadId add_database(Rig& rig, int replicas, const ClaimSpec& claim) {
  return rig.edit(rig.add(WorkloadKind::kStatefulSet, "db", replicas), [&](Workload& set) {
    set.stateful.claim_templates = {{{.name = "data"_s}, claim}};
  });
}

TEST(Volumes, AnImmediateClaimTakesTheSmallestThatFitsOrWaits) {
  Rig rig;
  for (const char* size : {"1Gi", "50Gi", "10Gi"}) add_volume(rig, size);
  const auto small = add_claim(rig, "small", claim_of("5Gi"));
  const auto large = add_claim(rig, "large", claim_of("60Gi"));
  rig.run();
  EXPECT_EQ(rig.cluster[small].spec.volume_name, "10Gi");
  EXPECT_EQ(rig.cluster[large].phase, Claim::Phase::kPending);
  add_volume(rig, "99Gi");
  rig.cluster.remove(small);
  rig.run();
  EXPECT_EQ(rig.cluster[large].spec.volume_name, "99Gi");
  EXPECT_EQ(rig.cluster.get<PersistentVolume>({}, "10Gi"_s)->phase, PersistentVolume::Phase::kReleased);
}

TEST(Volumes, AreProvisionedInTheZoneOfANode) {
  for (const bool waits : {false, true}) {
    Rig rig(0);
    const NodeId host = rig.cluster.put(node("n", "2", "4Gi", {{"topology.kubernetes.io/zone", "b"}}));
    rig.cluster.put(StorageClass{.meta = {.name = "disk"_s},
                                 .provisioner = "ebs.csi.aws.com"_s,
                                 .wait_for_consumer = waits,
                                 .is_default = true});
    const auto claim = add_claim(rig, "data", claim_of("5Gi"));
    rig.run();
    EXPECT_EQ(rig.cluster[claim].phase, waits ? Claim::Phase::kPending : Claim::Phase::kBound);
    EXPECT_EQ(rig.plane().bind_claim({.claim = claim, .node = host}), ActionResult::kDone);
    const auto* volume = rig.cluster.get<PersistentVolume>({}, rig.cluster[claim].spec.volume_name);
    ASSERT_NE(volume, nullptr);
    EXPECT_EQ(volume->node_affinity.value().terms.at(0).str(), "topology.kubernetes.io/zone=b");
    rig.cluster.remove(claim);
    rig.run();
    EXPECT_TRUE(rig.cluster.all<PersistentVolume>().empty());
  }
}

TEST(Volumes, AnEphemeralClaimLivesAsLongAsItsPod) {
  Rig rig;
  const PodId pod = add_pod(rig.cluster, "web", pod_template("web", "1", "", [](PodSpec& spec) {
                              spec.volumes = {{.name = "scratch"_s,
                                               .type = Volume::Type::kEphemeral,
                                               .claim_template = std::make_shared<const ClaimSpec>(claim_of("1Gi"))}};
                            }));
  rig.run();
  EXPECT_TRUE(rig.cluster.find<Claim>("default"_s, "web-scratch"));
  rig.plane().delete_pod(pod);
  rig.run_until_idle();
  EXPECT_TRUE(rig.cluster.all<Claim>().empty());
}

TEST(Volumes, AStatefulSetKeepsItsClaimsUnlessToldOtherwise) {
  struct Case {
    bool when_scaled;
    bool when_deleted;
    size_t after_scaling;
    size_t after_deletion;
  };
  for (const Case& c : {Case{false, false, 3, 3}, {true, false, 1, 1}, {false, true, 3, 0}}) {
    Rig rig;
    const WorkloadId db = rig.edit(add_database(rig, 3, claim_of("1Gi")), [&](Workload& set) {
      set.stateful.delete_claims_when_scaled = c.when_scaled;
      set.stateful.delete_claims_when_deleted = c.when_deleted;
    });
    rig.run_until_idle();
    EXPECT_EQ(rig.cluster[rig.pod("db-2")].cls->volumes.at(0).source, "data-db-2");
    EXPECT_EQ(rig.cluster[rig.pod("db-2")].cls->spec, rig.cluster[rig.pod("db-0")].cls->spec);
    rig.plane().scale(db, 1);
    rig.run_until_idle();
    EXPECT_EQ(rig.cluster.all<Claim>().size(), c.after_scaling);
    rig.plane().delete_workload(db);
    rig.run_until_idle();
    EXPECT_EQ(rig.cluster.all<Claim>().size(), c.after_deletion);
  }
}

TEST(Volumes, AnAbsentStorageClassIsAssumed) {
  struct Case {
    const char* name;
    std::optional<Symbol> asked;
    void (*prepare)(Rig&);
    const char* assumed;
  };
  const Case cases[] = {
      {"named and absent", "fast"_s, [](Rig&) {}, "fast"},
      {"none, and no class at all", {}, [](Rig&) {}, "standard"},
      {"expressly none", ""_s, [](Rig&) {}, ""},
      {"none, beside a class", {}, [](Rig& rig) { rig.cluster.put(StorageClass{.meta = {.name = "own"_s}}); }, ""},
      {"none, beside hand-made volumes", {}, [](Rig& rig) { add_volume(rig, "9Gi"); }, ""},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    Rig rig;
    add_database(rig, 1, claim_of("1Gi", c.asked));
    c.prepare(rig);
    Diagnostics diagnostics;
    controllers::assume_storage_classes(rig.cluster, diagnostics);
    rig.run();
    EXPECT_EQ(diagnostics.all().size(), *c.assumed == '\0' ? 0U : 1U);
    EXPECT_EQ(rig.cluster.get<Claim>("default"_s, "data-db-0"_s)->spec.storage_class.value_or(Symbol{}), c.assumed);
  }
}

}  // namespace
}  // namespace stowage::test
