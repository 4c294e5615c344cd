// Comes before every kernel file. REAL is float or double.

typedef REAL real;

constexpr int WARP = 32;
constexpr unsigned WHOLE_WARP = 0xffffffffu;

// Smaller regrets and totals count as 0, as on a CPU.
constexpr real TINY = sizeof(real) == 4 ? 1e-30 : 1e-290;

// One row of `rules.factors`.
struct alignas(16) Factors {
  double keep_positive, keep_negative, fade, predict;
};

// An iteration's factors, in the types in which they are used.
struct alignas(16) Discounts {
  real keep_positive, keep_negative, predict;
  double fade;

  __device__ static Discounts of(const Factors& factors) {
    return {real(factors.keep_positive), real(factors.keep_negative), real(factors.predict),
            factors.fade};
  }
};

// Step 3 of a rule's update.
__device__ __forceinline__ real discounted(real regret, real keep_positive, real keep_negative) {
  return regret > 0 ? regret * keep_positive : regret < -TINY ? regret * keep_negative : real(0);
}

__device__ __forceinline__ real positive_part(real value) { return fmax(value, real(0)); }

// For data that is not needed again soon, so that it leaves the L2 cache to data that is.
template <class T>
__device__ __forceinline__ T load_once(const T* from) {
  union {
    uint4 pieces[sizeof(T) / 16];
    T whole;
  } value;
#pragma unroll
  for (int k = 0; k < sizeof(T) / 16; k++) value.pieces[k] = __ldcs((const uint4*)from + k);
  return value.whole;
}

template <class T>
__device__ __forceinline__ void store_once(T* to, T whole) {
  union {
    T whole;
    uint4 pieces[sizeof(T) / 16];
  } value = {whole};
#pragma unroll
  for (int k = 0; k < sizeof(T) / 16; k++) __stcs((uint4*)to + k, value.pieces[k]);
}

// The shuffle tells the compiler that all lanes agree, so that it branches on it without masks.
__device__ __forceinline__ unsigned warp_number() {
  return __shfl_sync(WHOLE_WARP, threadIdx.x / WARP, 0);
}

// What follows needs the hardware. A host build of the kernels defines its own.
#ifdef __CUDA_ARCH__

__device__ __forceinline__ char* shared_memory() {
  extern __shared__ __align__(16) char bytes[];
  return bytes;
}

// Within an ulp for float, and a third of the latency of a rounded division.
__device__ __forceinline__ float reciprocal(float value) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
}
__device__ __forceinline__ double reciprocal(double value) { return 1.0 / value; }

__device__ __forceinline__ void prefetch_to_l1(const void* address) {
  asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
}

// As __syncthreads, but threads may meet from different places in the code.
__device__ __forceinline__ void meet_block() { asm volatile("barrier.sync 0;" ::: "memory"); }

// On Hopper and later, a kernel may start before the one ahead of it in the stream has ended.
// Up to this call it may read only tables that no kernel writes.
__device__ __forceinline__ void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

#endif
