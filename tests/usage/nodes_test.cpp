// The verbs on parameters and lifecycles, against mocks of a node's services.

#include <lifecycle_msgs/srv/change_state.hpp>
#include <lifecycle_msgs/srv/get_state.hpp>
#include <rcl_interfaces/srv/get_parameters.hpp>
#include <rcl_interfaces/srv/set_parameters.hpp>

#include "support/common.hpp"

namespace rehearse::test {
namespace {

void mock_a_stubborn_node() {
  using namespace lifecycle_msgs::srv;
  using namespace rcl_interfaces::srv;
  GetState::Response inactive;
  inactive.current_state.id = 2;
  SetParameters::Response refusal;
  refusal.results.emplace_back().reason = "it is fixed";
  Scenario::mock_service<GetState>("/mule/get_state", inactive);
  Scenario::mock_service<ChangeState>("/mule/change_state", ChangeState::Response());
  Scenario::mock_service<GetParameters>("/mule/get_parameters", GetParameters::Response());
  Scenario::mock_service<SetParameters>("/mule/set_parameters", refusal);
}

FAILING_SCENARIO(Nodes, SetParameterNeedsConsent, SAYS("refused speed = 2: it is fixed")) {
  mock_a_stubborn_node();
  set_parameter("/mule", "speed", 2);
}

FAILING_SCENARIO(Nodes, GetParameterNeedsAValue, SAYS("\"speed\" is not declared")) {
  mock_a_stubborn_node();
  get_parameter("/mule", "speed");
}

FAILING_SCENARIO(Nodes, TransitionNeedsConsent, SAYS("refused to activate, and is inactive")) {
  mock_a_stubborn_node();
  transition("/mule", NodeTransition::Activate);
}

FAILING_SCENARIO(Sim, ExpectStateNeedsThatState, SAYS("Expected: active\nThe node is inactive.")) {
  mock_a_stubborn_node();
  expect_state("/mule", NodeState::Inactive);
  expect_state("/mule", NodeState::Active);
}

}  // namespace
}  // namespace rehearse::test
