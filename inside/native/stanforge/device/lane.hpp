#pragma once
#include <stanforge/device/mailbox.hpp>
#include <stanforge/device/ordered_sums.hpp>
#include <optional>

namespace stanforge {

// The kernels and the data of a sweep: all that stays the same from one evaluation to the next.
struct CompiledSweep {
  // A kernel of the row compiler's rows.cl, and its second and third arguments.
  struct Step {
    const char* kernel;
    long groups;
    int chunk, third;
  };

  static constexpr char ROWS[] = "fused_rows";

  // Of one sum over rows.
  struct Kernels {
    void set_data(cl::Kernel& kernel, int first) const;

    int rows, first_part;
    int items;  // in a work-group
    cl::Program program;
    std::vector<Step> steps;
    cl::Buffer known;
    std::vector<cl::Buffer> data;
  };

  std::vector<Kernels> kernels;
  int values;     // how many numbers go to the device, and how many totals come back
  long tape = 0;  // numbers, in which rows keep their long arrays
  std::optional<OrderedSums> sums;
  Mailbox::Use use_of_parts = Mailbox::WRITTEN_ONCE;
  std::string identity;  // equal where the source and the data are
};

// The buffers in which one chain evaluates a sweep. Lanes with different queues run at once.
class Lane {
 public:
  // The caller holds the DeviceLock.
  Lane(std::shared_ptr<const CompiledSweep> sweep, const cl::CommandQueue& queue);

  // The caller fills these. They must stay as they are until wait() returns.
  double* values() { return pinned_ ? pinned_.numbers : plain_.data(); }
  void launch(bool propto);
  bool is_due() { return mailbox_.is_due(); }
  const Eigen::VectorXd& wait();

  const std::shared_ptr<const CompiledSweep> sweep;

 private:
  const cl::CommandQueue queue_;
  const bool reads_in_place_;
  const HostMemory pinned_;
  Eigen::VectorXd plain_;
  const cl::Buffer sent_;
  cl::Buffer parts_, tape_;
  std::vector<Launch> launches_;
  std::vector<cl::Kernel> of_rows_;
  Mailbox mailbox_;
};

}  // namespace stanforge
