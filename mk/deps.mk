# Installing what the other targets need, on Debian and Ubuntu.

BUILD_PACKAGES := gcc libc6-dev libstb-dev libdeflate-dev libjpeg-dev libexif-dev libyajl-dev \
    libexpat1-dev libcsv-dev libyaml-dev libtiff-dev libwebp-dev libisal-dev libjs-leaflet \
    libdlpack-dev libzstd-dev liblzma-dev liblcms2-dev libheif-dev libarchive-dev libopenslide-dev libopenjp2-7-dev \
    fonts-dejavu-core $(if $(filter-out 0,$(CUDA)),g++)
CHECK_PACKAGES := bats jq libpng-dev libzopfli-dev locales parallel pngcheck strace zlib1g-dev
# After version 1.15, libheif's decoders are packages of their own.
HEIF_PLUGINS = $(filter libheif-plugin-dav1d libheif-plugin-libde265,$(shell apt-cache pkgnames libheif-plugin-))
DEVELOPMENT_PACKAGES := chromium clang clang-format clang-tidy dpkg-dev g++ git libclang-rt-dev \
    gcc-aarch64-linux-gnu libc6-dev-arm64-cross libheif-examples libimage-exiftool-perl lintian qemu-user \
    libopenjp2-tools libvips-tools mandoc iproute2 patchelf pkgconf python3-dev python3-gdal python3-venv shellcheck zsh
BENCH_PACKAGES := imagemagick libjxl-testdata mate-backgrounds openimageio-tools \
    openslide-tools

PYTHON_PACKAGES := mypy==2.5.0 numpy==2.4.6 opencv-contrib-python-headless==5.1.0.95 \
    pillow==13.0.0 pillow-heif==1.9.0 pycocotools==2.0.11 pypng==0.20220715.0 pytest==9.2.0 pyvips==3.2.0 pyvips-binary==8.18.7 ruff==0.17.8 \
    imagecodecs==2026.3.6 openslide-bin==4.0.1.2 openslide-python==1.4.7 playwright==1.66.1 \
    rasterio==1.4.4 rio-cogeo==7.0.4 tifffile==2026.3.3 \
    filelock==4.7.0 matplotlib==3.11.2 psutil==7.2.2 pyyaml==6.0.5 requests==2.34.2 sympy==1.14.0 \
    webdataset==1.0.2 lxml==6.2.1 ome-types==0.7.0 \
    auditwheel==6.8.2 huggingface_hub==2.8.0 pandas==3.1.2 pyarrow==27.0.0 ray==2.61.0 safetensors==0.8.0
# These are installed without what they ask for, which would add a second OpenCV and a compiler for
# GPUs. PyPI's torch is linked to the NVIDIA libraries, so it needs them even on the CPU.
TRAINING_PACKAGES := torch==2.16.0 torchvision==0.29.2 timm==1.0.32 ultralytics==8.4.190 \
    nvidia-cufile==1.17.1.22 nvidia-cusparselt-cu13==0.8.1.post1 nvidia-nccl-cu13==2.32.3 \
    nvidia-nvshmem-cu13==3.8.0
# These take more than a gigabyte, and are left out where those of the CUDA toolkit serve.
TOOLKIT_PACKAGES := nvidia-cublas==13.4.3.11 nvidia-cuda-cupti==13.2.86 nvidia-cuda-nvrtc==13.2.86 \
    nvidia-cuda-runtime==13.2.86 nvidia-cudnn-cu13==9.28.1.4 nvidia-cufft==12.2.0.57 \
    nvidia-cusparse==12.7.10.12 nvidia-nvjitlink==13.2.86
INSTALL_ALONE = $(PYTHON) -m pip install --quiet --disable-pip-version-check --no-deps --no-compile
ifeq ($(CUDA),1)
PYTHON_PACKAGES += $(if $(wildcard $(CUDA_HOME)/include/nppi.h),,nvidia-npp==13.0.3.3)
endif

AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo)
# Asks for a password only if a package is missing.
define install_packages
@if dpkg-query -Wf '$${db:Status-Status}\n' $(1) 2>&1 | grep -qv '^installed$$'; then \
    $(AS_ROOT) apt-get update -q && $(AS_ROOT) env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qy --no-install-recommends --no-upgrade $(1); \
fi
endef

.PHONY: deps deps-dev deps-bench
deps:
	$(call install_packages,$(BUILD_PACKAGES) $(CHECK_PACKAGES) $(HEIF_PLUGINS))

deps-dev: deps
	$(call install_packages,$(DEVELOPMENT_PACKAGES))
	test -x $(VENV)/bin/pip || python3 -m venv $(VENV)
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --no-compile $(PYTHON_PACKAGES)
	$(INSTALL_ALONE) $(TRAINING_PACKAGES)
	$(PYTHON) -c 'import torch' 2>/dev/null || $(INSTALL_ALONE) $(TOOLKIT_PACKAGES)

deps-bench: deps-dev
	$(call install_packages,$(BENCH_PACKAGES))
	$(PYTHON) -m pip install --quiet --disable-pip-version-check supervision==0.34.1 \
	    faster-coco-eval==1.8.1
