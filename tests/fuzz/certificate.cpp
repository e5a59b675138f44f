// The certificate reader and checker, against a small program with contention.
//
// Nearly every change breaks a certificate's hash, so each input is also taken as edits to the numbers of a true one,
// which is then written with a good hash. Whatever the checker accepts must be no tighter than the truth.
#include "compiler/proof/certificate.h"

#include <fuzzer/FuzzedDataProvider.h>

#include <cstdlib>

#include "compiler/target/assembly.h"
#include "compiler/target/errors.h"

namespace pimcycle {
namespace {

struct Subject {
  Arch arch{.cores = 2};
  Program program = assemble(
      ".core 0\nld r0, r0, 64\nsend r0, 1, 64\n.core 1\nrecv r0, 0, 64\nsync 1, 0\nst r0, r0, 640\nwait 0, 1\n");
  Proof proof = prove(program, arch);
  std::string text = certificate_text(proof, program, arch);
};

Certificate forge(Certificate certificate, FuzzedDataProvider input) {
  const auto edit = [&](auto& number) {
    if (input.ConsumeBool())
      number = input.ConsumeBool() ? number + input.ConsumeIntegral<int8_t>() : input.ConsumeIntegral<int64_t>() / 2;
  };
  for (Ratio* ratio : {&certificate.lower, &certificate.upper}) {
    edit(ratio->numerator);
    edit(ratio->denominator);
  }
  certificate.argument = {input.ConsumeBool(), input.ConsumeBool()};
  if (input.ConsumeBool()) certificate.cycle.resize(input.ConsumeIntegralInRange(0, 20));
  for (uint32_t& edge : certificate.cycle) edit(edge);
  for (Int128& potential : certificate.potentials) edit(potential);
  return certificate;
}

void check(const Subject& subject, std::string_view text) {
  try {
    const Bounds bounds = check_certificate(text, subject.program, subject.arch);
    if (bounds.lower_ns > subject.proof.interval.lower_ns || bounds.upper_ns < subject.proof.interval.upper_ns)
      std::abort();
  } catch (const InputError&) {
    return;  // a refusal is a right answer
  }
}

}  // namespace
}  // namespace pimcycle

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace pimcycle;
  static const Subject subject;
  const std::string input(data, data + size);
  check(subject, input);
  check(subject, subject.text.substr(0, subject.text.find("lower")) + input);
  const Proof forged{.certificate = std::make_shared<Certificate>(forge(*subject.proof.certificate, {data, size}))};
  check(subject, certificate_text(forged, subject.program, subject.arch));
  return 0;
}
