// The engine for public programs; ../engine.py describes a pass, and schedule.py how a street's
// tree is shared out. This file has rows of lanes, as they are stored and as they are played.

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
LANE_BY_LANE(sqrt(Quad x), sqrt(x.at[k]))
LANE_BY_LANE(larger(Quad x, Quad y), larger(x.at[k], y.at[k]))
LANE_BY_LANE(where_above(Quad x, Quad y, Quad p, Quad q), x.at[k] > y.at[k] ? p.at[k] : q.at[k])

struct alignas(8) ShortQuad {
  short at[QUAD];
};

// With ONCE, the data is not needed again soon, and leaves the L2 cache to data that is.
template <bool ONCE = false>
INLINE Quad load(const real* from) {
  return ONCE ? load_once((const Quad*)from) : *(const Quad*)from;
}

template <bool ONCE = false>
INLINE void store(real* to, const Quad& value, unsigned dither) {
  if (ONCE) store_once((Quad*)to, value);
  else *(Quad*)to = value;
}

// The state is of type `stored`: real, or the bits of a float16, rounded as ../engine.py says.
template <bool ONCE = false>
INLINE Quad load(const unsigned short* from) {
  const uint2 bits = ONCE ? __ldcs((const uint2*)from) : *(const uint2*)from;
  return {widen(bits.x), widen(bits.x >> 16), widen(bits.y), widen(bits.y >> 16)};
}

template <bool ONCE = false>
INLINE void store(unsigned short* to, const Quad& value, unsigned dither) {
  const auto raised = [&](int k) { return __uint_as_float(__float_as_uint(value.at[k]) + dither); };
  const uint2 bits = {narrow(raised(0), raised(1)), narrow(raised(2), raised(3))};
  if (ONCE) __stcs((uint2*)to, bits);
  else *(uint2*)to = bits;
}

INLINE unsigned dither_at(int iteration) { return unsigned(iteration) * unsigned(DITHER_STEP) >> 19; }

// One thread's lanes of a node's rows. With N > 0 the node has exactly N actions: the rows are
// loaded together and kept in registers, and loops over them unroll.
template <int N, bool ONCE = false, class Item = stored>
struct Rows {
  const Item* first;
  int width;
  Quad held[N ? N : 1];

  INLINE Rows(const Item* first, int width) : first(first), width(width) {
    UNROLL(action, N) held[action] = load<ONCE>(first + action * width);
  }

  INLINE Quad operator[](int action) const {
    return N ? held[action] : load(first + action * width);
  }
};

// Play at one node: in proportion to the positive parts of its rows.
template <int N>
struct Strategy {
  static constexpr int HELD = N;
  Rows<N> rows;
  const real* lock;  // null, or laid out as the rows: see NodeLock in ../locks.py
  int count;
  Quad scale, uniform;

  INLINE Strategy(const stored* first, const real* lock, int width, int actions)
      : rows(first, width), lock(N ? nullptr : lock), count(actions) {}

  INLINE int actions() const { return N ? N : count; }

  // Apart from loading, so that other loads can go out before this waits for the rows.
  INLINE void match(real threshold) {
    Quad total = weight(0);
    UNROLL(action, actions() - 1) total = total + weight(action + 1);
    const Quad free = free_actions();
    EACH_LANE {
      const bool matches = total.at[k] > threshold;
      const real share = reciprocal(matches ? total.at[k] : free.at[k]);
      scale.at[k] = matches ? share : 0;
      uniform.at[k] = matches ? 0 : share;
    }
  }

  INLINE Quad if_free(int action, Quad free, Quad otherwise) const {
    return lock ? where_above(Quad{}, load(lock + action * rows.width), free, otherwise) : free;
  }

  INLINE Quad free_actions() const {
    Quad free = spread<Quad>(actions());
    if (lock) UNROLL(action, actions()) free = free - if_free(action, Quad{}, spread<Quad>(1));
    return free;
  }

  INLINE Quad weight(int action) const {
    const Quad own = larger(rows[action], Quad{});
    return lock ? if_free(action, own, load(lock + action * rows.width)) : own;
  }

  INLINE Quad probability(int action) const {
    return weight(action) * scale + if_free(action, uniform, Quad{});
  }
};

// A thread's lanes of one task, which is one board of one instance. A thread beyond the width
// reads the last lanes and stores nothing, so that its warp never has to diverge.
struct Place {
  unsigned task, board, width, lane;
  bool live;

  INLINE Place(const Arguments& a, unsigned task, unsigned width, unsigned lane)
      : task(task), board(task % a.boards), width(width), lane(min(lane, width - QUAD)),
        live(lane < width) {}

  // In a buffer of [tasks, rows, width].
  template <class Item>
  INLINE Item* in(Item* buffer, unsigned rows, unsigned row) const {
    return buffer + size_t(task) * (rows * width) + (row * width + lane);
  }

  template <bool ONCE = false, class Item>
  INLINE void put(Item* to, const Quad& value, unsigned dither = 0) const {
    if (live) store<ONCE>(to, value, dither);
  }
};

// Calls `use` with the Strategy of a node, not yet matched. Only the general form takes a lock.
template <class Use>
INLINE void with_strategy(const Arguments& a, const Place& p, const int& node, const stored* rows,
                          int actions, Use use) {
  const int width = p.width;
  const int at = a.lock_at ? __ldg(a.lock_at + p.board * a.street_nodes + node) : -1;
  if (at < 0 && actions == 2) use(Strategy<2>(rows, nullptr, width, 2));
  else if (at < 0 && actions == 3) use(Strategy<3>(rows, nullptr, width, 3));
  else if (at < 0 && actions == 4) use(Strategy<4>(rows, nullptr, width, 4));
  else use(Strategy<0>(rows, at < 0 ? nullptr : a.locks + at + p.lane, width, actions));
}

// A value that leaves a block goes to a row of `direct`, or if the number is negative, to a root.
INLINE real* value_at(const Arguments& a, const Place& p, int row) {
  return row < 0 ? p.in(a.values, a.roots, ~row) : p.in(a.direct, a.rows, row);
}
