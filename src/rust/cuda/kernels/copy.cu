// Copies several buffers in one launch, with `blocks` blocks to each. Buffers are padded to whole words.

struct alignas(16) Word {
  u64 low, high;
};

struct Copies {
  struct {
    const Word *from;
    Word *to;
    u64 words;
  } each[MAX_COPIES];
};

extern "C" __global__ void __launch_bounds__(THREADS) kernel(const GRID_CONSTANT Copies copies, u64 blocks) {
  const auto &copy = copies.each[blockIdx.x / blocks];
  for (u64 at = blockIdx.x % blocks * THREADS + threadIdx.x; at < copy.words; at += blocks * THREADS) {
    copy.to[at] = copy.from[at];
  }
}
