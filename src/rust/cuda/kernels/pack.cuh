// Moves LANES consecutive elements at a time, in accesses of up to 16 bytes. Allocations are
// padded to whole packs, so the last pack of an array needs no path of its own.

// Lets a function take the address of a kernel's parameter without copying it. NVRTC 12.0 may convert that
// address to a generic one twice, so there the parameter is copied.
#if __CUDA_ARCH__ >= 700 && !(__CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ == 0)
#define GRID_CONSTANT __grid_constant__
#else
#define GRID_CONSTANT
#endif

template <typename T, int N = LANES> struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Pack {
  T lane[N];
};

template <int N, typename T> __device__ inline Pack<T, N> load_full(const T *input, u64 index, u64) {
  return *reinterpret_cast<const Pack<T, N> *>(input + index);
}

template <int N, typename T> __device__ inline Pack<T, N> load_single(const T *input, u64, u64) {
  Pack<T, N> pack;
#pragma unroll
  for (int lane = 0; lane < N; ++lane) pack.lane[lane] = *input;
  return pack;
}

// Stores one field of each of `values`.
template <typename T, typename Values>
__device__ inline void store_pack(T *out, const Values (&values)[LANES], T Values::*field) {
  Pack<T> pack;
#pragma unroll
  for (int lane = 0; lane < LANES; ++lane) pack.lane[lane] = values[lane].*field;
  *reinterpret_cast<Pack<T> *>(out) = pack;
}

// An index over the divisor is the high word of its product with `inverse`, shifted right.
struct Divisor {
  u64 value, inverse, shift;

  __device__ u64 into(u64 index) const { return __umul64hi(index, inverse) >> shift; }
  // Below 2^31, half of the inverse will do.
  __device__ unsigned into(unsigned index) const {
    return __umulhi(index, unsigned((inverse - 1) >> 32) + 1) >> shift;
  }
};

template <int N, typename Index, typename T>
__device__ inline Pack<T, N> load_recycled(const T *input, Index index, const Divisor &len) {
  Pack<T, N> pack;
  Index at = index - len.into(index) * Index(len.value);
#pragma unroll
  for (int lane = 0; lane < N; ++lane) {
    pack.lane[lane] = input[at];
    at = at + 1 == Index(len.value) ? 0 : at + 1;
  }
  return pack;
}
