// The fused engine for explicit trees: the same operations, run in two ways.
//
// Resident: one launch runs many iterations. Each block keeps its part of the state in shared
// memory, and each of its warps follows its own list of operations, a round at a time.
// Streaming: the state is in global memory, and a launch runs one stage, an operation a warp.

#include "../cuda/common.cuh"
#include "operations.cuh"

enum Program { START, ITERATE, EVALUATE, PROGRAM_BOUNDS = 4 };
constexpr int STAGED_FACTORS = 64;  // iterations' worth kept in shared memory

__device__ __forceinline__ Memory global_memory(const Arguments& a, int instance, int block) {
  const size_t cell = (size_t(instance) * a.blocks + block) * a.cells;
  real* work = a.work + size_t(instance) * (a.work_size + a.cells);
  return {a.coefficient + size_t(instance) * a.terms,
          a.threshold + size_t(instance) * a.units,
          a.results + size_t(instance) * a.result_count,
          a.regret + cell,
          a.strategy + cell,
          a.average + cell,
          work + a.work_size,
          work};
}

// Copies a block's state in. The layout is mirrored by `GpuSchedule.shared_bytes`.
__device__ __forceinline__ Memory load_block(const Arguments& a, const Memory& global) {
  Memory m = global;
  m.average = (double*)(shared_memory() + STAGED_FACTORS * sizeof(Factors));
  m.regret = (real*)(m.average + a.cells);
  m.strategy = m.regret + a.cells;
  m.value = m.strategy + a.cells;
  m.work = m.value + a.cells;
  for (int cell = threadIdx.x; cell < a.cells; cell += blockDim.x) {
    m.average[cell] = global.average[cell];
    m.regret[cell] = global.regret[cell];
    m.strategy[cell] = global.strategy[cell];
    m.value[cell] = m.work[a.cells + cell] = 0;
    m.work[cell] = cell == 0;
  }
  __syncthreads();
  return m;
}

// Follows a warp's list. Each operation is fetched while the one before it runs.
struct Runner {
  const int4* list;  // this warp's operation of round 0; a round has one for every warp
  int warps;
  unsigned stamp;
  Operation next;

  __device__ __forceinline__ Runner(const Arguments& a, int round)
      : list(a.operations + threadIdx.x / WARP), warps(blockDim.x / WARP), stamp(a.epoch) {
    next.words = __ldg(list + round * warps);
  }

  // Runs rounds first .. end - 1, and gets ready for the round `then`.
  template <bool EVALUATES>
  __device__ __forceinline__ void run(
      const Arguments& a, const Memory& m, int first, int end, int then, const Factors* factors) {
    for (int round = first; round < end; round++) {
      const Operation op = next;
      next.words = __ldg(list + (round + 1 < end ? round + 1 : then) * warps);
      if (op.has(TICK)) {
        // Every block reads this letter of every other. It says that the sender has read all
        // earlier letters, so two mailboxes, used in turn, are enough.
        stamp++;
        if (threadIdx.x == 0 && a.blocks > 1) post(a, stamp, 0, 1);
      }
      execute<EVALUATES>(a, m, op, stamp, factors);
      if (op.has(BARRIER)) __syncthreads();
    }
  }
};

extern "C" __global__ void __launch_bounds__(1024) iterate_resident(const Arguments a) {
  const int block = blockIdx.x % a.blocks;
  const Memory global = global_memory(a, blockIdx.x / a.blocks, block), m = load_block(a, global);
  const int* bounds = a.rounds + block * PROGRAM_BOUNDS;
  const int first = bounds[ITERATE], end = bounds[ITERATE + 1];
  Factors* staged = (Factors*)shared_memory();
  Runner runner(a, bounds[START]);
  for (int iteration = -1; iteration < a.count; iteration++) {
    // Iteration -1 is the START program, which only makes the plans.
    if (iteration % STAGED_FACTORS == 0) {
      for (int k = threadIdx.x; k < min(STAGED_FACTORS, a.count - iteration); k += blockDim.x)
        staged[k] = a.factors[a.first + iteration + k];
      __syncthreads();
    }
    const bool starts = iteration < 0;
    runner.run<false>(a, m, starts ? bounds[START] : first, starts ? first : end, first,
                      staged + (iteration & (STAGED_FACTORS - 1)));
  }
  for (int cell = threadIdx.x; cell < a.cells; cell += blockDim.x) {
    global.average[cell] = m.average[cell];
    global.regret[cell] = m.regret[cell];
    global.strategy[cell] = m.strategy[cell];
  }
}

extern "C" __global__ void __launch_bounds__(1024) evaluate_resident(const Arguments a) {
  const int block = blockIdx.x % a.blocks;
  const int* bounds = a.rounds + block * PROGRAM_BOUNDS;
  Runner runner(a, bounds[EVALUATE]);
  const Memory m = load_block(a, global_memory(a, blockIdx.x / a.blocks, block));
  runner.run<true>(a, m, bounds[EVALUATE], bounds[EVALUATE + 1], bounds[EVALUATE], nullptr);
}

template <bool EVALUATES>
__device__ __forceinline__ void run_stage(const Arguments& a) {
  const int warps = blockDim.x / WARP, blocks = (a.count + warps - 1) / warps;
  const int number = blockIdx.x % blocks * warps + threadIdx.x / WARP;
  const Operation op = {number < a.count ? __ldg(a.operations + a.first + number) : int4{}};
  wait_for_previous_kernel();
  // A stage that ticks learns nothing, so none of its warps reads the clock.
  if (op.has(TICK) && blockIdx.x < blocks && threadIdx.x % WARP == 0 && !EVALUATES) ++*a.clock;
  const Factors* factors = a.factors + (op.kind() == LEARN ? *a.clock / a.turns : 0);
  execute<EVALUATES>(a, global_memory(a, blockIdx.x / blocks, 0), op, 0, factors);
}

extern "C" __global__ void __launch_bounds__(256) iterate_stage(const Arguments a) {
  run_stage<false>(a);
}

extern "C" __global__ void __launch_bounds__(256) evaluate_stage(const Arguments a) {
  run_stage<true>(a);
}
