// The placeholders of a template. Each stands in it as a NUL and its letter.
#pragma once

typedef enum {
    FIELD_DIR = 'd',
    FIELD_STEM = 's',
    FIELD_EXT = 'e',
    FIELD_LEVEL = 'l',
    FIELD_NUMBER = 'n',
    FIELD_X = 'x',
    FIELD_Y = 'y',
    FIELD_WIDTH = 'w',
    FIELD_HEIGHT = 'h',
    FIELD_CLASS = 'c',
    FIELD_ARCHIVE = 'a',
    // The name of a tar's member starts with a key that has no dot. An image that was alone in its
    // sample keeps its key, and what stood between that and its extension.
    FIELD_KEY = 'k',
    FIELD_INFIX = 'i',
    FIELD_SPLIT = 'p',     // This is the split of a data set, such as train.
    FIELD_SUBFOLDER = 'r', // This is the input's folder below the folder operand, with its slash.
} Field;
