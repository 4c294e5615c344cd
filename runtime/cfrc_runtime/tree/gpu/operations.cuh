// The operations that make up an iteration on the sequence form. A warp runs one at a time.
// schedule.py lists them; cells.py explains units and cells, and rows.py rows. Every
// sum is a gather in a fixed order, so results repeat to the bit.
//
// An operation first takes its branches and loads its tables, and only then calls `wait`, which
// returns once the stages before it have ended. So little is left to do between two barriers.

enum Kind { IDLE, SUM, SUM_RESULT, LEARN, PLAN, NORMALISE, RESPOND, IMPORT, JOINT, DENSE };
enum Flag { TICK = 1 << 5, POST = 1 << 6, LAST = 1 << 7 };

struct Operation {
  int4 words;
  __device__ int kind() const { return words.x & 15; }
  __device__ bool has(Flag flag) const { return words.x & flag; }
  __device__ unsigned items() const { return words.x >> 8 & 255; }  // rows, units or imports
  __device__ unsigned shift() const { return words.x >> 16 & 7; }   // log2 of the lanes of a row
  __device__ unsigned length() const { return words.y; }  // groups of terms in a lane, or actions
  __device__ unsigned item() const { return words.z; }    // the first row, unit or import
  __device__ unsigned start() const { return words.w; }   // the first group of terms, or cell
  // When resident: the barriers that the warp passes before and after it, and its program's
  // ticks up to its stage.
  __device__ unsigned before() const { return words.x >> 19 & 31; }
  __device__ unsigned after() const { return words.x >> 24 & 15; }
  __device__ unsigned ticks() const { return words.x >> 28; }
};

// Independent loads go out in groups of this many, so that their latencies overlap.
constexpr int GROUP = 4;
struct alignas(16) Coefficients {
  real x, y, z, w;
};

// One instance's numbers as one block sees them: in shared memory, or in global when streaming.
struct Memory {
  const Coefficients* coefficient;
  const real* threshold;
  real* results;
  real* state;  // [STATES, state_stride]
  unsigned state_stride;
  real* strategy;
  double* average;
  real* value;  // [cells] of each action
  real* work;   // [cells] plans, then `share`, then imports
  real* share;  // [cells] strategy * value
  bool streams;
  unsigned instance;
};

// Blocks exchange numbers as letters: 32 bits of a number beside a stamp, in one atomic word.
// A reader polls for the stamp, which takes half the time of a barrier and then a load.
constexpr int WORDS = sizeof(real) / 4;
union Halves {
  real number;
  unsigned words[WORDS];
};

struct Mail {
  unsigned stamp;
  volatile unsigned long long* inbox;   // every block's letters
  volatile unsigned long long* outbox;  // this block's

  INLINE void open(const Arguments& a, unsigned next_stamp) {
    stamp = next_stamp;
    inbox = a.mailbox + (stamp & 1) * a.blocks * a.cells * WORDS;
    outbox = inbox + blockIdx.x * a.cells * WORDS;
  }

  INLINE void post(unsigned cell, real number) const {
    const Halves halves = {number};
    UNROLL(w, WORDS) outbox[cell * WORDS + w] = (unsigned long long)stamp << 32 | halves.words[w];
  }
};

template <class Wait>
INLINE void import_letters(const Arguments& a, const Memory& m, Operation op, const Mail& mail,
                           unsigned lane, Wait wait) {
  uint2 route[GROUP];
  UNROLL(k, GROUP)
    route[k] = __ldg(a.imports + (op.item() + min(k * WARP + lane, op.items() - 1)));
  unsigned long long letter[GROUP][WORDS];
  wait();
  bool arrived;
  do {
    arrived = true;
    UNROLL(k, GROUP * WORDS)
      letter[k / WORDS][k % WORDS] = mail.inbox[route[k / WORDS].x * WORDS + k % WORDS];
    UNROLL(k, GROUP * WORDS) arrived &= letter[k / WORDS][k % WORDS] >> 32 == mail.stamp;
  } while (!__all_sync(WHOLE_WARP, arrived));
  UNROLL(k, GROUP) {
    Halves halves;
    UNROLL(w, WORDS) halves.words[w] = unsigned(letter[k][w]);
    if (k * WARP + lane < op.items()) m.work[route[k].y] = halves.number;
  }
}

