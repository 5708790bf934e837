// Finishes a product from cuBLAS, one thread to an element. cuBLAS promises neither NA's payload
// nor a symmetric crossprod(x), so this settles each NaN and mirrors the upper triangle.

#define WARP 32
#define WHOLE_WARP 0xFFFFFFFFu

struct Factor {
  const Element *values;
  u64 line_step, term_step;
};

extern "C" __global__ void __launch_bounds__(THREADS)
    kernel(Factor left, Factor right, Element *out, u64 rows, u64 cols, u64 depth, u64 symmetric) {
  const u64 index = u64(blockIdx.x) * THREADS + threadIdx.x;
  const u64 row = index % rows, col = index / rows;
  const int lane = threadIdx.x % WARP;
  const bool owned = col < cols && (!symmetric || row <= col);
  Element value = owned ? out[index] : 0;

  // The whole warp searches the row and the column behind each NaN.
  for (unsigned todo = __ballot_sync(WHOLE_WARP, missing(value)); todo; todo &= todo - 1) {
    const int asker = __ffs(todo) - 1;
    const Element *a = left.values + __shfl_sync(WHOLE_WARP, row, asker) * left.line_step;
    const Element *b = right.values + __shfl_sync(WHOLE_WARP, col, asker) * right.line_step;
    bool found = false;
    for (u64 base = 0; base < depth && !found; base += WARP) {
      const u64 term = base + lane;
      const bool here =
          term < depth && (is_na(a[term * left.term_step]) || is_na(b[term * right.term_step]));
      found = __any_sync(WHOLE_WARP, here);
    }
    if (lane == asker) out[index] = value = found ? na_like(value) : Element(NOT_A_NUMBER);
  }
  if (symmetric && owned && row != col) out[row * rows + col] = value;
}
