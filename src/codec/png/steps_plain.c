#include "codec/png/encode_steps.h"

static uint64_t probe_filters(PngRow row, PngProbes probes) {
    uint64_t costs = 0;
    for (size_t probe = 0; probe < probes.count; probe++) {
        for (size_t i = 0; i < PNG_PROBE_BYTES; i++) {
            PngNeighbours near = png_neighbours(row, probes.first + probe * probes.step + i);
            for (PngFilter filter = PNG_SUB; filter <= PNG_PAETH; filter++) {
                size_t residual = png_residual(near, filter);
                uint64_t cost = min_size(min_size(residual, 256 - residual), PNG_COST_CAP);
                costs += cost << png_cost_shift(filter);
            }
        }
    }
    return costs;
}

void png_filter_plain(PngRow row, PngFilter filter, size_t x, size_t end, uint8_t *target) {
    for (; x < end; x++)
        *target++ = png_residual(png_neighbours(row, x), filter);
}

static void find_runs(Strip *strip) {
    uint16_t *edge = strip->run_edges;
    for (uint32_t at = 0; at < strip->size;) {
        uint8_t value = strip->bytes[at];
        uint32_t start = ++at;
        while (at < strip->size && strip->bytes[at] == value)
            at++;
        if (at - start >= DEFLATE_MIN_RUN) {
            *edge++ = (uint16_t)start;
            *edge++ = (uint16_t)at;
        }
    }
    strip->run_count = (uint32_t)(edge - strip->run_edges) / 2;
}

static void count_literals(const Strip *strip, bool is_sampled, uint32_t *counts) {
    for (size_t run = 0; run <= strip->run_count; run++) {
        uint32_t end = run < strip->run_count ? strip->run_edges[2 * run] : strip->size;
        for (uint32_t at = run ? strip->run_edges[2 * run - 1] : 0; at < end; at++) {
            bool is_in_window = at - png_window_start(at / PNG_STRETCH_BYTES) < PNG_WINDOW_BYTES;
            counts[strip->bytes[at]] +=
                !is_sampled || is_in_window || !png_is_small(strip->bytes[at]);
        }
    }
}

static void put_symbols(const Strip *strip, const Codeword *code, BitWriter *writer) {
    for (size_t run = 0, at = 0; at < strip->size; run++) {
        bool has_run = run < strip->run_count;
        for (size_t start = has_run ? strip->run_edges[2 * run] : strip->size; at < start; at++)
            put_codeword(writer, code[strip->bytes[at]]);
        for (size_t end = has_run ? strip->run_edges[2 * run + 1] : at; at < end;) {
            DeflateToken match = deflate_match((uint32_t)(end - at));
            put_codeword(writer, deflate_spell(code[match.symbol], match));
            at += match.covers;
        }
    }
}

const StripSteps png_steps_plain = {.probe_filters = probe_filters,
                                    .filter = png_filter_plain,
                                    .find_runs = find_runs,
                                    .count_literals = count_literals,
                                    .put_symbols = put_symbols};
const PngKernels png_plain = {png_encode_on_cpu};
