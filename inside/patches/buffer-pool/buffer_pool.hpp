#pragma once
#include <CL/opencl.hpp>
#include <algorithm>
#include <list>
#include <memory>
#include <mutex>

namespace stanforge {

// Idle device memory. Every gradient asks for the sizes that the last one gave back, and a driver
// takes longer to allocate and free a buffer than to compute with it.
class BufferPool {
 public:
  static constexpr std::size_t MOST_BYTES = 256 << 20;
  static constexpr std::size_t MOST_BUFFERS = 256;

  struct Block {
    cl::Buffer buffer;
    cl_context context;
    cl_mem_flags flags;
    std::size_t bytes;
    bool reusable = true;
  };

  // Never destroyed: the driver's threads give buffers back until the process ends.
  static BufferPool& shared() {
    static BufferPool& pool = *new BufferPool;
    return pool;
  }

  // The block comes back to the pool when its last holder lets go.
  std::shared_ptr<Block> lend(const cl::Context& context, cl_mem_flags flags, std::size_t bytes) {
    std::list<Block> one = find(context(), flags, bytes);
    if (one.empty()) {
      one.push_back({cl::Buffer(context, flags, bytes), context(), flags, bytes});
    }
    Block* block = &one.front();
    return {block, [this, one = std::move(one)](Block*) mutable { keep(std::move(one)); }};
  }

  std::size_t idle_bytes() {
    std::lock_guard lock(mutex_);
    return idle_bytes_;
  }

 private:
  std::list<Block> find(cl_context context, cl_mem_flags flags, std::size_t bytes) {
    std::list<Block> one;
    std::lock_guard lock(mutex_);
    auto found = std::find_if(idle_.begin(), idle_.end(), [&](const Block& block) {
      return block.bytes == bytes && block.flags == flags && block.context == context;
    });
    if (found != idle_.end()) {
      one.splice(one.begin(), idle_, found);
      idle_bytes_ -= bytes;
    }
    return one;
  }

  // What is left in `blocks` is freed after the lock is: a driver may call back as it frees.
  void keep(std::list<Block> blocks) {
    if (!blocks.front().reusable || blocks.front().bytes > MOST_BYTES) {
      return;
    }
    std::lock_guard lock(mutex_);
    idle_bytes_ += blocks.front().bytes;
    idle_.splice(idle_.begin(), blocks);
    while (idle_bytes_ > MOST_BYTES || idle_.size() > MOST_BUFFERS) {
      idle_bytes_ -= idle_.back().bytes;
      blocks.splice(blocks.begin(), idle_, std::prev(idle_.end()));
    }
  }

  std::mutex mutex_;
  std::list<Block> idle_;  // the most recently used first
  std::size_t idle_bytes_ = 0;
};

// Stands for cl::Buffer in matrix_cl. Matrices that share a buffer share its loan.
class Buffer : public cl::Buffer {
 public:
  Buffer() = default;
  Buffer(const cl::Buffer& foreign) : cl::Buffer(foreign) {}
  Buffer(const cl::Context& context, cl_mem_flags flags, std::size_t bytes, void* host)
      : cl::Buffer(context, flags, bytes, host) {}
  Buffer(const cl::Context& context, cl_mem_flags flags, std::size_t bytes)
      : loan_(BufferPool::shared().lend(context, flags, bytes)) {
    cl::Buffer::operator=(loan_->buffer);
  }

  // The callback frees host memory, so this buffer must really be destroyed.
  void setDestructorCallback(void(CL_CALLBACK* notify)(cl_mem, void*), void* data) {
    if (loan_) {
      loan_->reusable = false;
    }
    cl::Buffer::setDestructorCallback(notify, data);
  }

 private:
  std::shared_ptr<BufferPool::Block> loan_;
};

}  // namespace stanforge
