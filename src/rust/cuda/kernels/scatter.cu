// Writes the elements of a program to the positions in Target: a layout, or a list.

template <int RANK, typename Index>
__device__ inline void put(const Layout<RANK, Index> &layout, u64 index, Result value, Result *out, u64) {
  out[position(layout, index)] = value;
}

template <typename Position>
__device__ inline void put(const Position *list, u64 index, Result value, Result *out, u64 room) {
  const Position at = list[index];
  if (is_within(at, room)) out[u64(at) - 1] = value;
}

extern "C" __global__ void __launch_bounds__(THREADS)
    kernel(const GRID_CONSTANT Arguments arguments, u64 len, const GRID_CONSTANT Target target,
           Result *out, u64 room) {
  const u64 first = u64(blockIdx.x) * THREADS * UNROLL + threadIdx.x;
  each_before<UNROLL, THREADS>(arguments, first, len, [&](int turn, Result value) {
    put(target, first + turn * THREADS, value, out, room);
  });
}
