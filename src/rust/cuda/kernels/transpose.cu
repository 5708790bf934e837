// Transposes a column-major matrix of Element, one TILE by TILE square to a block. The square goes
// through shared memory so that both the reads and the writes are coalesced.

extern "C" __global__ void __launch_bounds__(THREADS)
    kernel(const Element *from, Element *out, u64 rows, u64 cols) {
  // The extra column keeps a warp off a single bank.
  __shared__ Element square[TILE][TILE + 1];
  const u64 tiles_down = (rows + TILE - 1) / TILE;
  const u64 top = blockIdx.x % tiles_down * TILE, left = blockIdx.x / tiles_down * TILE;
  const int fast = threadIdx.x % TILE;

#pragma unroll
  for (int step = 0; step < TILE; step += THREADS / TILE) {
    const int slow = step + threadIdx.x / TILE;
    if (top + fast < rows && left + slow < cols) {
      square[slow][fast] = from[(left + slow) * rows + top + fast];
    }
  }
  __syncthreads();
#pragma unroll
  for (int step = 0; step < TILE; step += THREADS / TILE) {
    const int slow = step + threadIdx.x / TILE;
    if (left + fast < cols && top + slow < rows) {
      out[(top + slow) * cols + left + fast] = square[fast][slow];
    }
  }
}
