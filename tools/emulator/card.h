// The card that is emulated. It is an H100 with 8 GiB, but for the words in EMULATED_CARD:
//
//   t4            The processors, shared memory and compute capability of a T4
//   watchdog      A watchdog, and a clock so slow that small work counts as long
//   no-pools      No memory pools, as on a virtual GPU
//   broken-pools  Pools that are said to be there, but cannot be made
//   integrated    The host's memory, none of which the driver counts as free
//   overcommits   A driver that refuses no allocation, as under WSL2
//   small         64 MiB

#include <cstdlib>
#include <functional>
#include <string>

inline bool card_is(const std::string &word) {
  const char *words = getenv("EMULATED_CARD");
  return words && (" " + std::string(words) + " ").find(" " + word + " ") != std::string::npos;
}

inline int card_attribute(int attribute) {
  const bool t4 = card_is("t4");
  switch (attribute) {
  // The extents of a block and of a grid.
  case 2: case 3: return 1024;
  case 4: return 64;
  case 5: return 0x7FFFFFFF;
  case 6: case 7: return 65535;
  // The clock in kHz, the processors, and the two parts of the compute capability.
  case 13: return 50;
  case 16: return t4 ? 40 : 132;
  case 75: return t4 ? 7 : 9;
  case 76: return t4 ? 5 : 0;
  // Shared memory: of a processor, of a block, and the system's for each block.
  case 81: return t4 ? 65536 : 233472;
  case 97: return t4 ? 65536 : 232448;
  case 111: return t4 ? 0 : 1024;
  case 17: return card_is("watchdog");
  case 18: return card_is("integrated");
  case 115: return !card_is("no-pools");
  default: return 0;
  }
}

// What the driver has seen, for tests to read with `emulator_counts`.
struct Counts {
  double allocations, free_queries, held, most_held, launches, library_calls;
};
extern Counts counts;

// Does work of the device's now, or adds it to the graph that is being captured.
int enqueue(std::function<void()> work);
