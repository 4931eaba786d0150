# The font of labels, which is compiled into the tool. FONT=file.ttf chooses another.

FONT ?= $(firstword $(wildcard $(addsuffix /DejaVuSans.ttf,$(addprefix /usr/share/fonts/, \
    truetype/dejavu dejavu-sans-fonts dejavu TTF truetype))) DejaVuSans.ttf)
DEFINES += -DFONT_FILE='"$(FONT)"'

$(call objects_of,src/rects/labels/truetype_library.c): $(FONT)
DejaVuSans.ttf:
	$(error DejaVu Sans was not found; run 'make deps', or name a TrueType font with FONT=)
