#include <stanforge/mailbox.hpp>
#include <chrono>

namespace stanforge {
namespace {

// A signalling NaN, which no addition gives.
constexpr std::uint64_t NOT_ARRIVED = 0xFFF4'0000'0000'0001;
// After this long, the driver's own way of waiting costs little more.
constexpr std::chrono::microseconds LONGEST_WATCH(2000);

// Null unless the device is one of NVIDIA's. PoCL needs only the standard flag.
cl::Buffer in_host_memory(std::size_t bytes) {
  constexpr cl_uint NVIDIA = 0x10DE;
  constexpr cl_bitfield LOCATION_HOST = 1;  // of cl_nv_create_buffer
  using Create = cl_mem (*)(cl_context, cl_mem_flags, cl_bitfield, std::size_t, void*, cl_int*);
  const cl::Device& device = stan::math::opencl_context.device()[0];
  if (device.getInfo<CL_DEVICE_VENDOR_ID>() != NVIDIA) return {};
  const cl_context context = stan::math::opencl_context.context()();
  const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
  if (device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_nv_create_buffer") != std::string::npos) {
    const auto create = reinterpret_cast<Create>(
        clGetExtensionFunctionAddressForPlatform(platform(), "clCreateBufferNV"));
    return cl::Buffer(
        create ? create(context, CL_MEM_READ_WRITE, LOCATION_HOST, bytes, nullptr, nullptr)
               : nullptr);
  }
  return cl::Buffer(
      clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, nullptr, nullptr));
}

}  // namespace

Mailbox::Mailbox(long count, bool is_write_only) {
  const std::size_t bytes = count * sizeof(double);
  if (is_write_only) buffer_ = in_host_memory(bytes);
  if (buffer_()) {
    shared_ = static_cast<std::uint64_t*>(
        clEnqueueMapBuffer(stan::math::opencl_context.queue()(), buffer_(), CL_TRUE,
                           CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr, nullptr, nullptr));
  }
  if (shared_) {
    std::fill_n(shared_, count, NOT_ARRIVED);
  } else {
    buffer_ = Device::current().allocate(bytes);
  }
}

Mailbox::~Mailbox() {
  const cl_command_queue queue = stan::math::opencl_context.queue()();
  if (shared_)
    clEnqueueUnmapMemObject(queue, buffer_(), const_cast<std::uint64_t*>(shared_), 0, nullptr,
                            nullptr);
  clFinish(queue);
}

bool Mailbox::take_arrivals(Eigen::VectorXd& totals, const std::vector<int>& places) {
  const auto patience_ends = std::chrono::steady_clock::now() + LONGEST_WATCH;
  for (std::size_t i = 0; i < places.size(); i++) {
    if (places[i] < 0) continue;
    while (shared_[i] == NOT_ARRIVED && std::chrono::steady_clock::now() < patience_ends) {
    }
    if (shared_[i] == NOT_ARRIVED) stan::math::opencl_context.queue().finish();
    const std::uint64_t bits = shared_[i];
    if (bits == NOT_ARRIVED) return false;
    totals[places[i]] += __builtin_bit_cast(double, bits);
  }
  std::fill_n(shared_, places.size(), NOT_ARRIVED);
  return true;
}

void Mailbox::collect(Eigen::VectorXd& totals, const std::vector<int>& places) {
  totals.setZero();
  if (shared_ && take_arrivals(totals, places)) return;
  shared_ = nullptr;  // to unmap it now would overwrite the kernel's numbers
  totals.setZero();
  read_.resize(places.size());
  stan::math::opencl_context.queue().enqueueReadBuffer(buffer_, CL_TRUE, 0,
                                                       read_.size() * sizeof(double), read_.data());
  for (std::size_t i = 0; i < places.size(); i++) {
    if (places[i] >= 0) totals[places[i]] += read_[i];
  }
}

}  // namespace stanforge
