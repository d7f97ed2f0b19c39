# ckpt uses the server's internal interfaces, which change with each major version.
ifeq ($(filter 15 16 17 18 19,$(MAJORVERSION)),)
ifneq ($(filter-out clean distclean uninstall,$(or $(MAKECMDGOALS),all)),)
$(error ckpt supports PostgreSQL 15 to 19, and $(PG_CONFIG) is version $(MAJORVERSION): set PG_CONFIG to another)
endif
endif

# PGXS names the compiler and flags that built the server. conda-forge's are seldom on the user's machine.
ifeq ($(shell command -v $(firstword $(CC))),)
CC = gcc
AR = ar

ifneq ($(shell $(CC) -Wmissing-variable-declarations -fsyntax-only -xc /dev/null 2>&1),)
override CFLAGS := $(filter-out -Wmissing-variable-declarations,$(CFLAGS))
endif

# That compiler's C library still has xlocale.h, which glibc has since merged into locale.h.
override CPPFLAGS += -idirafter build/include
$(OBJS): | build/include/xlocale.h
build/include/xlocale.h:
	mkdir -p $(@D) && echo '#include <locale.h>' > $@
endif

# Export only what the server looks up, as PGXS does from 16 on. Other names could collide with another
# extension's, and calls to them would be indirect.
ifeq ($(MAJORVERSION) $(PORTNAME),15 linux)
override CFLAGS += -fno-semantic-interposition
SHLIB_LINK += -Wl,--version-script=mk/exports.map
endif
