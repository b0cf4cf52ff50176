#pragma once
#include <stanforge/patches/sharing_out.hpp>

// Threads for passes over long vectors. One core of a server draws 10 GB a second from beyond its
// own cache, so with 100,000 parameters those passes would take longer than the kernels.
namespace stanforge::crew {

// A sampler::ShareOut. It uses a quarter of the cores, since four chains are usual.
void share_out(long blocks, const std::function<void(long block)>& visit);

// Calls `visit(first, count)` for pieces that make up a vector, and that depend only on its size.
template <typename Visit>
void each_piece(long size, Visit visit) {
  using sampler::BLOCK;
  if (size < sampler::LONG) return visit(0, size);
  share_out((size + BLOCK - 1) / BLOCK,
            [&](long block) { visit(block * BLOCK, std::min(BLOCK, size - block * BLOCK)); });
}

inline void copy(const double* from, long size, double* to) {
  each_piece(size, [=](long first, long count) { std::copy_n(from + first, count, to + first); });
}

inline double* zero(double* numbers, long size) {
  each_piece(size, [=](long first, long count) { std::fill_n(numbers + first, count, 0); });
  return numbers;
}

}  // namespace stanforge::crew
