// The IR's primitives on a CPU: one SIMD lane a trial. vf, vi and vb hold a float32, an int32 and a bool for each lane.
// LANES is 16 for AVX-512, 8 for AVX2, and 4 for the portable path (SSE, NEON). lanes-cuda.h offers the same names.
#include <stdint.h>
#if LANES > 4 && !defined(__clang__) && __GNUC__ <= 13
// gcc spends a third of a kernel's compile time on all of immintrin.h. These are the parts in use.
#define _IMMINTRIN_H_INCLUDED
#include <smmintrin.h>
#include <avxintrin.h>
#include <avx2intrin.h>
#if LANES == 16
#include <avx512fintrin.h>
#endif
#elif LANES > 4
#include <immintrin.h>
#elif defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")
#define EACH_LANE UNROLL for (int lane = 0; lane < LANES; lane++)
#define INFINITE __builtin_inff()
#define NOT_A_NUMBER __builtin_nanf("")

typedef float vf __attribute__((vector_size(4 * LANES)));
typedef int32_t vi __attribute__((vector_size(4 * LANES)));
typedef uint32_t vu __attribute__((vector_size(4 * LANES)));
typedef uint64_t vl __attribute__((vector_size(4 * LANES)));
typedef vi Row, *Rows;

// The commonest primitives are macros, which compile much faster than inlined functions.
#define splat_f(x) ((float)(x) - (vf){0})
#define splat_i(x) ((int)(x) + (vi){0})
#define to_bits_f(x) ((vi)(x))
#define from_bits_i(x) ((vf)(x))
#define reciprocal_f(x) (1.0f / (x))
#define log_ratio_f(m) (((m) - 1.0f) / ((m) + 1.0f))
#define read_lane(x, lane) splat_f((x)[lane])
INLINE vf to_float_i(vi x) { return __builtin_convertvector(x, vf); }
INLINE vi truncate_f(vf x) { return __builtin_convertvector(x, vi); }
INLINE int first_lane_i(vi x) { return x[0]; }
INLINE int word_at(const int *word) { return *word; }

INLINE vi lane_numbers(void) {
  vi numbers = {0};
  EACH_LANE numbers[lane] = lane;
  return numbers;
}

// The 64-bit products of the even lanes, and of the odd ones.
#define EVEN(x, by) even_products((vu)(x), (vu)splat_i(by))
#define ODD(x, by) EVEN((vl)(x) >> 32, by)

#if LANES == 16

typedef __mmask16 vb;
#define I(x) ((__m512i)(x))
INLINE vb splat_b(int x) { return (vb)-x; }
INLINE int any_lane_b(vb x) { return !_kortestz_mask16_u8(x, x); }
INLINE vb and_b(vb a, vb b) { return _kand_mask16(a, b); }
INLINE vb or_b(vb a, vb b) { return _kor_mask16(a, b); }
INLINE vb not_b(vb a) { return _knot_mask16(a); }
INLINE vb less_f(vf a, vf b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ); }
INLINE vb less_equal_f(vf a, vf b) { return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ); }
INLINE vb equal_f(vf a, vf b) { return _mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ); }
INLINE vb still_ordered_f(vb so_far, vf a, vf b) { return _mm512_mask_cmp_ps_mask(so_far, a, b, _CMP_ORD_Q); }
INLINE vb less_i(vi a, vi b) { return _mm512_cmplt_epi32_mask(I(a), I(b)); }
INLINE vb less_equal_i(vi a, vi b) { return _mm512_cmple_epi32_mask(I(a), I(b)); }
INLINE vb equal_i(vi a, vi b) { return _mm512_cmpeq_epi32_mask(I(a), I(b)); }
INLINE vf select_f(vb test, vf a, vf b) { return _mm512_mask_mov_ps(b, test, a); }
INLINE vi select_i(vb test, vi a, vi b) { return (vi)_mm512_mask_mov_epi32(I(b), test, I(a)); }
INLINE vf maximum_f(vf a, vf b) { return _mm512_max_ps(a, b); }
INLINE vf minimum_f(vf a, vf b) { return _mm512_min_ps(a, b); }
INLINE vi maximum_i(vi a, vi b) { return (vi)_mm512_max_epi32(I(a), I(b)); }
INLINE vi minimum_i(vi a, vi b) { return (vi)_mm512_min_epi32(I(a), I(b)); }
INLINE vf sqrt_f(vf x) { return _mm512_sqrt_ps(x); }
INLINE vf floor_f(vf x) { return _mm512_roundscale_ps(x, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC); }
// The unmasked form has an undefined operand, which keeps gcc from sharing a product between its two halves.
#define even_products(a, b) ((vl)_mm512_maskz_mul_epu32(0xFF, I(a), I(b)))
#define product_high(x, by) ((vi)_mm512_mask_shuffle_epi32(I(ODD(x, by)), 0x5555, I(EVEN(x, by)), _MM_PERM_CDAB))
#define product_low(x, by) ((vi)_mm512_mask_shuffle_epi32(I(EVEN(x, by)), 0xAAAA, I(ODD(x, by)), _MM_PERM_CDAB))

