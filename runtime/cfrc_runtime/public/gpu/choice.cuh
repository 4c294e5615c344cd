// One decision of the player's, as a rule sees it.

INLINE const TableRow* table_of(const Arguments& a, unsigned task) {
  return a.factors + task / a.boards * a.table_stride;
}

INLINE size_t state_stride(const Arguments& a) { return size_t(a.tasks) * a.rows * a.width; }

// What the rule takes from the number of the iteration.
struct Iteration {
  Factors factors;
  unsigned dither;

  INLINE Iteration(const TableRow* table, int row)
      : factors(Factors::of(table[row])), dither(dither_at(row)) {}
};

template <int N, class Values>
struct Choice {
  const Arguments& a;
  const Place& p;
  const Strategy<N>& strategy;
  Values value_of;  // an action
  int first_row;
  unsigned dither;
  real tied;
  Quad mean, values[N ? N : 1];
  bool has_mean;

  INLINE int actions() const { return strategy.actions(); }

  template <bool WRITES, class Body>
  INLINE void each(Body body) {
    const size_t stride = state_stride(a);
    UNROLL(k, actions()) {
      const auto row = [&](auto* buffer) { return p.in(buffer, a.rows, first_row) + k * a.width; };
      Quad value = N ? values[k] : value_of(k);
      if (has_mean) value = strategy.if_free(k, value, mean);
      Action<Quad> action = {value, strategy.probability(k), load(row(a.plan))};
      EACH_STATE action.state[s] =
          s == IMPLYING_STATE ? strategy.rows[k] : load(row(a.state + s * stride));
      body(action);
      EACH_STATE if (WRITES) p.put(row(a.state + s * stride), action.state[s], dither);
      if (WRITES && IMPLYING_STATE < 0) p.put(row(a.upcoming), action.weight, dither);
    }
  }
};

// The node's result under the pass's rule. The strategy is matched.
template <int N, class Values>
INLINE Quad decide(const Arguments& a, const Place& p, const Strategy<N>& strategy, int first_row,
                   const Iteration& now, Values value_of) {
  Choice<N, Values> at = {a, p, strategy, value_of, first_row, now.dither, real(a.threshold)};
  UNROLL(action, N) at.values[action] = value_of(action);
  at.template each<false>([&](auto& action) { at.mean = at.mean + action.strategy * action.value; });
  at.has_mean = true;
  const Quad result = a.mode == PLAY   ? play(at, now.factors)
                      : a.mode == BEST ? best_response(at, now.factors)
                                       : update(at, now.factors);
  return strategy.lock ? where_above(strategy.free_actions(), Quad{}, result, at.mean) : result;
}
