BIN := .venv/bin
# A tool that the system supplies has no script in the venv.
RUN := $(BIN)/python -m

# A sourced ROS supplies rclpy. Without one it comes from wheels.
ifdef ROS_DISTRO
PYTHON ?= python3
VENV_OPTIONS := --system-site-packages
EXTRAS := test
CONSTRAINTS := .venv/constraints.txt
else
# rclpy has no wheels for a newer Python than that of .python-version.
PYTHON ?= $(or $(shell command -v python$(file < .python-version)),python3)
EXTRAS := ros,test
CONSTRAINTS := constraints.txt
endif
READY := .venv/ready-$(or $(ROS_DISTRO),wheels)
# The wheels must never shadow a sourced ROS, so a venv that was set up the other way starts afresh.
STALE := $(filter-out $(READY),$(wildcard .venv/ready-*))
# The system's NumPy and pytest stay: its compiled modules are built for the one, and ROS's plugins for the other.
SYSTEM_VERSIONS := import importlib.metadata as m; \
	print(*(f"{n}=={d.version}" for n in ("numpy", "pytest") for d in list(m.distributions(name=n))[:1]), sep="\n")

# A Gazebo that is on the PATH is used as it is.
GAZEBO := $(if $(shell command -v gz),,.gazebo/ready)
TASK = cartpole
OPTIONS =

.PHONY: setup demo gazebo lint check test

setup: $(READY)

$(READY): setup.py package.xml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.12 or newer is needed: set PYTHON" if sys.version_info < (3, 12) else 0)'
	@echo "Installing into .venv (a minute or two, once)"
	@$(if $(STALE),rm -rf .venv)
	@test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV_OPTIONS) .venv
	@touch .venv/COLCON_IGNORE
ifdef ROS_DISTRO
	@{ $(PYTHON) -c '$(SYSTEM_VERSIONS)' && grep '^ruff==' constraints.txt; } > $(CONSTRAINTS)
endif
	@$(BIN)/pip install --quiet --disable-pip-version-check --constraint $(CONSTRAINTS) --editable '.[$(EXTRAS)]'
	@touch $@

demo: setup
	@$(BIN)/pmda sim cartpole

gazebo: setup $(GAZEBO)
	@PATH="$(if $(GAZEBO),$(CURDIR)/.gazebo/bin:)$$PATH" $(BIN)/pmda sim $(TASK) --gazebo $(OPTIONS)

# The bridge loads Gazebo's bindings into the venv's Python, so the two versions must match.
.gazebo/ready: | $(READY)
	@command -v micromamba >/dev/null || { echo "Put Gazebo's gz on the PATH, or install micromamba to fetch it" >&2; exit 2; }
	@echo "Installing Gazebo from conda-forge into .gazebo (3.2 GB, once)"
	@rm -rf .gazebo
	@micromamba create --yes --quiet --prefix "$(CURDIR)/.gazebo" --override-channels --channel conda-forge \
		python=$$($(BIN)/python -c 'import sysconfig; print(sysconfig.get_python_version())') gz-sim=10 gz-transport gz-msgs
	@# Older bindings bring a second set of message types, each of which Gazebo would report as an error.
	@rm -f .gazebo/share/gz/protos/gz-msgs11.gz_desc
	@touch .gazebo/COLCON_IGNORE $@

lint: setup
	@$(RUN) ruff check --quiet .
	@$(RUN) ruff format --quiet --check .
ifdef ROS_DISTRO
	@echo "Types are not checked: they hold for the libraries of constraints.txt, not for the system's"
else
	@$(RUN) mypy
endif

check: lint
	@$(RUN) pytest --quiet --numprocesses auto -m 'not ros and not slow'

# The ROS tests run in real time, so they get the computer to themselves.
test: lint
	@$(RUN) pytest --quiet --numprocesses auto -m 'not ros'
	@$(RUN) pytest --quiet -m ros
