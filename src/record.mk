libmisstop_a_SOURCES += \
	src/output/destination.c src/output/destination.h \
	src/output/notes.c src/output/notes.h \
	src/output/output.c \
	src/output/print_csv.c \
	src/output/print_json.c \
	src/output/print_prometheus.c \
	src/output/print_text.c \
	src/output/printer.c src/output/printer.h \
	src/output/series.c src/output/series.h \
	src/record/emit.c src/record/emit.h \
	src/record/fields.c src/record/fields.h \
	src/record/format.c src/record/format.h \
	src/record/index.c src/record/index.h \
	src/record/lines.c src/record/lines.h \
	src/record/read.h \
	src/record/read_catalog.c \
	src/record/read_frame.c \
	src/record/read_machine.c \
	src/record/read_plan.c \
	src/record/reader.c src/record/reader.h \
	src/record/recorder.c \
	src/record/replay.c \
	src/record/sink.c \
	src/record/timeline.c src/record/timeline.h \
	src/record/write.h \
	src/record/write_frame.c \
	src/record/write_header.c \
	src/table/baseline.c

UNIT_TESTS += tests/unit/baseline tests/unit/playback
