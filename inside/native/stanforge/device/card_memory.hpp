#pragma once

// Keeps one user's Stan programs from putting more on a GPU than it holds. WSL2 would give no
// error, but move buffers to system memory (microsoft/WSL#11050), or crash Windows (#40732).
//
// Every buffer is claimed before it is made. A chain that finds no room beside the others starts
// again, which frees all that it held, and waits for its turn. If it is alone, or cannot start
// again, the buffer is refused as it would be on Linux.
namespace stanforge {

// Before the driver starts. It returns at once unless the process has started again for room.
void wait_for_room();

// For a kernel whose work-items each keep this many bytes in arrays. It may throw cl::Error.
void claim_private_memory(long bytes);

}  // namespace stanforge
