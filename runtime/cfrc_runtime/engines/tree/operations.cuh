// The operations that make up an iteration on the sequence form. A warp runs one at a time.
// gpu_schedule.py writes them, and explains cells, units and rows. Every sum is a gather in a
// fixed order, so results repeat to the bit.

struct Arguments {
  const int4* operations;     // see Operation
  const int* rounds;          // [blocks, 4] -> round: where each program starts, and the end
  const int4* ancestors;      // [units] a plan's cell, then three strategy cells to multiply it by
  const int* row_cell;        // [rows] -> the cell, or the result, that gets the sum
  const int* term_source;     // [terms] -> work
  const int2* imports;        // [imports] -> mailbox, work
  const Factors* factors;     // [iterations of the rule's window]
  const real* coefficient;    // [instances, terms]
  const real* threshold;      // [instances, units] ties count up to here; negative if locked
  real* regret;               // [instances, blocks, cells]
  real* strategy;             // [instances, blocks, cells]
  double* average;            // [instances, blocks, cells]
  real* work;                 // [instances, work_size], when streaming
  real* results;              // [instances, result_count] parts of the players' payoffs
  unsigned long long* mailbox;  // [2, blocks, cells, words of a real]
  int* clock;                 // when streaming: turns done in the rule's window
  int blocks;                 // of one instance
  int cells;
  int work_size;
  int terms;
  int units;
  int result_count;
  int turns;                  // in one iteration
  int first;                  // resident: -> factors; streaming: -> operation
  int count;                  // resident: iterations; streaming: operations
  int best;                   // whether an evaluation takes best responses
  unsigned epoch;             // no letter in the mailbox has a later stamp
};

enum Kind { IDLE, SUM, SUM_RESULT, LEARN, PLAN, NORMALISE, RESPOND, IMPORT };
enum Flag { BARRIER = 1 << 4, TICK = 1 << 5, POST = 1 << 6 };

struct Operation {
  int4 words;
  __device__ int kind() const { return words.x & 15; }
  __device__ bool has(Flag flag) const { return words.x & flag; }
  __device__ int items() const { return words.x >> 8 & 255; }  // rows, units or imports
  __device__ int shift() const { return words.x >> 16; }       // log2 of the lanes of a row
  __device__ int length() const { return words.y; }            // terms of a lane, or actions
  __device__ int item() const { return words.z; }              // the first row, unit or import
  __device__ int start() const { return words.w; }             // the first term, or cell
};

// One instance's numbers as one block sees them: in shared memory, or in global when streaming.
struct Memory {
  const real* coefficient;
  const real* threshold;
  real* results;
  real* regret;
  real* strategy;
  double* average;
  real* value;  // [cells] of each action
  real* work;   // [cells] plans, then [cells] strategy * value, then imports
};

// Independent loads go out in groups of this many, so that their latencies overlap.
constexpr int GROUP = 4;

// Blocks exchange numbers as letters: 32 bits of a number beside a stamp, in one atomic word.
// A reader polls for the stamp, which takes half the time of a barrier and then a load.
constexpr int WORDS = sizeof(real) / 4;
union Halves {
  real number;
  unsigned words[WORDS];
};

__device__ __forceinline__ volatile unsigned long long* letters(const Arguments& a, unsigned stamp) {
  return a.mailbox + (stamp & 1) * a.blocks * a.cells * WORDS;
}

__device__ __forceinline__ void post(const Arguments& a, unsigned stamp, int cell, real number) {
  const Halves halves = {number};
  const int at = (blockIdx.x * a.cells + cell) * WORDS;
#pragma unroll
  for (int w = 0; w < WORDS; w++)
    letters(a, stamp)[at + w] = (unsigned long long)stamp << 32 | halves.words[w];
}

__device__ __forceinline__ void import_letters(
    const Arguments& a, const Memory& m, Operation op, unsigned stamp, int lane) {
  int2 route[GROUP];
#pragma unroll
  for (int k = 0; k < GROUP; k++)
    route[k] = __ldg(a.imports + op.item() + min(k * WARP + lane, op.items() - 1));
  unsigned long long letter[GROUP][WORDS];
  bool arrived;
  do {
    arrived = true;
#pragma unroll
    for (int k = 0; k < GROUP * WORDS; k++)
      letter[k / WORDS][k % WORDS] = letters(a, stamp)[route[k / WORDS].x * WORDS + k % WORDS];
#pragma unroll
    for (int k = 0; k < GROUP * WORDS; k++) arrived &= letter[k / WORDS][k % WORDS] >> 32 == stamp;
  } while (!__all_sync(WHOLE_WARP, arrived));
#pragma unroll
  for (int k = 0; k < GROUP; k++) {
    Halves halves;
#pragma unroll
    for (int w = 0; w < WORDS; w++) halves.words[w] = unsigned(letter[k][w]);
    if (k * WARP + lane < op.items()) m.work[route[k].y] = halves.number;
  }
}

// Action values: payoffs times the opponent's plan, plus the children's strategy * value.
__device__ __forceinline__ void sum_rows(
    const Arguments& a, const Memory& m, Operation op, unsigned stamp, int lane) {
  const int row = lane >> op.shift();
  const bool leads = row < op.items() && row << op.shift() == lane;
  const int cell = leads ? __ldg(a.row_cell + op.item() + row) : 0;
  const int* source = a.term_source + op.start() + lane;
  const real* coefficient = m.coefficient + op.start() + lane;
  real sum = 0;
  for (int first = 0; first < op.length(); first += GROUP) {
    int from[GROUP];
    real by[GROUP];
#pragma unroll
    for (int k = 0; k < GROUP; k++) {
      const bool inside = first + k < op.length();
      from[k] = inside ? __ldg(source + (first + k) * WARP) : 0;
      by[k] = inside ? __ldg(coefficient + (first + k) * WARP) : real(0);
    }
#pragma unroll
    for (int k = 0; k < GROUP; k++) sum += by[k] * m.work[from[k]];
  }
  const real probability = op.kind() == SUM ? m.strategy[cell] : real(1);
  for (int lanes = 1; lanes < 1 << op.shift(); lanes *= 2)
    sum += __shfl_xor_sync(WHOLE_WARP, sum, lanes);
  if (!leads) return;
  if (op.kind() == SUM_RESULT) {
    m.results[cell] = sum;
  } else if (op.has(POST)) {
    post(a, stamp, cell, sum);
  } else {
    m.value[cell] = sum;
    m.work[a.cells + cell] = probability * sum;
  }
}

