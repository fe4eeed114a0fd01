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
	src/record/format.c src/record/format.h \
	src/record/sink.c \
	src/table/baseline.c
