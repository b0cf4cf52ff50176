#include <stanforge/mailbox.hpp>

namespace stanforge {
namespace {

// A signalling NaN, which no addition gives.
constexpr std::uint64_t NOT_ARRIVED = 0xFFF4'0000'0000'0001;
// After this long, the driver's own way of waiting costs little more.
constexpr std::chrono::microseconds LONGEST_WATCH(2000);

// Null unless the device is one of NVIDIA's. PoCL needs only the standard flag.
cl::Buffer in_host_memory(std::size_t bytes) {
  constexpr cl_bitfield LOCATION_HOST = 1;  // of cl_nv_create_buffer
  using Create = cl_mem (*)(cl_context, cl_mem_flags, cl_bitfield, std::size_t, void*, cl_int*);
  const cl::Device& device = stan::math::opencl_context.device()[0];
  if (!Device::current().is_nvidia) return {};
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

Mailbox::Mailbox(const std::vector<int>& places, int totals, bool is_write_only,
                 const cl::CommandQueue& queue)
    : places_(places), queue_(queue), totals_(totals) {
  const std::size_t bytes = places.size() * sizeof(double);
  if (is_write_only) buffer_ = in_host_memory(bytes);
  if (buffer_()) {
    shared_ = static_cast<std::uint64_t*>(clEnqueueMapBuffer(queue_(), buffer_(), CL_TRUE,
                                                             CL_MAP_READ | CL_MAP_WRITE, 0, bytes,
                                                             0, nullptr, nullptr, nullptr));
  }
  if (shared_) {
    std::fill_n(shared_, places.size(), NOT_ARRIVED);
  } else {
    buffer_ = Device::current().allocate(bytes);
  }
}

Mailbox::~Mailbox() {
  const DeviceLock lock;
  if (shared_)
    clEnqueueUnmapMemObject(queue_(), buffer_(), const_cast<std::uint64_t*>(shared_), 0, nullptr,
                            nullptr);
  clFinish(queue_());
}

void Mailbox::expect() {
  totals_.setZero();
  taken_ = 0;
  patience_ends_ = Clock::now() + LONGEST_WATCH;
}

// Says whether that was the last of them.
bool Mailbox::take_arrivals() {
  for (; taken_ < places_.size(); taken_++) {
    if (places_[taken_] < 0) continue;
    const std::uint64_t bits = shared_[taken_];
    if (bits == NOT_ARRIVED) return false;
    totals_[places_[taken_]] += __builtin_bit_cast(double, bits);
  }
  return true;
}

bool Mailbox::is_due() { return !shared_ || take_arrivals() || Clock::now() > patience_ends_; }

void Mailbox::read() {
  const DeviceLock lock;
  read_.resize(places_.size());
  queue_.enqueueReadBuffer(buffer_, CL_TRUE, 0, read_.size() * sizeof(double), read_.data());
  totals_.setZero();
  for (std::size_t i = 0; i < places_.size(); i++) {
    if (places_[i] >= 0) totals_[places_[i]] += read_[i];
  }
}

const Eigen::VectorXd& Mailbox::collect() {
  spin_until([this] { return is_due(); }, LONGEST_WATCH);
  if (shared_ && !take_arrivals()) {
    const DeviceLock lock;
    queue_.finish();
    if (!take_arrivals())
      shared_ = nullptr;  // to unmap it now would overwrite the kernel's numbers
  }
  if (shared_) {
    std::fill_n(const_cast<std::uint64_t*>(shared_), places_.size(), NOT_ARRIVED);
  } else {
    read();
  }
  return totals_;
}

}  // namespace stanforge
