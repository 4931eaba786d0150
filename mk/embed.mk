# What is compiled into the tool: the font of labels, and the viewer. FONT=file.ttf chooses another font.

FONT ?= $(firstword $(wildcard $(addsuffix /DejaVuSans.ttf,$(addprefix /usr/share/fonts/, \
    truetype/dejavu dejavu-sans-fonts dejavu TTF truetype))) DejaVuSans.ttf)
DEFINES += -DFONT_FILE='"$(FONT)"'

$(call objects_of,src/rects/labels/truetype_library.c): $(FONT)
DejaVuSans.ttf:
	$(error DejaVu Sans was not found; run 'make deps', or name a TrueType font with FONT=)

LEAFLET ?= /usr/share/javascript/leaflet
DEFINES += -DLEAFLET_FOLDER='"$(LEAFLET)"'

$(call objects_of,src/run/descriptors.c): src/run/viewer.js $(LEAFLET)/leaflet.min.js
$(call objects_of,src/run/gallery.c): src/run/gallery.html src/run/gallery.js
