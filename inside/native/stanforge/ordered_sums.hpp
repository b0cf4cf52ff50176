#pragma once
#include <stanforge/mailbox.hpp>
#include <optional>

namespace stanforge {

struct Launch {
  cl::Kernel kernel;
  long groups;
};

// Adds numbers on the device into totals on the host, always in the same order.
//
// The numbers are sorted by their total once. Each total's run is cut into bounded pieces, so one
// level that holds half the rows costs no more than many small ones. The device sums the pieces.
class OrderedSums {
 public:
  // places[i] is the total to which parts()[i] belongs, or -1.
  OrderedSums(std::vector<int> places, int totals, bool is_write_only);

  const cl::Buffer& parts() const { return parts_; }
  // To follow the kernels that write the parts. There is none if the host may as well read them
  // all.
  const std::optional<Launch>& launch() const { return launch_; }
  const Eigen::VectorXd& wait();

 private:
  cl::Buffer parts_, starts_, order_;
  std::optional<Mailbox> mailbox_;
  std::vector<int> places_;  // of what is in the mailbox
  Eigen::VectorXd totals_;
  std::optional<Launch> launch_;
};

}  // namespace stanforge