#else

typedef vi vb;
INLINE vb splat_b(int x) { return splat_i(-x); }
INLINE vb and_b(vb a, vb b) { return a & b; }
INLINE vb or_b(vb a, vb b) { return a | b; }
INLINE vb not_b(vb a) { return ~a; }
INLINE vb less_f(vf a, vf b) { return a < b; }
INLINE vb less_equal_f(vf a, vf b) { return a <= b; }
INLINE vb equal_f(vf a, vf b) { return a == b; }
INLINE vb less_i(vi a, vi b) { return a < b; }
INLINE vb less_equal_i(vi a, vi b) { return a <= b; }
INLINE vb equal_i(vi a, vi b) { return a == b; }

#if LANES == 8

#define I(x) ((__m256i)(x))
INLINE int any_lane_b(vb x) { return _mm256_movemask_ps((vf)x) != 0; }
INLINE vb still_ordered_f(vb so_far, vf a, vf b) { return so_far & (vb)_mm256_cmp_ps(a, b, _CMP_ORD_Q); }
INLINE vf select_f(vb test, vf a, vf b) { return _mm256_blendv_ps(b, a, (vf)test); }
INLINE vi select_i(vb test, vi a, vi b) { return (vi)select_f(test, (vf)a, (vf)b); }
INLINE vf maximum_f(vf a, vf b) { return _mm256_max_ps(a, b); }
INLINE vf minimum_f(vf a, vf b) { return _mm256_min_ps(a, b); }
INLINE vi maximum_i(vi a, vi b) { return (vi)_mm256_max_epi32(I(a), I(b)); }
INLINE vi minimum_i(vi a, vi b) { return (vi)_mm256_min_epi32(I(a), I(b)); }
INLINE vf sqrt_f(vf x) { return _mm256_sqrt_ps(x); }
INLINE vf floor_f(vf x) { return _mm256_floor_ps(x); }
#define even_products(a, b) ((vl)_mm256_mul_epu32(I(a), I(b)))
#define product_high(x, by) ((vi)_mm256_blend_epi32(I(EVEN(x, by) >> 32), I(ODD(x, by)), 0xAA))
#define product_low(x, by) ((x) * (by))

#else

INLINE int any_lane_b(vb x) { return (((vl)x)[0] | ((vl)x)[1]) != 0; }
INLINE vb still_ordered_f(vb so_far, vf a, vf b) { return so_far & (a == a) & (b == b); }
INLINE vi select_i(vb test, vi a, vi b) { return (test & a) | (~test & b); }
INLINE vf select_f(vb test, vf a, vf b) { return (vf)select_i(test, (vi)a, (vi)b); }
INLINE vf maximum_f(vf a, vf b) { return select_f(a > b, a, b); }
INLINE vf minimum_f(vf a, vf b) { return select_f(a < b, a, b); }
INLINE vi maximum_i(vi a, vi b) { return select_i(a > b, a, b); }
INLINE vi minimum_i(vi a, vi b) { return select_i(a < b, a, b); }

#if defined(__SSE2__)
INLINE vl even_products(vu a, vu b) { return (vl)_mm_mul_epu32((__m128i)a, (__m128i)b); }
INLINE vf sqrt_f(vf x) { return _mm_sqrt_ps(x); }
#elif defined(__aarch64__)
INLINE vl even_products(vu a, vu b) { return (vl)vmull_u32(vmovn_u64((uint64x2_t)a), vmovn_u64((uint64x2_t)b)); }
INLINE vf sqrt_f(vf x) { return (vf)vsqrtq_f32((float32x4_t)x); }
#else
INLINE vl even_products(vu a, vu b) { return ((vl)a & 0xffffffff) * ((vl)b & 0xffffffff); }
INLINE vf sqrt_f(vf x) {
  EACH_LANE x[lane] = __builtin_sqrtf(x[lane]);
  return x;
}
#endif

// From 2^23 up every float is whole. The sign bit is put back so that -0 stays -0.
INLINE vf floor_f(vf x) {
  vb fractional = (vf)((vi)x & 0x7fffffff) < splat_f(8388608.0f);
  vf whole = (vf)((vi)to_float_i(truncate_f(select_f(fractional, x, splat_f(0)))) | ((vi)x & INT32_MIN));
  return select_f(fractional, select_f(whole > x, whole - 1, whole), x);
}

#define product_high(x, by) ((vi)(EVEN(x, by) >> 32 | (ODD(x, by) & 0xffffffff00000000)))
#define product_low(x, by) ((vi)((EVEN(x, by) & 0xffffffff) | ODD(x, by) << 32))

#endif
#endif

// Four values for each lane: the draws of one Philox block, or the fields of a record.
typedef struct { vf words[4]; } vq;
INLINE vf quad_word(const vq *quad, int word) { return quad->words[word]; }
