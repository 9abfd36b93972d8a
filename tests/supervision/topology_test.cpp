// Diagrams and lint of a declared graph.

#include "support/bags.hpp"
#include "support/workers.hpp"

namespace rehearse::test {
namespace {

constexpr auto with_anything = [](Worker& self, auto&&... /*arguments*/) { return idle(self); };

std::vector<std::string> findings_of(const Topology& topology,
                                     const std::vector<std::string>& allow = {}) {
  std::vector<std::string> lines;
  for (const LintFinding& finding : lint(topology, allow)) lines.push_back(to_text(finding));
  return lines;
}

Graph sound_graph() {
  Graph graph;
  auto& stack = graph.resource<int>("stack");
  auto& fast = graph.executor("fast");
  fast.provide();
  graph.node("net", with_anything, {}, provides(stack), writes<Int32>("packets"));
  graph.node("http", with_anything,
             {.mode = Mode::OnDemand,
              .deps = {ready("net")},
              .executor = &fast,
              .remap = {{"in", "packets"}}},
             lend(stack), reads<Int32>("in"));
  return graph;
}

Graph loose_graph() {
  Graph graph;
  graph.node("a", with_anything, {.executor = &graph.executor("core1")},
             lend(graph.resource<int>("uart")), writes<Int32>("debug/a"), writes<Int32>("typed"),
             writes<Int32>("lossy", Qos::sensor_data()));
  graph.node("b", with_anything, {}, reads<Int32>("silent"), reads<String>("typed"),
             reads<Int32>("lossy"));
  return graph;
}

TEST(Program, DrawsBringUpAndDataflow) {
  const Topology topology = sound_graph().topology();
  EXPECT_EQ(diagram(topology, View::BringUp), R"-(flowchart LR
  n0["/net (worker)"]
  n1["/http (worker, on demand)"]
  n2[/"stack"/]
  n3[("fast")]
  n4[["the program"]]
  n0 -. provides .-> n2
  n0 -- ready --> n1
  n3 -. runs .-> n1
  n2 -. lent .-> n1
  n4 -. provides .-> n3
)-");
  EXPECT_EQ(diagram(topology, View::Dataflow), R"-(flowchart LR
  n0["/net"]
  n1["/http"]
  n2(["/packets (std_msgs/msg/Int32)"])
  n0 --> n2
  n2 --> n1
)-");
}

TEST(Program, KeepsNamesAsTextInADiagram) {
  Graph graph;
  graph.node("_x_", with_anything, {},
             lend(graph.resource<int>("\"]\n<b>`*$ fa:fa-x #9;%% direction TB")));
  EXPECT_THAT(
      diagram(graph.topology(), View::BringUp),
      testing::AllOf(
          testing::HasSubstr(R"-(["/#95;x#95; (worker)"])-"),
          testing::HasSubstr(
              R"([/"#34;#93;#10;#60;b#62;#96;#42;#36; fa#58;fa#45;x#32;#35;9#59;#37;#37; direction#32;TB"/])")));
}

TEST(Program, LintFindsEachKindOfLooseEnd) {
  EXPECT_THAT(findings_of(sound_graph().topology()), testing::IsEmpty());
  EXPECT_THAT(
      findings_of(loose_graph().topology()),
      ElementsAre(
          "unread:/debug/a: published by /a, and nobody reads it",
          "qos:/lossy: the reliability is best_effort from /a, but reliable is needed by /b",
          "unwritten:/silent: read by /b, and nobody publishes it",
          "type:/typed: it is std_msgs/msg/Int32 to /a, but std_msgs/msg/String to /b",
          "unprovided:uart: needed by /a, and nobody provides it",
          "unprovided:core1: the executor is needed by /a, and nobody gives it a thread"));
}

TEST(Program, LintAllowsByNameAndByRule) {
  const Topology topology = loose_graph().topology();
  EXPECT_THAT(findings_of(topology,
                          {"/debug/*", "unprovided:*", "silent", " qos : /lossy", "unread:/typed"}),
              ElementsAre(testing::StartsWith("type:/typed")));
  EXPECT_ERROR(lint(topology, {"unred:/debug/a"}), R"(Did you mean "unread"?)");
}

TEST(Program, ReadsAnAllowListAsEditorsSaveIt) {
  const Scratch folder;
  const std::string path = folder / "allow";
  EXPECT_THAT(
      read_allow_list(write_file(path, "\xEF\xBB\xBF/a \r\n\r\n# why\r\n\tunread:/b  # because")),
      ElementsAre("/a", "unread:/b"));
  EXPECT_ERROR(read_allow_list(write_file(path, std::string_view("\xFF\xFE/\0a\0", 6))),
               "save it as UTF-8");
  EXPECT_ERROR(read_allow_list(folder / "none"), "cannot read the allow list");
}

SCENARIO(Topology, ASupervisorAlsoKnowsWhatNodesHaveOpenedThemselves) {
  Graph graph;
  graph.node<Doubler>("doubler");
  graph.node("caller", [](Worker& self) {
    self.create_action_client<Navigate>("navigate");
    return idle(self);
  });
  auto& supervisor = up(graph);
  EXPECT_THAT(
      findings_of(supervisor.topology()),
      ElementsAre(testing::StartsWith("unwritten:/in:"), testing::StartsWith("unread:/out:"),
                  "unserved:/navigate: called by /caller, and nobody serves it"));

  watch<Int32>("out");
  watch<Int32>("only_watched");
  publish("in", number(1));
  launch<Navigator>();
  EXPECT_THAT(findings_of(supervisor.topology()), testing::IsEmpty());
}

}  // namespace
}  // namespace rehearse::test
