// A scan in one pass, with one block to a tile.
//
// Tiles form a tree, WARP to a parent. Each tile posts its total, and the last tile below a parent
// posts that of the parent. What comes before a tile is then, at each level, its ancestor's earlier
// siblings. That order of merging never changes, so results repeat to the bit. Tiles are handed out
// as blocks start, so a block waits only for those that are running.
//
// Places count down, since in R the later of two equal extremes wins, which shows for -0.

#define LEVELS 3
#define WORDS (sizeof(State) / sizeof(double))

// All its bits are set before a launch, which they are in no field of a state. So each field shows by
// itself whether it has arrived, and no fence is needed.
struct Board {
  unsigned *ticket;
  // The levels, from the tiles up.
  volatile double *totals;
  // What earlier launches have merged. Null in the first launch, and in the last.
  const State *carry_in;
  State *carry_out;
};

struct Merge {
  __device__ State operator()(const State &a, const State &b) const { return merge(a, b); }
};

// A state with nothing set apart, which merges without a branch.
struct Usual {
  State state;
};

__device__ inline Usual of_lane(const Usual &own, unsigned from) { return {values_of_lane(own.state, from)}; }

__device__ inline Scanned<State> scan_states(const State &own) {
  if (__syncthreads_or(own.apart != 0)) return scan_block(own, identity(), Merge());
  const auto merge_usual = [](const Usual &a, const Usual &b) { return Usual{merge_values(a.state, b.state)}; };
  const Scanned<Usual> scanned = scan_block(Usual{own}, Usual{identity()}, merge_usual);
  return {scanned.before.state, scanned.total.state};
}

__device__ inline void post(volatile double *entry, const State &total) {
  // Joined by commas, each would be read back before the next is written.
  entry[0] = total.first;
  entry[1] = total.second;
  entry[2] = total.third;
  entry[3] = total.apart;
}

__device__ inline bool is_blank(double field) { return __double_as_longlong(field) == -1; }

__device__ inline void nap() {
#if __CUDA_ARCH__ >= 700
  __nanosleep(100);
#endif
}

__device__ inline State await(const volatile double *entry) {
  for (;; nap()) {
    const State total = {entry[0], entry[1], entry[2], entry[3]};
    if (!(is_blank(total.first) | is_blank(total.second) | is_blank(total.third) | is_blank(total.apart))) {
      return total;
    }
  }
}

// The merge of the earlier siblings of `node`. One warp calls this and the next two.
__device__ inline State siblings(const volatile double *level, unsigned node) {
  const unsigned earlier = node % WARP;
  const State own = own_lane() < earlier ? await(level + (node - earlier + own_lane()) * WORDS) : identity();
  return of_lane(scan_warp<WARP>(own, Merge()), WARP - 1);
}

__device__ inline void announce(const Board &board, unsigned node, State total) {
  volatile double *level = board.totals;
#pragma unroll 1
  for (unsigned count = gridDim.x; count > 1; node /= WARP, count = (count - 1) / WARP + 1) {
    if (own_lane() == 0) post(level + node * WORDS, total);
    if (node % WARP < WARP - 1) return;
    total = merge(siblings(level, node), total);
    level += count * WORDS;
  }
}

// The part of what comes before tile `node` that is found at one `height` of the tree.
__device__ inline State look_back(const Board &board, unsigned node, unsigned height) {
  if (height == LEVELS) return board.carry_in ? *board.carry_in : identity();
  const volatile double *level = board.totals;
  for (unsigned count = gridDim.x; height > 0; --height, node /= WARP, count = (count - 1) / WARP + 1) {
    level += count * WORDS;
  }
  return siblings(level, node);
}

__device__ inline void store(double *out, double value) { *out = value; }
__device__ inline void store(float *out, double value) { *out = to_real<true, float>(value); }
__device__ inline void store(int *out, double value) { *out = to_integer(value); }

// All of a thread's loads are in flight at once, if they are few.
#define FLIGHT (sizeof(Packs) <= 8 && UNROLL > 1 ? ITEMS : UNROLL)

// Memory is read and written across the threads, but each folds a stretch of its own.
struct Tile {
  double *values;
  u64 start, len;
  // Whether this thread's stretch is whole and of usual numbers, whose sum needs no branches.
  bool usual;

  __device__ unsigned count() const { return lesser(TILE, len - start); }
  __device__ unsigned first() const { return threadIdx.x * ITEMS; }
  __device__ unsigned last() const { return lesser(count(), first() + ITEMS); }

  // Loads the values, and gives the fold of this thread's.
  __device__ State load(const Arguments &arguments) {
    each_before<ITEMS, THREADS, FLIGHT>(arguments, start + threadIdx.x, len, [&](int turn, Result value) {
      values[turn * THREADS + threadIdx.x] = widened(value);
    });
    __syncthreads();
    State own = identity();
    usual = FOLD == Fold::Sum && count() == TILE;
    if (usual) {
#pragma unroll
      for (int item = 0; item < ITEMS; ++item) {
        usual &= is_usual(values[first() + item]);
        own = fold_usual(own, values[first() + item], 0);
      }
    }
    if (usual) return own;
    own = identity();
#pragma unroll 1
    for (unsigned at = first(); at < last(); ++at) own = fold_in(own, values[at], len - start - at, false);
    return own;
  }

  // `own` is the fold of all before this thread's stretch.
  __device__ void finish(State own, Result *out) const {
    if (usual && own.apart == 0) {
#pragma unroll
      for (int item = 0; item < ITEMS; ++item) {
        own = fold_usual(own, values[first() + item], 0);
        values[first() + item] = own.first + own.second;
      }
    } else {
#pragma unroll 1
      for (unsigned at = first(); at < last(); ++at) {
        own = fold_in(own, values[at], len - start - at, false);
        values[at] = result_of(own);
      }
    }
    __syncthreads();
#pragma unroll
    for (int item = 0; item < ITEMS; ++item) {
      const unsigned at = item * THREADS + threadIdx.x;
      if (at < count()) store(out + start + at, values[at]);
    }
  }
};

extern "C" __global__ void __launch_bounds__(THREADS, 4)
    kernel(const GRID_CONSTANT Arguments arguments, u64 len, u64 start, Board board, Result *out) {
  __shared__ double values[TILE];
  __shared__ unsigned ticket;
  __shared__ State parts[LEVELS + 1];
  if (threadIdx.x == 0) ticket = gridDim.x == 1 ? 0 : atomicAdd(board.ticket, 1u) + 1;
  __syncthreads();
  Tile tile = {values, start + u64(ticket) * TILE, len};
  const Scanned<State> scanned = scan_states(tile.load(arguments));
  if (own_warp() == WARPS - 1) announce(board, ticket, scanned.total);
  if (own_warp() <= LEVELS) {
    const State part = look_back(board, ticket, own_warp());
    if (own_lane() == 0) parts[own_warp()] = part;
  }
  __syncthreads();
  State before = parts[LEVELS];
#pragma unroll
  for (int height = LEVELS - 1; height >= 0; --height) before = merge(before, parts[height]);
  if (board.carry_out && threadIdx.x == 0 && ticket == gridDim.x - 1) {
    *board.carry_out = merge(before, scanned.total);
  }
  tile.finish(merge(before, scanned.before), out);
}
