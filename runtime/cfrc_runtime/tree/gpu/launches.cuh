// The fused engine for explicit trees: the same operations, run in two ways.
//
// Resident: one launch runs many iterations. Each block keeps its part of the state in shared
// memory, and each of its warps follows its own list of operations.
// Streaming: the state is in global memory, and a launch runs one stage, an operation a warp.

enum Program { START, ITERATE, EVALUATE, PROGRAMS };
constexpr int EARLY_BLOCKS = 1024;  // about those that start while the stage before still runs

INLINE Memory global_memory(const Arguments& a, int instance, int block) {
  const size_t cell = (size_t(instance) * a.blocks + block) * a.cells;
  real* work = a.work + size_t(instance) * (a.work_size + a.cells);
  return {(const Coefficients*)(a.coefficient + size_t(instance) * a.terms),
          a.threshold + size_t(instance) * a.units,
          a.results + size_t(instance) * a.result_count,
          a.state + (size_t(instance) * STATES * a.blocks + block) * a.cells,
          a.blocks * a.cells,
          a.strategy + cell,
          a.average + cell,
          work + a.work_size,
          work,
          work + a.cells,
          true,
          unsigned(instance)};
}

// Copies a block's state in. The layout is mirrored by `GpuSchedule.shared_bytes`.
INLINE Memory load_block(const Arguments& a, const Memory& global) {
  Memory m = global;
  m.streams = false;
  m.work = (real*)(shared_memory() + STAGED_FACTORS * sizeof(TableRow));  // a constant address
  m.share = m.work + a.cells;
  m.average = (double*)(m.work + (a.work_size + 1 & ~1));
  m.state = (real*)(m.average + a.cells);
  m.state_stride = a.cells;
  m.strategy = m.state + STATES * a.cells;
  m.value = m.strategy + a.cells;
  for (unsigned cell = threadIdx.x; cell < a.cells; cell += blockDim.x) {
    m.average[cell] = global.average[cell];
    EACH_STATE m.state[s * a.cells + cell] = global.state[s * global.state_stride + cell];
    m.strategy[cell] = global.strategy[cell];
    m.value[cell] = m.share[cell] = 0;
    m.work[cell] = cell == 0;
  }
  __syncthreads();
  return m;
}

INLINE void pass_barriers(unsigned count) {
#pragma unroll 1
  for (; count; count--) meet_block();
}

// The start of this warp's list for a program.
INLINE const int4* list_of(const Arguments& a, int block, Program program) {
  return a.operations + a.lists[(block * PROGRAMS + program) * (blockDim.x / WARP) + warp_number()];
}

// Follows a warp's lists. Each operation is fetched while the one before it runs.
struct Runner {
  const int4* at;
  Operation next;
  unsigned stamp;  // of the letters that were posted last before this program

  INLINE Runner(const Arguments& a, const int4* list)
      : at(list), next{__ldg(list)}, stamp(a.epoch) {}

  // Runs a list to its LAST operation, and gets ready for the one that starts at `then`.
  template <bool LEARNS>
  INLINE void run(const Arguments& a, const Memory& m, const int4* then, const Factors& factors) {
    Operation op;
    do {
      op = next;
      at = op.has(LAST) ? then : at + 1;
      next.words = __ldg(at);
      Mail mail;
      mail.open(a, stamp + op.ticks());
      execute<LEARNS>(a, m, op, mail, factors, [&] { pass_barriers(op.before()); });
      pass_barriers(op.after());
    } while (!op.has(LAST));
  }
};

extern "C" __global__ void __launch_bounds__(1024) iterate_resident(const Arguments a) {
  const int block = blockIdx.x % a.blocks;
  const Memory global = global_memory(a, blockIdx.x / a.blocks, block), m = load_block(a, global);
  Factors* staged = (Factors*)shared_memory();
  Runner runner(a, list_of(a, block, START));
  const int4* iteration_start = list_of(a, block, ITERATE);
  // Iteration -1 is the START program, which only makes the plans.
  for (int iteration = -1; iteration < a.count; iteration++) {
    const int place = iteration & (STAGED_FACTORS - 1);
    if (place == 0) {
      for (int k = threadIdx.x; k < min(STAGED_FACTORS, a.count - iteration); k += blockDim.x)
        staged[k] = Factors::of(a.factors[m.instance * a.table_stride + a.first + iteration + k]);
      __syncthreads();
    }
    runner.run<true>(a, m, iteration_start, staged[place]);
    runner.stamp += iteration < 0 ? 1 : a.turns;
  }
  __syncthreads();
  for (unsigned cell = threadIdx.x; cell < a.cells; cell += blockDim.x) {
    global.average[cell] = m.average[cell];
    EACH_STATE global.state[s * global.state_stride + cell] = m.state[s * a.cells + cell];
    global.strategy[cell] = m.strategy[cell];
  }
}

extern "C" __global__ void __launch_bounds__(1024) evaluate_resident(const Arguments a) {
  const int block = blockIdx.x % a.blocks;
  Runner runner(a, list_of(a, block, EVALUATE));
  const Memory m = load_block(a, global_memory(a, blockIdx.x / a.blocks, block));
  runner.run<false>(a, m, runner.at, {});
}

template <bool LEARNS>
INLINE void run_stage(const Arguments& a) {
  const int warps = blockDim.x / WARP, blocks = (a.count + warps - 1) / warps;
  const int number = blockIdx.x % blocks * warps + warp_number();
  const Operation op = {number < a.count ? __ldg(a.operations + a.first + number) : int4{}};
  const Memory m = global_memory(a, blockIdx.x / blocks, 0);
  if (blockIdx.x < EARLY_BLOCKS) prefetch_tables(a, m, op);
  wait_for_previous_kernel();
  // A stage that ticks learns nothing, so none of its warps reads the clock.
  if (op.has(TICK) && a.clock && blockIdx.x < blocks && threadIdx.x % WARP == 0) ++*a.clock;
  const TableRow* table = a.factors + m.instance * a.table_stride;
  execute<LEARNS>(a, m, op, {}, LEARNS ? Factors::of(table[*a.clock / a.turns]) : Factors{}, [] {});
}

extern "C" __global__ void __launch_bounds__(256) learning_stage(const Arguments a) {
  run_stage<true>(a);
}

// Apart, as it needs half the registers, and so keeps twice the loads in flight.
extern "C" __global__ void __launch_bounds__(256, sizeof(real) == 4 ? 8 : 5)
    other_stage(const Arguments a) {
  run_stage<false>(a);
}
