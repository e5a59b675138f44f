// Matrix products.
#include <algorithm>

#include "compiler/graph/operators/call.h"

namespace pimcycle::lowering {
namespace {

Value scaled(const Value& value, float factor) { return factor == 1 ? value : value * factor; }

Value gemm(const Call& call) {
  const Value left = call.flag("transA") && call[0].rank() > 1 ? swap_last_axes(call[0]) : call[0];
  const Value right = transpose(call[1], call.flag("transB") ? Axes{1, 0} : Axes{0, 1});
  const Value product = scaled(matmul(left, right), call.real("alpha", 1));
  const float beta = call.real("beta", 1);
  return call.has(2) && beta != 0 ? product + broadcast(scaled(call[2], beta), product.shape) : product;
}

// A value with a label for each axis: a letter, or a negative number for the axes of an ellipsis.
struct Term {
  Value value;
  Axes labels;

  Value arranged(const Axes& order) const {
    Axes axes;
    for (const int64_t label : order) axes.push_back(std::ranges::find(labels, label) - labels.begin());
    return transpose(value, axes);
  }
};

Axes labels_of(std::string text, int64_t ellipsis_axes) {
  const size_t ellipsis = text.find("...");
  if (ellipsis != std::string::npos) text.erase(ellipsis, 3);
  Axes labels;
  for (const unsigned char letter : text) {
    if (contains(labels, letter)) refuse("an index that is repeated within one term is not supported");
    labels.push_back(letter);
  }
  const Axes unnamed = count_up(-ellipsis_axes, 0);
  if (ellipsis != std::string::npos) labels.insert(labels.begin() + ellipsis, unnamed.begin(), unnamed.end());
  return labels;
}

Term sum_all_but(const Term& term, const Axes& needed) {
  const Axes summed = without(term.labels, needed);
  const Axes kept = without(term.labels, summed);
  const Value arranged = term.arranged(joined(kept, summed));
  const Value sums = reduce(Opcode::vvadd, arranged, count_up(std::ssize(kept), arranged.rank()));
  return {reshape(sums, part(sums.shape, 0, std::ssize(kept))), kept};
}

Term contract(Term a, Term b, const Axes& needed) {
  a = sum_all_but(a, joined(needed, b.labels));
  b = sum_all_but(b, joined(needed, a.labels));
  const Axes rows = without(a.labels, b.labels);
  const Axes columns = without(b.labels, a.labels);
  const Axes depth = without(without(a.labels, rows), needed);
  const Axes batch = without(without(a.labels, rows), depth);
  const Value left = a.arranged(joined(joined(batch, rows), depth));
  const Value right = b.arranged(joined(joined(batch, depth), columns));
  const int64_t lead = std::ssize(batch);
  const auto as_matrices = [&](const Value& value, int64_t row_axes) {
    return reshape(
        value, joined(part(value.shape, 0, lead), {element_count(part(value.shape, lead, lead + row_axes)),
                                                   element_count(part(value.shape, lead + row_axes, value.rank()))}));
  };
  const Value product = matmul(as_matrices(left, std::ssize(rows)), as_matrices(right, std::ssize(depth)));
  const Shape shape = joined(joined(part(product.shape, 0, lead), part(left.shape, lead, lead + std::ssize(rows))),
                             part(right.shape, lead + std::ssize(depth), right.rank()));
  return {reshape(product, shape), joined(joined(batch, rows), columns)};
}

Value einsum(const Call& call) {
  std::string equation = call.text("equation", "");
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  std::string rest = equation.substr(0, arrow);
  std::vector<Term> terms;
  Axes all;
  for (const Value& value : call.inputs()) {
    const std::string text = rest.substr(0, rest.find(','));
    rest.erase(0, text.size() + 1);
    terms.push_back({value, labels_of(text, value.rank() + 3 - std::ssize(text))});
    all = joined(all, terms.back().labels);
  }
  const int64_t ellipsis_axes = all.empty() ? 0 : std::max<int64_t>(-std::ranges::min(all), 0);
  std::string implicit = "...";
  for (char letter = 'A'; letter <= 'z'; ++letter) {
    if (std::ranges::count(all, letter) == 1) implicit += letter;
  }
  const Axes wanted = labels_of(arrow == std::string::npos ? implicit : equation.substr(arrow + 2), ellipsis_axes);

  Term result = terms[0];
  for (size_t next = 1; next < terms.size(); ++next) {
    Axes needed = wanted;
    for (size_t later = next + 1; later < terms.size(); ++later) needed = joined(needed, terms[later].labels);
    result = contract(result, terms[next], needed);
  }
  return sum_all_but(result, wanted).arranged(wanted);
}

}  // namespace

Operators matrix_operators() {
  return {
      {"Gemm", gemm},
      {"MatMul", [](const Call& call) { return matmul(call[0], call[1]); }},
      {"Einsum", einsum},
  };
}

}  // namespace pimcycle::lowering
