#pragma once
#include <climits>
#include <stdexcept>
#include <string>

namespace stanforge {

// Stan's own kernels count a matrix's elements in an int.
inline int matrix_size(int rows, int columns) {
  if (long(rows) * columns > INT_MAX) {
    throw std::length_error("A matrix_cl of " + std::to_string(rows) + " by " +
                            std::to_string(columns) +
                            " has 2^31 elements or more. Split it, or keep it on the CPU.");
  }
  return rows * columns;
}

}  // namespace stanforge
