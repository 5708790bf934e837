// Reduces each compressed line of a program. With a gather in the program, that is a sparse matrix times a
// vector. It uses no shared memory, which leaves the cache to that vector.

struct Reducer {
  typedef State<Accumulator> Partial;
  const Arguments &arguments;
  double *out;

  __device__ unsigned team_bits() const { return 0; }

  __device__ __forceinline__ Partial over(u64 first, int count, unsigned step) const {
    Partial state = Partial::empty();
#pragma unroll 1
    for (; count > 0; count -= UNROLL, first += UNROLL * step) {
      each_element<UNROLL>(arguments, first, step, count,
                           [&](int, Result value) { state.add<SKIPS_MISSING>(value, 0); });
    }
    return state;
  }

  __device__ void store(u64 line, const Partial &state) const { out[line] = state.result(); }
};

extern "C" __global__ void __launch_bounds__(THREADS, 4)
    kernel(const GRID_CONSTANT Compressed matrix, const GRID_CONSTANT Arguments arguments, double *out) {
  run_window(matrix, Reducer{arguments, out});
}
