// A scan in two launches, with one block to a piece. The first leaves the total of each piece. The
// second (FINISHES) merges the totals before its piece, and stores the running results. Places
// count down, since in R the later of two equal extremes wins, which shows for -0.

__device__ inline Scanned<State> scan_states(const State &own) {
  return scan_block(own, identity(), [](const State &a, const State &b) { return merge(a, b); });
}

__device__ inline void store(double *out, double value) { *out = value; }
__device__ inline void store(float *out, double value) { *out = to_real<true, float>(value); }
__device__ inline void store(int *out, double value) { *out = to_integer(value); }

extern "C" __global__ void __launch_bounds__(THREADS)
    kernel(const GRID_CONSTANT Arguments arguments, u64 len, u64 piece, State *totals, Result *out) {
  // Memory is read and written across the threads, but each folds a stretch of its own.
  __shared__ double tile[TILE];
  State carry = identity();
  if (FINISHES) {
    const unsigned share = (blockIdx.x + THREADS - 1) / THREADS, first = threadIdx.x * share;
    for (unsigned block = first; block < first + share && block < blockIdx.x; ++block) {
      carry = merge(carry, totals[block]);
    }
    carry = scan_states(carry).total;
  }

  const u64 end = lesser(len, (blockIdx.x + 1) * piece);
  for (u64 start = blockIdx.x * piece; start < end; start += TILE) {
    each_element<ITEMS>(arguments, start + threadIdx.x, THREADS, end, [&](int turn, Result value) {
      tile[turn * THREADS + threadIdx.x] = to_real<true, double>(value);
    });
    __syncthreads();
    const unsigned count = lesser(TILE, end - start), first = threadIdx.x * ITEMS;
    const unsigned last = lesser(count, first + ITEMS);
    State own = identity();
    for (unsigned at = first; at < last; ++at) own = fold_in(own, tile[at], len - start - at, false);
    const Scanned<State> scanned = scan_states(own);
    if (FINISHES) {
      own = merge(carry, scanned.before);
      for (unsigned at = first; at < last; ++at) {
        own = fold_in(own, tile[at], len - start - at, false);
        tile[at] = result_of(own);
      }
      __syncthreads();
      // A thread reads here just the places that it fills for the next tile.
      for (unsigned at = threadIdx.x; at < count; at += THREADS) store(out + start + at, tile[at]);
    }
    carry = merge(carry, scanned.total);
  }
  if (!FINISHES && threadIdx.x == 0) totals[blockIdx.x] = carry;
}
