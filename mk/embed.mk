# What is compiled into the tool: the font of labels, and the viewer. FONT=file.ttf chooses another font.
# The licence notices come from Debian's packages. On another system, or with another font, name the
# files with FONT_NOTICE=, LEAFLET_NOTICE=, STB_NOTICE= and CUDA_NOTICE=.

FONT_NOTICE ?= /usr/share/doc/fonts-dejavu-core/copyright
LEAFLET_NOTICE ?= /usr/share/doc/libjs-leaflet/copyright
STB_NOTICE ?= /usr/share/doc/libstb-dev/copyright
ifeq ($(CUDA),1)
# These are its places in NVIDIA's installer, wheels and packages, and in Debian's.
CUDA_NOTICE ?= $(firstword $(wildcard $(CUDA_HOME)/EULA.txt \
    $(addsuffix /nvidia_cuda_runtime*.dist-info/licenses/License.txt,$(CUDA_HOME)/dist-info $(CUDA_HOME)/../..) \
    /usr/share/doc/cuda-cudart-dev-*/copyright /usr/share/doc/nvidia-cuda-dev/copyright))
endif
NOTICES := $(FONT_NOTICE) $(LEAFLET_NOTICE) $(STB_NOTICE) $(CUDA_NOTICE)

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
	    printf '\nIt is compiled with parts of stb:\n\n' && cat $(STB_NOTICE) \
	    $(if $(filter 1,$(CUDA)),&& printf '\nIt contains the runtime of the NVIDIA CUDA Toolkit. That is copyright NVIDIA Corporation\n%s\n\n' \
	        'and comes under the terms at https://docs.nvidia.com/cuda/eula/.' && cat /dev/null $(CUDA_NOTICE)); } >$@