// A lane's infoset in a tile: action k is at cell + k * stride.
struct Infoset {
  int cell, stride, actions;

  // Actions first .. first + GROUP - 1, and 0 past the last.
  template <class T>
  __device__ __forceinline__ void load(const T* cells, int first, T (&out)[GROUP]) const {
#pragma unroll
    for (int k = 0; k < GROUP; k++) out[k] = first + k < actions ? cells[at(first + k)] : T(0);
  }
  __device__ __forceinline__ int at(int action) const { return cell + action * stride; }
};

// Regrets, the average and the next strategy. Weights wait in `strategy` for their total.
__device__ __forceinline__ void learn(
    const Arguments& a, const Memory& m, Infoset set, real threshold, const Factors& factors) {
  const real keep_positive = factors.keep_positive, keep_negative = factors.keep_negative;
  const real predict = factors.predict;
  const double fade = factors.fade;
  real mean = 0, total = 0, weight[GROUP];
  for (int first = 0; first < set.actions; first += GROUP) {
    real share[GROUP];
    set.load(m.work + a.cells, first, share);
    mean += (share[0] + share[1]) + (share[2] + share[3]);
  }
  for (int first = 0; first < set.actions; first += GROUP) {
    real value[GROUP], regret[GROUP], plan[GROUP];
    double average[GROUP];
    set.load(m.value, first, value);
    set.load(m.regret, first, regret);
    set.load(m.work, first, plan);
    set.load(m.average, first, average);
#pragma unroll
    for (int k = 0; k < GROUP; k++) {
      if (first + k >= set.actions) break;
      const int cell = set.at(first + k);
      const real gain = value[k] - mean;
      m.regret[cell] = regret[k] = discounted(regret[k] + gain, keep_positive, keep_negative);
      m.average[cell] = average[k] * fade + plan[k];
      total += weight[k] = positive_part(regret[k] + predict * gain);
      if (set.actions > GROUP && threshold >= 0) m.strategy[cell] = weight[k];
    }
  }
  if (threshold < 0) return;
  const bool matches = total > threshold;
  const real scale = reciprocal(matches ? total : real(set.actions));
  for (int first = 0; first < set.actions; first += GROUP) {
    if (set.actions > GROUP) set.load(m.strategy, first, weight);
#pragma unroll
    for (int k = 0; k < GROUP; k++)
      if (first + k < set.actions) m.strategy[set.at(first + k)] = matches ? weight[k] * scale : scale;
  }
}

// The realization plan. A product over ancestors does four levels between two barriers.
__device__ __forceinline__ void plan(
    const Arguments& a, const Memory& m, Infoset set, int4 above, bool posts, unsigned stamp) {
  const real reach =
      (m.work[above.x] * m.strategy[above.y]) * (m.strategy[above.z] * m.strategy[above.w]);
  for (int first = 0; first < set.actions; first += GROUP) {
    real probability[GROUP];
    set.load(m.strategy, first, probability);
#pragma unroll
    for (int k = 0; k < GROUP; k++) {
      if (first + k >= set.actions) break;
      if (posts) post(a, stamp, set.at(first + k), reach * probability[k]);
      m.work[set.at(first + k)] = reach * probability[k];
    }
  }
}

// Play the average strategy.
__device__ __forceinline__ void normalise(const Memory& m, Infoset set) {
  double total = 0;
  for (int k = 0; k < set.actions; k++) total += m.average[set.at(k)];
  const double scale = 1 / (total > 1e-290 ? total : set.actions);
  for (int k = 0; k < set.actions; k++)
    m.strategy[set.at(k)] = total > 1e-290 ? m.average[set.at(k)] * scale : scale;
}

// Hand the best action's value up, in place of the mean.
__device__ __forceinline__ void respond(const Arguments& a, const Memory& m, Infoset set) {
  real most = m.value[set.cell];
  for (int k = 1; k < set.actions; k++) most = fmax(most, m.value[set.at(k)]);
  for (int k = 0; k < set.actions; k++) m.work[a.cells + set.at(k)] = k ? real(0) : most;
}

template <bool EVALUATES>
__device__ __forceinline__ void execute(
    const Arguments& a, const Memory& m, Operation op, unsigned stamp, const Factors* factors) {
  const int lane = threadIdx.x % WARP, kind = op.kind();
  if (kind == IDLE) return;
  if (kind <= SUM_RESULT) return sum_rows(a, m, op, stamp, lane);
  if (kind == IMPORT) return import_letters(a, m, op, stamp, lane);
  if (lane >= op.items()) return;
  const Infoset set = {op.start() + lane, op.items(), op.length()};
  const int unit = op.item() + lane;
  if (kind == PLAN) return plan(a, m, set, __ldg(a.ancestors + unit), op.has(POST), stamp);
  const real threshold = __ldg(m.threshold + unit);
  if (!EVALUATES) return learn(a, m, set, threshold, *factors);
  if (threshold < 0) return;
  if (kind == NORMALISE) normalise(m, set);
  else if (a.best) respond(a, m, set);
}