// Action values: payoffs times the opponent's plan, plus the children's shares.
template <bool LEARNS, class Wait>
INLINE void sum_rows(const Arguments& a, const Memory& m, Operation op, const Mail& mail,
                     unsigned lane, Wait wait) {
  struct Terms {
    uint4 from;
    Coefficients by;
  };
  const unsigned row = lane >> op.shift(), first = op.start() + lane;
  const unsigned cell = __ldg(a.row_cell + (op.item() + min(row, op.items() - 1)));
  const auto load = [&](unsigned group) {
    const unsigned at = first + group * WARP;
    return m.streams ? Terms{load_once(a.term_source + at), load_once(m.coefficient + at)}
                     : Terms{__ldg(a.term_source + at), m.coefficient[at]};
  };
  const auto total = [&](const Terms& t) {
    return (t.by.x * m.work[t.from.x] + t.by.y * m.work[t.from.y]) +
           (t.by.z * m.work[t.from.z] + t.by.w * m.work[t.from.w]);
  };
  const bool is_result = !LEARNS && op.kind() == SUM_RESULT;
  real sum;
  if (op.length() == 1) {
    const Terms only = load(0);
    wait();
    sum = total(only);
  } else {
    const Terms ahead[] = {load(0), load(1)};
    wait();
    sum = total(ahead[0]) + total(ahead[1]);
#pragma unroll 2
    for (unsigned k = 2; k < op.length(); k++) sum += total(load(k));
  }
  const real probability = m.strategy[is_result ? 0 : cell];
  UNROLL(k, 5) {
    if (k >= op.shift()) break;
    sum += __shfl_xor_sync(WHOLE_WARP, sum, 1 << k);
  }
  const bool leads = row < op.items() && row << op.shift() == lane;
  if (leads && is_result) m.results[cell] = sum;
  if (leads && op.has(POST)) mail.post(cell, sum);
  if (leads && !is_result) {
    m.value[cell] = sum;
    m.share[cell] = probability * sum;
  }
}

// The products of ../products.py, an item a lane. A kernel without HAS_PRODUCTS leaves them out.
template <class Wait>
INLINE void join_plans(const Arguments& a, const Memory& m, Operation op, unsigned lane, Wait wait) {
  const uint2 factors = __ldg(a.joint_factors + (op.item() + min(lane, op.items() - 1)));
  wait();
  if (lane < op.items()) m.work[op.start() + lane] = m.work[factors.x] * m.work[factors.y];
}

struct alignas(16) Matrix {
  const real* cells;  // [instances, rows, width]
  size_t width;
};

// Its `length` is the player, and its `item` the first column.
template <class Wait>
INLINE void times_matrix(const Arguments& a, const Memory& m, Operation op, unsigned lane, Wait wait) {
  const Matrix matrix = fetch(((const Matrix*)a.matrices)[op.length()]);
  const unsigned first = a.matrix_start[op.length()], rows = a.matrix_start[op.length() + 1] - first;
  const real* column = matrix.cells + m.instance * matrix.width * rows + op.item() + min(lane, op.items() - 1);
  wait();
  real sum = 0;
#pragma unroll 8
  for (unsigned row = 0; row < rows; row++)
    sum += column[row * matrix.width] * m.work[__ldg(a.matrix_source + first + row)];
  if (lane < op.items()) m.work[op.start() + lane] = sum;
}

// A lane's infoset in a tile. With N > 0 it has exactly N actions, and every loop over them turns
// into straight code. An iteration is a chain of short stages, so each branch saved shows.
template <int N>
struct Infoset {
  static constexpr int CHUNK = N ? N : GROUP;
  unsigned cell, stride, count;

  INLINE unsigned actions() const { return N ? N : count; }
  INLINE unsigned at(unsigned action) const { return cell + action * stride; }

