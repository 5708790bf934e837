// Stores elements `start` to `end` of a program at the front of `out`. A thread reads its elements
// before it writes them, so `out` may be an input.

extern "C" __global__ void __launch_bounds__(THREADS)
    kernel(const GRID_CONSTANT Arguments arguments, Result *out, u64 start, u64 end) {
  const u64 first = start + (u64(blockIdx.x) * THREADS * UNROLL + threadIdx.x) * LANES;
  Packs packs[UNROLL];
#pragma unroll
  for (int turn = 0; turn < UNROLL; ++turn) {
    const u64 index = first + turn * THREADS * LANES;
    if (index < end) packs[turn] = load(arguments, index);
  }
#pragma unroll
  for (int turn = 0; turn < UNROLL; ++turn) {
    const u64 index = first + turn * THREADS * LANES;
    if (index >= end) return;
    Pack<Result> results;
#pragma unroll
    for (int lane = 0; lane < LANES; ++lane) {
      results.lane[lane] = element(arguments, packs[turn], lane);
    }
    *reinterpret_cast<Pack<Result> *>(out + (index - start)) = results;
  }
}
