// The whole timing state of a chip, relative to now. Two equal snapshots have the same future.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "compiler/target/units.h"

namespace pimcycle::model {

// A time that is not known yet.
inline constexpr Cycles kUnknown = INT64_MAX;

class Snapshot {
 public:
  explicit Snapshot(Cycles now) : now_(now) {}

  Cycles now() const { return now_; }
  void add(int64_t value) { words_.push_back(value); }
  void add_time(Cycles time) { add(time == kUnknown ? time : time - now_); }

  // When a resource is free. To requests that cannot come before `earliest`, all earlier times are alike.
  void add_free(Cycles time, Cycles earliest) { add_time(std::max(time, earliest)); }
  void add_free(Cycles time) { add_free(time, now_); }

  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(words_.data()), words_.size() * sizeof(int64_t)};
  }

 private:
  Cycles now_;
  std::vector<int64_t> words_;
};

}  // namespace pimcycle::model
