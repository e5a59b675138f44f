#include "compiler/proof/certificate.h"

#include <gmock/gmock.h>

#include "compiler/target/errors.h"
#include "tests/sim/model/support/round_chip.h"

namespace pimcycle {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Certificates : public testing::Test {
 protected:
  // A forger can mend the hash, so the mathematics alone must refuse this.
  void expect_no_proof(const std::function<void(Certificate&)>& forge, const std::string& reason) const {
    Certificate forged = *proof.certificate;
    forge(forged);
    EXPECT_THAT([&] { verify(forged, proof::Facts(program, arch)); }, ThrowsMessage<InputError>(HasSubstr(reason)));
  }

  Arch arch = round_chip();
  Program program = round_program({"ld r1, r0, 16|send r1, 1, 32", "recv r1, 0, 32|mvmul r2, r1, 0, 8|st r0, r2, 16"});
  Proof proof = prove(program, arch);
  std::string text = certificate_text(proof, program, arch);
};

TEST_F(Certificates, EstablishTheProofsBounds) {
  const Bounds bounds = check_certificate(text, program, arch);
  EXPECT_EQ(bounds.lower_ns, proof.interval.lower_ns);
  EXPECT_EQ(bounds.upper_ns, proof.interval.upper_ns);
}

TEST_F(Certificates, SurviveOtherLineEndsAndAnotherNameForTheChip) {
  std::string saved = "\xEF\xBB\xBF";
  for (char letter : text) saved += letter == '\n' ? std::string("\r\n") : std::string(1, letter);
  arch.name = "renamed";
  EXPECT_EQ(check_certificate(saved, program, arch).upper_ns, proof.interval.upper_ns);
}

TEST_F(Certificates, AreRejectedWithAnyCharacterChangedOrCutShort) {
  for (size_t at = 0; at + 1 < text.size(); ++at) {
    std::string altered = text;
    altered[at] = altered[at] == '1' ? '2' : '1';
    EXPECT_THROW(check_certificate(altered, program, arch), InputError) << at;
    EXPECT_THROW(check_certificate(text.substr(0, at), program, arch), InputError) << at;
  }
}

TEST_F(Certificates, AreRejectedForAnotherProgramOrChip) {
  const auto check = [&] { check_certificate(text, program, arch); };
  ++arch.core.vector.latency_cycles;
  EXPECT_THAT(check, ThrowsMessage<InputError>(HasSubstr("another chip")));
  ++program.cores[0].code.edit()[1].a;
  EXPECT_THAT(check, ThrowsMessage<InputError>(HasSubstr("another program")));
}

TEST_F(Certificates, CannotClaimMoreThanIsTrue) {
  expect_no_proof([](Certificate& forged) { ++forged.lower.numerator; }, "another ratio");
  expect_no_proof([](Certificate& forged) { forged.cycle.pop_back(); }, "not closed");
  expect_no_proof([](Certificate& forged) { forged.cycle.front() = 1000; }, "does not exist");
  expect_no_proof([](Certificate& forged) { forged.cycle.clear(); }, "heaviest load");
  expect_no_proof([](Certificate& forged) { --forged.upper.numerator; }, "potentials");
  expect_no_proof([](Certificate& forged) { forged.potentials.back() += 1'000'000; }, "potentials");
  expect_no_proof([](Certificate& forged) { forged.potentials.pop_back(); }, "one potential for each");
}

}  // namespace
}  // namespace pimcycle
