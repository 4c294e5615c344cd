// One decision of the player's, as a rule sees it.

// What the rule takes from the number of the iteration.
struct Iteration {
  Factors factors;
  unsigned dither;

  INLINE Iteration(const Arguments& a, int row)
      : factors(Factors::of(a.factors[row])), dither(dither_at(row)) {}
};

template <int N, class Values>
struct Choice {
  const Arguments& a;
  const Strategy<N>& strategy;
  Values value_of;  // an action
  size_t cell;      // -> the player's state
  unsigned dither;
  real tied;
  Quad mean, values[N ? N : 1];

  INLINE int actions() const { return strategy.actions(); }

  template <bool WRITES, class Body>
  INLINE void each(Body body) {
    const size_t stride = size_t(a.tasks) * a.rows * a.width;
    UNROLL(k, actions()) {
      const size_t row = cell + k * a.width;
      const Quad value = N ? values[k] : value_of(k);
      Action<Quad> action = {value, strategy.probability(k), load(a.plan + row)};
      EACH_STATE action.state[s] =
          s == IMPLYING_STATE ? strategy.rows[k] : load(a.state + s * stride + row);
      body(action);
      if (!WRITES) continue;
      EACH_STATE store(a.state + s * stride + row, action.state[s], dither);
      if (IMPLYING_STATE < 0) store(a.upcoming + row, action.weight, dither);
    }
  }
};

// The node's result under the pass's rule. The strategy is matched.
template <int N, class Values>
INLINE Quad decide(const Arguments& a, const Strategy<N>& strategy, size_t cell,
                   const Iteration& now, Values value_of) {
  Choice<N, Values> at = {a, strategy, value_of, cell, now.dither, real(a.threshold)};
  UNROLL(action, N) at.values[action] = value_of(action);
  at.template each<false>([&](auto& action) { at.mean = at.mean + action.strategy * action.value; });
  const Quad result = a.mode == PLAY   ? play(at, now.factors)
                      : a.mode == BEST ? best_response(at, now.factors)
                                       : update(at, now.factors);
  return strategy.lock ? where_above(Quad{}, load(strategy.lock), result, at.mean) : result;
}
