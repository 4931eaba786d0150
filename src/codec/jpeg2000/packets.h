// This parses the packets of a codestream, and so finds the codes of each code-block (ITU-T T.800,
// annex B).
#pragma once

#include "codec/jpeg2000/packet_bits.h"
#include "codec/jpeg2000/parameters.h"

typedef enum {
    PACKETS_SOUND,   // They fill the tile exactly, and every decoder reads them alike.
    PACKETS_UNUSUAL, // They are beyond this parser, or decoders may differ on them.
    PACKETS_DAMAGED, // Their lengths do not add up to the tile's.
} PacketVerdict;

// These are the bytes that one layer adds to a code-block's codes.
typedef struct {
    size_t block;
    Bytes codes;
} Contribution;

// A zeroed parser is ready for use. It keeps its memory from one codestream to the next.
typedef struct {
    // These are the results. A code-block that no packet includes has no passes.
    CodingParameters coding;
    ARRAY_OF(CodeBlock) blocks;
    ARRAY_OF(Contribution) contributions;

    ARRAY_OF(struct Precinct) precincts;
    ARRAY_OF(TagNode) nodes;
    ARRAY_OF(uint8_t) length_bits; // Each code-block has a count, which only grows.
} PacketParser;

// If memory is short, it fails and returns PACKETS_UNUSUAL.
PacketVerdict parse_packets(PacketParser *parser, const Codestream *stream, Report *report);
// Copies each code-block's layers into one piece of `codes`, from byte `first` on, and sets its
// `first_byte`.
void join_layers(PacketParser *parser, uint8_t *codes, size_t first);
void packet_parser_release(PacketParser *parser);
