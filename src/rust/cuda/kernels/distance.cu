// The distances between the rows of a matrix, for one SIDE by SIDE square of pairs to a block.
// Metric::of in core/src/linalg/distance.rs is the Rust twin.

enum class Metric { Euclidean, Manhattan, Maximum };

// A thread has REACH by REACH pairs, and a block keeps DEPTH columns of its points at a time.
#define REACH 4
#define SPAN (SIDE / REACH)
#define DEPTH 16
static_assert(SPAN * SPAN == THREADS);

// A missing difference makes the total NaN.
__device__ inline double extended(double total, double difference) {
  if (METRIC == Metric::Euclidean) return total + difference * difference;
  if (METRIC == Metric::Manhattan) return total + fabs(difference);
  return fabs(difference) > total || missing(difference) ? fabs(difference) : total;
}

__device__ __noinline__ double without_missing(const Element *points, u64 rows, u64 cols, u64 first,
                                               u64 second) {
  double total = 0, present = 0;
  for (u64 col = 0; col < cols; ++col) {
    const double difference = double(points[col * rows + second]) - points[col * rows + first];
    if (!missing(difference)) total = extended(total, difference), ++present;
  }
  if (present == 0) return NOT_A_NUMBER;
  return METRIC == Metric::Maximum ? total : total / (present / cols);
}

extern "C" __global__ void __launch_bounds__(THREADS)
    kernel(const Element *points, Element *out, u64 rows, u64 cols) {
  __shared__ double kept[2][DEPTH][SIDE];
  const u64 squares = (rows + SIDE - 1) / SIDE;
  const u64 corner[2] = {blockIdx.x / squares * SIDE, blockIdx.x % squares * SIDE};
  if (corner[1] < corner[0]) return;
  const unsigned slow = threadIdx.x / SPAN, fast = threadIdx.x % SPAN;

  double totals[REACH][REACH] = {};
  for (u64 start = 0; start < cols; start += DEPTH) {
    const unsigned depth = cols - start < DEPTH ? cols - start : DEPTH;
    __syncthreads();
    for (unsigned at = threadIdx.x; at < depth * SIDE; at += THREADS) {
#pragma unroll
      for (int side = 0; side < 2; ++side) {
        const u64 row = corner[side] + at % SIDE;
        kept[side][at / SIDE][at % SIDE] = row < rows ? points[(start + at / SIDE) * rows + row] : 0;
      }
    }
    __syncthreads();
    for (unsigned col = 0; col < depth; ++col) {
#pragma unroll
      for (int pair = 0; pair < REACH * REACH; ++pair) {
        const int i = pair / REACH, j = pair % REACH;
        const double difference = kept[1][col][fast + j * SPAN] - kept[0][col][slow + i * SPAN];
        totals[i][j] = extended(totals[i][j], difference);
      }
    }
  }

#pragma unroll
  for (int pair = 0; pair < REACH * REACH; ++pair) {
    const int i = pair / REACH, j = pair % REACH;
    const u64 first = corner[0] + slow + i * SPAN, second = corner[1] + fast + j * SPAN;
    if (second <= first || second >= rows) continue;
    double total = totals[i][j];
    if (missing(total)) total = without_missing(points, rows, cols, first, second);
    const Element distance = METRIC == Metric::Euclidean ? sqrt(total) : total;
    const u64 place = first * rows - first * (first + 1) / 2 + (second - first - 1);
    out[place] = missing(total) ? na_like(distance) : distance;
  }
}
