# For Linux, macOS and WSL; the syllabus gives the commands for Windows itself.
# Each target makes the virtual environment that it needs, and remakes it when the requirements change.
PYTHON ?= python3
SUBMISSIONS ?= submissions
DEV := $(CURDIR)/.venv/bin
STUDENT := $(CURDIR)/.venv-student/bin

.PHONY: demo study students marks test lab export check docs docs-test quarto
.PHONY: paper bench accuracy options calibration ablation

demo: .venv-demo/installed
	.venv-demo/bin/python tools/demo.py

# A student's own copy. Files that are there already are kept, with the work in them.
study: .venv-student/installed
	"$(STUDENT)/python" -m tools.students my-course
	"$(STUDENT)/jupyter" lab my-course/notebooks/syllabus.ipynb

# A fresh copy to hand out.
students: .venv-student/installed
	"$(STUDENT)/python" -m tools.students --overwrite students

marks: .venv/installed
	"$(DEV)/python" -m tools.mark "$(SUBMISSIONS)"

test: .venv/installed
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 "$(DEV)/pytest" -n auto --dist worksteal

lab: .venv/installed
	"$(DEV)/jupyter" lab nbs

export: .venv/installed
	"$(DEV)/ruff" format --quiet .
	"$(DEV)/python" -m tools.export

check: .venv/installed
	"$(DEV)/ruff" check .
	"$(DEV)/ruff" format --check .
	"$(DEV)/mypy"

# PAGES="index 08_* guides/*" builds only those pages, for a quick look.
docs: quarto .venv/installed
	"$(DEV)/python" -m tools.build_site $(foreach page,$(PAGES),'$(page)')

# Uses the site that make docs built, and the Chromium on the PATH.
docs-test: .venv/installed
	"$(DEV)/pytest" tests/built_site.py

quarto:
	@command -v quarto >/dev/null || { \
	  echo "The site needs Quarto, which is not on the PATH. Install and activate it with:"; \
	  echo "  conda create -n quarto -c conda-forge quarto && conda activate quarto"; exit 1; }

paper: .venv/installed
	JACOBI_NB_FULL=1 "$(DEV)/nbdev-test" nbs/paper --save
	"$(DEV)/nbdev-clean"

bench: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks.speed

accuracy: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks.accuracy --sets development held-out
	.venv-bench/bin/python -m benchmarks.random_tables --sets development held-out
	.venv-bench/bin/python -m benchmarks.steps

options: .venv-bench/installed
	for name in families likelihoods centiles survival shapes dependence forecasts; do \
	  .venv-bench/bin/python -m benchmarks.$$name || exit; done

calibration: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks.calibration --first 100000 --mgcv 700 --store --workers -1
	.venv-bench/bin/python -m benchmarks.coefficients

ablation: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks.ablation

.venv/installed: EXTRAS = [dev]
.venv-student/installed: EXTRAS = [student]
.venv-bench/installed: EXTRAS = [bench]
%/installed: settings.ini
	$(PYTHON) -m venv $*
	$*/bin/python -m pip install --quiet --disable-pip-version-check --no-compile -e ".$(EXTRAS)"
	touch $@
