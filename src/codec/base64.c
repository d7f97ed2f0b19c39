/* Checking and decoding base64, with AVX2 where the processor has it. */
#include "codec/base64.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* Encoders wrap at 60 to 76 characters. */
#define LONGEST_LINE 128

bool base64_use_avx2 = true;

/* What a character is: 0 to 63, or one of these. */
#define SP 0x40 /* skipped */
#define PD 0x41 /* padding */
#define XX 0x42 /* foreign */

/* clang-format off */
static const uint8_t meaning[256] = {
    XX, XX, XX, XX, XX, XX, XX, XX, XX, SP, SP, XX, XX, SP, XX, XX,
    XX, XX, XX, XX, XX, XX, XX, XX, XX, XX, XX, XX, XX, XX, XX, XX,
    SP, XX, XX, XX, XX, XX, XX, XX, XX, XX, XX, 62, XX, XX, XX, 63,
    52, 53, 54, 55, 56, 57, 58, 59, 60, 61, XX, XX, XX, PD, XX, XX,
    XX,  0,  1,  2,  3,  4,  5,  6,  7,  8,  9, 10, 11, 12, 13, 14,
    15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, XX, XX, XX, XX, XX,
    XX, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40,
    41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, XX, XX, XX, XX, XX,
#define NOT_ASCII XX, XX, XX, XX, XX, XX, XX, XX, XX, XX, XX, XX, XX, XX, XX, XX
    NOT_ASCII, NOT_ASCII, NOT_ASCII, NOT_ASCII, NOT_ASCII, NOT_ASCII, NOT_ASCII, NOT_ASCII,
};
/* clang-format on */

static inline void
store_group(uint8_t *out, uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    uint32_t bits = a << 18 | b << 12 | c << 6 | d;

    out[0] = (uint8_t) (bits >> 16);
    out[1] = (uint8_t) (bits >> 8);
    out[2] = (uint8_t) bits;
}

/* Decodes groups of four plain characters for as long as they come. */
static uint8_t *
read_plain_groups(Base64Reader *reader, uint8_t *out, const uint8_t *out_end)
{
    const uint8_t *in = reader->next;
    const uint8_t *in_end = reader->end;

    for (; in_end - in >= 4 && out_end - out >= 3; in += 4, out += 3)
    {
        uint32_t a = meaning[in[0]], b = meaning[in[1]], c = meaning[in[2]], d = meaning[in[3]];

        if ((a | b | c | d) >= SP)
            break;
        store_group(out, a, b, c, d);
    }
    reader->next = in;
    return out;
}

#ifdef __x86_64__

#define PREFETCH_BYTES 2048
#define BOTH_HALVES(...) _mm256_broadcastsi128_si256(_mm_setr_epi8(__VA_ARGS__))

