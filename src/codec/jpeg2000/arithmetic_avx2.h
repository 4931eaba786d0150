// This is the MQ decoder on the CPU (ITU-T T.800, annex C). Any bytes are valid codes.
#pragma once

#include "codec/jpeg2000/contexts.h"

// The interval and the code are compared in their top 16 bits.
typedef struct {
    uint64_t code, interval;
    int spare_bits; // The code has this many more bits below those.
    const uint8_t *last_byte, *end;
    const uint32_t *states;
    uint32_t *contexts;
} ArithmeticDecoder;

// It reads ahead, but not into a byte after 0xff that may carry into the bits before it. That byte
// has to come exactly when the standard takes it, or damaged codes would give other decisions.
SHARED_INLINE void take_bytes(ArithmeticDecoder *decoder) {
    do {
        const uint8_t *last = decoder->last_byte;
        uint64_t next = decoder->end - last > 1 ? last[1] : 0xff;
        int is_stuffed = last >= decoder->end || *last == 0xff;
        if (is_stuffed && next >= 0x80 && decoder->spare_bits >= 0)
            return;
        // A marker ends the codes, and only ones follow. After any other 0xff, a byte has seven
        // new bits.
        bool is_marker = is_stuffed && next >= 0x90;
        decoder->spare_bits += is_stuffed && !is_marker ? 7 : 8;
        decoder->code += (is_marker ? 0xff : next) << (48 - decoder->spare_bits);
        decoder->last_byte += !is_marker;
    } while (decoder->spare_bits <= 40);
}

SHARED_INLINE void shift_code(ArithmeticDecoder *decoder, int shift) {
    decoder->code <<= shift;
    if (__builtin_expect((decoder->spare_bits -= shift) < 0, false))
        take_bytes(decoder);
}

SHARED_INLINE ArithmeticDecoder open_arithmetic(const uint32_t *states, uint32_t *contexts,
                                                const uint8_t *codes, size_t size) {
    for (unsigned context = 0; context < CONTEXT_COUNT; context++)
        contexts[context] = states[first_state(context)];
    ArithmeticDecoder decoder = {.code = (uint64_t)(size ? *codes : 0xff) << 48,
                                 .interval = (uint64_t)1 << 63,
                                 .last_byte = codes,
                                 .end = codes + size,
                                 .states = states,
                                 .contexts = contexts};
    shift_code(&decoder, 7);
    return decoder;
}

// The choices in here cannot be predicted, so they are made without branches.
SHARED_INLINE unsigned decide(ArithmeticDecoder *decoder, size_t context) {
    uint32_t word = decoder->contexts[context];
    uint64_t chance = (uint64_t)(word >> 16) << 48, rest = decoder->interval - chance;
    uint64_t if_low = -(uint64_t)(decoder->code < chance);
    // The larger part of the interval stands for the likely decision.
    unsigned is_unlikely = (unsigned)(if_low & 1) ^ (rest < chance);
    uint64_t interval = rest ^ ((rest ^ chance) & if_low);
    uint32_t next = decoder->states[word >> (8 - 7 * is_unlikely) & 127];
    decoder->contexts[context] = next ^ ((next ^ word) & (uint32_t)((int64_t)interval >> 63));
    decoder->code -= chance & ~if_low;
    int shift = __builtin_clzll(interval);
    decoder->interval = interval << shift;
    shift_code(decoder, shift);
    return (word & 1) ^ is_unlikely;
}

// This is faster for a context whose decision is nearly always the likely one.
SHARED_INLINE unsigned decide_usual(ArithmeticDecoder *decoder, size_t context) {
    uint32_t word = decoder->contexts[context];
    uint64_t chance = (uint64_t)(word >> 16) << 48, rest = decoder->interval - chance;
    if (decoder->code < chance || !(rest >> 63))
        return decide(decoder, context);
    decoder->interval = rest;
    decoder->code -= chance;
    return word & 1;
}
