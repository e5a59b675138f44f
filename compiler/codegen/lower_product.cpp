// A piece of a product of two activations, on the vector unit. It holds its columns of one batch's second operand,
// and takes the first operand's rows through them.
#include "compiler/codegen/piece_builder.h"

namespace pimcycle::backend {

void lower_product(PieceBuilder& builder, const Product& product) {
  const Operation& operation = builder.head();
  const Range columns = builder.shape.channels;
  const auto input_bits = static_cast<uint8_t>(builder.bits(operation.inputs[0]));
  const auto output_bits = static_cast<uint8_t>(builder.bits(operation.output));
  const int64_t row_bytes = product.depth * bytes_of(input_bits);
  const bool single_dots = builder.lowering.base_isa || columns.size() == 1;
  int64_t batch = -1;
  Ref matrix;
  for (int64_t tile : builder.own_tiles()) {
    builder.begin_step();
    const Range rows = builder.rows_of(tile);
    const Ref vectors =
        builder.gather(operation.inputs[0], {{rows.begin * product.depth, rows.size() * product.depth}});
    const Ref result = builder.buffer(rows.size() * columns.size(), output_bits);
    for (int64_t row = 0; row < rows.size(); ++row) {
      if (std::exchange(batch, (rows.begin + row) / product.rows) != batch) {
        matrix = builder.gather(operation.inputs[1], {{(batch * product.columns + columns.begin) * product.depth,
                                                       columns.size() * product.depth}});
      }
      for (int64_t column = 0; column < (single_dots ? columns.size() : 1); ++column) {
        builder.actions().push_back({single_dots ? Opcode::vvdmul : Opcode::vmatvec, input_bits, output_bits,
                                     result + (row * columns.size() + column) * bytes_of(output_bits),
                                     vectors + row * row_bytes, matrix + column * row_bytes,
                                     static_cast<int32_t>(product.depth), static_cast<int32_t>(columns.size()),
                                     builder.purpose_of(operation, true)});
      }
    }
    builder.finish_tile(tile, result);
  }
}

}  // namespace pimcycle::backend
