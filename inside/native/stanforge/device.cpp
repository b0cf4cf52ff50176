#include <stanforge/device.hpp>
#include <map>

namespace stanforge {
namespace {

using stan::math::opencl_context;

constexpr char SHARED_SOURCE[] = {
#embed "kernels/special.cl" suffix(, )
#embed "kernels/row.cl" suffix(, )
#embed "kernels/discrete.cl" suffix(, )
#embed "kernels/location_scale.cl" suffix(, )
#embed "kernels/bounded.cl" suffix(, )
#embed "kernels/constants.cl" suffix(, )
#embed "kernels/sums.cl" suffix(, )
    0};

// What is known of the device, and the kernels compiled for it so far.
struct Device {
  cl::Context context;
  int group;          // work-items in a group
  int units;          // a GPU's compute units; 0 for a CPU
  cl::Buffer unused;  // a buffer that a kernel will not touch must still be a buffer
  // Every text is a literal, so its address serves as its name.
  std::map<std::tuple<const char*, const char*, decltype(Source::numbers)>, cl::Kernel> kernels;

  static Device& current() {
    static Device& known = *new Device;
    if (known.context() != opencl_context.context()()) {
      // The buffer-pool patch sees to this.
      if (!opencl_context.in_order()) throw std::logic_error("Stan's queue must run in order.");
      const cl::Device& device = opencl_context.device()[0];
      const bool is_cpu = device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU;
      const int largest = largest_group(opencl_context.queue());
      known = {opencl_context.context(),
               is_cpu ? 4 : largest / 4 * 4,
               is_cpu ? 0 : static_cast<int>(device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()),
               cl::Buffer(opencl_context.context(), CL_MEM_READ_WRITE, sizeof(double)),
               {}};
    }
    return known;
  }
};

}  // namespace

Work::~Work() {
  if (!finished_) clFinish(opencl_context.queue()());
}

// A CPU's rows should stay in its cache. The host reads every group's sums, so a GPU's units get
// one group each until there is much to read.
int Work::chunk(int rows, int load, int blocks) const {
  const Device& device = Device::current();
  if (!device.units) return 512;
  const long waves = std::clamp(long(rows) * load / (256L * device.group * device.units), 1L, 8L);
  const long share = divide_up(rows, divide_up(waves * device.units, blocks));
  return std::min(divide_up(share, device.group) * device.group, 1L << 30);
}

const cl::Buffer& Work::allocate(std::size_t numbers) {
  if (!numbers) return Device::current().unused;
  return buffers_.emplace_back(opencl_context.context(), CL_MEM_READ_WRITE,
                               numbers * sizeof(double));
}

const cl::Buffer& Work::write(const void* host, std::size_t bytes) {
  const cl::Buffer& buffer = allocate(divide_up(bytes, sizeof(double)));
  if (bytes) opencl_context.queue().enqueueWriteBuffer(buffer, CL_FALSE, 0, bytes, host);
  return buffer;
}

const cl::Buffer& Work::send(const Argument& argument) {
  const std::size_t bytes = argument.size() * (argument.is_integer ? sizeof(int) : sizeof(double));
  if (argument.is_scalar || !bytes) return allocate(0);
  if (!argument.copy) return write(argument.host, bytes);
  if (!argument.copy->get()) {
    const cl::Buffer filled(opencl_context.context(), CL_MEM_READ_ONLY, bytes);
    opencl_context.queue().enqueueWriteBuffer(filled, CL_TRUE, 0, bytes, argument.host);
    *argument.copy = filled;
  }
  return *argument.copy;
}

void Work::read(const cl::Buffer& from, Eigen::MatrixXd& to) {
  if (to.size()) {
    opencl_context.queue().enqueueReadBuffer(from, CL_FALSE, 0, to.size() * sizeof(double),
                                             to.data());
  }
}

Eigen::VectorXd Work::finish(const cl::Buffer& from, std::size_t numbers) {
  Eigen::VectorXd found(numbers);
  opencl_context.queue().enqueueReadBuffer(from, CL_TRUE, 0, numbers * sizeof(double),
                                           found.data());
  finished_ = true;
  return found;
}

cl::Kernel& Work::compiled(const Source& source) {
  Device& device = Device::current();
  cl::Kernel& kernel = device.kernels[{source.kernel, source.density, source.numbers}];
  if (kernel()) return kernel;
  std::string defined = "#define GROUP " + std::to_string(device.group) + "\n";
  defined += std::string("#define ROW_DENSITY ") + source.density + "\n";
  for (const auto& [name, value] : source.numbers) {
    defined += std::string("#define ") + name + " " + std::to_string(value) + "\n";
  }
  const cl::Program program(device.context, defined + SHARED_SOURCE + source.body);
  try {
    program.build(opencl_context.device(), "-w");  // NVIDIA's driver counts warnings on stderr
  } catch (const cl::BuildError& error) {
    if (error.err() != CL_BUILD_PROGRAM_FAILURE) throw;
    stan::math::system_error("compile_kernel", source.kernel, error.err(),
                             error.getBuildLog().at(0).second.c_str());
  }
  return kernel = cl::Kernel(program, source.kernel);
}

void Work::set(cl::Kernel& kernel, int& index, const Argument& argument) {
  set(kernel, index, send(argument));
  kernel.setArg(index++, argument.scalar());
  set(kernel, index, argument.is_scalar ? ONE_VALUE : argument.is_integer ? INTEGERS : REALS);
}

void Work::enqueue(cl::Kernel& kernel, long groups) {
  const std::size_t group = Device::current().group;
  opencl_context.queue().enqueueNDRangeKernel(kernel, cl::NullRange, groups * group, group);
}

Eigen::VectorXd add_up(const double* first, long sums, long groups) {
  Eigen::VectorXd total = Eigen::VectorXd::Zero(sums);
  for (long group = 0; group < groups; group++) {
    total += Eigen::Map<const Eigen::VectorXd>(first + group * sums, sums);
  }
  return total;
}

}  // namespace stanforge
