// Comes before every engine's kernels, and after `real` and the constants that Python gives.

constexpr int WARP = 32;
constexpr unsigned WHOLE_WARP = 0xffffffffu;
#define INLINE __device__ __forceinline__
#define UNROLL(k, count) _Pragma("unroll") for (int k = 0; k < (count); k++)

// One row of a rule's table.
struct alignas(16) TableRow {
  double fade, at[COLUMNS - 1];
};

// The same, in the types in which it is used.
struct alignas(16) Factors {
  double fade;
  real at[COLUMNS - 1];

  __device__ static Factors of(const TableRow& row) {
    Factors factors = {row.fade};
    UNROLL(k, COLUMNS - 1) factors.at[k] = row.at[k];
    return factors;
  }
};

// A rule is applied to an `at` that has `mean`, `tied`, `actions()` and `each<WRITES>(body)`. That
// calls `body` with every Action, and if it WRITES, then stores the action's states and weight.
template <class Number>
struct Action {
  Number value, strategy, plan, state[STATES ? STATES : 1], weight;
};

#define EACH_STATE UNROLL(s, STATES)

// A Number is a real, or an engine's own vector of them, which has these too.
template <class Number>
INLINE Number spread(real value) { return value; }
INLINE real larger(real left, real right) { return fmax(left, right); }
INLINE real where_above(real left, real right, real then, real otherwise) {
  return left > right ? then : otherwise;
}

// An item of a table that no kernel writes.
template <class T>
INLINE T fetch(const T& item) {
  union {
    uint4 pieces[sizeof(T) / 16];
    T whole;
  } value;
  UNROLL(k, sizeof(T) / 16) value.pieces[k] = __ldg((const uint4*)&item + k);
  return value.whole;
}

// For data that is not needed again soon, so that it leaves the L2 cache to data that is.
template <class T>
INLINE T load_once(const T* from) {
  union {
    uint4 pieces[sizeof(T) / 16];
    T whole;
  } value;
  UNROLL(k, sizeof(T) / 16) value.pieces[k] = __ldcs((const uint4*)from + k);
  return value.whole;
}

template <class T>
INLINE void store_once(T* to, T whole) {
  union {
    T whole;
    uint4 pieces[sizeof(T) / 16];
  } value = {whole};
  UNROLL(k, sizeof(T) / 16) __stcs((uint4*)to + k, value.pieces[k]);
}

// The shuffle tells the compiler that all lanes agree, so that it branches on it without masks.
INLINE int uniform(int value) { return __shfl_sync(WHOLE_WARP, value, 0); }
INLINE unsigned warp_number() { return uniform(threadIdx.x / WARP); }

// What follows needs the hardware. A host build of the kernels defines its own.
#ifdef __CUDA_ARCH__

#define inf __int_as_float(0x7f800000)

INLINE char* shared_memory() {
  extern __shared__ __align__(16) char bytes[];
  return bytes;
}

// Within an ulp for float, and a third of the latency of a rounded division.
INLINE float reciprocal(float value) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
}
INLINE double reciprocal(double value) { return 1.0 / value; }

INLINE void prefetch_to_l1(const void* address) {
  asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
}

// Both multiples of 16.
INLINE void prefetch_to_l2(const void* address, int bytes) {
#if __CUDA_ARCH__ >= 900
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(address), "r"(bytes));
#endif
}

// Keeps the compiler from carrying anything that it worked out from the word past this point.
INLINE void forget(unsigned& word) { asm volatile("" : "+r"(word)); }

// From the bits of a float16.
INLINE float widen(unsigned short bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}

// To the bits of two, rounding towards 0, and so never to infinity.
INLINE unsigned narrow(float low, float high) {
#if __CUDA_ARCH__ >= 800
  unsigned bits;
  asm("cvt.rz.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
  return bits;
#else
  unsigned short bits[2];
  UNROLL(k, 2) asm("cvt.rz.f16.f32 %0, %1;" : "=h"(bits[k]) : "f"(k ? high : low));
  return bits[0] | unsigned(bits[1]) << 16;
#endif
}

// As __syncthreads, but threads may meet from different places in the code.
INLINE void meet_block() { asm volatile("barrier.sync 0;" ::: "memory"); }

// On Hopper and later, a kernel may start before the one ahead of it in the stream has ended.
// Up to this call it may read only tables that no kernel writes.
INLINE void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

#endif
