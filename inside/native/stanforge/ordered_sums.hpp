#pragma once
#include <stanforge/device.hpp>

namespace stanforge {

// Adds numbers on the device into totals on the host, always in the same order.
//
// The numbers are sorted by their total once. Each total's run is cut into bounded pieces, so one
// level that holds half the rows costs no more than many small ones. The device sums the pieces.
class OrderedSums {
 public:
  // places[i] is the total to which parts[i] belongs, or -1.
  OrderedSums(const cl::Buffer& parts, std::vector<int> places, int totals);

  // After the kernel that writes the parts.
  void enqueue();
  const Eigen::VectorXd& wait();

 private:
  cl::Buffer read_from_, starts_, order_;
  std::vector<int> places_;  // of what is read
  Eigen::VectorXd read_, totals_;
  cl::Kernel kernel_;  // none, where the host may as well read every part
  long groups_ = 0;
};

}  // namespace stanforge
