// Lists the points of a round that may be nearer to a query than its kth neighbour so far. A block
// multiplies the terms of SIDE queries by those of `stretch` tiles of SIDE points, and stores no product.

// A thread has REACH by REACH pairs: on each side, a quad from either half of the tile.
#define REACH 8
#define SPAN (SIDE / REACH)
#define QUADS (SIDE / 4)
// Half of the warps load each side, a column to a warp.
#define LOADERS (WARPS / 2)
#define LOADS ((DEPTH + LOADERS - 1) / LOADERS)
static_assert(SPAN * SPAN == THREADS && QUADS == WARP);

struct alignas(16) Quad {
  float of[4];
};

// The row in its tile of a thread's `at`th query or point.
__device__ inline unsigned row_of(unsigned thread, unsigned at) { return at / 4 * (SIDE / 2) + thread * 4 + at % 4; }

// Search::limit in core/src/neighbours.rs is the Rust twin. A query whose list has overflowed will
// measure every point, so it takes no more.
__device__ inline float limit_of(const Round &round, u64 query) {
  if (query >= round.queries.count || __ldcg(round.counts + query) > round.capacity) return -POSITIVE_INFINITY;
  const double scaled = round.distances[(query + 1) * round.k - 1] * round.scale;
  return scaled * scaled * (1 + 0x1p-20) + 0x1p-100;
}

// DEPTH columns of a tile, on their way to shared memory. They are fetched while those before are used.
struct Slab {
  Quad quads[LOADS];

  // `from` is this thread's quad in the first column, and `left` counts the columns from there on.
  __device__ void fetch(const float *from, u64 stride, unsigned left) {
#pragma unroll
    for (unsigned load = 0; load < LOADS; ++load) {
      const unsigned col = load * LOADERS + own_warp() % LOADERS;
      quads[load] = {};
      if (col < DEPTH && col < left) quads[load] = *reinterpret_cast<const Quad *>(from + col * stride);
    }
  }

  __device__ void keep(Quad (&kept)[DEPTH][QUADS]) const {
#pragma unroll
    for (unsigned load = 0; load < LOADS; ++load) {
      const unsigned col = load * LOADERS + own_warp() % LOADERS;
      if (col < DEPTH) kept[col][own_lane()] = quads[load];
    }
  }
};

extern "C" __global__ void __launch_bounds__(THREADS, 2) kernel(Round round, u64 stretch) {
  __shared__ Quad kept[2][2][DEPTH][QUADS], limits[QUADS];
  // Blocks that run together share their points, which so stay in the cache.
  const unsigned query_tiles = round.queries.stride / SIDE, first_query = blockIdx.x % query_tiles * SIDE;
  const unsigned first_tile = round.begin / SIDE + blockIdx.x / query_tiles * stretch;
  const unsigned last_tile = lesser(first_tile + stretch - 1, (round.end - 1) / SIDE);
  const unsigned slow = threadIdx.x / SPAN, fast = threadIdx.x % SPAN, terms = round.terms;
  if (threadIdx.x < SIDE) limits[threadIdx.x / 4].of[threadIdx.x % 4] = limit_of(round, first_query + threadIdx.x);

  const unsigned side = own_warp() / LOADERS, stride = side ? round.points.stride : round.queries.stride;
  const float *const from = (side ? round.points.terms : round.queries.terms + first_query) + own_lane() * 4;
  Slab slab;
  const auto fetch = [&](unsigned tile, unsigned col) {
    slab.fetch(from + (u64(col) * stride + side * tile * SIDE), stride, terms - col);
  };
  fetch(first_tile, 0);
  slab.keep(kept[0][side]);
  __syncthreads();

  unsigned turn = 0;
  for (unsigned tile = first_tile; tile <= last_tile; ++tile) {
    float products[REACH][REACH] = {};
#pragma unroll 1
    for (unsigned next = DEPTH; next < terms + DEPTH; next += DEPTH) {
      fetch(tile + (next >= terms && tile < last_tile), next < terms ? next : 0);
#pragma unroll
      for (int col = 0; col < DEPTH; ++col) {
        const Quad queries[2] = {kept[turn][0][col][slow], kept[turn][0][col][slow + SPAN]};
        const Quad points[2] = {kept[turn][1][col][fast], kept[turn][1][col][fast + SPAN]};
#pragma unroll
        for (int pair = 0; pair < REACH * REACH; ++pair) {
          const int i = pair / REACH, j = pair % REACH;
          products[i][j] = fmaf(queries[i / 4].of[i % 4], points[j / 4].of[j % 4], products[i][j]);
        }
      }
      turn ^= 1;
      slab.keep(kept[turn][side]);
      __syncthreads();
    }

    // A bit for each pair that passes. Few do.
    const Quad own_limits[2] = {limits[slow], limits[slow + SPAN]};
    u64 passed = 0;
#pragma unroll
    for (int pair = 0; pair < REACH * REACH; ++pair) {
      const int i = pair / REACH, j = pair % REACH;
      if (!(products[i][j] > own_limits[i / 4].of[i % 4])) passed |= 1ull << pair;
    }
    for (; passed != 0; passed &= passed - 1) {
      const unsigned pair = __ffsll(passed) - 1;
      const u64 query = first_query + row_of(slow, pair / REACH), point = tile * SIDE + row_of(fast, pair % REACH);
      if (query >= round.queries.count || point < round.begin || point >= round.end) continue;
      const unsigned place = atomicAdd(round.counts + query, 1u);
      if (place < round.capacity) round.candidates[query * round.capacity + place] = point;
    }
  }
}
