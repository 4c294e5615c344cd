// The engine for public programs; engine.py describes a pass. A street takes two kernels:
// `terminals` writes the direct value of each of the player's actions, and `decisions` sums them
// up the tree and applies a rule. This file is what they share.

enum Mode { LEARN, PLAY, BEST, AVERAGE, PLAN };

// A thread works on QUAD adjacent lanes, which it moves in one access.
#define EACH_LANE UNROLL(k, QUAD)

struct alignas(16) Quad {
  real at[QUAD];
};

// What a rule needs of a Number.
#define LANE_BY_LANE(signature, expression)    \
  INLINE Quad signature {                      \
    Quad out;                                  \
    EACH_LANE out.at[k] = expression;          \
    return out;                                \
  }
template <>
LANE_BY_LANE(spread<Quad>(real x), x)
LANE_BY_LANE(operator+(Quad x, Quad y), x.at[k] + y.at[k])
LANE_BY_LANE(operator-(Quad x, Quad y), x.at[k] - y.at[k])
LANE_BY_LANE(operator*(Quad x, Quad y), x.at[k] * y.at[k])
LANE_BY_LANE(operator/(Quad x, Quad y), x.at[k] / y.at[k])
LANE_BY_LANE(exp(Quad x), exp(x.at[k]))
LANE_BY_LANE(log(Quad x), log(x.at[k]))
LANE_BY_LANE(larger(Quad x, Quad y), larger(x.at[k], y.at[k]))
LANE_BY_LANE(where_above(Quad x, Quad y, Quad p, Quad q), x.at[k] > y.at[k] ? p.at[k] : q.at[k])

struct alignas(8) ShortQuad {
  short at[QUAD];
};

INLINE Quad load(const real* from) { return *(const Quad*)from; }
INLINE void store(real* to, const Quad& value) { *(Quad*)to = value; }

// One thread's lanes of a node's rows. With N > 0 the node has exactly N actions: the rows are
// loaded together and kept in registers, and loops over them unroll.
template <int N>
struct Rows {
  const real* first;
  int width;
  Quad held[N ? N : 1];

  INLINE Rows(const real* first, int width, bool once = false)
      : first(first), width(width) {
    UNROLL(action, N) {
      const real* row = first + action * width;
      held[action] = once ? load_once((const Quad*)row) : load(row);
    }
  }

  INLINE Quad operator[](int action) const {
    return N ? held[action] : load(first + action * width);
  }
};

// Play at one node: in proportion to the positive parts of its rows.
template <int N>
struct Strategy {
  Rows<N> rows;
  const real* lock;  // null, or laid out as the rows
  int count;
  Quad scale, uniform;

  INLINE Strategy(const real* first, const real* lock, int width, int actions)
      : rows(first, width), lock(N ? nullptr : lock), count(actions) {}

  INLINE int actions() const { return N ? N : count; }

  // Apart from loading, so that other loads can go out before this waits for the rows.
  INLINE void match(real threshold) {
    Quad total = {};
    UNROLL(action, actions()) total = total + weight(action);
    EACH_LANE {
      const bool matches = total.at[k] > threshold;
      const real share = reciprocal(matches ? total.at[k] : real(actions()));
      scale.at[k] = matches ? share : 0;
      uniform.at[k] = matches ? 0 : share;
    }
  }

  INLINE Quad weight(int action) const {
    Quad weights = larger(rows[action], Quad{});
    if (lock) {
      const Quad fixed = load(lock + action * rows.width);
      EACH_LANE if (fixed.at[k] >= 0) weights.at[k] = fixed.at[k];
    }
    return weights;
  }

  INLINE Quad probability(int action) const { return weight(action) * scale + uniform; }

  // The node's rows in another buffer, for their last use in this pass.
  INLINE Rows<N> rows_at(const real* first) const { return {first, rows.width, true}; }
};

// Calls `use` with the Strategy of a node, not yet matched. Only the general form takes a lock.
template <class Use>
INLINE void with_strategy(const Arguments& a, int board, int node, int lane, const real* rows,
                          int width, int actions, Use use) {
  const int at = a.lock_at ? __ldg(a.lock_at + board * a.street_nodes + node) : -1;
  if (at < 0 && actions == 2) use(Strategy<2>(rows, nullptr, width, 2));
  else if (at < 0 && actions == 3) use(Strategy<3>(rows, nullptr, width, 3));
  else if (at < 0 && actions == 4) use(Strategy<4>(rows, nullptr, width, 4));
  else use(Strategy<0>(rows, at < 0 ? nullptr : a.locks + at + lane, width, actions));
}
