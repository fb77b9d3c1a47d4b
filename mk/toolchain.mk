# Finds the compilers and sets their flags.

# scripts/setup.sh puts conda-forge's newer shader compiler and Vulkan headers here, if it can.
TOOLS ?= .tools
GLSLC ?= $(or $(wildcard $(TOOLS)/vulkan/bin/glslc),glslc)
VULKAN_INCLUDE ?= $(wildcard $(TOOLS)/vulkan/include/vulkan/vulkan.h)
export TOOLS

# Empty builds without CUDA.
ifeq ($(origin NVCC),undefined)
NVCC := $(firstword $(shell command -v nvcc) $(wildcard $(CUDA_HOME)/bin/nvcc /usr/local/cuda/bin/nvcc))
endif
CUDA_ARCHS ?= 80 89 90a
# PTX, which the driver compiles for cards later than those.
CUDA_PTX ?= 90

CFLAGS ?= -O2 -g
NVCCFLAGS ?= -O3 -lineinfo
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)

C_LANGUAGE := -std=c11 -D_XOPEN_SOURCE=700 -D_DEFAULT_SOURCE -Iharness/include
C_FLAGS := $(C_LANGUAGE) $(WARNINGS) -Wpedantic -Wstrict-prototypes -Wmissing-prototypes \
    -fPIC -fvisibility=hidden -pthread $(SANITIZERS) $(CPPFLAGS) $(CFLAGS)
ifeq ($(shell uname -s),Darwin)
C_LANGUAGE += -D_DARWIN_C_SOURCE
PLUGIN_LDFLAGS := -undefined dynamic_lookup
endif
HARNESS_INCLUDES := -Iharness
PLUGIN_INCLUDES = -Ibench -Ishaders -Ifaults -Itemplates/common -I$(OBJ)/shaders
LIBRARIES := -lcjson -ldl -lm -pthread

ifneq ($(VULKAN_INCLUDE),)
# Only Vulkan's own folders: the rest of a conda prefix must not shadow the system's headers.
VULKAN_LINKS := $(BUILD)/vulkan-headers
HARNESS_INCLUDES := -Iharness -isystem $(VULKAN_LINKS)
endif

ifneq ($(NVCC),)
CUDA_ROOT := $(abspath $(dir $(realpath $(shell command -v $(NVCC))))..)
CUDA_INCLUDES := $(filter-out /usr/include,$(wildcard $(CUDA_ROOT)/include $(CUDA_ROOT)/extras/CUPTI/include))
HARNESS_INCLUDES += -DHAVE_CUDA $(CUDA_INCLUDES:%=-isystem %)
# The 8.x cards share one PTX, which saves a pass over the source. It is kept, for `run --dump`.
ptx_of = $(if $(filter 8%,$1),80,$1)
NVCC_TARGETS := $(foreach arch,$(CUDA_ARCHS),-gencode=arch=compute_$(call ptx_of,$(arch)),code=sm_$(arch)) \
    $(foreach arch,$(sort $(foreach arch,$(CUDA_ARCHS),$(call ptx_of,$(arch))) $(CUDA_PTX)),-gencode=arch=compute_$(arch),code=compute_$(arch))
# For kernels that are compiled and never run. An nvcc that lacks the option optimises as usual.
NVCC_HASTE := $(if $(UNOPTIMISED_CUDA),$(if $(findstring --Ofast-compile,$(shell $(NVCC) --help)),--Ofast-compile=mid))
NVCC_FLAGS := -std=c++17 -Iharness/include -Ibench -Ikernels -Ifaults $(NVCC_TARGETS) \
    -DHAVE_SM90A=$(if $(filter 90a,$(CUDA_ARCHS)),1,0) \
    -Xcompiler=-fPIC,-fvisibility=hidden,-Wall,-Wextra,-Wno-missing-field-initializers \
    $(if $(WERROR),-Werror=all-warnings -Xcompiler=-Werror) $(NVCC_HASTE) $(NVCCFLAGS)
endif

# Each of these files changes when its settings do, and what was built with them is built again.
define remember
$(shell mkdir -p $(BUILD))
ifneq ($$(file <$(BUILD)/$1.settings),$$(strip $1: $2))
$$(file >$(BUILD)/$1.settings,$$(strip $1: $2))
endif
endef
# A goal that builds nothing may be given other settings, and must not cause a rebuild.
ifneq ($(filter-out clean dist uninstall,$(or $(MAKECMDGOALS),all)),)
$(eval $(call remember,c,$$(CC) $$(C_FLAGS) $$(HARNESS_INCLUDES) $$(LDFLAGS)))
$(eval $(call remember,cuda,$$(NVCC) $$(NVCC_FLAGS)))
$(eval $(call remember,glsl,$$(GLSLC)))
endif

# `make V=1` shows the commands.
say = $(if $(V),,@printf '  %-6s %s\n' $1 $@;) mkdir -p $(@D);
