# Each target installs what it lacks. `make INSTALL=no` leaves the system's packages alone.
JOBS ?= $(shell nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
PYTHON ?= python3
WHEEL_PYTHONS ?= $(PYTHON)
COMPILERS ?= g++ clang++
INSTALL ?= yes
FUZZ_SECONDS ?= 600
# The bundle's package serves this Python alone. BUNDLED=gpu-host makes one to try without a GPU.
BUNDLE_PYTHON ?= $(shell python3.12 -c 'print("python3.12")' 2>/dev/null || echo $(PYTHON))
BUNDLED ?= gpu

PACKAGES = $(if $(filter yes,$(INSTALL)),tools/install_packages.sh,:)
BUILD = cmake --build build --parallel $(JOBS) --target
VENV = build/venv/bin
EXTRAS = build/venv/extras.installed build/venv/torch.installed
CPP_FILES = $(shell find src tests bench -name '*.cpp' -o -name '*.hpp')
BENCH_PROGRAMS = $(patsubst bench/%.cpp,bench_%,$(wildcard bench/*.cpp))

.NOTPARALLEL:
.PHONY: all python gpu gpu-host gpu-bundle run test test-full test-sanitized test-current wheel survey truth fuzz lint format bench validation clean configure-tests venv

all:
	@$(PACKAGES) build
	@test -f build/build.ninja || cmake --preset release -DLISSOM_TESTS=OFF
	$(BUILD) lissom

python: configure-tests
	$(BUILD) lissom lissom_python
	@echo "Import it with PYTHONPATH=$(CURDIR)/build/python $(VENV)/python"

gpu gpu-host: configure-tests
	$(BUILD) lissom_$@
	$(BUILD) lissom_python_$@
	@echo "The command is $(CURDIR)/build-$@/lissom, and the package is in $(CURDIR)/build-$@/python"

gpu-bundle:
	@$(PACKAGES) build test python
	$(BUNDLE_PYTHON) -m venv --clear build-bundle/venv
	build-bundle/venv/bin/python -m pip install --quiet nanobind
	cmake --preset release -B build-bundle -U 'Python_*' -U '_Python_*' -DLISSOM_TESTS=ON -DLISSOM_PYTHON=ON \
	  -DPython_EXECUTABLE=$(CURDIR)/build-bundle/venv/bin/python --log-level=WARNING
	cmake --build build-bundle --parallel $(JOBS) --target lissom_$(BUNDLED)
	cmake --build build-bundle --parallel $(JOBS) --target lissom_python_$(BUNDLED) \
	  $(if $(filter gpu,$(BUNDLED)),test_device_gpu,test_device)
	build-bundle/venv/bin/python tools/make_gpu_bundle.py build-bundle $(BUNDLED) build/gpu-bundle

run: all
	build/lissom run examples/tumble.yaml --out build/showcase.npz
	build/lissom view build/showcase.npz --out build/showcase.html
	@echo "The result is $(CURDIR)/build/showcase.npz"
	@echo "Open $(CURDIR)/build/showcase.html in a browser to play it"

# run_tests(ctest's options, pytest's options). ctest hides GoogleTest's skips, so they come from its log.
define run_tests
	$(BUILD) lissom lissom_python tests gpu_programs lissom_python_gpu-host
	ctest --test-dir build --parallel $(JOBS) --output-on-failure --no-tests=error $(1)
	@grep -A1 ': Skipped$$' build/Testing/Temporary/LastTest.log || true
	$(VENV)/python -m pytest --numprocesses $(JOBS) --dist loadfile $(2)
endef

test: configure-tests $(EXTRAS)
	$(call run_tests,,-m 'not full')

test-full: configure-tests $(EXTRAS)
	@$(PACKAGES) full wheel
	$(call run_tests,--build-config full,)
	$(MAKE) test-sanitized test-current

test-sanitized:
	@$(PACKAGES) build test
	cmake --preset sanitize --log-level=WARNING
	cmake --build build-sanitize --parallel $(JOBS) --target tests
	ctest --test-dir build-sanitize --parallel $(JOBS) --output-on-failure --no-tests=error

test-current:
	tools/test_current.sh $(JOBS) $(COMPILERS)

wheel: venv
	@$(PACKAGES) build wheel
	$(VENV)/python tools/make_wheel.py $(WHEEL_PYTHONS)

survey: all venv
	PYTHONPATH=bench $(VENV)/python tests/cli/survey.py $(ARGS)

truth: configure-tests
	cmake --build build --parallel $(JOBS) --target lissom_python
	PYTHONPATH=build/python OPENBLAS_NUM_THREADS=1 $(VENV)/python -B tests/truth/truth.py $(ARGS)

fuzz: all venv
	@$(PACKAGES) fuzz
	cmake --preset fuzz --log-level=WARNING
	cmake --build build-fuzz --parallel $(JOBS) --target $(if $(FUZZERS),$(FUZZERS:%=fuzz_%),fuzzers)
	$(VENV)/python tests/fuzz/run.py --seconds $(FUZZ_SECONDS) $(FUZZERS)

lint: configure-tests
	@$(PACKAGES) lint
	@echo clang-format --dry-run; clang-format --dry-run --Werror $(CPP_FILES)
	$(VENV)/ruff format --check .
	$(VENV)/ruff check .
	$(VENV)/mypy
	$(VENV)/python tools/layers.py
	$(VENV)/python tools/tidy.py --jobs $(JOBS)

format: venv
	@$(PACKAGES) lint
	@echo clang-format -i; clang-format -i $(CPP_FILES)
	$(VENV)/ruff check --select I --fix .
	$(VENV)/ruff format .

bench: configure-tests build/venv/bench.installed
	$(BUILD) lissom lissom_python $(BENCH_PROGRAMS)
	$(VENV)/python bench/run.py $(ARGS)

validation: python
	$(VENV)/python bench/validation.py --program build/lissom $(ARGS)

clean:
	rm -rf build build-*/

configure-tests: venv
	@$(PACKAGES) build test python
	cmake --preset release -DLISSOM_TESTS=ON -DLISSOM_PYTHON=ON --log-level=WARNING \
	  -DPython_EXECUTABLE=$(CURDIR)/$(VENV)/python

venv: build/venv/tests.installed

$(VENV)/python:
	@$(PACKAGES) python
	$(PYTHON) -m venv build/venv

build/venv/%.installed: %/requirements.txt | $(VENV)/python
	$(VENV)/python -m pip install --quiet --requirement $<
	@touch $@

# These are large, and only tests need them.
build/venv/extras.installed: tests/extras-requirements.txt | $(VENV)/python
	$(VENV)/python -m pip install --quiet --requirement $<
	@touch $@

build/venv/torch.installed: | $(VENV)/python
	tools/install_torch.sh build/venv
	@touch $@
