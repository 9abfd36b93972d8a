#pragma once

#include <string>
#include <utility>

#include "rehearse/scenario/internal/diagnosis.hpp"
#include "rehearse/scenario/internal/verb.hpp"
#include "rehearse/scenario/verbs/common.hpp"

namespace rehearse {

/// A mock service or action. None of its tasks runs once it is gone.
class MockServer : public Resource {
 public:
  MockServer(Scheduler& scheduler, const char* verb, const std::string& name)
      : owner_(scheduler.add_owner(verb + (" \"" + name + "\""))) {}
  ~MockServer() override { owner_.stopped = true; }

 protected:
  [[nodiscard]] const Owner& owner() const { return owner_; }

 private:
  Owner& owner_;
};

/// Makes an `M` from the run, the full name and `arguments`, in place of any earlier mock.
template <class M, class... Arguments>
Mock install_mock(Verb& verb, const Stream& stream, Arguments&&... arguments) {
  auto& slot = verb.run().mock_of(stream.kind(), stream.name());
  const Carrier carrier = carrier_of(stream.kind(), stream.name());
  if (slot) {
    slot->close();
  } else {
    verb.run().check_at_end([&run = verb.run(), &stream, carrier, where = verb.where()] {
      if (const auto slip = find_stray_client(run.bus().graph(), carrier.name))
        run.fail(where, "the mock of \"" + stream.name() + "\": " + *slip);
    });
  }
  for (const Endpoint* server : verb.graph().find(Role::Server, carrier.name)) {
    if (server->owner.starts_with("mock_")) continue;
    throw UsageError(server->owner + " already serves it, and both would answer every call");
  }
  slot = verb.run().holder().template make<M>(verb.run(), stream.name(),
                                              std::forward<Arguments>(arguments)...);
  return Mock(*slot);
}

}  // namespace rehearse
