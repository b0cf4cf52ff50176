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
  // places[i] is the total to which the number i belongs, or -1. `is_write_only` says that no
  // kernel reads the numbers back, which would then be slow.
  Mailbox(const std::vector<int>& places, int totals, bool is_write_only,
          const cl::CommandQueue& queue);
  ~Mailbox();
  Mailbox(const Mailbox&) = delete;

  const cl::Buffer& buffer() const { return buffer_; }
  // Call it once the kernels are launched.
  void expect();
  // False while a thread that has other work should not call collect().
  bool is_due();
  // Waits, and sums in order the numbers that share a place.
  const Eigen::VectorXd& collect();

 private:
  bool take_arrivals();
  void read();

  const std::vector<int>& places_;
  const cl::CommandQueue queue_;
  cl::Buffer buffer_;
  volatile std::uint64_t* shared_ = nullptr;
  std::size_t taken_ = 0;
  Clock::time_point patience_ends_;
  Eigen::VectorXd read_, totals_;
};

}  // namespace stanforge
