PYTHON ?= python3
BIN := .venv/bin

# A sourced ROS supplies rclpy. Without one it comes from wheels.
ifdef ROS_DISTRO
VENV_OPTIONS := --system-site-packages
EXTRAS := test
else
EXTRAS := ros,test
endif
READY := .venv/ready-$(or $(ROS_DISTRO),wheels)
# The wheels must never shadow a sourced ROS, so a venv that was set up the other way starts afresh.
STALE := $(filter-out $(READY),$(wildcard .venv/ready-*))

.PHONY: setup demo lint test

setup: $(READY)

$(READY): setup.py package.xml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or newer is needed: set PYTHON" if sys.version_info < (3, 11) else 0)'
	@echo "Installing into .venv (a minute or two, once)"
	@$(if $(STALE),rm -rf .venv)
	@test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV_OPTIONS) .venv
	@touch .venv/COLCON_IGNORE
	@$(BIN)/pip install --quiet --disable-pip-version-check $(if $(ROS_DISTRO),,--constraint constraints.txt) --editable '.[$(EXTRAS)]'
	@touch $@

demo: setup
	@$(BIN)/pmda sim cartpole

lint: setup
	@$(BIN)/ruff check --quiet .
	@$(BIN)/ruff format --quiet --check .
	@$(BIN)/mypy

# The ROS tests run in real time, so they get the computer to themselves.
test: lint
	@$(BIN)/pytest --quiet --numprocesses auto -m 'not ros'
	@$(BIN)/pytest --quiet -m ros
