// Folds a program's elements with the accumulator named by REDUCTION.
//
// The order is fixed by the length and LANES alone. Thread t of T takes packs t, t + T, ... in turn,
// a block merges its threads as a tree, and the block that finishes last merges all blocks by their
// index. The only atomic operation is the count of finished blocks.

// core/src/reduce/partial.rs defines the fields.
struct Partial {
  double first, second;
  long long exponent;
  u64 na_count, nan_count;
};

template <typename T> struct Sum {
  Partial state = {};

  __device__ void add(double value) {
    state.second += lost_in_sum(state.first, value);
    state.first += value;
  }
  __device__ Partial finish() const { return state; }
  __device__ static Partial merge(Partial a, const Partial &b) {
    Sum<double> sum = {a};
    sum.add(b.first);
    sum.state.second += b.second;
    return sum.state;
  }
};

template <> struct Sum<int> {
  long long total = 0;

  __device__ void add(int value) { total += value; }
  __device__ Partial finish() const {
    const double rounded = double(total);
    return {rounded, double(total - (long long)rounded)};
  }
  __device__ static Partial merge(Partial a, const Partial &b) { return Sum<double>::merge(a, b); }
};

template <typename T> struct Product {
  Partial state = {1};

  __device__ void add(double value) {
    int exponent;
    const double fraction = frexp(value, &exponent);
    state = merge(state, {fraction, 0, exponent});
  }
  __device__ Partial finish() const { return state; }
  __device__ static Partial merge(Partial a, const Partial &b) {
    const Wide product = Wide{a.first, a.second}.times({b.first, b.second});
    // Fractions lie in [1/2, 1], so one doubling at most brings the product back.
    const bool low = fabs(product.high) < 0.5;
    const double scale = low ? 2 : 1;
    return {product.high * scale, product.low * scale, a.exponent + b.exponent - low};
  }
};

template <typename T> struct Range {
  T least, greatest;
  bool empty = true;

  __device__ void add(T value) {
    if (empty || value < least) least = value;
    if (empty || value > greatest) greatest = value;
    empty = false;
  }
  __device__ Partial finish() const {
    if (empty) return {POSITIVE_INFINITY, -POSITIVE_INFINITY};
    return {double(least), double(greatest)};
  }
  __device__ static Partial merge(Partial a, const Partial &b) {
    return {b.first < a.first ? b.first : a.first, b.second > a.second ? b.second : a.second};
  }
};

typedef REDUCTION<Result> Accumulator;

__device__ inline Partial merge(const Partial &a, const Partial &b) {
  Partial merged = Accumulator::merge(a, b);
  merged.na_count = a.na_count + b.na_count;
  merged.nan_count = a.nan_count + b.nan_count;
  return merged;
}

// The result is valid in thread 0.
__device__ inline Partial merge_block(Partial own) {
  __shared__ Partial shared[THREADS];
  for (int half = THREADS / 2; half > 0; half /= 2) {
    if (threadIdx.x >= half && threadIdx.x < 2 * half) shared[threadIdx.x] = own;
    __syncthreads();
    if (threadIdx.x < half) own = merge(own, shared[threadIdx.x + half]);
  }
  return own;
}

// Reads past the L1 cache, which is not coherent between blocks.
__device__ inline Partial load_partial(const Partial *from) {
  return {__ldcg(&from->first), __ldcg(&from->second), __ldcg(&from->exponent),
          __ldcg(&from->na_count), __ldcg(&from->nan_count)};
}

extern "C" __global__ void __launch_bounds__(THREADS)
    kernel(const GRID_CONSTANT Arguments arguments, u64 len, Partial *partials, unsigned *finished,
           Partial *result) {
  const unsigned stride = gridDim.x * THREADS * LANES;
  Accumulator accumulator = {};
  unsigned na_count = 0, nan_count = 0;
  for (u64 first = (u64(blockIdx.x) * THREADS + threadIdx.x) * LANES; first < len;
       first += stride * UNROLL) {
    const unsigned rest = len - first < stride * UNROLL ? len - first : stride * UNROLL;
    Packs packs[UNROLL];
#pragma unroll
    for (int turn = 0; turn < UNROLL; ++turn) {
      if (turn * stride < rest) packs[turn] = load(arguments, first + turn * stride);
    }
#pragma unroll
    for (int slot = 0; slot < UNROLL * LANES; ++slot) {
      const int turn = slot / LANES, lane = slot % LANES;
      if (turn * stride + lane >= rest) break;
      const Result value = element(arguments, packs[turn], lane);
      if (!missing(value)) {
        accumulator.add(value);
      } else if (is_na(value)) {
        ++na_count;
      } else {
        ++nan_count;
      }
    }
  }
  Partial own = accumulator.finish();
  own.na_count = na_count;
  own.nan_count = nan_count;
  own = merge_block(own);

  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    partials[blockIdx.x] = own;
    __threadfence();
    // The count wraps to zero at the last block, ready for the next launch.
    is_last = atomicInc(finished, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  if (!is_last) return;

  own = Accumulator{}.finish();
#pragma unroll 4
  for (unsigned block = threadIdx.x; block < gridDim.x; block += THREADS) {
    own = merge(own, load_partial(partials + block));
  }
  own = merge_block(own);
  if (threadIdx.x == 0) *result = own;
}
