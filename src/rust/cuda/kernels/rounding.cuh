// Rounding to decimal digits. core/src/ops/rounding.rs is the Rust twin, and gives the reasons.

#define MAX_EXPONENT 308.0
#define PRECISION 15.0
#define LOG10_OF_2 0.30102999566398120

__device__ inline double ten_to(double exponent) {
  double square = 10, result = 1;
  for (int bits = int(fabs(exponent)); bits > 0; bits >>= 1) {
    if (bits & 1) result *= square;
    square *= square;
  }
  return exponent < 0 ? 1 / result : result;
}

// Ten to a whole power, as two factors so that neither overflows.
struct DecimalScale {
  double main, extra;

  __device__ explicit DecimalScale(double exponent)
      : main(ten_to(fmin(exponent, MAX_EXPONENT))),
        extra(ten_to(fmax(exponent - MAX_EXPONENT, 0.0))) {}
  __device__ double apply(double a) const { return a * main * extra; }
  __device__ double undo(double a) const { return a / main / extra; }
};

__device__ __noinline__ inline double round_digits(double a, double digits) {
  if (missing(a) || missing(digits)) return NOT_A_NUMBER;
  digits = floor(digits + 0.5);
  if (isinf(a) || a == 0 || digits > MAX_EXPONENT + PRECISION) return a;
  if (digits < -MAX_EXPONENT) return 0;
  if (digits == 0) return rint(a);
  const double size = fabs(a);
  if (digits + (ilogb(size) + 0.5) * LOG10_OF_2 > PRECISION) return a;
  const DecimalScale scale(digits);
  const double scaled = scale.apply(size);
  const double below = scale.undo(floor(scaled)), above = scale.undo(ceil(scaled));
  const double down = size - below, up = above - size;
  const bool even = fmod(floor(scaled), 2.0) == 0;
  return copysign(down < up || (down == up && even) ? below : above, a);
}

__device__ __noinline__ inline double signif(double a, double digits) {
  if (missing(a) || missing(digits)) return NOT_A_NUMBER;
  digits = fmax(round(digits), 1.0);
  if (isinf(a) || a == 0 || digits > 22) return a;
  const double decimals = digits - 1 - floor(exact_log10(fabs(a)));
  const DecimalScale scale(fabs(decimals));
  if (decimals >= 0) return scale.undo(rint(scale.apply(a)));
  const double rounded = scale.apply(rint(scale.undo(a)));
  return isinf(rounded) ? scale.apply(trunc(scale.undo(a))) : rounded;
}
