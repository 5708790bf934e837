// Moves LANES consecutive elements at a time, in accesses of up to 16 bytes. Allocations are
// padded to whole packs, so the last pack of an array needs no path of its own.

// Lets a function take the address of a kernel's parameter without copying it.
#if __CUDA_ARCH__ >= 700
#define GRID_CONSTANT __grid_constant__
#else
#define GRID_CONSTANT
#endif

template <typename T> struct alignas(sizeof(T) * LANES < 16 ? sizeof(T) * LANES : 16) Pack {
  T lane[LANES];
};

template <typename T> __device__ inline Pack<T> load_full(const T *input, u64 index, u64) {
  return *reinterpret_cast<const Pack<T> *>(input + index);
}

template <typename T> __device__ inline Pack<T> load_single(const T *input, u64, u64) {
  Pack<T> pack;
#pragma unroll
  for (int lane = 0; lane < LANES; ++lane) pack.lane[lane] = *input;
  return pack;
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

template <typename Index, typename T>
__device__ inline Pack<T> load_recycled(const T *input, Index index, const Divisor &len) {
  Pack<T> pack;
  Index at = index - len.into(index) * Index(len.value);
#pragma unroll
  for (int lane = 0; lane < LANES; ++lane) {
    pack.lane[lane] = input[at];
    at = at + 1 == Index(len.value) ? 0 : at + 1;
  }
  return pack;
}
