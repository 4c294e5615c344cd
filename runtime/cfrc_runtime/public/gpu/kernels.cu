// The fused engine for hold'em. A street takes two kernels: `terminals` writes the direct value of
// each of the player's actions, and `decisions` sums them up the tree and learns. Between streets,
// `gather_exits` brings the values back through the dealt card.

#include "../../devices/cuda/common.cuh"
#include "rows.cuh"
#include "terminals.cuh"
#include "decisions.cuh"

constexpr int CARD_GROUPS = 4, CARDS = DECK / CARD_GROUPS;

// Averages the next street's entry values over the cards. A block takes 32 lanes of one exit, and
// each of its warps a quarter of the deck.
extern "C" __global__ void __launch_bounds__(CARD_GROUPS* WARP) gather_exits(const Arguments a) {
  const int slices = (a.width + WARP - 1) / WARP, group = threadIdx.x / WARP;
  const int lane = blockIdx.x % slices * WARP + threadIdx.x % WARP,
            exit = blockIdx.x / slices % a.exits;
  const size_t task = blockIdx.x / slices / a.exits;
  const size_t stride = size_t(a.child_rows + a.exits) * a.child_width;
  const real* entries = a.child_values + task / a.boards * a.child_boards * stride +
                        (a.child_rows + exit) * a.child_width;
  const int* places = a.from_child + (task % a.boards * DECK + group * CARDS) * a.width + lane;
  int place[CARDS];
#pragma unroll
  for (int k = 0; k < CARDS; k++) place[k] = lane < a.width ? __ldg(places + k * a.width) : -1;
  wait_for_previous_kernel();

  real value[CARDS], sum = 0, *sums = (real*)shared_memory();
#pragma unroll
  for (int k = 0; k < CARDS; k++)
    value[k] = place[k] >= 0 ? entries[(place[k] >> 16) * stride + (place[k] & 0xffff)] : real(0);
#pragma unroll
  for (int k = 0; k < CARDS; k++) sum += value[k];
  sums[threadIdx.x] = sum;
  __syncthreads();
  if (group > 0 || lane >= a.width) return;
  for (int other = 1; other < CARD_GROUPS; other++) sum += sums[other * WARP + threadIdx.x];
  a.exit_value[(task * a.exits + exit) * a.width + lane] = sum * real(a.card_chance);
}
