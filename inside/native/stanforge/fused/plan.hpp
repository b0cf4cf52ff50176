#pragma once
#include <string>
#include <vector>

namespace stanforge {

// What the row compiler says of one kernel. A count is the length of a loop or an array in a row.
struct SweepPlan {
  struct Input {
    int number, rank;
    bool is_fixed, is_switch;
    int most_held;  // the size up to which registers hold its derivatives; 0 if it has none
  };
  // A place where the rows read a parameter, and so give it a derivative.
  struct Read {
    int input;
    std::vector<int> loops;  // the counts of those around it
    int width;               // of a product, the count of its terms; else -1
    bool has_columns;        // whether each pass of a product takes another column of weights
    bool is_own;             // whether each row takes the element at its own index
    bool may_be_sliced;      // whether fused_slices can compute that product
    bool may_be_skipped;     // and so its slopes are cleared first
  };

  int statement, region;
  int unless;  // a region in whose place it runs, or -1
  bool only_checks, is_regrouped;
  bool is_deferred;    // its sum goes straight to the target
  int array, weights;  // the input that it fills, and the input of its weights; or -1
  bool has_data, has_host_kernel;
  bool is_fetched;  // the host takes its terms, and not their sum
  std::vector<Input> inputs;
  int counts;
  std::vector<Read> reads;
  std::vector<std::vector<int>> arrays;  // the counts that multiply to the size of each
  int surveyed_arrays;
  std::string functions, survey, rows;  // each of the last two follows the first

  bool is_stage() const { return array >= 0; }
};

// What it says of a model. Its ir/program.py explains regions, needs and amounts.
struct Plan {
  struct Statement {
    std::string file;
    int line, column;
    int path;    // the branches that lead to it
    int region;  // -1 if it is always Stan's
    std::string reason, cause_file;
    int cause_line;
  };
  struct Amount {
    enum Kind { STAN, KEPT, ROW, SENT, WIDTH, DENSE, TRIPS } kind;
    int owner, on, off;
    // Each is a factor, and then the numbers of the sizes by which that is multiplied.
    std::vector<std::vector<double>> terms;
  };

  // The sources are what all the kernels share, and then each sweep's survey and rows.
  Plan(const char* json, const std::vector<const char*>& sources);

  std::vector<Statement> statements;
  std::vector<SweepPlan> sweeps;
  std::vector<Amount> amounts;
  std::vector<std::vector<int>> needs;
  std::vector<int> parameters;    // the regions that only read some
  std::vector<char> fixed_paths;  // whether the data alone decide if each is taken
  int regions = 0;
  std::string reason;                 // why it has no statements
  bool is_of_draws;                   // or else of the log density
  std::vector<std::string> integers;  // those of a draw's variables that are
};

}  // namespace stanforge
