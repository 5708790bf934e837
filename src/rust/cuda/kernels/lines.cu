// Folds each line of a program, or with MERGES each line of the states that an earlier launch left.
//
// A line is shared among `parts` teams of `team` neighbouring lanes, which take its elements in
// turn. So neighbouring threads read neighbouring elements whether lines are columns (a team is then
// up to a warp) or rows (a team is one thread). With several parts, each leaves a state.

struct Lines {
  u64 inner, along, outer, parts, team;
  // Null, unless lines differ in length. Then `outer` counts lines, and `along` the rows of a column.
  const double *bounds;
  // A line that is longer than `longest` is taken as empty.
  u64 groups, longest;
};

#if MERGES
typedef const State *Source;
#else
typedef Arguments Source;
#endif

// Most divisors here are one, and on a short line a division costs as much as the fold.
__device__ inline u64 over(u64 count, u64 divisor) { return divisor == 1 ? count : count / divisor; }

extern "C" __global__ void __launch_bounds__(THREADS, 4)
    kernel(const GRID_CONSTANT Source source, Lines lines, u64 skip_missing, State *states,
           double *out) {
  const u64 thread = u64(blockIdx.x) * THREADS + threadIdx.x;
  const unsigned member = thread & (lines.team - 1);
  const u64 item = over(thread, lines.team), rest = over(item, lines.inner), slab = over(rest, lines.parts);
  const bool active = slab < lines.outer;
  u64 first = slab * lines.along * lines.inner + (item - rest * lines.inner);
  u64 len = active ? lines.along : 0;
  if (active && lines.bounds) {
    const double *bound = lines.bounds + slab % lines.groups;
    first = slab / lines.groups * lines.along + u64(bound[0]);
    len = u64(bound[1] - bound[0]);
    if (len > lines.longest) len = 0;
  }

  State state = identity();
  const u64 step = lines.parts * lines.team;
  u64 place = (rest - slab * lines.parts) * lines.team + member;
#if MERGES
  for (; place < len; place += step) state = merge(state, source[first + place * lines.inner]);
#else
  const u64 stride = step * lines.inner;
  const double pace = step;
  double here = place + 1;
  first += place * lines.inner;
  for (long long left = over(len + step - 1 - place, step); left > 0; left -= UNROLL, first += UNROLL * stride) {
    each_element<UNROLL>(source, first, stride, lesser(left, UNROLL), [&](int, Result value) {
      state = fold_in(state, widened(value), here, skip_missing);
      here += pace;
    });
  }
#endif

  for (unsigned distance = lines.team / 2; distance > 0; distance /= 2) {
    const State other = of_lane(state, own_lane() + distance);
    if (member < distance) state = merge(state, other);
  }
  if (!active || member > 0) return;
  if (lines.parts > 1) {
    states[item] = state;
  } else {
    out[item] = result_of(state);
  }
}
