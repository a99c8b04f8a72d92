# The HTML report's script and style sheet, each joined into one file for report_assets.S to embed.
REPORT_SOURCES := symbolizer/export/report
REPORT_JOINED := $(BUILD)/obj/symbolizer/export/report
REPORT_MAIN := $(REPORT_SOURCES)/main.js

# The modules share one scope once joined, so their imports go and their top-level names must differ.
$(REPORT_JOINED)/script.js: $(filter-out $(REPORT_MAIN),$(sort $(wildcard $(REPORT_SOURCES)/*.js))) \
                            $(REPORT_MAIN)
	@mkdir -p $(@D)
	sed -e '/^import .*;$$/d' -e '/^import /,/;$$/d' -e 's/^export //' $^ >$@

$(REPORT_JOINED)/style.css: $(addprefix $(REPORT_SOURCES)/,theme.css page.css views.css)
	@mkdir -p $(@D)
	cat $^ >$@

$(BUILD)/obj/symbolizer/export/report_assets.o: SYMBOLIZER_FLAGS += -I$(REPORT_JOINED)
$(BUILD)/obj/symbolizer/export/report_assets.o: $(REPORT_SOURCES)/page.html \
                                                $(REPORT_JOINED)/script.js $(REPORT_JOINED)/style.css