/* The same, 32 characters at a time. It also steps over line breaks between groups. */
__attribute__((target("avx2"))) static uint8_t *
read_plain_groups_avx2(Base64Reader *reader, uint8_t *out, const uint8_t *out_end)
{
    /* By low nibble, a bit for each high nibble that makes a character of the alphabet with it. */
    const __m256i partners =
        BOTH_HALVES(-0x58, -8, -8, -8, -8, -8, -8, -8, -8, -8, -0x10, 0x54, 0x50, 0x50, 0x50, 0x54);
    const __m256i nibble_bit = BOTH_HALVES(1, 2, 4, 8, 16, 32, 64, -128, 0, 0, 0, 0, 0, 0, 0, 0);
    /* By high nibble, what turns a character into its value. "/" shares its nibble with "+" and uses place 1.
     */
    const __m256i shift =
        BOTH_HALVES(0, 63 - '/', 62 - '+', 52 - '0', -'A', -'A', 26 - 'a', 26 - 'a', 0, 0, 0, 0, 0, 0, 0, 0);
    const __m256i byte_order = BOTH_HALVES(2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12, -1, -1, -1, -1);
    const __m256i close_gap = _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 3, 7);
    const __m256i nibble = _mm256_set1_epi8(0x0F);
    const uint8_t *in = reader->next;
    const uint8_t *in_end = reader->end;

    while (in_end - in >= 32 && out_end - out >= 32)
    {
        __m256i text = _mm256_loadu_si256((const void *) in);
        __m256i high = _mm256_and_si256(_mm256_srli_epi16(text, 4), nibble);
        __m256i known = _mm256_and_si256(_mm256_shuffle_epi8(partners, _mm256_and_si256(text, nibble)),
                                         _mm256_shuffle_epi8(nibble_bit, high));
        uint32_t strangers =
            (uint32_t) _mm256_movemask_epi8(_mm256_cmpeq_epi8(known, _mm256_setzero_si256()));
        __m256i place = _mm256_add_epi8(high, _mm256_cmpeq_epi8(text, _mm256_set1_epi8('/')));
        __m256i bits = _mm256_add_epi8(text, _mm256_shuffle_epi8(shift, place));
        size_t plain;

        /* The processor's own prefetching stops at each page, and while the caller hashes. */
        __builtin_prefetch((const void *) ((uintptr_t) in + PREFETCH_BYTES));

        /* Join pairs of 6 bits, then pairs of 12, and drop the empty fourth byte of each group. */
        bits = _mm256_maddubs_epi16(bits, _mm256_set1_epi16(0x0140));
        bits = _mm256_madd_epi16(bits, _mm256_set1_epi32(0x00011000));
        bits = _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8(bits, byte_order), close_gap);
        _mm256_storeu_si256((void *) out, bits);

        if (__builtin_expect(strangers == 0, 1))
        {
            in += 32;
            out += 24;

            /* Step back for a last block that ends with the text. */
            if (__builtin_expect(in_end - in < 32, 0) && in_end - in >= 4)
            {
                size_t groups = 8 - (size_t) (in_end - in) / 4;

                in -= groups * 4;
                out -= groups * 3;
            }
            continue;
        }
        plain = (size_t) __builtin_ctz(strangers);
        in += plain / 4 * 4;
        out += plain / 4 * 3;
        if (meaning[*in] != SP)
            break;
        in++;
    }
    reader->next = in;
    return out;
}

#endif

/* The next character that is not skipped; SP at the end of the text. */
static inline uint8_t
next_symbol(Base64Reader *reader)
{
    uint8_t symbol = SP;

    while (symbol == SP && reader->next < reader->end)
        symbol = meaning[*reader->next++];
    return symbol;
}

/* Decodes one group, whatever is in it or between its characters. */
static uint8_t *
read_any_group(Base64Reader *reader, uint8_t *out)
{
    uint8_t a = next_symbol(reader);
    uint8_t b = next_symbol(reader);
    uint8_t c = next_symbol(reader);
    uint8_t d = next_symbol(reader);
    int padding = d != PD ? 0 : c != PD ? 1 : 2;

    if (a == SP)
        return out;
    if (padding >= 1)
        d = 0;
    if (padding == 2)
        c = 0;
    if ((a | b | c | d) >= SP || (padding > 0 && next_symbol(reader) != SP))
    {
        reader->malformed = true;
        reader->next = reader->end;
        return out;
    }
    store_group(out, a, b, c, d);
    return out + 3 - padding;
}

size_t
base64_read(Base64Reader *reader, uint8_t *out, size_t capacity)
{
    const uint8_t *out_end = out + capacity;
    uint8_t *at = out;

    while (reader->next < reader->end && out_end - at >= 3)
    {
#ifdef __x86_64__
        if (base64_use_avx2 && __builtin_cpu_supports("avx2"))
            at = read_plain_groups_avx2(reader, at, out_end);
#endif
        at = read_plain_groups(reader, at, out_end);
        if (out_end - at >= 3)
            at = read_any_group(reader, at);
    }
    return (size_t) (at - out);
}

size_t
base64_guess_size(Span text)
{
    const uint8_t *bytes = (const uint8_t *) text.data;
    const uint8_t *line_feed;
    size_t len = text.len;
    size_t symbols;

    while (len > 0 && meaning[bytes[len - 1]] == SP)
        len--;
    symbols = len;
    line_feed = memchr(bytes, '\n', len < LONGEST_LINE ? len : LONGEST_LINE);
    if (line_feed != NULL && line_feed > bytes)
        symbols -= len / (size_t) (line_feed + 1 - bytes) * (line_feed[-1] == '\r' ? 2 : 1);
    return symbols < 4 ? 0 : symbols / 4 * 3 - (bytes[len - 1] == '=') - (bytes[len - 2] == '=');
}
