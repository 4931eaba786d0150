// What the pages that the tool writes have in common.
#pragma once

#include <stdbool.h>
#include <stdio.h>

// Embeds a file as a string, in an __asm__ block within .rodata. mk/embed.mk finds the files.
#define EMBED(symbol, file) ".globl " #symbol "\n" #symbol ": .incbin \"" file "\"\n.byte 0\n"

// Writes any text as an HTML comment, which nothing in the text can end.
void put_html_comment(FILE *out, const char *text);
// Escapes every character that means something in a URL, JSON or HTML, except those in `kept`.
void put_percent_encoded(FILE *out, const char *text, const char *kept);

// Whether browsers show image files with this extension.
bool browsers_show(const char *extension);
