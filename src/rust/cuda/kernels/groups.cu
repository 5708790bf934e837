// Folds the rows of each column by group, where there are few groups. A block is one warp. It takes a
// stretch of one column, and leaves a state for each group, which lines.cu then merges.
//
// The warp keeps its states in shared memory, `copies` for each group so that its lanes seldom meet.
// Those that do meet take turns in the order of their rows.

#define SLOTS (1 << SLOT_BITS)
// Rows of the warp that are loaded at once.
#define ROWS (UNROLL == 1 ? 2 : SLOTS > 512 ? 16 : 8)

// The lanes of the warp that have the same slot. This takes less time than __match_any_sync.
__device__ inline unsigned peers_of(unsigned slot) {
  unsigned peers = ALL_LANES;
#pragma unroll
  for (int bit = 0; bit < SLOT_BITS; ++bit) {
    // All ones if the bit is set.
    const int own = int(slot << (31 - bit)) >> 31;
    peers &= ~(__ballot_sync(ALL_LANES, own < 0) ^ own);
  }
  return peers;
}

// States by their fields, so that a usual value touches only those that it changes.
struct Slots {
  struct alignas(16) {
    double first, second;
  } pairs[SLOTS];
  double thirds[HAS_THIRD ? SLOTS : 1], aparts[SLOTS];

  __device__ State values(unsigned slot) const {
    const auto pair = pairs[slot];
    return {pair.first, pair.second, HAS_THIRD ? thirds[slot] : 0, 0};
  }
  __device__ State get(unsigned slot) const {
    State state = values(slot);
    state.apart = aparts[slot];
    return state;
  }
  __device__ void set_values(unsigned slot, const State &state) {
    pairs[slot] = {state.first, state.second};
    if (HAS_THIRD) thirds[slot] = state.third;
  }
  __device__ void set(unsigned slot, const State &state) {
    set_values(slot, state);
    aparts[slot] = state.apart;
  }
  __device__ __noinline__ void fold_any(unsigned slot, double value, double place) {
    set(slot, fold_in(get(slot), value, place, false));
  }
};

// Calls `act` in each lane whose turn, from one, has come.
template <typename Act> __device__ __forceinline__ void take_turns(unsigned own, Act act) {
  unsigned turn = 1;
#pragma unroll 1
  do {
    if (own == turn) act();
    __syncwarp();
  } while (__ballot_sync(ALL_LANES, own > turn++));
}

struct Sizes {
  u64 rows, groups, parts, copies;
};

extern "C" __global__ void __launch_bounds__(WARP)
    kernel(const GRID_CONSTANT Arguments arguments, Sizes sizes, const int *codes, u64 skip_missing,
           State *out) {
  __shared__ Slots slots;
  const unsigned groups = sizes.groups, copies = sizes.copies, copy = own_lane() & (copies - 1);
  for (unsigned slot = own_lane(); slot < groups * copies; slot += WARP) slots.set(slot, identity());
  __syncwarp();

  const u64 top = blockIdx.x / sizes.parts * sizes.rows, part = blockIdx.x % sizes.parts;
  for (u64 start = part * ROWS * WARP; start < sizes.rows; start += sizes.parts * ROWS * WARP) {
    const u64 first = start + own_lane();
    const unsigned count = count_before<ROWS, WARP>(first, sizes.rows);
    Packs packs[ROWS];
    unsigned own_slots[ROWS];
#pragma unroll
    for (int row = 0; row < ROWS; ++row) {
      own_slots[row] = row < count ? codes[first + row * WARP] : 0;
      if (row < count) packs[row] = load(arguments, top + first + row * WARP);
    }
    double values[ROWS];
    unsigned turns[ROWS];
    bool usual = true;
#pragma unroll
    for (int row = 0; row < ROWS; ++row) {
      const unsigned group = own_slots[row] - 1;
      values[row] = group < groups ? widened(element(arguments, packs[row], 0)) : 0;
      const bool counts = group < groups && !(skip_missing && missing(values[row]));
      own_slots[row] = group * copies + copy;
      const unsigned peers = peers_of(own_slots[row]) & __ballot_sync(ALL_LANES, counts);
      turns[row] = counts ? __popc(peers & earlier_lanes()) + 1 : 0;
      usual &= !counts || is_usual(values[row]);
    }
    const double place = first + 1;
    if (__ballot_sync(ALL_LANES, !usual)) {
#pragma unroll
      for (int row = 0; row < ROWS; ++row) {
        take_turns(turns[row], [&] { slots.fold_any(own_slots[row], values[row], place + row * WARP); });
      }
      continue;
    }
#pragma unroll
    for (int row = 0; row < ROWS; ++row) {
      take_turns(turns[row], [&] {
        const unsigned slot = own_slots[row];
        slots.set_values(slot, fold_usual(slots.values(slot), values[row], place + row * WARP));
      });
    }
  }

  for (unsigned group = own_lane(); group < groups; group += WARP) {
    State state = slots.get(group * copies);
    for (unsigned other = 1; other < copies; ++other) state = merge(state, slots.get(group * copies + other));
    out[u64(blockIdx.x) * groups + group] = state;
  }
}
