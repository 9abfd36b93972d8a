#include <gmock/gmock.h>
#include <rehearse/bus/names.hpp>
#include <rehearse/bus/qos.hpp>
#include <rehearse/kernel/error.hpp>

namespace rehearse {
namespace {

TEST(Names, ExpandByRos2sRules) {
  const NodeName node("arm", "robot1");
  EXPECT_EQ(node.resolve("a/b"), "/robot1/a/b");
  EXPECT_EQ(node.resolve("/a"), "/a");
  EXPECT_EQ(node.resolve("~"), "/robot1/arm");
  EXPECT_EQ(node.resolve("~/a"), "/robot1/arm/a");
  EXPECT_EQ(node.resolve("{node}/a"), "/robot1/arm/a");
  EXPECT_EQ(node.resolve("{ns}/_a1"), "/robot1/_a1");
  EXPECT_EQ(NodeName("arm", "").resolve("~/a"), "/arm/a");
  EXPECT_EQ(node.resolve("/" + std::string(246, 'a')).size(), 247U);
}

TEST(Names, AreRefusedByRos2sRules) {
  const NodeName node("arm", "/");
  for (const char* name :
       {"", "/", "a/", "a//b", "1a", "a/1", "a b", "a-b", "~a", "a/~", "{x}", "é"}) {
    EXPECT_THROW((void)node.resolve(name), UsageError) << name;
  }
  EXPECT_THROW((void)node.resolve("/" + std::string(247, 'a')), UsageError);
  EXPECT_THROW(NodeName("", "/"), UsageError);
  EXPECT_THROW(NodeName("arm", "/a/"), UsageError);
}

TEST(Qos, AnOfferMustBeAtLeastWhatIsRequested) {
  using std::chrono::seconds;
  const Qos weak{.reliability = Reliability::BestEffort};
  const std::map<std::string, Qos> stronger{
      {"reliability", {}},
      {"durability", {.reliability = weak.reliability, .durability = Durability::TransientLocal}},
      {"deadline", {.reliability = weak.reliability, .deadline = seconds(1)}},
      {"liveliness", {.reliability = weak.reliability, .liveliness = Liveliness::ManualByTopic}},
      {"lease duration", {.reliability = weak.reliability, .lease_duration = seconds(1)}}};
  for (const auto& [policy, strong] : stronger) {
    EXPECT_EQ(find_conflict(weak, strong).value_or(QosConflict()).policy, policy);
    EXPECT_FALSE(find_conflict(strong, weak)) << policy;
    EXPECT_EQ(strengthen(weak, strong), strong) << policy;
  }
}

}  // namespace
}  // namespace rehearse
