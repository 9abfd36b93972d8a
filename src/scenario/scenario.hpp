#pragma once

#include <gtest/gtest.h>

#include "rehearse/scenario/verbs/actions.hpp"
#include "rehearse/scenario/verbs/bags.hpp"
#include "rehearse/scenario/verbs/hosting.hpp"
#include "rehearse/scenario/verbs/launch.hpp"
#include "rehearse/scenario/verbs/links.hpp"
#include "rehearse/scenario/verbs/logs.hpp"
#include "rehearse/scenario/verbs/nodes.hpp"
#include "rehearse/scenario/verbs/order.hpp"
#include "rehearse/scenario/verbs/properties.hpp"
#include "rehearse/scenario/verbs/services.hpp"
#include "rehearse/scenario/verbs/supervision.hpp"
#include "rehearse/scenario/verbs/time.hpp"
#include "rehearse/scenario/verbs/topics.hpp"
#include "rehearse/scenario/verbs/transforms.hpp"

namespace rehearse {

/// The base of every scenario and of every fixture for one. Helpers take a `Scenario&`.
///
/// A process runs one scenario, so the verbs are static, and lambdas can call them without a
/// capture. A verb that fails records the failure at its caller's line and then throws RunEnded.
/// Verbs that wait may be called by the body, by `SetUp` and by the handlers of mock actions. The
/// others work from any callback or thread.
class Scenario : public testing::Test,
                 public TopicVerbs,
                 public ServiceVerbs,
                 public ActionVerbs,
                 public OrderVerbs,
                 public LogVerbs,
                 public TimeVerbs,
                 public LaunchVerbs,
                 public HostingVerbs,
                 public NodeVerbs,
                 public TransformVerbs,
                 public BagVerbs,
                 public SupervisionVerbs,
                 public LinkVerbs,
                 public PropertyVerbs {
 public:
  using HostingVerbs::launch;
  using LaunchVerbs::launch;
  using OrderVerbs::expect_sequence;
  using TopicVerbs::expect_sequence;

  /// The world that the scenario is running in.
  static World world(const Location& where = Location::current());

 protected:
  Scenario();

 private:
  friend class Performance;

  void TestBody() override = 0;
};

/// The base of a fixture for `SCENARIO_P`.
template <class Parameter>
class ScenarioWithParam : public Scenario, public testing::WithParamInterface<Parameter> {};

}  // namespace rehearse
