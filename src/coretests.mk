TOY = tests/unit/toy.c tests/unit/toy.h
EXTRA_DIST += tests/unit/check.h
UNIT_TESTS += tests/unit/file tests/unit/formula tests/unit/inifile tests/unit/live_feed tests/unit/machine \
	tests/unit/number tests/unit/planner tests/unit/rollup tests/unit/sampler tests/unit/scale tests/unit/settings \
	tests/unit/text
tests_unit_live_feed_SOURCES = tests/unit/live_feed.c tests/unit/toy_source.c $(TOY)
tests_unit_rollup_SOURCES = tests/unit/rollup.c $(TOY)
tests_unit_sampler_SOURCES = tests/unit/sampler.c tests/unit/toy_source.c $(TOY)
tests_unit_scale_SOURCES = tests/unit/scale.c $(TOY)

if OS_LINUX
UNIT_TESTS += tests/unit/cpu_ledger
endif
