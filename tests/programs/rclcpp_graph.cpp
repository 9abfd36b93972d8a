// A graph that is a process: a worker counts, and an rclcpp node passes that on, and throws once.

#include <rclcpp/rclcpp.hpp>
#include <rehearse/supervisor/run.hpp>
#include <std_msgs/msg/int32.hpp>

namespace {

using namespace rehearse;
using namespace std::chrono_literals;
using std_msgs::msg::Int32;

Task<> counter(Worker& self, Publisher<Int32> out) {
  for (int count = 0; co_await self.tick(20ms);) out.publish(Int32().set__data(++count));
}

class Fickle : public rclcpp::Node {
 public:
  Fickle(bool& has_thrown, const rclcpp::NodeOptions& options)
      : Node("relay", options),
        in_(create_subscription<Int32>("in", 10, [this, &has_thrown](const Int32& heard) {
          if (!std::exchange(has_thrown, true)) throw std::runtime_error("enough");
          out_->publish(heard);
        })) {}

 private:
  rclcpp::Publisher<Int32>::SharedPtr out_ = create_publisher<Int32>("out", 10);
  rclcpp::SubscriptionBase::SharedPtr in_;
};

}  // namespace

int main(int argc, char** argv) {
  bool has_thrown = false;
  Graph graph;
  graph.node("counter", counter, {}, writes<Int32>("in"));
  graph.node<Fickle>("fickle",
                     {.deps = {"counter"}, .restart = RestartPolicy(), .multi_threaded = true},
                     std::ref(has_thrown));
  return run(argc, argv, graph);
}
