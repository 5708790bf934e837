// A sparse matrix times a panel of a dense one; see `SparseProduct` in core/src/sparse.rs. The lanes of a team
// take two columns each, so together they read neighbouring elements.

#define AT_ONCE 4

struct Sums {
  Element of[2];

  __device__ static Sums empty() { return {}; }

  // NA wins over NaN.
  __device__ void merge(const Sums &other) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const bool has_na = is_na(of[half]) || is_na(other.of[half]);
      of[half] = has_na ? na_like(Element()) : of[half] + other.of[half];
    }
  }
};

struct Panel {
  typedef Sums Partial;
  const int *indices;
  const Element *values, *dense;
  Element *out;
  u64 depth, width, first_col, bits;

  __device__ unsigned team_bits() const { return bits; }
  __device__ u64 col(int half) const { return first_col + (own_lane() & ((1u << bits) - 1)) + (half << bits); }

  __device__ const Element *row(u64 entry) const {
    const unsigned index = unsigned(indices[entry]) - 1;
    return dense + u64(index < unsigned(depth) ? index : 0) * unsigned(width);
  }

  // Arithmetic does not promise to keep NA apart from NaN.
  __device__ Element which_nan(u64 first, int count, unsigned step, unsigned col) const {
#pragma unroll 1
    for (; count > 0; --count, first += step) {
      if (is_na(values[first]) || is_na(row(first)[col])) return na_like(Element());
    }
    return Element(NOT_A_NUMBER);
  }

  __device__ __forceinline__ Sums over(u64 first, int count, unsigned step) const {
    // A lane beyond the width repeats the last column, and stores nothing.
    const unsigned cols[2] = {unsigned(lesser(col(0), width - 1)), unsigned(lesser(col(1), width - 1))};
    Sums sums = {};
#pragma unroll 1
    for (int done = 0; done < count; done += AT_ONCE) {
      Element value[AT_ONCE], factors[AT_ONCE][2];
#pragma unroll
      for (int slot = 0; slot < AT_ONCE; ++slot) {
        const u64 entry = first + unsigned(done + slot < count ? done + slot : done) * step;
        const Element *own = row(entry);
        value[slot] = values[entry], factors[slot][0] = own[cols[0]], factors[slot][1] = own[cols[1]];
      }
#pragma unroll
      for (int slot = 0; slot < AT_ONCE; ++slot) {
        const Sums next = {{FUSED(value[slot], factors[slot][0], sums.of[0]),
                            FUSED(value[slot], factors[slot][1], sums.of[1])}};
        if (done + slot < count) sums = next;
      }
    }
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      if (missing(sums.of[half])) sums.of[half] = which_nan(first, count, step, cols[half]);
    }
    return sums;
  }

  __device__ void store(u64 line, const Sums &sums) const {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      if (col(half) < width) out[line * width + col(half)] = sums.of[half];
    }
  }
};

extern "C" __global__ void __launch_bounds__(THREADS, 4) kernel(const Compressed matrix, const Panel panel) {
  run_window(matrix, panel);
}
