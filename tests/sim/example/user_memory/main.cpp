// Binds a TLM-2.0 target of your own as the global memory: here, a DRAM that is quick only on its open row.
#include <tlm_utils/simple_target_socket.h>

#include <iostream>
#include <string>

#include "compiler/proof/prove.h"
#include "compiler/target/arch_file.h"
#include "compiler/target/assembly.h"
#include "sim/model/simulate.h"
#include "sim/model/user_models.h"

namespace {

class Dram : public sc_core::sc_module, public pimcycle::UserMemory {
 public:
  explicit Dram(const sc_core::sc_module_name& name) : sc_module(name) {
    socket_.register_b_transport(this, &Dram::transport);
  }

  void bind(tlm::tlm_initiator_socket<32>& initiator) override { initiator.bind(socket_); }

 private:
  static constexpr uint64_t kRowBytes = 2048;

  void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    const uint64_t row = payload.get_address() / kRowBytes;
    delay += sc_core::sc_time(row == open_row_ ? 20 : 55, sc_core::SC_NS);
    open_row_ = row;
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  tlm_utils::simple_target_socket<Dram> socket_{"socket"};
  uint64_t open_row_ = 0;
};

pimcycle::Program two_loads(int second_address) {
  return pimcycle::assemble(".core 0\nld r0, r0, 64\nsldi r2, " + std::to_string(second_address) + "\nld r0, r2, 64\n");
}

}  // namespace

int main() {
  const pimcycle::Arch arch = pimcycle::parse_arch("cores: 1");
  pimcycle::SimulationOptions options;
  options.global_memory = [] { return std::make_unique<Dram>("dram"); };

  const pimcycle::Simulation near = pimcycle::simulate(two_loads(64), arch, options);
  const pimcycle::Simulation far = pimcycle::simulate(two_loads(4096), arch, options);
  std::cout << "same row: " << near.steady->interval_ns << " ns\n";
  std::cout << "other rows: " << far.steady->interval_ns << " ns\n";

  // The prover knows only the built-in memory.
  const pimcycle::Feedback feedback = judge(prove(two_loads(4096), arch), measurement(far));
  std::cout << "verdict: " << pimcycle::kVerdictNames[static_cast<size_t>(feedback.verdict)] << "\n";
}
