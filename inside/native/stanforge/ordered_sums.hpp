#pragma once
#include <stanforge/mailbox.hpp>
#include <optional>

namespace stanforge {

// Adds numbers on the device into totals on the host, always in the same order.
//
// The numbers are sorted by their total once. Each total's run is cut into bounded pieces, so one
// level that holds half the rows costs no more than many small ones. The device sums the pieces.
class OrderedSums {
 public:
  // places[i] is the total to which parts()[i] belongs, or -1.
  OrderedSums(std::vector<int> places, int totals, bool is_write_only);

  const cl::Buffer& parts() const { return parts_; }
  // Runs the kernel that writes the parts, and then ours.
  void enqueue(const cl::Kernel& writer, long groups);
  const Eigen::VectorXd& wait();

 private:
  cl::Buffer parts_, starts_, order_;
  std::optional<Mailbox> mailbox_;
  std::vector<int> places_;  // of what is in the mailbox
  Eigen::VectorXd totals_;
  cl::Event last_; long n_ = 0;
  cl::Kernel kernel_;  // none, where the host may as well read every part
  long groups_ = 0;
};

}  // namespace stanforge
