#pragma once

/* Makes the loaded PoCL build again each file in `cache` that is not as PoCL wrote it.
 * Returns 0 if this PoCL cannot be made to. */
int stanforge_seal_kernels(const char* cache);
