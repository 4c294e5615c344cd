// What the hold'em kernels share. engine.py describes a pass, and gpu_tables.py the tables.

// Buffers are [instances, boards, rows, width]. A task is one board of one instance.
struct Arguments {
  const int4* jobs;          // [jobs, 3] see Job
  const real* stakes;        // [jobs, 2] the showdown's stake, and the fold's payoff
  const int4* steps;         // [steps] the opponent's node, first row, actions, and the one taken
  const int4* nodes;         // [own nodes] see Decision
  const int* below_start;    // [rows + entries + 1] -> below
  const int* below;          // -> the value row of an own node that follows a row
  const short* hand;         // [boards, their_width] -> the opponent's hand, or -1
  const short* parent_lane;  // [boards, their_width]
  const short* twin;         // [boards, width]
  const uint4* members;      // [boards, threads] eight places in the reach array
  const short* lists;        // [boards, threads] see List
  const uint4* lookups;      // [boards, QUAD, width / QUAD] see Lookup
  const int* from_child;     // [boards, 52, width] child board << 16 | lane, or -1
  const int* parent_board;   // [boards]
  const int* lock_at;        // [boards, street_nodes] -> locks, or -1; null without locks
  const real* locks;         // rows of probabilities, with -1 in lanes that are free
  const real* weights;       // [instances, their_hands]
  const Factors* factors;    // [iterations of the rule's window]
  const real* opposed;       // the opponent's strategy is in proportion to its positive part
  const real* played;        // and the player's to this one's; it may be `regret`
  const real* entry_reach;   // the street before's `exit_reach`; null on the first street
  const real* child_values;  // the next street's `values`
  real* regret;
  real* upcoming;  // gets the next strategy; null if the regrets give it
  real* average;   // the opponent's
  real* exit_reach;
  real* exit_value;
  real* values;  // [instances, boards, rows + entries, width]
  int* clock;    // [2] -> factors, for each player's pass
  double card_chance;
  double threshold;  // play is uniform unless the positive parts sum to more
  int player;
  int mode;      // see Mode
  int averaged;  // -1, or how many iterations ahead the opponent's plan is
  int descends;  // reach only: no values
  int ticks;     // this launch ends a learning pass
  int boards;
  int parent_boards;
  int child_boards;
  int street_nodes;
  int job_count;
  int jobs_per_block;
  int node_count;
  int levels;
  int rows;
  int their_rows;
  int child_rows;
  int entries;
  int exits;
  int width;
  int their_width;
  int parent_width;  // the opponent's
  int child_width;   // the player's
  int their_hands;
  int tasks;
};

enum Mode { LEARN, PLAY, BEST };

// A thread works on four adjacent lanes, which it moves in one access.
constexpr int QUAD = 4;
#define EACH_LANE _Pragma("unroll") for (int k = 0; k < QUAD; k++)

struct alignas(16) Quad {
  real at[QUAD];
};

struct alignas(8) ShortQuad {
  short at[QUAD];
};

__device__ __forceinline__ Quad load(const real* from) { return *(const Quad*)from; }
__device__ __forceinline__ void store(real* to, const Quad& value) { *(Quad*)to = value; }

// One thread's lanes of a node's rows. With N > 0 the node has exactly N actions: the rows are
// loaded together and kept in registers, and loops over them unroll.
template <int N>
struct Rows {
  const real* first;
  int width;
  Quad held[N ? N : 1];

  __device__ __forceinline__ Rows(const real* first, int width, bool once = false)
      : first(first), width(width) {
#pragma unroll
    for (int action = 0; action < N; action++) {
      const real* row = first + action * width;
      held[action] = once ? load_once((const Quad*)row) : load(row);
    }
  }

  __device__ __forceinline__ Quad operator[](int action) const {
    return N ? held[action] : load(first + action * width);
  }
};

// Regret matching at one node.
template <int N>
struct Strategy {
  Rows<N> rows;
  const real* lock;  // null, or laid out as the rows
  int count;
  Quad scale, uniform;

  __device__ __forceinline__ Strategy(const real* first, const real* lock, int width, int actions)
      : rows(first, width), lock(N ? nullptr : lock), count(actions) {}

  __device__ __forceinline__ int actions() const { return N ? N : count; }

  // Apart from loading, so that other loads can go out before this waits for the rows.
  __device__ __forceinline__ void match(real threshold) {
    Quad total = {};
#pragma unroll
    for (int action = 0; action < actions(); action++) {
      const Quad weights = weight(action);
      EACH_LANE total.at[k] += weights.at[k];
    }
    EACH_LANE {
      const bool matches = total.at[k] > threshold;
      const real share = reciprocal(matches ? total.at[k] : real(actions()));
      scale.at[k] = matches ? share : 0;
      uniform.at[k] = matches ? 0 : share;
    }
  }

  __device__ __forceinline__ Quad weight(int action) const {
    Quad weights = rows[action];
    EACH_LANE weights.at[k] = positive_part(weights.at[k]);
    if (lock) {
      const Quad fixed = load(lock + action * rows.width);
      EACH_LANE if (fixed.at[k] >= 0) weights.at[k] = fixed.at[k];
    }
    return weights;
  }

  __device__ __forceinline__ Quad probability(int action) const {
    Quad share = weight(action);
    EACH_LANE share.at[k] = share.at[k] * scale.at[k] + uniform.at[k];
    return share;
  }

  // The node's rows in another buffer, for their last use in this pass.
  __device__ __forceinline__ Rows<N> rows_at(const real* first) const {
    return {first, rows.width, true};
  }
};

// Calls `use` with the Strategy of a node, not yet matched. Only the general form takes a lock.
template <class Use>
__device__ __forceinline__ void with_strategy(const Arguments& a, int board, int node, int lane,
                                              const real* rows, int width, int actions, Use use) {
  const int at = a.lock_at ? __ldg(a.lock_at + board * a.street_nodes + node) : -1;
  if (at < 0 && actions == 2) use(Strategy<2>(rows, nullptr, width, 2));
  else if (at < 0 && actions == 3) use(Strategy<3>(rows, nullptr, width, 3));
  else if (at < 0 && actions == 4) use(Strategy<4>(rows, nullptr, width, 4));
  else use(Strategy<0>(rows, at < 0 ? nullptr : a.locks + at + lane, width, actions));
}
