// Reads a table at a position or by a search. cpu/src/gather.rs is the Rust twin.

// Whether an array of `len` has `position`, which counts from one.
__device__ inline bool is_within(double position, u64 len) {
  return position >= 1 && position < double(len) + 1;
}
__device__ inline bool is_within(int position, u64 len) {
  return position >= 1 && u64(position) <= len;
}

template <typename T, typename Key>
__device__ inline T find_element(const T *table, u64 len, Key key) {
  return is_within(key, len) ? table[u64(key) - 1] : na_like(T());
}

// Numbers, then NaN, then NA.
template <typename T> __device__ inline bool precedes(T a, T b) {
  if (missing(a)) return is_na(b) && !is_na(a);
  return missing(b) || a < b;
}

// Every thread takes the same number of steps.
template <typename T, typename Counts>
__device__ inline u64 search(const T *table, u64 len, Counts counts) {
  u64 first = 0;
  while (len > 1) {
    const u64 half = len / 2;
    if (counts(table[first + half - 1])) first += half;
    len -= half;
  }
  return first + counts(table[first]);
}

template <typename T> __device__ inline u64 find_below(const T *table, u64 len, T key) {
  return search(table, len, [key](T entry) { return precedes(entry, key); });
}

template <typename T> __device__ inline u64 find_at_most(const T *table, u64 len, T key) {
  return search(table, len, [key](T entry) { return !precedes(key, entry); });
}
