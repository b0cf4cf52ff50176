#pragma once
#include <stanforge/device.hpp>

namespace stanforge {

// Where a kernel leaves numbers for the host.
//
// A read costs a GPU as long as a short kernel. NVIDIA's cards can write to the host's memory
// instead, and the host then takes each number as it arrives. OpenCL does not promise that, so if
// a number has not come when the queue is finished, this reads the buffer from then on.
class Mailbox {
 public:
  // `is_write_only` says that no kernel reads the numbers back, which would then be slow.
  Mailbox(long count, bool is_write_only);
  ~Mailbox();
  Mailbox(const Mailbox&) = delete;

  const cl::Buffer& buffer() const { return buffer_; }
  // Waits, and sums in order the numbers that share a place in `totals`. -1 is no place.
  void collect(Eigen::VectorXd& totals, const std::vector<int>& places);

 private:
  bool take_arrivals(Eigen::VectorXd& totals, const std::vector<int>& places);

  cl::Buffer buffer_;
  Eigen::VectorXd read_;
  volatile std::uint64_t* shared_ = nullptr;
};

}  // namespace stanforge
