# Short names for CMake and Ninja. Each installs the system packages that it lacks.
BUILD ?= build
OPTIONS ?=
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

CONFIGURE = cmake -S . -B $(BUILD) -G Ninja $(OPTIONS)
COMPILE = cmake --build $(BUILD) -j $(JOBS)
CTEST = ctest -j $(JOBS) --output-on-failure --no-tests=error

.PHONY: all demo test test-gpu clean configured test-programs
.NOTPARALLEL:

all: configured
	$(COMPILE)

demo: configured
	$(COMPILE) --target digits
	$(BUILD)/examples/digits

# CUDA runs on the stand-in of tests/standin.
test: test-programs
	cd $(BUILD) && $(CTEST)

test-gpu: test-programs
	cd $(BUILD) && HELIOX_TEST_GPU=1 $(CTEST)

clean:
	rm -rf $(BUILD)

# A new build leaves the tests out, so that it does not need their packages.
configured:
	@sh tools/setup.sh build
	$(CONFIGURE) $(if $(wildcard $(BUILD)/build.ninja),,-DHELIOX_TESTS=OFF)

test-programs:
	@sh tools/setup.sh test
	$(CONFIGURE) -DHELIOX_TESTS=ON
	$(COMPILE)
