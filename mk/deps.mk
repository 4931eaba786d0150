# What building and testing need, on Debian and Ubuntu.

VENV ?= .venv
PYTHON := $(VENV)/bin/python
