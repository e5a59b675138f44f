// Attention and rotary position embedding, as ONNX's fused operators define them.
#include <cmath>
#include <limits>

#include "compiler/graph/operators/call.h"

namespace pimcycle::lowering {
namespace {

constexpr double kHidden = -std::numeric_limits<double>::infinity();

Value whole_number(int64_t number) { return integer_constant({}, {number}); }

// [batch][position][head x feature] becomes [batch][head][position][feature].
Value split_heads(const Value& x, int64_t heads) {
  if (x.rank() == 4) return x;
  if (x.rank() != 3 || heads < 1)
    refuse("an input of shape {} needs 4 axes, or 3 and a number of heads", describe(x.shape));
  return transpose(reshape(x, {x.shape[0], x.shape[1], heads, x.shape[2] / heads}), {0, 2, 1, 3});
}

Value merge_heads(const Value& x, int64_t rank) {
  return rank == 4 ? x : reshape(transpose(x, {0, 2, 1, 3}), {x.shape[0], x.shape[2], x.shape[1] * x.shape[3]});
}

// Query heads share a key or value head in groups.
Value repeat_heads(const Value& x, int64_t heads) {
  if (x.size() == 0 || heads % x.shape[1] != 0) refuse("{} query heads do not suit shape {}", heads, describe(x.shape));
  std::vector<int64_t> positions = count_up(0, heads);
  for (int64_t& position : positions) position /= heads / x.shape[1];
  return take(x, 1, positions);
}

// What is added to the scores: the mask, and minus infinity wherever a query may not see a key.
Value attention_bias(const Call& call, int64_t queries, int64_t keys) {
  Value bias = 0.0;
  const auto add = [&](const Value& term) { bias = uniform_value(bias) == 0.0F ? term : bias + term; };
  const Value key = integer_constant({keys}, count_up(0, keys));
  Value query = integer_constant({queries, 1}, count_up(0, queries));
  if (call.has(4)) query = query + whole_number(call[4].length(2));
  if (call.has(6)) query = query + along_axis(call[6], 0, 4) - whole_number(queries);

  const int64_t left = call.integer("left_window_size", -1);
  const int64_t window_right = call.integer("right_window_size", -1);
  const int64_t right = call.flag("is_causal") ? 0 : window_right;
  if (left >= 0) add(where(less(key, query - whole_number(left)), kHidden, 0.0));
  if (right >= 0) add(where(less(query + whole_number(right), key), kHidden, 0.0));
  if (call.has(6)) add(where(less(key, along_axis(call[6], 0, 4)), 0.0, kHidden));
  if (call.has(3)) {
    const Value mask = call[3].type == Type::boolean ? where(call[3], 0.0, kHidden) : call[3];
    std::vector<int64_t> positions = count_up(0, mask.length(-1));
    if (mask.length(-1) < keys) positions.resize(keys, -1);
    add(take(mask, -1, positions, kHidden));
  }
  return bias;
}

Values attention(const Call& call) {
  const Value query = split_heads(call[0], call.integer("q_num_heads", 0));
  Value key = split_heads(call[1], call.integer("kv_num_heads", 0));
  Value value = split_heads(call[2], call.integer("kv_num_heads", 0));
  if (call.has(4)) {
    key = concat({call[4], key}, 2);
    value = concat({call[5], value}, 2);
  }
  const int64_t heads = query.length(1);
  const float scale = call.real("scale", 1 / std::sqrt(static_cast<float>(query.length(3))));
  const Value scores = matmul(query * scale, swap_last_axes(repeat_heads(key, heads)));
  const double cap = call.real("softcap", 0);
  const Value capped = cap > 0 ? map(Opcode::vtanh, scores / cap) * cap : scores;
  const Value bias = attention_bias(call, query.length(2), key.length(2));
  const bool has_bias = uniform_value(bias) != 0.0F;
  const Value biased = has_bias ? capped + broadcast(bias, capped.shape) : capped;

  // A query that may see no key gives zeros.
  Value weights = softmax(biased, {3});
  if (has_bias && bias.rank() > 0)
    weights = where(equal(reduce(Opcode::vvmax, bias, {bias.rank() - 1}), kHidden), 0.0, weights);
  const Values stages{scores, capped, biased, weights};
  return {merge_heads(matmul(weights, repeat_heads(value, heads)), call[0].rank()), key, value,
          stages[checked_axis(call.integer("qk_matmul_output_mode", 0), 4)]};
}

Value rotary_embedding(const Call& call) {
  const Value x = split_heads(call[0], call.integer("num_heads", 0));
  const int64_t given = call.integer("rotary_embedding_dim", 0);
  const int64_t half = (given > 0 ? given : x.shape[3]) / 2;
  const auto angles = [&](int64_t input) {
    return unsqueeze(slice(call.has(3) ? gather(call[input], call[3], 0) : call[input], -1, 0, half), {1});
  };
  const Value cosine = angles(1);
  const Value sine = angles(2);
  const bool is_interleaved = call.flag("interleaved");
  const Value a = slice(x, 3, 0, half, is_interleaved ? 2 : 1);
  const Value b = is_interleaved ? slice(x, 3, 1, half, 2) : slice(x, 3, half, half);
  const int64_t pair_axis = is_interleaved ? 4 : 3;
  const Value pairs =
      concat({unsqueeze(a * cosine - b * sine, {pair_axis}), unsqueeze(a * sine + b * cosine, {pair_axis})}, pair_axis);
  const Value rotated = reshape(pairs, joined(part(x.shape, 0, 3), {2 * half}));
  return merge_heads(concat({rotated, slice(x, 3, 2 * half, x.shape[3] - 2 * half)}, 3), call[0].rank());
}

}  // namespace

Operators attention_operators() { return {{"Attention", nullptr, attention}, {"RotaryEmbedding", rotary_embedding}}; }

}  // namespace pimcycle::lowering
