/* Decoding Punycode, for a host name's labels. */
#include "codec/scan.h"
#include "schema/formats/label.h"

#define BASE 36
#define FIRST_BIAS 72
#define FIRST_CODE 0x80
#define LAST_CODE 0x10FFFF

static uint64_t
threshold(uint64_t place, uint64_t bias)
{
    uint64_t k = BASE * (place + 1);

    return k <= bias ? 1 : k >= bias + 26 ? 26 : k - bias;
}

static uint64_t
next_bias(uint64_t delta, uint64_t count, bool is_first)
{
    uint64_t bias = 0;

    delta /= is_first ? 700 : 2;
    for (delta += delta / count; delta > 35 * 26 / 2; delta /= 35)
        bias += BASE;
    return bias + BASE * delta / (delta + 38);
}

static bool
take_delta(Span *rest, uint64_t bias, uint64_t *delta)
{
    uint64_t weight = 1;

    *delta = 0;
    for (uint64_t place = 0; is_letter_or_digit(scan_peek(rest)) && weight < UINT32_MAX; place++)
    {
        char c = scan_skip(rest, 1).data[0];
        uint64_t digit = is_digit(c) ? c - '0' + 26 : (c | 0x20) - 'a';

        *delta += digit * weight;
        if (digit < threshold(place, bias))
            return true;
        weight *= BASE - threshold(place, bias);
    }
    return false;
}

bool
punycode_decode(Span text, Label *out)
{
    uint64_t code = FIRST_CODE;
    uint64_t bias = FIRST_BIAS;
    uint64_t at = 0;
    size_t plain = 0;

    for (size_t i = 0; i < text.len; i++)
        if (text.data[i] == '-')
            plain = i;
    for (out->count = 0; out->count < plain; out->count++)
        out->codes[out->count] = (uint8_t) text.data[out->count];
    scan_skip(&text, plain > 0 ? plain + 1 : 0);
    while (text.len > 0)
    {
        uint64_t delta;

        if (!take_delta(&text, bias, &delta))
            return false;
        bias = next_bias(delta, out->count + 1, out->count == plain);
        code += (at + delta) / (out->count + 1);
        at = (at + delta) % (out->count + 1);
        if (code > LAST_CODE || (code >= 0xD800 && code <= 0xDFFF))
            return false;
        memmove(&out->codes[at + 1], &out->codes[at], (out->count++ - at) * sizeof(uint32_t));
        out->codes[at++] = code;
    }
    return true;
}

static size_t
delta_length(uint64_t delta, uint64_t bias)
{
    size_t place = 0;

    for (; delta >= threshold(place, bias); place++)
        delta = (delta - threshold(place, bias)) / (BASE - threshold(place, bias));
    return place + 1;
}

size_t
punycode_length(const Label *label)
{
    uint64_t bias = FIRST_BIAS;
    uint64_t delta = 0;
    size_t plain = 0;
    size_t done;
    size_t len;

    for (size_t i = 0; i < label->count; i++)
        plain += label->codes[i] < FIRST_CODE;
    len = plain + (plain > 0);
    done = plain;
    for (uint32_t code = FIRST_CODE; done < label->count; code++, delta++)
    {
        uint32_t least = LAST_CODE;

        for (size_t i = 0; i < label->count; i++)
            if (label->codes[i] >= code && label->codes[i] < least)
                least = label->codes[i];
        delta += (least - code) * (done + 1);
        code = least;
        for (size_t i = 0; i < label->count; i++)
        {
            delta += label->codes[i] < code;
            if (label->codes[i] != code)
                continue;
            len += delta_length(delta, bias);
            bias = next_bias(delta, done + 1, done == plain);
            delta = 0;
            done++;
        }
    }
    return len;
}
