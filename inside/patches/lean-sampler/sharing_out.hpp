#pragma once
#include <atomic>
#include <functional>

namespace stanforge::sampler {

// A vector of LONG elements or more is worth several threads, and is cut into blocks of BLOCK.
constexpr long LONG = 16384, BLOCK = 2048;

// Visits every block, in any order. A fused model sets it, and the sampler's sums over long vectors
// are then made block by block, which rounds differently from Stan, but alike on any threads.
using ShareOut = void (*)(long blocks, const std::function<void(long block)>& visit);
inline std::atomic<ShareOut> share_out = nullptr;

}  // namespace stanforge::sampler
