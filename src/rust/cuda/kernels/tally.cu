// Counts each element of an integer program in the counter of its number, with one block to a
// piece. Few counters are first kept in shared memory.

#define SHARED_BINS 4096

extern "C" __global__ void __launch_bounds__(THREADS)
    kernel(const GRID_CONSTANT Arguments arguments, u64 len, u64 piece, u64 *counters, u64 bins) {
  __shared__ unsigned counts[SHARED_BINS];
  const unsigned shared_bins = bins <= SHARED_BINS ? bins : 0;
  for (unsigned bin = threadIdx.x; bin < shared_bins; bin += THREADS) counts[bin] = 0;
  __syncthreads();
  const u64 end = lesser(len, (blockIdx.x + 1) * piece);
  for (u64 start = blockIdx.x * piece; start < end; start += TILE) {
    each_element<ITEMS>(arguments, start + threadIdx.x, THREADS, end, [&](int, int value) {
      if (value < 1 || u64(value) > bins) return;
      if (shared_bins > 0) {
        atomicAdd(&counts[value - 1], 1u);
      } else {
        atomicAdd(&counters[value - 1], u64(1));
      }
    });
  }
  __syncthreads();
  for (unsigned bin = threadIdx.x; bin < shared_bins; bin += THREADS) {
    if (counts[bin] > 0) atomicAdd(&counters[bin], u64(counts[bin]));
  }
}
