# The HTML pages' scripts and style sheet, each joined into one file for html/assets.S to embed.
REPORT_SOURCES := symbolizer/export/report
REPORT_JOINED := $(BUILD)/obj/symbolizer/export/report
REPORT_ASSETS := $(BUILD)/obj/symbolizer/export/html/assets.o

# A page's modules, with its main.js last.
report_modules = $(filter-out %/main.js,$(sort $(shell find $(REPORT_SOURCES)/common \
                     $(REPORT_SOURCES)/$(1) -name '*.js'))) $(REPORT_SOURCES)/$(1)/main.js

# The modules share one scope once joined, so their imports go and their top-level names must differ.
$(REPORT_JOINED)/profile.js: $(call report_modules,profile)
$(REPORT_JOINED)/diff.js: $(call report_modules,diff)
$(REPORT_JOINED)/profile.js $(REPORT_JOINED)/diff.js:
	@mkdir -p $(@D)
	sed -e '/^import .*;$$/d' -e '/^import /,/;$$/d' -e 's/^export //' $^ >$@

$(REPORT_JOINED)/style.css: $(patsubst %,$(REPORT_SOURCES)/style/%.css,theme page timeline views narrow)
	@mkdir -p $(@D)
	cat $^ >$@

$(REPORT_ASSETS): SYMBOLIZER_FLAGS += -I$(REPORT_JOINED)
$(REPORT_ASSETS): $(wildcard $(REPORT_SOURCES)/*/*.html) \
                  $(addprefix $(REPORT_JOINED)/,profile.js diff.js style.css)
