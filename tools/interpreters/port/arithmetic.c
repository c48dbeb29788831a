// Arithmetic that the compilers call for and do not bring.

#include <stdbool.h>
#include <stdint.h>

float copysignf(float size, float sign) { return __builtin_copysignf(size, sign); }
float fabsf(float number) { return __builtin_fabsf(number); }
float nanf(const char *unused) { return __builtin_nanf(""); }

#ifdef __xtensa__
// An ESP8266 has the rest in its ROM, so that compiler's library leaves them out. A float is
// passed as its bits.

uint64_t __muldi3(uint64_t a, uint64_t b) {
    uint64_t product = 0;
    for (; b; a <<= 1, b >>= 1) {
        product += b & 1 ? a : 0;
    }
    return product;
}

uint64_t __udivdi3(uint64_t dividend, uint64_t divisor) {
    uint64_t quotient = 0;
    for (int bit = 63; bit >= 0; bit--) {
        if (dividend >> bit >= divisor) {
            dividend -= divisor << bit;
            quotient |= 1ull << bit;
        }
    }
    return quotient;
}

typedef struct { int fraction_bits, exponent_bits; } format_t;
static const format_t SINGLE = {23, 8}, DOUBLE = {52, 11};

// digits * 2**exponent. With the exponent ENDLESS it is infinite, or with digits, not a number.
typedef struct { bool negative; int exponent; uint64_t digits; } number_t;
enum { ENDLESS = 1 << 20 };
static const number_t NOT_A_NUMBER = {false, ENDLESS, 1};

static int least_exponent(format_t f) { return 2 - (1 << (f.exponent_bits - 1)) - f.fraction_bits; }

// Shifts right, and sets the lowest bit if any that was set fell off.
static uint64_t shrink(uint64_t digits, int by) {
    return by > 63 ? digits != 0 : digits >> by | (digits >> by << by != digits);
}

static number_t decode(uint64_t bits, format_t f) {
    uint64_t one = 1ull << f.fraction_bits;
    int most = (1 << f.exponent_bits) - 1, field = bits >> f.fraction_bits & most;
    number_t n = {bits >> (f.fraction_bits + f.exponent_bits), least_exponent(f), bits & (one - 1)};
    if (field == most) {
        n.exponent = ENDLESS;
    } else if (field) {
        n.exponent += field - 1;
        n.digits |= one;
    }
    return n;
}

static uint64_t encode(number_t n, format_t f) {
    uint64_t sign = (uint64_t)n.negative << (f.fraction_bits + f.exponent_bits);
    uint64_t infinity = ((1ull << f.exponent_bits) - 1) << f.fraction_bits;
    if (n.exponent == ENDLESS) {
        return sign | infinity | (uint64_t)(n.digits != 0) << (f.fraction_bits - 1);
    }
    if (!n.digits) {
        return sign;
    }
    int exponent = n.exponent + 63 - __builtin_clzll(n.digits) - f.fraction_bits;
    exponent = exponent < least_exponent(f) ? least_exponent(f) : exponent;
    int by = exponent - n.exponent - 2;  // two more bits are kept, to round to the nearest even
    uint64_t digits = by < 0 ? n.digits << -by : shrink(n.digits, by);
    digits = (digits + 1 + (digits >> 2 & 1)) >> 2;
    digits += (uint64_t)(exponent - least_exponent(f)) << f.fraction_bits;
    return sign | (digits < infinity ? digits : infinity);
}

static number_t add(number_t a, number_t b) {
    if (a.exponent < b.exponent || (a.exponent == b.exponent && a.digits < b.digits)) {
        return add(b, a);
    }
    if (a.exponent == ENDLESS) {
        return b.exponent == ENDLESS && a.negative != b.negative ? NOT_A_NUMBER : a;
    }
    uint64_t large = a.digits << 32, small = shrink(b.digits << 32, a.exponent - b.exponent);
    uint64_t sum = a.negative == b.negative ? large + small : large - small;
    return (number_t) {a.negative && (sum || b.negative), a.exponent - 32, sum};
}

static number_t multiply(number_t a, number_t b) {
    if (a.exponent < b.exponent) {
        return multiply(b, a);
    }
    bool negative = a.negative != b.negative;
    if (a.exponent == ENDLESS) {
        bool undefined = a.digits || (b.exponent == ENDLESS) == (b.digits != 0);
        return (number_t) {negative, ENDLESS, undefined};
    }
    return (number_t) {negative, a.exponent + b.exponent, a.digits * b.digits};
}

static number_t whole(int64_t n) { return (number_t) {n < 0, 0, n < 0 ? -n : n}; }
static number_t single(uint32_t bits) { return decode(bits, SINGLE); }

uint32_t __addsf3(uint32_t a, uint32_t b) { return encode(add(single(a), single(b)), SINGLE); }
uint32_t __subsf3(uint32_t a, uint32_t b) { return __addsf3(a, b ^ 1u << 31); }
uint32_t __mulsf3(uint32_t a, uint32_t b) { return encode(multiply(single(a), single(b)), SINGLE); }
uint32_t __floatsisf(int32_t n) { return encode(whole(n), SINGLE); }
uint32_t __floatunsisf(uint32_t n) { return encode(whole(n), SINGLE); }
uint64_t __floatsidf(int32_t n) { return encode(whole(n), DOUBLE); }
uint64_t __extendsfdf2(uint32_t a) { return encode(single(a), DOUBLE); }
uint32_t __truncdfsf2(uint64_t a) { return encode(decode(a, DOUBLE), SINGLE); }

uint32_t __fixunssfsi(uint32_t a) {
    number_t n = single(a);
    return n.exponent < -31 ? 0 : n.exponent < 0 ? n.digits >> -n.exponent : n.digits << n.exponent;
}
#endif
