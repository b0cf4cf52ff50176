#pragma once
#include <stanforge/device/device.hpp>
#include <stanforge/fused/plan.hpp>

namespace stanforge {

// What a survey found.
struct Counts {
  std::vector<int> least, most;
  std::vector<int> is_reached;  // for each read
};

// Where an input's values are among all that are sent, and so its derivatives among the totals.
struct Span {
  int first, size, height;
};

// How a sweep's rows are shared among work-items, and where they leave each derivative and keep
// each array. The row compiler's macros.cl explains the macros.
//
// The parts are a record for each work-group, and then the rows of slopes.
class Layout {
 public:
  Layout(const SweepPlan& plan, const std::vector<Span>& inputs, const Counts& counts, int rows);

  std::vector<int> record = {0};  // the total to which each of a record's numbers belongs
  int own_sums;                   // how many of those fused_rows writes
  std::vector<int> table;         // for the survey
  double slopes = 0;
  bool clears_slopes = false;
  int blocks = 0, slices = 0;
  int items, chunk, column_chunk, slice_chunk;  // a group's work-items, and its rows in each kernel
  long private_numbers = 0;                     // of one work-item
  double tape = 0;                              // numbers, of all of them
  std::string macros;

 private:
  void define(const std::string& name, double value, int number = -1);
  double product_of(const std::vector<int>& counts) const;
  void add_to_record(int first, int count, int padded_to = 1);
  void hold();
  void index();
  void place_reads();
  void share_rows();
  void place_arrays();
  void slice_products();

  const SweepPlan& plan_;
  const std::vector<Span>& inputs_;
  const Counts& counts_;
  const int rows_;
  const Device& device_ = Device::current();
  std::vector<double> passes_;  // how often a row reads each input in loops
  std::vector<int> held_, indexed_;
  std::vector<char> is_private_;  // of each array
  double on_tape_ = 0;            // the numbers that one work-item keeps there
  int ahead_ = 0;                 // the slices that a row keeps there
  double steps_ = 1;              // a row is as much work as this many plain ones
};

}  // namespace stanforge
