#pragma once
#include <stanforge/argument.hpp>
#include <stanforge/buffer_pool.hpp>
#include <stanforge/device_lock.hpp>
#include <stanforge/exact.hpp>
#include <stanforge/launch.hpp>
#include <stanforge/launch_sizes.hpp>
#include <stanforge/turns.hpp>
#include <list>
#include <map>

namespace stanforge {

inline long divide_up(long total, long size) { return (total + size - 1) / size; }

// The CPU takes about as long over this many columns of a product as over the rest of a row.
constexpr double COLUMNS_A_ROW = 32;

// An environment variable. Empty if it is not set.
inline std::string_view setting(const char* name) {
  const char* given = std::getenv(name);
  return given ? given : "";
}

// A kernel's source is the densities, sums.cl and `body`, after these definitions.
struct Source {
  const char* kernel;
  const char* body;
  std::vector<std::pair<const char*, int>> numbers;
  const char* density = "";  // becomes ROW_DENSITY
};

// Stan's device, and the programs compiled for it so far.
class Device {
 public:
  static Device& current();

  // Rows for each work-group, when `blocks` groups share each row of `load` numbers. A row with
  // loops is as much work as `steps` plain ones.
  int chunk(int rows, int load, int blocks = 1, double steps = 1) const;

  // These buffers are for keeping, so they do not come from the pool.
  cl::Buffer allocate(std::size_t bytes) const;
  cl::Buffer filled(const void* host, std::size_t bytes) const;
  const cl::Buffer& resident(const Argument& data) const;

  const cl::Program& program(const std::string& body, int items, const std::string& defined = "");
  cl::Kernel& kernel(const Source& source);
  Launch& launch(const cl::Kernel& kernel, long groups);

  int group;  // work-items in a group
  // The same, for generated kernels. On a CPU it is 1: given more, PoCL 7.1 miscompiles some
  // kernels that have both barriers and private arrays.
  int row_group;
  int units;  // a GPU's compute units; 0 for a CPU
  bool is_nvidia, is_pocl;
  // Each call to the driver takes tens of microseconds, as is reported of WSL2. This changes how
  // the work is sent, and never a number.
  bool has_slow_calls;
  cl::Buffer unused;  // a buffer that a kernel will not touch must still be a buffer

 private:
  cl::Context context_;
  std::map<std::string, cl::Program> programs_;
  // Every text is a literal, so its address serves as its name.
  std::map<std::tuple<const char*, const char*, decltype(Source::numbers)>, cl::Kernel> kernels_;
  std::map<std::pair<cl_kernel, long>, Launch> launches_;
};

template <typename... Parameters>
void set_arguments(cl::Kernel& kernel, const Parameters&... parameters) {
  int index = 0;
  (kernel.setArg(index++, parameters), ...);
}

// One use of the device. Copies and launches do not wait: the queue runs in order, so the wait in
// finish() covers them all. It must be declared after the host memory that it copies.
class Work {
 public:
  Work() { count++; }
  ~Work();

  static inline long count = 0;  // in this process so far

  const cl::Buffer& allocate(std::size_t numbers);
  const cl::Buffer& write(const void* host, std::size_t bytes);
  const cl::Buffer& send(const Argument& argument);
  void read(const cl::Buffer& from, Eigen::MatrixXd& to);

  // An Argument stands for the three parameters that ARGUMENT declares.
  template <typename... Parameters>
  void launch(const Source& source, long groups, const Parameters&... parameters) {
    cl::Kernel& kernel = Device::current().kernel(source);
    int index = 0;
    (set(kernel, index, parameters), ...);
    Device::current().launch(kernel, groups).enqueue(stan::math::opencl_context.queue());
  }

  // Waits, and gives the first `numbers` of a buffer.
  Eigen::VectorXd finish(const cl::Buffer& from, std::size_t numbers);

 private:
  void set(cl::Kernel& kernel, int& index, const Argument& argument);
  void set(cl::Kernel& kernel, int& index, const cl::Buffer& buffer) {
    kernel.setArg(index++, buffer);
  }
  void set(cl::Kernel& kernel, int& index, int number) { kernel.setArg(index++, number); }

  const DeviceLock lock_;
  const Turn turn_;
  std::list<Buffer> buffers_;
  bool finished_ = false;
};

// Each group's sums follow the last one's. They are added in order, so that a run repeats exactly.
Eigen::VectorXd add_up(const double* first, long sums, long groups);

}  // namespace stanforge
