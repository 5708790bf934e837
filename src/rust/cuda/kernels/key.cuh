// The sort key of an Element, given as its Bits. `Order::key` in core is the Rust twin.

struct Order {
  u64 descending, na_key, nan_key;
};

__device__ inline Bits key_of(Bits bits, const Order &order) {
  const Bits sign = Bits(1) << (8 * sizeof(Bits) - 1);
  Element value;
  memcpy(&value, &bits, sizeof(Bits));
  if (missing(value)) return is_na(value) ? order.na_key : order.nan_key;
  if (INTEGRAL) return sign - (order.na_key != 0) + (order.descending ? -bits : bits);
  if (value == 0) return sign;
  if (order.descending) bits ^= sign;
  return bits & sign ? ~bits : bits ^ sign;
}
