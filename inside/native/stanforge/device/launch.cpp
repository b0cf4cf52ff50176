#include <stanforge/device/device.hpp>

namespace stanforge {
namespace {

// This leaves room for rows that become 100 times dearer at another point. A wait adds about 1%.
constexpr std::chrono::duration<double> LONGEST_SLICE = std::chrono::milliseconds(10);

}  // namespace

// One group for each unit takes no longer than a single group does.
Launch::Launch(cl::Kernel given, long groups, int items)
    : kernel(std::move(given)),
      groups_(groups),
      items_(items),
      least_(Device::current().units ?: groups),
      at_once_(least_) {}

void Launch::enqueue_slice(const cl::CommandQueue& queue, long first, long count) const {
  queue.enqueueNDRangeKernel(kernel, first ? cl::NDRange(first * items_) : cl::NullRange,
                             count * items_, items_);
}

void Launch::enqueue(const cl::CommandQueue& queue) {
  if (at_once_ >= groups_) return enqueue_slice(queue, 0, groups_);
  const Clock::time_point began = Clock::now();
  for (long first = 0, count; first < groups_; first += count) {
    count = std::min(at_once_, groups_ - first);
    const Clock::time_point launched = Clock::now();
    enqueue_slice(queue, first, count);
    queue.finish();
    const double growth = std::min(4.0, LONGEST_SLICE / (Clock::now() - launched));
    if (count == at_once_ || growth < 1)
      at_once_ = std::max(1L, long(count * growth) / least_) * least_;
  }
  at_once_ = Clock::now() - began < LONGEST_SLICE ? groups_ : std::min(at_once_, groups_ - 1);
}

}  // namespace stanforge
