#include "compiler/target/errors.h"
#include "tests/sim/values/programs.h"

namespace pimcycle {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr ValueMode kQuantized = ValueMode::quantized;

TEST(Values, SumsSaturateOnlyWhenQuantized) {
  HandWritten test = one_core("vvadd r2, r0, r0, len=2, offset_select=4, offset_value=2", 4, 2);
  EXPECT_THAT(test.run({100, -100, 100, -100}), ElementsAre(200, -200));
  EXPECT_THAT(test.run({100, -100, 100, -100}, kQuantized), ElementsAre(127, -128));
}

TEST(Values, ProductsRoundHalvesToEven) {
  HandWritten test = one_core("vvmul r2, r0, r0, len=3, offset_select=4, offset_value=3", 6, 3);
  test.manifest().purposes[0].scales.result = 2;
  EXPECT_THAT(test.run({1, 3, -5, 1, 1, 1}, kQuantized), ElementsAre(0, 2, -2));
}

TEST(Values, WideElementsKeepTheirValuesThroughACopy) {
  const std::string body = R"(
      sldi r4, 100
      sldi r5, 200
      setbw ibiw=8, obiw=24
      vvmul r4, r0, r0, len=2
      lmv r5, r4, len=6
      setbw ibiw=24, obiw=8
      vsqrt r2, r5, len=2)";
  EXPECT_THAT(one_core(body, 2, 2).run({-100, 90}, kQuantized), ElementsAre(100, 90));
}

TEST(Values, StridesCountElementsAndMayBeNegative) {
  EXPECT_THAT(one_core("sldi r4, 4\nsldi r5, -2\nvmv r2, r4, r5, len=3", 5, 3).run({1, 2, 3, 4, 5}),
              ElementsAre(5, 3, 1));
  EXPECT_THAT(one_core("sldi r5, 2\nvavg r2, r0, r5, len=2", 3, 1).run({1, 50, 4}), ElementsAre(2.5));
}

TEST(Values, ClampsTakeTheirBoundFromARegister) {
  EXPECT_THAT(one_core("sldi r5, 3\nvrsu r2, r0, r5, len=2", 2, 2).run({1, 7}), ElementsAre(1, 3));
  EXPECT_THAT(one_core("sldi r5, 3\nvrsl r2, r0, r5, len=2", 2, 2).run({1, 7}), ElementsAre(3, 7));
}

TEST(Values, AMultiplyWritesZerosBeyondItsWeightsAndHonoursRelu) {
  HandWritten test = one_core("lldi r2, 9, len=4\nmvmul r2, r0, group=0, mbiw=8, relu=1", 2, 3);
  test.set_weights({1, -2, 3, -4}, 2);
  EXPECT_THAT(test.run({1, 2}), ElementsAre(7, 0, 0));
}

TEST(Values, ALayersErrorIsRelativeToItsIdealValues) {
  const Execution execution = one_core("vvadd r2, r0, r0, len=1", 1, 1).execution({100}, {kQuantized});
  EXPECT_THAT(execution.errors, ElementsAre(testing::FieldsAre(0, DoubleNear((200.0 - 127) / 200, 1e-12))));
}

TEST(Values, SkewedCoresKeepInferencesApart) {
  const std::string text = R"(
      .core 0
        ld r0, r0, size=1
        send r0, core=1, size=1
      .core 1
        sldi r2, 1024
        st r2, r0, size=1
        recv r0, core=0, size=1)";
  HandWritten test(text, 1, 1);
  test.manifest().pipeline_depth = 1;
  test.manifest().purposes.push_back({.skew = 1});
  test.program.cores[1].purposes[1] = 1;
  EXPECT_THAT(test.run({4, 5, 6}), ElementsAre(4, 5, 6));
}

TEST(Values, AWaitHoldsALoadBehindAnotherCoresStore) {
  const std::string text = R"(
      .core 0
        sldi r2, 1024
        sldi r4, 2000
        wait event_register=3, wait_value=1
        ld r0, r4, size=1
        st r2, r0, size=1
      .core 1
        sldi r4, 2000
        ld r0, r0, size=1
        st r4, r0, size=1
        sync core=0, event_register=3)";
  EXPECT_THAT(HandWritten(text, 1, 1).run({42}), ElementsAre(42));
}

TEST(Values, AGroupOfAnotherPartMustBeWrittenFirst) {
  HandWritten test =
      one_core("mvmul r2, r0, group=0, mbiw=8\nxbwrite r0, group=1\nmvmul r2, r0, group=1, mbiw=8", 1, 1);
  test.set_weights({3}, 1);
  test.program.cores[0].groups[1].part = 1;
  EXPECT_THAT(test.run({2}), ElementsAre(6));
  EXPECT_THAT([&] { test.run({2, 2}); }, ThrowsMessage<ProgramFault>(HasSubstr("group 0 is not in the crossbars")));
}

TEST(Values, FaultsNameTheCoreAndInstruction) {
  const auto fault = [](const char* body) { return [=] { one_core(body, 1, 1).run({1}); }; };
  EXPECT_THAT(fault("vrelu r2, r0, len=3073"), ThrowsMessage<ProgramFault>(HasSubstr("core 0, instruction 3 (vrelu)")));
  EXPECT_THAT(fault("sldi r5, -1\nvmv r2, r0, r5, len=2"), ThrowsMessage<ProgramFault>(HasSubstr("lie outside")));
  EXPECT_THAT(fault("ld r0, r0, size=2"), ThrowsMessage<ProgramFault>(HasSubstr("past the end of an input")));
  EXPECT_THAT(fault("wait event_register=0, wait_value=1"), ThrowsMessage<ProgramFault>(HasSubstr("deadlock")));
}

}  // namespace
}  // namespace pimcycle
