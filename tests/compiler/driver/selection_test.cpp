#include <gtest/gtest.h>

#include "compiler/driver/contest.h"

namespace pimcycle::backend {
namespace {

TEST(Selection, AChallengerNeedsTheMarginOnBothBounds) {
  EXPECT_TRUE(displaces({97.9, 195.9}, {100, 200}));
  EXPECT_FALSE(displaces({98.1, 150}, {100, 200}));
  EXPECT_FALSE(displaces({50, 196.1}, {100, 200}));
}

TEST(Selection, AProofBeatsNone) {
  EXPECT_FALSE(displaces({1, std::nullopt}, {100, 200}));
  EXPECT_TRUE(displaces({100, 200}, {1, std::nullopt}));
  EXPECT_FALSE(displaces({}, {}));
}

}  // namespace
}  // namespace pimcycle::backend
