// Takes the place of CmdStan's main. Prints what it finds about the pool of device buffers.
#include <atomic>
#include <iostream>
#include <stan/math.hpp>
#include <thread>

using stan::math::matrix_cl;
using stanforge::BufferPool;

cl_mem address(const matrix_cl<double>& matrix) { return matrix.buffer()(); }

// How often a thread found that its buffer was also lent to another.
int clashes_between_threads() {
  std::mutex mutex;
  std::set<cl_mem> lent;
  std::atomic<int> clashes = 0;
  std::vector<std::thread> threads;
  for (int thread = 0; thread < 8; thread++) {
    threads.emplace_back([&] {
      for (int turn = 0; turn < 20000; turn++) {
        const matrix_cl<double> matrix(1 + turn % 5, 1);
        std::unique_lock lock(mutex);
        clashes += !lent.insert(address(matrix)).second;
        lock.unlock();
        std::this_thread::yield();
        lock.lock();
        lent.erase(address(matrix));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  return clashes;
}

int main() {
  // Our own reference keeps the driver from handing out the same address anew.
  const cl::Buffer first = matrix_cl<double>(100, 1).buffer();
  std::cout << "reused " << (address(matrix_cl<double>(100, 1)) == first()) << "\n";

  const matrix_cl<double> alias(matrix_cl<double>(100, 1).buffer(), 10, 10);
  std::cout << "lent_while_shared " << (address(matrix_cl<double>(100, 1)) == address(alias)) << "\n";

  for (int rows = 1; rows <= 100; rows++) matrix_cl<double>(1'000'000 + rows, 1);
  std::cout << "idle_megabytes " << (BufferPool::shared().idle_bytes() >> 20) << "\n";
  std::cout << "clashes " << clashes_between_threads() << "\n";

  try {
    matrix_cl<double>(1 << 16, 1 << 16);
  } catch (const std::length_error&) {
    std::cout << "refused_as_too_large 1\n";
  }
}
