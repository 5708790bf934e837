// Measures a query's candidates, and merges them into its list of neighbours. A warp has one query. It
// takes every point of the round if they were not screened, or if too many passed.

#define NOBODY 2147483647

struct alignas(16) Pack {
  Element of[PACK];
};

struct Neighbour {
  double distance;
  int position;

  __device__ bool precedes(const Neighbour &other) const {
    return distance < other.distance || (distance == other.distance && position < other.position);
  }
};

template <typename Difference>
__device__ inline double sum_of_squares(const Pack *from, const Pack *to, u64 packs, Difference difference) {
  double total = 0;
#pragma unroll 2
  for (u64 pack = 0; pack < packs; ++pack) {
    const Pack a = from[pack], b = to[pack];
#pragma unroll
    for (int at = 0; at < PACK; ++at) {
      const double part = difference(a.of[at], b.of[at]);
      total += part * part;
    }
  }
  return total;
}

// `distance` in core/src/neighbours.rs is the Rust twin.
__device__ inline double distance_between(const Pack *from, const Pack *to, u64 packs) {
  const double total = sum_of_squares(from, to, packs, [](double a, double b) { return a - b; });
  if (sizeof(Element) == sizeof(float) || (total >= 0x1p-900 && !isinf(total))) return sqrt(total);
  const double before = isinf(total) ? 0x1p-600 : 1, after = isinf(total) ? 1 : 0x1p600;
  const auto scaled = [=](double a, double b) { return (a * before - b * before) * after; };
  return sqrt(sum_of_squares(from, to, packs, scaled)) * (isinf(total) ? 0x1p600 : 0x1p-600);
}

struct List {
  double *distances;
  int *positions;
  unsigned len;

  __device__ Neighbour at(unsigned place) const { return {distances[place], positions[place]}; }

  __device__ void set(unsigned place, Neighbour neighbour) const {
    if (place < len) distances[place] = neighbour.distance, positions[place] = neighbour.position;
  }

  // For a neighbour that precedes the last.
  __device__ unsigned count_before(Neighbour neighbour) const {
    unsigned low = 0, high = len - 1;
    while (low < high) {
      const unsigned middle = low + (high - low) / 2;
      if (at(middle).precedes(neighbour)) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  // Takes one neighbour from each lane. One that is listed already is left out, so a round can be repeated.
  __device__ void merge(Neighbour own) const {
    bool enters = own.precedes(at(len - 1));
    const unsigned before = enters ? count_before(own) : 0;
    enters = enters && positions[before] != own.position;
    const unsigned entering = __ballot_sync(ALL_LANES, enters);
    if (entering == 0) return;

    unsigned place = before;
    for (unsigned lanes = entering; lanes != 0; lanes &= lanes - 1) {
      place += of_lane(own, __ffs(lanes) - 1).precedes(own);
    }
    // From the end, each entry moves back by the number that enter before it.
    for (unsigned first = (len - 1) / WARP * WARP;; first -= WARP) {
      const unsigned from = first + own_lane();
      const Neighbour entry = at(lesser(from, len - 1));
      unsigned to = from;
      for (unsigned lanes = entering; lanes != 0; lanes &= lanes - 1) to += of_lane(before, __ffs(lanes) - 1) <= from;
      __syncwarp();
      if (to > from) set(to, entry);
      if (__ballot_sync(ALL_LANES, enters && before < first) == 0) break;
    }
    if (enters) set(place, own);
    __syncwarp();
  }
};

extern "C" __global__ void __launch_bounds__(THREADS) kernel(Round round, u64 is_screened) {
  const u64 query = u64(blockIdx.x) * WARPS + own_warp(), packs = round.width / PACK;
  if (query >= round.queries.count) return;
  const List list = {round.distances + query * round.k, round.found + query * round.k, unsigned(round.k)};
  const Pack *const from = static_cast<const Pack *>(round.queries.coordinates) + query * packs;
  const Pack *const points = static_cast<const Pack *>(round.points.coordinates);
  const bool is_listed = is_screened && round.counts[query] <= round.capacity;
  const u64 count = is_listed ? round.counts[query] : round.end - round.begin;

  for (u64 first = 0; first < count; first += WARP) {
    Neighbour own = {POSITIVE_INFINITY, NOBODY};
    if (const u64 at = first + own_lane(); at < count) {
      const u64 point = is_listed ? round.candidates[query * round.capacity + at] : round.begin + at;
      const int position = round.positions[point];
      if (round.own == 0 || position != round.own + query) {
        own = {distance_between(from, points + point * packs, packs), position};
      }
    }
    list.merge(own);
  }
}