  // Calls `use` with the first action of each chunk.
  template <class Use>
  INLINE void chunks(Use use) const {
#pragma unroll 1
    for (unsigned first = 0; first < actions(); first += CHUNK) use(first);
  }

  // Calls `use` with the place in the chunk, and the cell, of each of its actions.
  template <class Use>
  INLINE void each(unsigned first, Use use) const {
    UNROLL(k, CHUNK) if (k == 0 || first + k < actions()) use(k, at(first + k));
  }

  // Past the last action, it repeats.
  template <class T>
  INLINE void load(const T* cells, unsigned first, T (&out)[CHUNK]) const {
    UNROLL(k, CHUNK) out[k] = cells[at(min(first + k, actions() - 1))];
  }
};

template <class Use>
INLINE void with_infoset(Operation op, unsigned lane, Use use) {
  const unsigned cell = op.start() + lane, stride = op.items(), actions = op.length();
  if (actions == 2) use(Infoset<2>{cell, stride});
  else if (actions == 3) use(Infoset<3>{cell, stride});
  else if (actions == 4) use(Infoset<4>{cell, stride});
  else if (actions == 5) use(Infoset<5>{cell, stride});
  else use(Infoset<0>{cell, stride, actions});
}

// A lane's infoset as a rule sees it. Writing adds the plan to the average too.
template <int N>
struct Choice {
  static constexpr int CHUNK = Infoset<N>::CHUNK;
  const Memory& m;
  Infoset<N> set;
  real tied;
  double fade;
  real mean = 0, total = 0, weight[CHUNK];

  INLINE unsigned actions() const { return set.actions(); }

  // A chunk is loaded whole before any of it is stored, so that its loads overlap.
  template <bool WRITES, class Body>
  INLINE void each(Body body) {
    set.chunks([&](unsigned first) {
      Action<real> action[CHUNK];
      double average[CHUNK];
      set.load(m.average, first, average);
      UNROLL(k, CHUNK) {
        const unsigned cell = set.at(min(first + k, actions() - 1));
        action[k] = {m.value[cell], m.strategy[cell], m.work[cell]};
        EACH_STATE action[k].state[s] = m.state[s * m.state_stride + cell];
      }
      set.each(first, [&](int k, unsigned cell) {
        body(action[k]);
        if (!WRITES) return;
        total += weight[k] = action[k].weight;
        EACH_STATE m.state[s * m.state_stride + cell] = action[k].state[s];
        m.average[cell] = average[k] * fade + action[k].plan;
        if (!N && tied >= 0) m.strategy[cell] = weight[k];  // to wait for the total
      });
    });
  }

  INLINE void find_mean() {
    each<false>([&](const Action<real>& action) { mean += action.strategy * action.value; });
  }

  // The row above sums the shares, so the first takes the whole result.
  INLINE void hand_up(real result) const {
    for (unsigned k = 1; k < actions(); k++) m.share[set.at(k)] = 0;
    m.share[set.cell] = tied < 0 ? mean : result;
  }
};

// The rule, the average and the next strategy.
template <int N>
INLINE void learn(const Memory& m, Infoset<N> set, real threshold, const Factors& factors) {
  Choice<N> at = {m, set, threshold, factors.fade};
  if (HANDS_UP_MEAN) {  // the shares add up to it, and have gone up already
    set.chunks([&](unsigned first) {
      real share[Infoset<N>::CHUNK];
      set.load(m.share, first, share);
      set.each(first, [&](int k, unsigned) { at.mean += share[k]; });
    });
  } else {
    at.find_mean();
  }
  const real result = update(at, factors);
  if (!HANDS_UP_MEAN) at.hand_up(result);
  if (threshold < 0) return;
  const bool matches = at.total > threshold;
  const real scale = reciprocal(matches ? at.total : real(set.actions()));
  set.chunks([&](unsigned first) {
    if (!N) set.load(m.strategy, first, at.weight);
    set.each(first, [&](int k, unsigned cell) {
      m.strategy[cell] = matches ? at.weight[k] * scale : scale;
    });
  });
}

