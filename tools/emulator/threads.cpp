// Runs the threads of a block as coroutines. Each runs until it meets a barrier. Warps and lanes take
// their turns in an order that changes from block to block, and a warp runs as far ahead as it can,
// so a missing barrier tends to give a wrong result.

#include <cstdio>
#include <cstdlib>
#include <csetjmp>
#include <ucontext.h>

#define DECLARATIONS_ONLY
#include "device.h"
#include "threads.h"

Index threadIdx, blockIdx, gridDim;

namespace {

constexpr unsigned WARP = 32, MAX_THREADS = 256, STACK_BYTES = 1 << 17;

enum class Stop { Fresh, Warp, Block, Done };

// swapcontext makes a system call, so it only starts each coroutine; jumps do the rest.
struct Thread {
  bool started;
  Stop stop;
  unsigned word;
  jmp_buf place;
  alignas(64) char stack[STACK_BYTES];
};

Thread threads[MAX_THREADS];
unsigned exchanged[MAX_THREADS];
jmp_buf scheduler;
Entry entry;
void **parameters;

void give_way(Stop stop) {
  Thread &thread = threads[threadIdx.x];
  thread.stop = stop;
  if (!_setjmp(thread.place)) _longjmp(scheduler, 1);
}

void thread_main() {
  for (;;) {
    entry(parameters);
    give_way(Stop::Done);
  }
}

void resume(unsigned index) {
  Thread &thread = threads[index];
  threadIdx.x = index;
  if (_setjmp(scheduler)) return;
  if (thread.started) _longjmp(thread.place, 1);
  thread.started = true;
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {thread.stack, 0, STACK_BYTES};
  makecontext(&context, thread_main, 0);
  setcontext(&context);
}

void require(bool holds, const char *problem) {
  if (holds) return;
  fprintf(stderr, "emulator: block %u: %s\n", blockIdx.x, problem);
  abort();
}

// Returns whether any of its threads waits for the block.
bool run_warp(unsigned first, unsigned order) {
  for (;;) {
    unsigned exchanging = 0, waiting = 0;
    for (unsigned turn = 0; turn < WARP; ++turn) {
      const unsigned index = first + (turn ^ order) % WARP;
      if (threads[index].stop != Stop::Done) resume(index);
      exchanging += threads[index].stop == Stop::Warp;
      waiting += threads[index].stop == Stop::Block;
    }
    if (exchanging == 0) return waiting > 0;
    require(exchanging == WARP, "only part of a warp reached a shuffle or a vote");
    for (unsigned index = first; index < first + WARP; ++index) exchanged[index] = threads[index].word;
  }
}

} // namespace

void __syncthreads() { give_way(Stop::Block); }

const unsigned *exchange_in_warp(unsigned word) {
  threads[threadIdx.x].word = word;
  give_way(Stop::Warp);
  return exchanged + threadIdx.x / WARP * WARP;
}

void run_grid(Entry kernel, unsigned blocks, unsigned count, void **values) {
  static unsigned order;
  require(blocks > 0 && count == MAX_THREADS, "the grid is empty, or its blocks have another size");
  entry = kernel, parameters = values, gridDim.x = blocks;
  const bool backwards = order & 1 << 20;
  for (unsigned block = 0; block < blocks; ++block) {
    blockIdx.x = backwards ? blocks - 1 - block : block;
    order = order * 1664525 + 1013904223;
    for (Thread &thread : threads) thread.stop = Stop::Fresh;
    for (bool waiting = true; waiting;) {
      waiting = false;
      for (unsigned turn = 0; turn < count / WARP; ++turn) {
        waiting |= run_warp((turn ^ order >> 24) % (count / WARP) * WARP, order >> 12);
      }
      for (const Thread &thread : threads) {
        require(!waiting || thread.stop == Stop::Block, "only part of a block reached a barrier");
      }
    }
  }
}
