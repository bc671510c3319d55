// A card that hangs in work that belongs to no proof.
#include "agent/daemon.h"
#include "tests/cards/emulated_agent.h"

namespace sealant::test {

TEST_CASE("cards: a card that hangs while it decodes a load is left out after the restart") {
  EmulatedAgent agent(2, {"--hang-timeout", "3s"});
  Fixture circuit(agent.file("circuit.params"), 12);
  agent.start();
  agent.await([](const Snapshot& now) {
    return now.devices.at(0).state == "idle" && now.devices.at(1).state == "idle";
  });
  agent.card(0).set("stuck");
  agent.client().preload(circuit.params(), false);
  CHECK(agent.process().wait() == agent::kExitRestart);
  CHECK(has(agent.log(), "GPU-card0 has made no progress"));

  agent.launch.arguments.clear();
  agent.start();
  circuit.check(agent.prove(circuit.job()));
  CHECK(has(device(agent.status(), 0).problem, "no progress"));
}

}  // namespace sealant::test
