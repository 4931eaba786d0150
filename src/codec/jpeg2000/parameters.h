// This reads how a codestream is coded, if it is of the plain kind that slides have: one tile at
// the origin, up to four components, and none of the options that change how code-blocks are coded.
#pragma once

#include "codec/jpeg2000/code_block.h"
#include "codec/jpeg2000/codestream.h"

// The letters say what packets are sorted by, from first to last: layer, resolution, component and
// position.
typedef enum {
    ORDER_LRCP,
    ORDER_RLCP,
    ORDER_RPCL,
    ORDER_PCRL,
    ORDER_CPRL,
} Progression;

typedef struct {
    CodingStyle style;
    Bytes quantisation;            // This is the payload of QCD, or the same part of QCC.
    unsigned across_log, down_log; // It is subsampled by these powers of two.
} ComponentCoding;

typedef struct {
    Progression progression;
    unsigned layers, levels;
    bool is_reversible, has_colour_transform;
    bool may_mark_packets, marks_header_ends; // These stand for the markers SOP and EPH.
    ComponentCoding components[MAX_CHANNELS];
} CodingParameters;

// Returns false for any other kind of codestream, and for one that decoders may read differently.
bool read_coding_parameters(const Codestream *stream, CodingParameters *coding);

typedef struct {
    int planes; // The subband's magnitudes have up to this many bits.
    float half_step;
} Quantiser;

// Subbands are numbered from 0 in the order of the packets.
Quantiser quantiser_of(const ComponentCoding *component, unsigned number, unsigned bits);
