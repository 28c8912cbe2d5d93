# The library's unchanged sources and the programs here, for SimGrid, which has an mpi.h of its own.
# From the project's root: make -f tests/simulation/build.mk
OUT = build/simulation
HERE = tests/simulation

CPPFLAGS = -D_GNU_SOURCE -DPACKAGE_VERSION='"simulated"' -Iinclude -Iruntime -Iapps -Itests \
	-I/usr/include/smpi
CFLAGS = -std=c11 -O2 -g1 -fPIC -fno-semantic-interposition -MMD
WRAPPED = clock_gettime nanosleep sched_yield tdw_backoff_pause hwloc_topology_set_flags
LDFLAGS = -shared -Wl,-Bsymbolic,-z,defs $(WRAPPED:%=-Wl,--wrap=%)
LDLIBS = -lsimgrid -lhwloc -ljansson -lmetis -lm

objects = $(patsubst %.c,$(OUT)/%.o,$(wildcard $(1)))
LIBRARY = $(call objects,runtime/*/*.c)
APPS = $(call objects,apps/common/*.c apps/sweep/*.c)

# What every simulated program links.
BASE = $(call objects,$(HERE)/platform/*.c) $(OUT)/libapps.a $(OUT)/libtideway.a

# The time of this code is counted by its basic blocks.
COUNTED = $(LIBRARY) $(call objects,$(HERE)/sweep/by_*.c)
$(COUNTED): CFLAGS += -fsanitize-coverage=trace-pc
$(LIBRARY): CPPFLAGS += -include $(HERE)/platform/counter.h -D__builtin_ia32_rdtsc=simulated_counter

# The vector kernels are most of the time to compile, and a simulation states its arithmetic's cost.
$(call objects,runtime/*/kernels_*.c): CFLAGS += -O0 -fno-sanitize-coverage=trace-pc

# SMPI's own messages would never meet those of platform/mpi.c, so a call that it lacks would hang.
define link
$(CC) $(LDFLAGS) -o $@ $^ $(LDLIBS)
! nm -u $@ | grep -iE ' MPI_(.*(send|recv|probe)|wait|test)' || ! echo "platform/mpi.c lacks these"
endef

.DELETE_ON_ERROR:
$(OUT)/sweep: $(call objects,$(HERE)/sweep/*.c) $(BASE)
	$(link)

$(OUT)/sparse: WRAPPED += tdw_sparse_double_kernels
$(OUT)/sparse: $(call objects,$(HERE)/sparse/*.c $(HERE)/sweep/sweep.c) $(BASE)
	$(link)

$(OUT)/footprint: WRAPPED += tdw_allocate tdw_allocate_raw tdw_free pthread_create
$(OUT)/footprint: $(call objects,$(HERE)/footprint/*.c $(HERE)/sweep/sweep.c $(HERE)/sweep/grid.c \
		tests/faults/shortage.c) $(BASE)
	$(link)

$(OUT)/libtideway.a: $(LIBRARY)
$(OUT)/libapps.a: $(APPS)
$(OUT)/%.a:
	$(RM) $@ && $(AR) qcs $@ $^

$(OUT)/%.o: %.c $(HERE)/build.mk
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -MP -c -o $@ $<

-include $(shell test ! -d $(OUT) || find $(OUT) -name '*.d')
