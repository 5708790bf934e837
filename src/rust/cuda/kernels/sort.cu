// The kernels of the radix sort; STAGE chooses one. A pass over one byte of the keys counts the
// bytes in each piece, turns the counts into places, and deals the elements out. Thread `d` of a
// block looks after byte `d`. `table` has a row of places for each byte, and then the bytes' totals.

#define BYTES 256
static_assert(THREADS == BYTES, "each byte has a thread");

struct Pass {
  const Bits *from;
  Bits *to;
  const Payload *payload_from;
  Payload *payload_to;
  u64 len, piece, pieces, shift;
  u64 *table;
  Order order;

  __device__ unsigned byte_of(Bits bits) const { return key_of(bits, order) >> shift & (BYTES - 1); }
  __device__ u64 start() const { return blockIdx.x * piece; }
  __device__ u64 end() const { return lesser(len, start() + piece); }
  __device__ u64 *totals() const { return table + BYTES * pieces; }
};

// Sets in `table[0]` the bits in which some key differs from the first.
__device__ inline void Survey(const Pass &pass) {
  const Bits first = key_of(pass.from[0], pass.order);
  u64 bits = 0;
#pragma unroll 8
  for (u64 index = pass.start() + threadIdx.x; index < pass.end(); index += THREADS) {
    bits |= key_of(pass.from[index], pass.order) ^ first;
  }
  bits = scan_block<u64>(bits, 0, [](u64 a, u64 b) { return a | b; }).total;
  if (threadIdx.x == 0) atomicOr(pass.table, bits);
}

__device__ inline void Count(const Pass &pass) {
  __shared__ unsigned counts[BYTES];
  counts[threadIdx.x] = 0;
  __syncthreads();
#pragma unroll 8
  for (u64 index = pass.start() + threadIdx.x; index < pass.end(); index += THREADS) {
    atomicAdd(&counts[pass.byte_of(pass.from[index])], 1u);
  }
  __syncthreads();
  // A single piece needs no Place.
  const bool single = pass.pieces == 1;
  pass.table[threadIdx.x * pass.pieces + blockIdx.x] = single ? 0 : counts[threadIdx.x];
  if (single) pass.totals()[threadIdx.x] = counts[threadIdx.x];
}

// One block for each byte.
__device__ inline void Place(const Pass &pass) {
  u64 *row = pass.table + blockIdx.x * pass.pieces, before = 0;
  for (u64 first = 0; first < pass.pieces; first += THREADS) {
    const u64 piece = first + threadIdx.x;
    const Scanned<u64> scanned = sum_block(piece < pass.pieces ? row[piece] : 0);
    if (piece < pass.pieces) row[piece] = before + scanned.before;
    before += scanned.total;
  }
  if (threadIdx.x == 0) pass.totals()[blockIdx.x] = before;
}

// The lanes of the warp that hold the same byte.
__device__ inline unsigned peers_of(unsigned byte) {
  unsigned peers = ALL_LANES;
#pragma unroll
  for (int bit = 0; bit < 8; ++bit) {
    const unsigned set = __ballot_sync(ALL_LANES, byte >> bit & 1);
    peers &= byte >> bit & 1 ? set : ~set;
  }
  return peers;
}

// Each tile is first sorted in shared memory, so that its writes are to runs of neighbours.
__device__ inline void Deal(const Pass &pass) {
  __shared__ u64 staged[TILE];
  __shared__ unsigned char staged_bytes[TILE];
  // For each warp and byte: how many it has seen, and later the first of its slots in the tile.
  __shared__ unsigned slots[WARPS][BYTES];
  // For each byte: from a slot in the tile to a place in the result.
  __shared__ u64 moves[BYTES];

  u64 next = sum_block(pass.totals()[threadIdx.x]).before;
  next += pass.table[threadIdx.x * pass.pieces + blockIdx.x];
  for (u64 start = pass.start(); start < pass.end(); start += TILE) {
    const unsigned count = lesser(TILE, pass.end() - start);
    // A warp takes a stretch of the tile, row by row, which keeps the sort stable.
    const unsigned first = own_warp() * WARP * ITEMS + own_lane();
    Bits values[ITEMS];
    unsigned own_slots[ITEMS];
#pragma unroll
    for (int row = 0; row < ITEMS; ++row) {
      values[row] = first + row * WARP < count ? pass.from[start + first + row * WARP] : 0;
    }
    for (unsigned byte = own_lane(); byte < BYTES; byte += WARP) slots[own_warp()][byte] = 0;
    __syncwarp();
#pragma unroll
    for (int row = 0; row < ITEMS; ++row) {
      // What lies past the end sorts last, and is never written.
      const unsigned byte = first + row * WARP < count ? pass.byte_of(values[row]) : BYTES - 1;
      const unsigned peers = peers_of(byte), seen = slots[own_warp()][byte];
      own_slots[row] = (seen + __popc(peers & earlier_lanes())) * BYTES + byte;
      __syncwarp();
      if ((peers & earlier_lanes()) == 0) slots[own_warp()][byte] = seen + __popc(peers);
      __syncwarp();
    }
    __syncthreads();

    unsigned total = 0;
    for (int warp = 0; warp < WARPS; ++warp) total += slots[warp][threadIdx.x];
    unsigned slot = sum_block(total).before;
    moves[threadIdx.x] = next - slot;
    next += total;
    for (int warp = 0; warp < WARPS; ++warp) {
      const unsigned seen = slots[warp][threadIdx.x];
      slots[warp][threadIdx.x] = slot;
      slot += seen;
    }
    __syncthreads();

#pragma unroll
    for (int row = 0; row < ITEMS; ++row) {
      const unsigned byte = own_slots[row] % BYTES;
      own_slots[row] = own_slots[row] / BYTES + slots[own_warp()][byte];
      staged[own_slots[row]] = values[row];
      staged_bytes[own_slots[row]] = byte;
    }
    __syncthreads();
    for (unsigned at = threadIdx.x; at < count; at += THREADS) {
      pass.to[moves[staged_bytes[at]] + at] = staged[at];
    }
    if (!pass.payload_from) continue;

    __syncthreads();
#pragma unroll
    for (int row = 0; row < ITEMS; ++row) {
      const unsigned at = first + row * WARP;
      if (at < count) staged[own_slots[row]] = pass.payload_from[start + at];
    }
    __syncthreads();
    for (unsigned at = threadIdx.x; at < count; at += THREADS) {
      pass.payload_to[moves[staged_bytes[at]] + at] = staged[at];
    }
  }
}

extern "C" __global__ void __launch_bounds__(THREADS) kernel(Pass pass) { STAGE(pass); }
