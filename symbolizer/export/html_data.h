// The profiles as the HTML report's script reads them: report/types.d.ts describes the JSON.
#ifndef EXPORT_HTML_DATA_H
#define EXPORT_HTML_DATA_H

#include "export/export.h"

// The result is safe inside a <script>.
void html_data_write(const struct export_request *request, FILE *out);

#endif
