// Messages in the order of their times. Nearly all are due within a few cycles, so those of the near future go straight
// into a slot for their cycle, and only the rest pay for a heap.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "sim/model/protocol.h"

namespace pimcycle::model {

class Calendar {
 public:
  bool empty() const { return used_words_ == 0 && far_.empty(); }

  // Its time must be after that of the last take().
  void add(Message& message) {
    if (message.time - taken_ < kSlots) [[likely]]
      return add_near(message);
    far_.emplace_back(message.time, &message);
    std::push_heap(far_.begin(), far_.end(), later);
  }

  Cycles next_time() const {
    if (used_words_ == 0) return far_.front().first;
    const size_t from = taken_ % kSlots;
    if (const uint64_t rest = used_[from / 64] >> from % 64) return taken_ + std::countr_zero(rest);
    const size_t word =
        (from / 64 + 1 + std::countr_zero(std::rotr(used_words_, static_cast<int>(from / 64 + 1)))) % 64;
    return taken_ + static_cast<Cycles>((word * 64 + std::countr_zero(used_[word]) - from) % kSlots);
  }

  // All the messages of next_time(), in no order.
  MessageStack take(Cycles next) {
    taken_ = next;
    for (; !far_.empty() && far_.front().first - taken_ < kSlots; far_.pop_back()) {
      add_near(*far_.front().second);
      std::pop_heap(far_.begin(), far_.end(), later);
    }
    const size_t slot = static_cast<size_t>(next) % kSlots;
    used_[slot / 64] &= ~(uint64_t{1} << slot % 64);
    used_words_ &= ~(uint64_t{used_[slot / 64] == 0} << slot / 64);
    return std::exchange(slots_[slot], {});
  }

  std::vector<const Message*> all() const {
    std::vector<const Message*> messages;
    for (const MessageStack& slot : slots_) slot.list(messages);
    for (const auto& [time, message] : far_) messages.push_back(message);
    return messages;
  }

 private:
  static constexpr Cycles kSlots = 64 * 64;
  using Far = std::pair<Cycles, Message*>;
  static constexpr auto later = [](const Far& a, const Far& b) { return a.first > b.first; };

  void add_near(Message& message) {
    const size_t slot = static_cast<size_t>(message.time) % kSlots;
    slots_[slot].push(message);
    used_[slot / 64] |= uint64_t{1} << slot % 64;
    used_words_ |= uint64_t{1} << slot / 64;
  }

  Cycles taken_ = 0;
  uint64_t used_words_ = 0;
  std::array<uint64_t, 64> used_{};
  std::vector<Far> far_;
  std::array<MessageStack, kSlots> slots_{};
};

}  // namespace pimcycle::model
