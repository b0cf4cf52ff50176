#pragma once
#include <CL/opencl.hpp>
#include <algorithm>
#include <vector>

// No launch leaves the size of its work-groups to the driver. PoCL's CUDA device would take up to
// 1024 work-items without asking whether the kernel's registers allow it.
namespace stanforge {

// A CUDA block has 65536 registers and a thread at most 255, so any kernel can take this many.
constexpr std::size_t SAFE_GROUP = 256;

// CUDA allows 65535 work-groups in a launch's second dimension.
constexpr std::size_t MOST_COLUMN_GROUPS = 65535;

inline std::size_t largest_group(const cl::CommandQueue& queue) {
  const cl::Device device = queue.getInfo<CL_QUEUE_DEVICE>();
  return std::min(SAFE_GROUP, device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>());
}

// For a kernel that must be launched whole, because it asks for the global size.
inline cl::NDRange dividing_group(const cl::CommandQueue& queue, const cl::NDRange& global) {
  cl::NDRange group = global;
  std::size_t room = largest_group(queue);
  for (std::size_t axis = 0; axis < global.dimensions(); axis++) {
    std::size_t size = axis < 2 ? room : 1;
    while (global.get()[axis] % size) size--;
    group.get()[axis] = size;
    room /= size;
  }
  return group;
}

// For a kernel of one element, which has no check of its bounds. Full groups cover what they can,
// and further launches the edges. The queue runs in order, so the last event stands for all.
inline void launch_in_tiles(const cl::CommandQueue& queue, const cl::Kernel& kernel,
                            std::size_t rows, std::size_t columns,
                            const std::vector<cl::Event>* waits, cl::Event* done) {
  const std::size_t room = largest_group(queue);
  for (std::size_t top = 0, height; top < rows; top += height) {
    const std::size_t tall = std::min(room, rows - top);
    height = (rows - top) / tall * tall;
    for (std::size_t left = 0, width; left < columns; left += width) {
      const std::size_t wide = std::min(room / tall, columns - left);
      width = std::min((columns - left) / wide, MOST_COLUMN_GROUPS) * wide;
      queue.enqueueNDRangeKernel(kernel, cl::NDRange(top, left), cl::NDRange(height, width),
                                 cl::NDRange(tall, wide), waits, done);
    }
  }
}

}  // namespace stanforge
