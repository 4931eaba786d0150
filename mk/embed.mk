# What is compiled into the tool: the font of labels, and the viewer. FONT=file.ttf chooses another font.
# The licence notices come from Debian's packages. On another system, or with another font, name the
# files with FONT_NOTICE=, LEAFLET_NOTICE= and STB_NOTICE=.

FONT_NOTICE ?= /usr/share/doc/fonts-dejavu-core/copyright
LEAFLET_NOTICE ?= /usr/share/doc/libjs-leaflet/copyright
STB_NOTICE ?= /usr/share/doc/libstb-dev/copyright
NOTICES := $(FONT_NOTICE) $(LEAFLET_NOTICE) $(STB_NOTICE)

FONT ?= $(firstword $(wildcard $(addsuffix /DejaVuSans.ttf,$(addprefix /usr/share/fonts/, \
    truetype/dejavu dejavu-sans-fonts dejavu TTF truetype))) DejaVuSans.ttf)
DEFINES += -DFONT_FILE='"$(FONT)"'

$(call objects_of,src/rects/labels/truetype_library.c): $(FONT)
DejaVuSans.ttf:
	$(error DejaVu Sans was not found; run 'make deps', or name a TrueType font with FONT=)

LEAFLET ?= /usr/share/javascript/leaflet
DEFINES += -DLEAFLET_FOLDER='"$(LEAFLET)"' -DLEAFLET_NOTICE='"$(LEAFLET_NOTICE)"'

$(call objects_of,src/outputs/pages/descriptors.c): src/outputs/pages/viewer.js $(LEAFLET)/leaflet.min.js $(LEAFLET_NOTICE)
$(call objects_of,src/outputs/sinks/gallery.c): src/outputs/pages/gallery.html src/outputs/pages/gallery.js

$(filter-out $(wildcard $(NOTICES)),$(NOTICES)):
	$(error the licence notice $@ was not found; run 'make deps', or see mk/embed.mk for how to name another)

# Our licence, and then the notices of all that is compiled in. It goes wherever the program goes.
$(BUILD)/copyright: LICENSE $(NOTICES) $(BUILD)/flags
	@{ cat LICENSE && \
	    printf '\nThe program embeds the font %s:\n\n' "$(notdir $(FONT))" && cat $(FONT_NOTICE) && \
	    printf '\nIt embeds Leaflet, for the pages that --viewer writes:\n\n' && cat $(LEAFLET_NOTICE) && \
	    printf '\nIt is compiled with parts of stb:\n\n' && cat $(STB_NOTICE); } >$@
