#pragma once
#include <vector>

namespace stanforge {

// What the row compiler says of one kernel. Its kernels.py explains the fields.
struct SweepPlan {
  struct Input {
    int number, rank;
    bool is_fixed;
    int most_held;
  };
  struct Read {
    int input;
    std::vector<int> loops;
    bool is_product;
  };

  int region;
  std::vector<Input> inputs;
  int counts;
  std::vector<Read> reads;
  std::vector<std::vector<int>> arrays;
  const char *survey, *rows;
};

}  // namespace stanforge
