EXTENSION = ckpt
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" ckpt.control)

SOURCES := $(sort $(wildcard src/*.c src/*/*.c src/*/*/*.c))

# The install script is these parts, in this order, and then SQL_FINISH.
SQL_PARTS := $(patsubst %,sql/parts/%.sql,schema locking validation validation_report kinds kind_names fingerprints access fences cursors bookmarks \
	items ingest chains sets cuts manifests retention files backup_health repairs events status guards horizon kafka compression protection \
	doctor_catalog doctor_server doctor)
SQL_FINISH = sql/parts/finish.sql
LAST_VERSION = 0.2.0
LAST_RELEASE = 69b1926

MODULE_big = ckpt
OBJS = $(SOURCES:.c=.o)
DATA = $(filter-out %--$(EXTVERSION).sql,$(wildcard sql/released/*.sql))
DATA_built = ckpt--$(EXTVERSION).sql ckpt--$(LAST_VERSION)--$(EXTVERSION).sql
PG_CPPFLAGS = -Isrc
PG_CFLAGS = -Wno-declaration-after-statement -MMD -MP $(EXTRA_CFLAGS)
SHLIB_LINK = -lcrypto -lpcre2-8 -lpcre2-32 $(EXTRA_LDFLAGS)
EXTRA_CLEAN = $(SOURCES:.c=.d) build dist results regression.diffs regression.out tmp_check

# mk/test.mk has an installcheck that gives each test a database of its own.
NO_INSTALLCHECK = 1

# JIT bitcode would need the server's own clang, and none of ckpt's functions is small enough to be inlined.
override with_llvm = no

# Only the standard goals need PGXS. The others install the server's headers first, if they are missing.
PGXS_GOALS = all install uninstall installcheck clean distclean %.o %.so %.sql
ifneq ($(filter $(PGXS_GOALS),$(or $(MAKECMDGOALS),all)),)
PG_CONFIG ?= pg_config
PGXS := $(wildcard $(shell $(PG_CONFIG) --pgxs))
ifeq ($(PGXS),)
$(error no PGXS from $(PG_CONFIG): run "make deps", or set PG_CONFIG to the pg_config of PostgreSQL 15 to 19)
endif
include $(PGXS)
include mk/build.mk
-include $(SOURCES:.c=.d)

# Validation is many short calls between these files, which gain from more inlining and from skipping the PLT.
src/document/walk.o src/document/repeats.o src/producer/rocketmq/checkpoint.o: \
	override CFLAGS += -O3 -fno-semantic-interposition -fno-plt $(EXTRA_CFLAGS)

src/store/extension.o: override CPPFLAGS += -DCKPT_VERSION='"$(EXTVERSION)"'
src/store/extension.o: ckpt.control
endif

ckpt--$(EXTVERSION).sql: $(SQL_PARTS) $(SQL_FINISH)
	cat $^ > $@

# Between what is written by hand come the statements of the parts that have changed since the last release.
UPDATE_BEFORE := sql/update/begin.sql $(sort $(wildcard sql/update/before/*.sql))
UPDATE_AFTER := $(sort $(wildcard sql/update/after/*.sql)) sql/update/end.sql $(SQL_FINISH)

ckpt--$(LAST_VERSION)--$(EXTVERSION).sql: $(UPDATE_BEFORE) $(SQL_PARTS) $(UPDATE_AFTER) mk/changes.awk
	{ cat $(UPDATE_BEFORE) && echo && \
		awk -f mk/changes.awk sql/released/ckpt--$(LAST_VERSION).sql role=before $(UPDATE_BEFORE) role=part $(SQL_PARTS) && \
		cat $(UPDATE_AFTER); } > $@

# Variables given to make reach the scripts through the environment.
SANDBOX = scripts/sandbox

include $(wildcard $(addprefix mk/,test.mk bench.mk clients.mk stress.mk release.mk packages.mk))

# PGXS has the recipes of these two.
all: ## build the extension, as plain "make" does (PG_CONFIG= for another server)
install: ## copy it into that server's folders (DESTDIR= to stage it)

.PHONY: help
help: ## list these targets
	@scripts/help
