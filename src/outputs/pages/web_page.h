// What the pages that the tool writes have in common.
#pragma once

#include <stdio.h>

// For __asm__ within .rodata: a file as a string. mk/embed.mk finds the files.
#define EMBED(symbol, file) ".globl " #symbol "\n" #symbol ": .incbin \"" file "\"\n.byte 0\n"

// Writes any text as an HTML comment, which nothing in the text can end.
void put_html_comment(FILE *out, const char *text);
// What is left means nothing to a URL, to JSON or to HTML, but for the characters in `kept`.
void put_percent_encoded(FILE *out, const char *text, const char *kept);
