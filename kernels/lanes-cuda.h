// The IR's primitives in CUDA: one thread a trial. lanes-cpu.h and memory-cpu.h offer the same names.

#define INLINE static __device__ __forceinline__
#define INFINITE __int_as_float(0x7f800000)
#define NOT_A_NUMBER __int_as_float(0x7fffffff)
#define WARP 32

typedef float vf;
typedef int vi;
typedef unsigned vu;
typedef bool vb;

// A warp's threads sit side by side in each row, so that their accesses coalesce. A thread's pointers start at its own word.
typedef struct { int words[WARP]; } Row, *Rows;

INLINE vf splat_f(float x) { return x; }
INLINE vi splat_i(int x) { return x; }
INLINE vb splat_b(int x) { return x; }
INLINE vi to_bits_f(vf x) { return __float_as_int(x); }
INLINE vf from_bits_i(vi x) { return __int_as_float(x); }
INLINE vf to_float_i(vi x) { return __int2float_rn(x); }
INLINE vi truncate_f(vf x) { return __float2int_rz(x); }
INLINE int first_lane_i(vi x) { return x; }
INLINE int word_at(const int *word) { return __ldg(word); }

INLINE int any_lane_b(vb x) { return x; }
INLINE vb and_b(vb a, vb b) { return a & b; }
INLINE vb or_b(vb a, vb b) { return a | b; }
INLINE vb not_b(vb a) { return !a; }
INLINE vb less_f(vf a, vf b) { return a < b; }
INLINE vb less_equal_f(vf a, vf b) { return a <= b; }
INLINE vb equal_f(vf a, vf b) { return a == b; }
INLINE vb still_ordered_f(vb so_far, vf a, vf b) { return so_far & (a == a) & (b == b); }
INLINE vb less_i(vi a, vi b) { return a < b; }
INLINE vb less_equal_i(vi a, vi b) { return a <= b; }
INLINE vb equal_i(vi a, vi b) { return a == b; }
INLINE vf select_f(vb test, vf a, vf b) { return test ? a : b; }
INLINE vi select_i(vb test, vi a, vi b) { return test ? a : b; }
INLINE vf maximum_f(vf a, vf b) { return a > b ? a : b; }
INLINE vf minimum_f(vf a, vf b) { return a < b ? a : b; }
INLINE vi maximum_i(vi a, vi b) { return a > b ? a : b; }
INLINE vi minimum_i(vi a, vi b) { return a < b ? a : b; }
INLINE vf floor_f(vf x) { return floorf(x); }

INLINE float estimate_reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
INLINE float estimate_inverse_root(float x) {
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

// cuda-straight.h follows.
#if FEW_TRIALS
#define sqrt_f straight_sqrt
#define reciprocal_f straight_reciprocal
#define log_ratio_f straight_log_ratio
#else
INLINE vf sqrt_f(vf x) { return sqrtf(x); }
INLINE vf reciprocal_f(vf x) { return 1.0f / x; }
INLINE vf log_ratio_f(vf m) { return (m - 1.0f) / (m + 1.0f); }
#endif

// In plain C the compiler would multiply twice, once for each half.
INLINE unsigned long long product(vi x, int by) {
  unsigned long long both;
  asm("mul.wide.u32 %0, %1, %2;" : "=l"(both) : "r"(x), "r"(by));
  return both;
}
INLINE vi product_high(vi x, int by) { return product(x, by) >> 32; }
INLINE vi product_low(vi x, int by) { return product(x, by); }

INLINE vi load(Rows rows, int row) { return rows[row].words[0]; }
INLINE void store(Rows rows, int row, vi value) { rows[row].words[0] = value; }
INLINE vi gather(Rows rows, vi row) { return load(rows, row); }
INLINE void scatter(Rows rows, vi row, vi value) { store(rows, row, value); }
INLINE vi lookup(const int *table, vi index) { return __ldg(table + index); }
INLINE vi lookup_short(const int *table, vi index, int) { return __ldg(table + index); }

// Four draws from one Philox block. Indexing them would put them in local memory, so a word is selected.
typedef struct { vf words[4]; } vq;
INLINE vf quad_word(const vq *quad, int word) {
  vf w0 = quad->words[0], w1 = quad->words[1], w2 = quad->words[2], w3 = quad->words[3];
  return select_f(word & 2, select_f(word & 1, w3, w2), select_f(word & 1, w1, w0));
}

INLINE vq lookup_four(const int *table, vi index) {
  const int *words = table + index;
  return {{from_bits_i(__ldg(words)), from_bits_i(__ldg(words + 1)), from_bits_i(__ldg(words + 2)), from_bits_i(__ldg(words + 3))}};
}

// A packed buffer has the same layout as any other.
#define gather_field gather
#define scatter_field scatter
INLINE vq gather_record(Rows rows, vi row) {
  return {{from_bits_i(load(rows, row)), from_bits_i(load(rows, row + 1)), from_bits_i(load(rows, row + 2)), from_bits_i(load(rows, row + 3))}};
}
INLINE void scatter_record(Rows rows, vi row, vq record) {
  for (int field = 0; field < 4; field++) store(rows, row + field, to_bits_f(record.words[field]));
}

// Every thread of the warp must reach this together.
INLINE vf read_lane(vf x, int lane) { return __shfl_sync(0xffffffffu, x, lane); }

// A trial's threads lie WARP / ranks apart, and always take the same branches. Other trials need not.
INLINE vi exchange_i(vi x, int distance, int ranks) {
  int apart = WARP >> (31 - __clz(ranks)), thread = threadIdx.x;
  unsigned team = 1u << (thread & (apart - 1));
  for (int shift = WARP / 2; shift > 0; shift /= 2) team |= shift >= apart ? team << shift : 0;
  return __shfl_sync(team, x, thread ^ distance * apart);
}
