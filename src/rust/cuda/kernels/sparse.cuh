// Shares the compressed lines of a sparse matrix among warps; see `Compressed` in core/src/sparse.rs.
//
// A line is cut into pieces from its own start. A piece belongs to the window in which its key lies: the
// number of entries and lines before it. So the pieces of a long line fall in consecutive windows. A first
// launch finishes every line of one piece, and keeps partial results for the others. A second merges those.
//
// A warp is divided into teams of `1 << work.team_bits()` lanes, and a team holds one `Work::Partial`.

// A team takes a line of at most this many entries alone.
#define SHORT_LINE 24
#define NO_LINE (~u64(0))

struct Compressed {
  const double *bounds;
  u64 lines, entries, piece, windows;
  // For each window, the long line that starts in it. Two partial results for each window follow: of a
  // line that started earlier, and of that one.
  u64 *long_lines;
  u64 is_merging;

  // Within the entries, whatever the bounds hold.
  __device__ u64 start(u64 line) const { return lesser(u64(bounds[line]), entries); }
  __device__ u64 count(u64 line, u64 first) const {
    const u64 end = start(line + 1);
    return end > first ? end - first : 0;
  }
};

// How many lines have a key below `key`. Each step narrows the search by the width of the warp.
__device__ inline u64 lines_below(const Compressed &matrix, u64 key) {
  u64 low = 0, high = matrix.lines;
  while (low < high) {
    const u64 step = (high - low + WARP - 1) / WARP, probe = low + (own_lane() + 1) * step - 1;
    low += step * __popc(__ballot_sync(ALL_LANES, probe < high && matrix.start(probe) + probe < key));
    high = lesser(high, low + step - 1);
  }
  return low;
}

template <typename Work> struct Window {
  typedef typename Work::Partial Partial;
  const Compressed &matrix;
  const Work &work;
  u64 index;

  __device__ unsigned team() const { return own_lane() >> work.team_bits(); }
  __device__ unsigned teams() const { return WARP >> work.team_bits(); }
  __device__ unsigned place_in_team() const { return own_lane() & ((1u << work.team_bits()) - 1); }

  __device__ Partial &kept(u64 window, bool is_first_piece) const {
    Partial *all = reinterpret_cast<Partial *>(matrix.long_lines + matrix.windows);
    return all[((2 * window + is_first_piece) << work.team_bits()) + place_in_team()];
  }

  // The first team gets the merge of all.
  __device__ Partial merged(Partial own) const {
#pragma unroll 1
    for (unsigned distance = WARP / 2; distance >> work.team_bits() > 0; distance /= 2) {
      own.merge(of_lane(own, own_lane() + distance));
    }
    return own;
  }

  // The piece that starts at `first`, with `rest` entries left in its line.
  __device__ Partial of_piece(u64 first, u64 rest) const {
    const unsigned count = lesser(rest, matrix.piece);
    return merged(work.over(first + team(), (count + teams() - 1 - team()) >> (5 - work.team_bits()), teams()));
  }

  __device__ void continue_line(u64 line) const {
    const u64 start = matrix.start(line), count = matrix.count(line, start);
    if (count <= matrix.piece) return;
    const u64 done = (index - (start + line) / matrix.piece) * matrix.piece;
    if (done >= count) return;
    const Partial partial = of_piece(start + done, count - done);
    if (team() == 0) kept(index, false) = partial;
  }

  __device__ void start_lines() const {
    u64 first_line = lines_below(matrix, index * matrix.piece), long_line = NO_LINE;
    if (first_line > 0) continue_line(first_line - 1);
    for (bool has_more = true; has_more; first_line += teams()) {
      const u64 line = first_line + team();
      const bool exists = line < matrix.lines;
      const u64 start = exists ? matrix.start(line) : 0, count = exists ? matrix.count(line, start) : 0;
      const bool is_own = exists && start + line < (index + 1) * matrix.piece;
      if (is_own && count <= SHORT_LINE) work.store(line, work.over(start, count, 1));
      const bool asks = is_own && count > SHORT_LINE && place_in_team() == 0;
      for (unsigned todo = __ballot_sync(ALL_LANES, asks); todo; todo &= todo - 1) {
        const unsigned asker = __popc(~todo & (todo - 1));
        const u64 its_line = first_line + (asker >> work.team_bits()), its_count = of_lane(count, asker);
        const Partial partial = of_piece(of_lane(start, asker), its_count);
        if (its_count > matrix.piece) {
          long_line = its_line;
          if (team() == 0) kept(index, true) = partial;
        } else if (team() == 0) {
          work.store(its_line, partial);
        }
      }
      has_more = __ballot_sync(ALL_LANES, is_own) == ALL_LANES;
    }
    if (own_lane() == 0) matrix.long_lines[index] = long_line;
  }

  __device__ void finish_long_line() const {
    const u64 line = matrix.long_lines[index];
    if (line == NO_LINE) return;
    const u64 count = matrix.count(line, matrix.start(line));
    const u64 pieces = lesser((count + matrix.piece - 1) / matrix.piece, matrix.windows - index);
    Partial own = Partial::empty();
    for (u64 piece = team(); piece < pieces; piece += teams()) own.merge(kept(index + piece, piece == 0));
    own = merged(own);
    if (team() == 0) work.store(line, own);
  }
};

// `work.over(first, count, step)` gives the partial result of some entries, and `work.store(line, partial)`
// stores a line's result.
template <typename Work> __device__ __forceinline__ void run_window(const Compressed &matrix, const Work &work) {
  const Window<Work> window = {matrix, work, u64(blockIdx.x) * WARPS + own_warp()};
  if (window.index >= matrix.windows) return;
  if (matrix.is_merging) {
    window.finish_long_line();
  } else {
    window.start_lines();
  }
}
