// What a proof rests on, in a form that can be checked without solving anything.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/proof/facts.h"
#include "compiler/proof/periodic_edge.h"

namespace pimcycle {

// Times are in core cycles. Edges and nodes are numbered as proof::lower_graph and proof::upper_graph make them.
struct Certificate {
  Ratio lower;
  std::vector<uint32_t> cycle;  // no faster: edges of the lower graph. Empty if a resource's load is the lower bound

  proof::Argument argument;
  Ratio upper;                     // without the load that the argument adds
  std::vector<Int128> potentials;  // no slower: one for each node of the argument's upper graph
};

// `subject` says what it was made for, and must be one line without spaces.
std::string to_text(const Certificate& certificate, std::string_view subject);

// Throws InputError for a text that is malformed, was altered, or is for another subject.
Certificate parse_certificate(std::string_view text, std::string_view subject);

// Throws InputError unless the certificate proves what it claims.
Bounds verify(const Certificate& certificate, const proof::Facts& facts);

}  // namespace pimcycle
