#include "compiler/codegen/staging.h"

#include <gtest/gtest.h>

namespace pimcycle::backend {
namespace {

constexpr int32_t kTile = 0;
constexpr int32_t kInput = 1;
constexpr int32_t kStaging = 2;

// Eight moves of 16 bytes from piece 0 to piece 1, which lie so far apart at each end. A copy takes 23 cycles.
Work staged(int32_t source_stride, int32_t target_stride, double flit_ns) {
  Arch arch{.cores = 4};
  arch.core.local_memory = {.word_bytes = 16, .read_latency_cycles = 10, .write_latency_cycles = 10};
  arch.interconnect = {.flit_bytes = 16, .base_latency_ns = flit_ns, .hop_latency_ns = 0};
  Work work{.pieces = {{}, {}}};
  Job job{0, 1};
  for (int32_t piece : {0, 1}) work.add_buffer(piece, 1024, 8);
  for (int32_t i = 0; i < 8; ++i)
    job.actions.push_back(move_action({kInput, i * target_stride}, {kTile, 32 + i * source_stride}, 16, 0));
  add_staged(work, job, CostModel(arch));
  return work;
}

TEST(Staging, ASliceOfATileIsPackedByItsSender) {
  const Work work = staged(64, 16, 50);
  ASSERT_EQ(work.jobs.size(), 2);
  EXPECT_EQ(work.buffers[kStaging].piece, 0);
  EXPECT_EQ(work.jobs[0].receiver, 0);
  EXPECT_EQ(work.jobs[0].actions[7].first, (Ref{kTile, 32 + 7 * 64}));
  EXPECT_EQ(work.jobs[0].actions[7].result, (Ref{kStaging, 7 * 16}));
  ASSERT_EQ(work.jobs[1].actions.size(), 1);
  EXPECT_EQ(work.jobs[1].actions[0].length, 128);
  // The receiver is spared seven requests, grants and pauses for issue.
  EXPECT_EQ(work.pieces[1].demand.cycles, -7 * (50 + 50 + 2));
}

TEST(Staging, AWholeTileIsUnpackedByItsReceiver) {
  const Work work = staged(16, 64, 50);
  ASSERT_EQ(work.jobs.size(), 2);
  EXPECT_EQ(work.buffers[kStaging].piece, 1);
  ASSERT_EQ(work.jobs[0].actions.size(), 1);
  EXPECT_EQ(work.jobs[0].actions[0].first, (Ref{kTile, 32}));
  EXPECT_EQ(work.jobs[1].piece, 1);
  EXPECT_EQ(work.jobs[1].actions[7].first, (Ref{kStaging, 7 * 16}));
  EXPECT_EQ(work.jobs[1].actions[7].result, (Ref{kInput, 7 * 64}));
}

TEST(Staging, MessagesStayWhereTheyAreCheapOrScatteredAtBothEnds) {
  EXPECT_EQ(staged(64, 16, 1).jobs.size(), 1);
  EXPECT_EQ(staged(128, 64, 50).jobs.size(), 1);
}

}  // namespace
}  // namespace pimcycle::backend
