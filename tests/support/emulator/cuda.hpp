// Just enough of CUDA to run the kernels' own source on a CPU. Each thread is a fiber, and fibers
// take turns wherever threads would wait for one another.

#undef _FORTIFY_SOURCE  // its longjmp refuses to change stacks
#include <setjmp.h>
#include <ucontext.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <vector>

#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(...)
using std::exp, std::fmax, std::log, std::max, std::min;

struct alignas(8) uint2 {
  unsigned x, y;
};
struct alignas(16) int4 {
  int x, y, z, w;
};
struct alignas(16) uint4 {
  unsigned x, y, z, w;
};
static struct {
  unsigned x;
} threadIdx, blockIdx, blockDim;

namespace emulator {

constexpr size_t STACK_BYTES = 32 * 1024;
constexpr long MOST_TURNS = 2'000'000'000;

struct Barrier {
  unsigned waiting = 0, passed = 0;
};
struct Warp {
  Barrier barrier;
  unsigned long long mail[2][32];
};
struct Block {
  Barrier barrier;
  std::vector<Warp> warps;
  std::vector<int4> shared;
};
struct Fiber {
  jmp_buf resume;
  ucontext_t start;
  Block* block;
  unsigned block_index, thread, exchanges, until;
  const unsigned* asleep_on;
  bool started, ended;
};

static jmp_buf scheduler;
static Fiber* current;
static void (*body)();

// Returns once `members` fibers have come. The last also gives way, so that spinning is fair.
static void meet(Barrier& barrier, unsigned members) {
  current->asleep_on = &barrier.passed;
  current->until = barrier.passed + 1;
  if (++barrier.waiting == members) barrier = {0, barrier.passed + 1};
  if (!_setjmp(current->resume)) _longjmp(scheduler, 1);
}

// Every lane's value, once all lanes of the warp have given theirs.
template <class T>
static const unsigned long long* exchange(T value) {
  Warp& warp = current->block->warps[current->thread / 32];
  unsigned long long* mail = warp.mail[current->exchanges++ & 1];
  mail[current->thread % 32] = 0;
  std::memcpy(mail + current->thread % 32, &value, sizeof value);
  meet(warp.barrier, 32);
  return mail;
}

static void enter() {
  body();
  current->ended = true;
  _longjmp(scheduler, 1);
}

static __attribute__((noinline)) void give_turn(Fiber& fiber) {
  current = &fiber;
  threadIdx.x = fiber.thread;
  blockIdx.x = fiber.block_index;
  if (_setjmp(scheduler)) return;
  if (fiber.started) _longjmp(fiber.resume, 1);
  fiber.started = true;
  setcontext(&fiber.start);
}

// Runs these blocks together; false on a deadlock. Odd sweeps go backwards, to show up races.
static bool run(unsigned first, unsigned count, unsigned threads, size_t shared_bytes) {
  static std::vector<char> stacks;
  static std::vector<Fiber> fibers;
  static ucontext_t blank;
  static bool backwards = getcontext(&blank);
  const size_t total = size_t(count) * threads;
  if (fibers.size() < total) fibers.resize(total), stacks.resize(total * STACK_BYTES);
  std::vector<Block> blocks(count);
  for (Block& block : blocks) {
    block.warps.resize(threads / 32);
    block.shared.assign((shared_bytes + 15) / 16, {-1, -1, -1, -1});  // NaN
  }
  for (size_t at = 0; at < total; at++) {
    Fiber& fiber = fibers[at];
    fiber.start = blank;
    fiber.start.uc_stack = {&stacks[at * STACK_BYTES], 0, STACK_BYTES};
    makecontext(&fiber.start, enter, 0);
    fiber.block = &blocks[at / threads];
    fiber.block_index = first + at / threads;
    fiber.thread = at % threads;
    fiber.exchanges = fiber.started = fiber.ended = 0;
    fiber.asleep_on = nullptr;
  }
  for (long turns = 0; turns < MOST_TURNS; backwards = !backwards) {
    const long before = turns;
    bool all_ended = true;
    for (size_t at = 0; at < total; at++) {
      Fiber& fiber = fibers[backwards ? total - 1 - at : at];
      if (!fiber.ended && !(fiber.asleep_on && *fiber.asleep_on != fiber.until))
        give_turn(fiber), turns++;
      all_ended &= fiber.ended;
    }
    if (all_ended || turns == before) return all_ended;
  }
  return false;
}

template <class Arguments>
static bool launch(void (*kernel)(Arguments), const Arguments* arguments, int blocks, int threads,
                   int shared_bytes, int together) {
  static void (*chosen)(Arguments);
  static const Arguments* given;
  chosen = kernel, given = arguments, blockDim.x = threads;
  body = [] { chosen(*given); };
  if (together) return run(0, blocks, threads, shared_bytes);
  for (int block = 0; block < blocks; block++)
    if (!run(block, 1, threads, shared_bytes)) return false;
  return true;
}

}  // namespace emulator

inline void __syncthreads() { emulator::meet(emulator::current->block->barrier, blockDim.x); }

inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }

template <class T>
T __ldg(const T* address) {
  return *address;
}

template <class T>
T __ldcs(const T* address) {
  return *address;
}
template <class T>
void __stcs(T* address, T value) {
  *address = value;
}

template <class T>
T __shfl_sync(unsigned, T value, int lane) {
  std::memcpy(&value, emulator::exchange(value) + lane, sizeof value);
  return value;
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int bits) {
  return __shfl_sync(mask, value, threadIdx.x % 32 ^ bits);
}

template <class T>
T __shfl_up_sync(unsigned mask, T value, int distance) {
  const int lane = threadIdx.x % 32;
  return __shfl_sync(mask, value, lane < distance ? lane : lane - distance);
}

inline bool __all_sync(unsigned, bool vote) {
  const unsigned long long* votes = emulator::exchange(vote);
  return std::count(votes, votes + 32, 0) == 0;
}

// The hardware's part of common.cuh.
constexpr float inf = INFINITY;
inline char* shared_memory() { return (char*)emulator::current->block->shared.data(); }
template <class T>
T reciprocal(T value) {
  return 1 / value;
}
inline void prefetch_to_l1(const void*) {}
inline void prefetch_to_l2(const void*, int) {}
inline void forget(unsigned&) {}
inline float widen(unsigned short bits) {
  const int exponent = bits >> 10 & 31, digits = (bits & 1023) + 1024 * (exponent > 0);
  return std::ldexp(float(digits), max(exponent, 1) - 25) * (bits >> 15 ? -1 : 1);
}
inline unsigned narrow(float low, float high) {
  const auto bits = [](float value) {
    const float size = min(std::fabs(value), 65504.f);
    const int exponent = max(std::ilogb(size), -14);
    return (exponent + 14) * 1024 + int(std::ldexp(size, 10 - exponent)) | std::signbit(value) << 15;
  };
  return bits(low) | unsigned(bits(high)) << 16;
}
inline void meet_block() { __syncthreads(); }
inline void wait_for_previous_kernel() {}
