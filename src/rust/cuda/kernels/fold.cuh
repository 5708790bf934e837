// The state of the fold named by FOLD. core/src/folds/state.rs is the Rust twin, and defines the
// fields.

enum class Fold { Sum, Mean, Variance, Product, IntegerSum, Min, Max, WhichMin, WhichMax };

constexpr bool SUMS = FOLD == Fold::Sum || FOLD == Fold::Mean || FOLD == Fold::Variance;
constexpr bool LOCATES = FOLD == Fold::WhichMin || FOLD == Fold::WhichMax;
constexpr bool COMPARES = LOCATES || FOLD == Fold::Min || FOLD == Fold::Max;
constexpr bool HAS_THIRD = FOLD != Fold::Sum && !COMPARES;

struct State {
  double first, second, third, apart;
};

__device__ inline State identity() {
  if (COMPARES) return {POSITIVE_INFINITY, POSITIVE_INFINITY, 0, 0};
  return {FOLD == Fold::Product ? 1.0 : 0.0, 0, 0, 0};
}

// Without what is set apart.
__device__ inline State values_of_lane(const State &state, unsigned from) {
  return {of_lane(state.first, from), of_lane(state.second, from), HAS_THIRD ? of_lane(state.third, from) : 0, 0};
}

__device__ inline State of_lane(const State &state, unsigned from) {
  State other = values_of_lane(state, from);
  other.apart = of_lane(state.apart, from);
  return other;
}

__device__ inline double plain(double a) { return missing(a) ? NOT_A_NUMBER : a; }

// Of values that are set apart.
__device__ __noinline__ inline double joined(double a, double b) {
  return is_na(a) || is_na(b) ? na_like(a) : plain(a + b);
}

__device__ inline State merge_values(State state, const State &other) {
  const double a = state.first, b = other.first;
  if (SUMS) {
    state.second += lost_in_sum(a, b) + other.second;
    state.first = a + b;
    state.third = FOLD == Fold::Sum ? 0 : state.third + other.third;
  } else if (FOLD == Fold::Product) {
    const double product = a * b;
    const double error = fma(a, b, -product) + (a * other.second + state.second * b);
    const bool low = fabs(product) < 0.5;
    state.first = product * (low ? 2 : 1), state.second = error * (low ? 2 : 1);
    state.third += other.third - low;
  } else if (FOLD == Fold::IntegerSum) {
    state.second = fmax(state.second, a + other.second);
    state.third = fmin(state.third, a + other.third);
    state.first = a + b;
  } else if ((b < a) | ((b == a) & (other.second < state.second))) {
    state.first = b, state.second = other.second;
  }
  return state;
}

// `state` followed by `other`.
__device__ inline State merge(const State &state, const State &other) {
  State merged = merge_values(state, other);
  if (other.apart != 0) merged.apart = joined(state.apart, other.apart);
  return merged;
}

// An element as a fold takes it.
template <typename T> __device__ inline double widened(T value) { return to_real<true, double>(value); }
__device__ inline double widened(double value) { return value; }

// Whether a value is not set apart. Any number of usual values can be summed without overflow.
__device__ inline bool is_usual(double value) { return SUMS ? fabs(value) <= 0x1p960 : !missing(value); }

__device__ inline State fold_usual(const State &state, double value, double place) {
  // Adding -0 changes no number, so the compiler leaves it out.
  if (SUMS) return merge_values(state, {value, -0.0, 1, 0});
  if (FOLD == Fold::Product) {
    int exponent = 0;
    const double fraction = frexp(value, &exponent);
    return merge_values(state, {fraction, 0, isinf(value) ? 0.0 : exponent, 0});
  }
  if (FOLD == Fold::IntegerSum) return merge_values(state, {value, value, value, 0});
  const bool greatest = FOLD == Fold::Max || FOLD == Fold::WhichMax;
  return merge_values(state, {greatest ? -value : value, place, 0, 0});
}

__device__ inline State fold_in(State state, double value, double place, bool skip_missing) {
  if (is_usual(value)) return fold_usual(state, value, place);
  if (!missing(value)) return merge(state, {0, 0, 1, value * 0x1p-64});
  if (!skip_missing) state.apart = joined(state.apart, value);
  return state;
}

__device__ inline double sum_over(const State &state, double divisor) {
  if (state.apart != 0) {
    return (state.apart + (state.first + state.second) * 0x1p-64) / divisor * 0x1p64;
  }
  if (FOLD == Fold::Sum) return state.first + state.second;
  const double quotient = state.first / divisor;
  return quotient + (fma(-quotient, divisor, state.first) + state.second) / divisor;
}

__device__ inline double result_of(const State &state) {
  const double na = na_like(0.0);
  if (missing(state.apart)) return LOCATES ? na : state.apart;
  switch (FOLD) {
  case Fold::Sum:
    return plain(sum_over(state, 1));
  case Fold::Mean:
    return plain(sum_over(state, state.third));
  case Fold::Variance:
    return state.third < 2 ? na : plain(sum_over(state, state.third - 1));
  case Fold::Product:
    if (state.first == 0 || !is_finite(state.first)) return plain(state.first);
    return ldexp(state.first + state.second, int(fmin(fmax(state.third, -9999.0), 9999.0)));
  case Fold::IntegerSum:
    return fmax(state.second, -state.third) > 2147483647 ? na : state.first;
  case Fold::Min:
    return state.first;
  case Fold::Max:
    return -state.first;
  default:
    return isinf(state.second) ? na : state.second;
  }
}
