// The fused engine for hold'em. A street takes two kernels: `terminals` writes the direct value of
// each of the player's actions, and `decisions` sums them up the tree and learns.

#include "../cuda/common.cuh"
#include "rows.cuh"
#include "terminals.cuh"

// A row's direct value, plus the values of the player's next decisions below it.
__device__ __forceinline__ Quad row_value(const Arguments& a, const real* values, int row) {
  Quad value = load(values + row * a.width);
  for (int at = __ldg(a.below_start + row); at < __ldg(a.below_start + row + 1); at++) {
    const Quad below = load(values + __ldg(a.below + at) * a.width);
    EACH_LANE value.at[k] += below.at[k];
  }
  return value;
}

// The node's value. `rows` is the offset of its first row of state.
template <class AnyStrategy>
__device__ __forceinline__ Quad decide(const Arguments& a, const AnyStrategy& strategy, real* values,
                                       int first_row, size_t rows, const Factors& factors) {
  Quad mean = {}, most;
#pragma unroll
  for (int action = 0; action < strategy.count; action++) {
    const Quad value = row_value(a, values, first_row + action), share = strategy.probability(action);
    EACH_LANE {
      mean.at[k] += share.at[k] * value.at[k];
      most.at[k] = action ? fmax(most.at[k], value.at[k]) : value.at[k];
    }
  }
  if (a.mode == PLAY) return mean;
  if (a.mode == BEST) {
    if (strategy.lock) EACH_LANE if (strategy.lock[k] >= 0) most.at[k] = mean.at[k];
    return most;
  }
#pragma unroll
  for (int action = 0; action < strategy.count; action++) {
    const size_t row = rows + action * a.width;
    const Quad value = row_value(a, values, first_row + action);
    Quad regret = load(a.regret + row), next;
    EACH_LANE {
      const real gain = value.at[k] - mean.at[k];
      regret.at[k] = discounted(regret.at[k] + gain, factors.keep_positive, factors.keep_negative);
      next.at[k] = positive_part(regret.at[k] + real(factors.predict) * gain);
    }
    store(a.regret + row, regret);
    if (a.upcoming) store(a.upcoming + row, next);
  }
  return mean;
}

// A block takes 128 lanes of a task, and its warps share out the nodes of each level.
extern "C" __global__ void __launch_bounds__(512) decisions(const Arguments a) {
  const int slices = (a.width + WARP * QUAD - 1) / (WARP * QUAD), warps = blockDim.x / WARP;
  const size_t task = blockIdx.x / slices;
  const int lane = (blockIdx.x % slices * WARP + threadIdx.x % WARP) * QUAD, board = task % a.boards;
  real* values = a.values + task * (a.rows + a.entries) * a.width + lane;
  const size_t state = task * a.rows * a.width + lane;
  for (int at = threadIdx.x * 8; at < a.rows + a.entries; at += blockDim.x * 8) {
    prefetch_to_l1(a.below_start + at);
    prefetch_to_l1(a.below + __ldg(a.below_start + at));
  }
  for (int at = threadIdx.x * 2; at < __ldg(a.level_start + a.levels); at += blockDim.x * 2)
    prefetch_to_l1(a.nodes + at);
  wait_for_previous_kernel();

  const int iteration = a.clock[a.player];
  const Factors factors = a.factors[iteration];
  for (int level = 0; level < a.levels; level++) {
    const int end = __ldg(a.level_start + level + 1);
    for (int at = __ldg(a.level_start + level) + threadIdx.x / WARP; at < end; at += warps) {
      if (lane >= a.width) break;
      const int4 node = __ldg(a.nodes + at);
      const int first_row = node.y, actions = node.z;
      real* value = values + node.w * a.width;
      if (!actions) {  // an entry where the opponent acts first
        store(value, row_value(a, values, first_row));
        continue;
      }
      for (int action = 0; action < actions; action++)
        prefetch_to_l1(values + (first_row + action) * a.width);
      const size_t rows = state + first_row * a.width;
      with_strategy(a, board, node.x, lane, a.played + rows, a.width, actions, [&](auto strategy) {
        store(value, decide(a, strategy, values, first_row, rows, factors));
      });
    }
    __syncthreads();
  }
  // The other player's kernels read the other clock, so none races with this store.
  if (a.ticks && blockIdx.x == 0 && threadIdx.x == 0) a.clock[1 - a.player] = iteration + a.player;
}

// Averages the next street's entry values over the cards. A thread takes a lane of an exit.
extern "C" __global__ void __launch_bounds__(128) gather_exits(const Arguments a) {
  const size_t item = size_t(blockIdx.x) * blockDim.x + threadIdx.x, task = item / a.width / a.exits;
  wait_for_previous_kernel();
  if (task >= a.tasks) return;
  const int lane = item % a.width, exit = item / a.width % a.exits;
  const size_t stride = size_t(a.child_rows + a.exits) * a.child_width;
  const real* entries = a.child_values + task / a.boards * a.child_boards * stride +
                        (a.child_rows + exit) * a.child_width;
  const int* places = a.from_child + task % a.boards * DECK * a.width + lane;
  real sum = 0;
  constexpr int CARDS_AT_ONCE = 26;
  for (int first = 0; first < DECK; first += CARDS_AT_ONCE) {
    real value[CARDS_AT_ONCE];
#pragma unroll
    for (int k = 0; k < CARDS_AT_ONCE; k++) {
      const int place = __ldg(places + (first + k) * a.width);
      value[k] = place >= 0 ? entries[(place >> 16) * stride + (place & 0xffff)] : real(0);
    }
#pragma unroll
    for (int k = 0; k < CARDS_AT_ONCE; k++) sum += value[k];
  }
  a.exit_value[item] = sum * real(a.card_chance);
}
