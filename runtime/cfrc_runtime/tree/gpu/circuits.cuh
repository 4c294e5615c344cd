// One stage of the circuits of a factored A; ../circuits.py explains them. A row's copies lie side
// by side, and its threads take every so many of them, so that all loads but the plan's coalesce.

enum StageKind { INPUT, INNER, OUTPUT };

// A block's share of one circuit's stage.
struct alignas(16) Batch {
  unsigned first_thread;
  unsigned rows, copies, kind;
  unsigned table;   // -> circuit_inputs, or else -> sum_start
  unsigned source;  // -> rows: the circuit's first
  unsigned target;  // -> rows, or for an OUTPUT -> work
};

extern "C" __global__ void __launch_bounds__(CIRCUIT_THREADS) circuit_stage(const Arguments a) {
  const unsigned instance = blockIdx.x / a.count;
  const Batch batch = fetch(((const Batch*)a.batches)[a.first + blockIdx.x % a.count]);
  const unsigned stride = (batch.copies + COPIES_PER_THREAD - 1) / COPIES_PER_THREAD;
  const unsigned thread = batch.first_thread + threadIdx.x;
  const unsigned row = min(thread / stride, batch.rows - 1);
  unsigned copy[COPIES_PER_THREAD];  // past the last, it repeats
  UNROLL(k, COPIES_PER_THREAD) copy[k] = min(thread % stride + k * stride, batch.copies - 1);

  real* work = global_memory(a, instance, 0).work;
  real* rows = a.rows + size_t(instance) * a.row_size;
  real total[COPIES_PER_THREAD] = {};
  if (batch.kind == INPUT) {
    unsigned from[COPIES_PER_THREAD];
    UNROLL(k, COPIES_PER_THREAD)
      from[k] = __ldg(a.circuit_inputs + batch.table + row * batch.copies + copy[k]);
    wait_for_previous_kernel();
    UNROLL(k, COPIES_PER_THREAD) total[k] = work[from[k]];
  } else {
    const unsigned* start = a.sum_start + batch.table + row;
    const unsigned first = __ldg(start), end = __ldg(start + 1);
    wait_for_previous_kernel();
#pragma unroll 2
    for (unsigned at = first; at < end; at++) {
      const real* from = rows + batch.source + __ldg(a.summand_row + at) * batch.copies;
      const real factor = a.summand_factor[at];
      UNROLL(k, COPIES_PER_THREAD) total[k] += from[copy[k]] * factor;
    }
  }
  if (thread / stride >= batch.rows) return;
  real* to = (batch.kind == OUTPUT ? work : rows) + batch.target + row * batch.copies;
  UNROLL(k, COPIES_PER_THREAD) if (thread % stride + k * stride < batch.copies) to[copy[k]] = total[k];
}
