libmisstop_a_SOURCES += \
	src/util/alloc.c \
	src/util/clean.c \
	src/util/clock.c \
	src/util/cpulist.c \
	src/util/decode.c \
	src/util/error.c \
	src/util/file.c \
	src/util/inifile.c \
	src/util/random.c \
	src/util/spell.c \
	src/util/text.c \
	src/util/wakeup.c \
	src/machine/discover.c \
	src/machine/machine.c \
	src/profile/apply.c \
	src/profile/catalog.c \
	src/profile/column.c \
	src/profile/event.c \
	src/profile/formula.c \
	src/profile/library.c \
	src/profile/load.c \
	src/profile/loader.h \
	src/profile/match.c \
	src/profile/profile.c \
	src/profile/rename.c \
	src/profile/resolve.c \
	src/plan/bind.c \
	src/plan/capacity.c \
	src/plan/pack.c \
	src/plan/plan.c \
	src/plan/terms.h \
	src/sampler/dead.c \
	src/sampler/fit.c \
	src/sampler/frame.c \
	src/sampler/live.c \
	src/sampler/replan.c \
	src/sampler/sampler.c \
	src/sampler/scale.c \
	src/sampler/state.h \
	src/sampler/station.c \
	src/sampler/stations.c \
	src/sampler/task_rows.c \
	src/sampler/trial.c \
	src/sampler/trial.h \
	src/sampler/turns.c \
	src/table/evaluate.c \
	src/table/evaluate.h \
	src/table/gather.c \
	src/table/gather.h \
	src/table/number.c \
	src/table/sort.c \
	src/table/table.c \
	src/config/selection.c \
	src/config/settings.c \
	src/app/app.h \
	src/app/conflicts.c \
	src/app/live.c \
	src/app/options.c \
	src/app/options.h \
	src/app/report.c \
	src/app/run.h \
	src/app/session.c \
	src/app/session.h \
	src/app/watch.c

if OS_LINUX
libmisstop_a_SOURCES += \
	src/machine/linux/cpus.c \
	src/machine/linux/identify.c \
	src/machine/linux/pmus.c \
	src/machine/linux/sysfs.h \
	src/source/linux/native.c \
	src/source/linux/perf.c \
	src/source/linux/perf.h
endif
misstop_SOURCES += src/app/pending.c
