// What the threads of a warp or a block do together. Every one of them must make each call.

#define WARP 32
#define WARPS (THREADS / WARP)
#define ALL_LANES 0xFFFFFFFFu
// The elements of a tile that fall to one thread. An odd number keeps shared memory free of
// bank conflicts.
#define ITEMS (TILE / THREADS)

__device__ inline unsigned own_lane() { return threadIdx.x % WARP; }
__device__ inline unsigned own_warp() { return threadIdx.x / WARP; }
__device__ inline unsigned earlier_lanes() { return (1u << own_lane()) - 1; }
__device__ inline u64 lesser(u64 a, u64 b) { return a < b ? a : b; }

// The value that lane `from` holds. The number of a lane wraps around.
template <typename T> __device__ inline T of_lane(T value, unsigned from) {
  unsigned words[sizeof(T) / 4];
  memcpy(words, &value, sizeof(T));
#pragma unroll
  for (unsigned &word : words) word = __shfl_sync(ALL_LANES, word, from % WARP);
  memcpy(&value, words, sizeof(T));
  return value;
}

template <typename T> struct Scanned {
  T before, total;
};

// The merge of the values of all earlier threads of the block, and of all. It is also a barrier.
template <typename T, typename Merge>
__device__ inline Scanned<T> scan_block(T own, T identity, Merge merge) {
  __shared__ T of_warp[WARPS];
#pragma unroll
  for (unsigned distance = 1; distance < WARP; distance *= 2) {
    const T other = of_lane(own, own_lane() - distance);
    if (own_lane() >= distance) own = merge(other, own);
  }
  const T previous = of_lane(own, own_lane() - 1);
  // Waits for the readers of an earlier call.
  __syncthreads();
  if (own_lane() == WARP - 1) of_warp[own_warp()] = own;
  __syncthreads();
  Scanned<T> scanned = {identity, identity};
  for (unsigned warp = 0; warp < WARPS; ++warp) {
    if (warp == own_warp()) scanned.before = scanned.total;
    scanned.total = merge(scanned.total, of_warp[warp]);
  }
  if (own_lane() > 0) scanned.before = merge(scanned.before, previous);
  return scanned;
}

__device__ inline Scanned<u64> sum_block(u64 own) {
  return scan_block<u64>(own, 0, [](u64 a, u64 b) { return a + b; });
}