// The realization plan. A product over ancestors does four levels between two barriers.
template <int N>
INLINE void plan(const Memory& m, Infoset<N> set, uint4 above, bool posts, const Mail& mail) {
  const real reach =
      (m.work[above.x] * m.strategy[above.y]) * (m.strategy[above.z] * m.strategy[above.w]);
  set.chunks([&](unsigned first) {
    real probability[Infoset<N>::CHUNK];
    set.load(m.strategy, first, probability);
    if (posts)
      set.each(first, [&](int k, unsigned cell) { mail.post(cell, reach * probability[k]); });
    set.each(first, [&](int k, unsigned cell) { m.work[cell] = reach * probability[k]; });
  });
}

// Play the average strategy.
INLINE void normalise(const Memory& m, Infoset<0> set) {
  double total = 0;
  for (unsigned k = 0; k < set.count; k++) total += m.average[set.at(k)];
  const double scale = 1 / (total > 1e-290 ? total : set.count);
  for (unsigned k = 0; k < set.count; k++)
    m.strategy[set.at(k)] = total > 1e-290 ? m.average[set.at(k)] * scale : scale;
}

INLINE void respond(const Memory& m, Infoset<0> set, real threshold, bool best) {
  Choice<0> at = {m, set, threshold};
  if (threshold < 0 || !best) at.find_mean();
  at.hand_up(best ? best_response(at, {}) : play(at, {}));
}

// A kernel that LEARNS leaves out the operations of an evaluation, and the other way round.
template <bool LEARNS, class Wait>
INLINE void execute(const Arguments& a, const Memory& m, Operation op, const Mail& mail,
                    const Factors& factors, Wait wait) {
  const unsigned lane = threadIdx.x % WARP, unit = op.item() + min(lane, op.items() - 1);
  const int kind = op.kind();
  if (kind == IDLE) {
    wait();
    // Every block reads this letter of every other. It says that the sender has read all earlier
    // letters, so two mailboxes, used in turn, are enough.
    if (!m.streams && op.has(TICK) && lane == 0) mail.post(0, 1);
    return;
  }
  if (kind <= SUM_RESULT) return sum_rows<LEARNS>(a, m, op, mail, lane, wait);
  if (kind == IMPORT) return import_letters(a, m, op, mail, lane, wait);
  if (HAS_PRODUCTS && kind == JOINT) return join_plans(a, m, op, lane, wait);
  if (HAS_PRODUCTS && kind == DENSE) return times_matrix(a, m, op, lane, wait);
  const auto takes_part = [&] { return wait(), lane < op.items(); };
  if (kind == PLAN) {
    const uint4 above = __ldg(a.ancestors + unit);
    return with_infoset(op, lane, [&](auto set) {
      if (takes_part()) plan(m, set, above, op.has(POST), mail);
    });
  }
  const real threshold = m.threshold[unit];
  if (LEARNS) {
    return with_infoset(op, lane, [&](auto set) {
      if (takes_part()) learn(m, set, threshold, factors);
    });
  }
  if (!takes_part()) return;
  const Infoset<0> set = {op.start() + lane, op.items(), op.length()};
  if (threshold >= 0 && kind == NORMALISE && !a.last) normalise(m, set);
  if (kind == RESPOND) respond(m, set, threshold, a.best);
}

// Starts an operation's tables on their way from memory.
INLINE void prefetch_tables(const Arguments& a, const Memory& m, Operation op) {
  const unsigned lane = threadIdx.x % WARP, item = op.item() + min(lane, op.items() - 1);
  if (op.kind() == IDLE || op.kind() >= JOINT) return;
  if (op.kind() == PLAN) return prefetch_to_l1(a.ancestors + item);
  if (op.kind() > SUM_RESULT) return prefetch_to_l1(m.threshold + item);
  prefetch_to_l1(a.row_cell + item);
  for (unsigned k = 0; k < op.length(); k++) {
    prefetch_to_l1(a.term_source + op.start() + k * WARP + lane);
    prefetch_to_l1(m.coefficient + op.start() + k * WARP + lane);
  }
}
