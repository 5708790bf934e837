// Counts each element of an integer program in the counter of its number, with one block to a
// piece. Few counters are first kept in shared memory. Among many, each thread keeps the count of one
// that has come twice, since all threads would queue for a counter that most elements fall in.

#define SHARED_BINS 4096
// How many other elements it sees before it tries another.
#define PATIENCE 32

extern "C" __global__ void __launch_bounds__(THREADS)
    kernel(const GRID_CONSTANT Arguments arguments, u64 len, u64 piece, u64 *counters, u64 bins) {
  __shared__ unsigned counts[SHARED_BINS];
  const unsigned shared_bins = bins <= SHARED_BINS ? bins : 0;
  for (unsigned bin = threadIdx.x; bin < shared_bins; bin += THREADS) counts[bin] = 0;
  __syncthreads();
  int held = 0, patience = 0;
  u64 held_count = 0;
  const auto flush = [&] {
    if (held_count > 0) atomicAdd(&counters[held - 1], held_count);
  };
  const u64 end = lesser(len, (blockIdx.x + 1) * piece);
  for (u64 start = blockIdx.x * piece; start < end; start += TILE) {
    each_before<ITEMS, THREADS>(arguments, start + threadIdx.x, end, [&](int, int value) {
      if (value < 1 || u64(value) > bins) return;
      if (shared_bins > 0) {
        atomicAdd(&counts[value - 1], 1u);
      } else if (value == held) {
        ++held_count;
      } else if (held_count > 1 && --patience > 0) {
        atomicAdd(&counters[value - 1], u64(1));
      } else {
        flush();
        held = value, held_count = 1, patience = PATIENCE;
      }
    });
  }
  flush();
  __syncthreads();
  for (unsigned bin = threadIdx.x; bin < shared_bins; bin += THREADS) {
    if (counts[bin] > 0) atomicAdd(&counters[bin], u64(counts[bin]));
  }
}
